"""The arithmetic that an answer writes out, in symbols, words or LaTeX."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ragbench.text.figures import Figure

_OPERATORS = {
    "+": r"\+|\bplus\b|\badded to\b|\bmás\b|加上?",
    "-": r"[-–]|\b(?:minus|less(?! than)|moins|menos)\b|减去?",
    "*": r"[*×·]|\\times|\\cdot|\b(?:x|times|multiplied by|mal|fois)\b|乘以?",
    "/": r"[/÷]|\\div|\b(?:divided by|geteilt durch|divisé par|dividido (?:por|entre))\b|除以",
    "^": r"\^",
    "frac": r"\\[dt]?frac",
    "(": r"[(\[{]",
    ")": r"[)\]}]",
    "=": r"[=≈→]|\\approx|\b(?:equals?|is|gives?|yields?|makes?|results?|which|or|ergibt|soit)\b|等于",
}
# A label such as "(rent)" or "year-over-year" is one word.
_TOKEN = (
    r"(\([^\W\d][^\d()\n]{0,40}\)|[^\W\d]{1,30}(?:[-'/][^\W\d]{1,30})+)|"
    + "|".join(f"({pattern})" for pattern in _OPERATORS.values())
    + r"|([^\W\d\u4e00-\u9fff]+|[\u4e00-\u9fff])|([^ \t$€£%`])"
)
_KINDS = ["word", *_OPERATORS, "word", "stop"]
_MOST_LABEL_WORDS = 4
_DEEPEST = 10

Token = Figure | str


@dataclass(frozen=True, slots=True)
class Operation:
    """Terms of one precedence, each with the operator before it."""

    terms: tuple[tuple[str, Node], ...]

    def operands(self) -> Iterator[tuple[Figure, str, Operation]]:
        """Each figure, with its operator and the operation that holds it."""
        for operator, term in self.terms:
            if isinstance(term, Figure):
                yield term, operator, self
            else:
                yield from term.operands()

    def steps(self) -> Iterator[Operation]:
        """The operations inside it."""
        for _, term in self.terms:
            if isinstance(term, Operation):
                yield term
                yield from term.steps()


Node = Figure | Operation


def evaluate(node: Node, value_of: Callable[[Figure], float]) -> float:
    """Raises ArithmeticError or ValueError where there is no result."""
    if isinstance(node, Figure):
        return value_of(node)
    result = 0.0 if node.terms[0][0] in "+-" else 1.0
    for operator, term in node.terms:
        value = evaluate(term, value_of)
        match operator:
            case "+" | "-":
                result += value if operator == "+" else -value
            case "*":
                result *= value
            case "/":
                result /= value
            case _:
                result = math.pow(result, value)
    return result


def find_expressions(lower: str, figures: Sequence[Figure]) -> Iterator[Operation]:
    tokens = ["stop", *_tokens(lower, figures), "stop"]
    position = 1
    while position < len(tokens) - 1:
        node, end = _sum(tokens, position, 0)
        if isinstance(node, Operation):
            yield node
        position = max(end, position + 1)


def _tokens(lower: str, figures: Sequence[Figure]) -> Iterator[Token]:
    position, previous = 0, None
    for figure in figures:
        start, end = figure.start, figure.end
        if figure.kind != "number" or (figure.is_year and figure.before.endswith((" in ", " for ", "fy"))):
            continue
        if figure.is_year and figure.before.endswith("(") and figure.after.startswith(")"):
            yield from _gap_tokens(lower[position : start - 1])
            position = end + 1
            continue
        gap = lower[position:start]
        is_share_of = (
            previous is not None and previous.unit == "%" and gap in (" of ", " of the ", " von ", " de ")
        )
        tokens = ["*"] if is_share_of else _gap_tokens(gap)
        yield from tokens
        if figure.value < 0 and previous is not None and not gap.strip(" )"):
            yield "+"
        # An accountant's "$(40)" keeps a bracket inside the figure.
        yield from "(" * figure.text.count("(")
        yield figure
        yield from ")" * figure.text.count(")")
        position, previous = end, figure
    yield from _gap_tokens(lower[position : position + 80])


def _gap_tokens(gap: str) -> list[str]:
    tokens, words = [], 0
    for match in re.compile(_TOKEN).finditer(re.sub(r"\d+", "", gap)):
        kind = _KINDS[(match.lastindex or 0) - 1]
        words = words + 1 if kind == "word" else 0
        if kind != "word" or words == _MOST_LABEL_WORDS + 1:
            tokens.append("stop" if words else kind)
    return tokens


# Each parser returns the longest expression that starts at `position`, and where it ends.
_Parsed = tuple[Node | None, int]


def _chain(
    tokens: list[Token], position: int, depth: int, operators: tuple[str, ...], read: Callable[..., _Parsed]
) -> _Parsed:
    node, end = read(tokens, position, depth)
    if node is None:
        return None, position
    terms = [("+" if "+" in operators else "*", node)]
    while isinstance(operator := tokens[end], str) and operator in operators:
        node, further = read(tokens, end + 1, depth)
        if node is None:
            break
        terms.append((operator, node))
        end = further
    return (Operation(tuple(terms)) if len(terms) > 1 else terms[0][1]), end


def _sum(tokens: list[Token], position: int, depth: int) -> _Parsed:
    return _chain(tokens, position, depth, ("+", "-"), _product)


def _product(tokens: list[Token], position: int, depth: int) -> _Parsed:
    return _chain(tokens, position, depth, ("*", "/"), _power)


def _power(tokens: list[Token], position: int, depth: int) -> _Parsed:
    return _chain(tokens, position, depth, ("^",), _atom)


def _atom(tokens: list[Token], position: int, depth: int) -> _Parsed:
    token = tokens[position]
    if isinstance(token, Figure):
        return token, position + 1
    if depth < _DEEPEST:
        if token == "(":
            node, end = _sum(tokens, position + 1, depth + 1)
            if node is not None and tokens[end] == ")":
                return node, end + 1
        # Before a figure, a dash with a space after it is a bullet.
        elif token == "-" and tokens[position + 1] in ("(", "frac"):
            node, end = _atom(tokens, position + 1, depth + 1)
            if node is not None:
                return Operation((("-", node),)), end
        elif token == "frac":
            above, middle = _atom(tokens, position + 1, depth + 1)
            below, end = _atom(tokens, middle, depth + 1) if above is not None else (None, middle)
            if above is not None and below is not None:
                return Operation((("*", above), ("/", below))), end
    return None, position
