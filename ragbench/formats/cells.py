"""Lists and objects that were written into one cell of a table."""

import ast
import re
import warnings
from typing import Any

import orjson

from ragbench.formats.limits import MAX_LITERAL_CHARACTERS
from ragbench.formats.options import setting
from ragbench.formats.values import BadValue, plain, shown

_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_STRING_LIST = rf"\[\s*+(?:(?:{_STRING})\s*+,?\s*+)++\]"
_OPENS_A_STRUCTURE = r"""\[\s*+(?:\{\s*+)?['"]|\{\s*+['"]"""
_TABLE_RULE = r"[ \t]*+\|?(?:[ \t]*+:?-++:?[ \t]*+\|)++(?:[ \t]*+:?-++:?)?\s*+"


class Cells(dict[str, Any]):
    """A record from a table, in which text may stand for a list or an object."""


def structure_in(cell: str) -> Any:
    """The list or object that a cell spells in JSON or in Python's notation, or None for other text."""
    cell = cell.strip()
    if not cell.startswith(("[", "{")):
        return None
    try:
        return plain(orjson.loads(cell))
    except orjson.JSONDecodeError:
        pass
    try:
        return plain(_python_literal(cell))
    except SyntaxError, ValueError, TypeError, RecursionError, MemoryError:
        if re.match(_OPENS_A_STRUCTURE, cell):
            raise BadValue(
                f'{shown(cell)} opens a list or object that cannot be read; write it as JSON: ["one", "two"]'
            ) from None
        return None


def maybe_structure(value: Any) -> Any:
    found = structure_in(value) if type(value) is str else None
    return value if found is None else found


def _python_literal(cell: str) -> Any:
    with warnings.catch_warnings(action="ignore"):
        # Strings are taken one by one: numpy writes ['a' 'b'], which Python would join into one.
        if re.fullmatch(_STRING_LIST, cell):
            return [ast.literal_eval(string) for string in re.findall(_STRING, cell)]
        if len(cell) > MAX_LITERAL_CHARACTERS and re.match(_OPENS_A_STRUCTURE, cell):
            raise BadValue(
                f"past the limit of {MAX_LITERAL_CHARACTERS:,} characters for a cell in Python's notation; "
                "write it as JSON"
            )
        return ast.literal_eval(cell) if len(cell) <= MAX_LITERAL_CHARACTERS else None


def split_ids(cell: str) -> list[str]:
    """Ids that were typed into one cell. Commas occur inside ids too often to split on unasked."""
    ids = [piece for piece in re.split(r"[|;\r\n]", cell) if piece.strip()]
    if (len(ids) == 1 and "," in cell) or cell.lstrip().startswith("["):
        raise BadValue(
            f"{shown(cell)} may be one id or several; "
            'write a list such as ["a", "b"], or split it with ' + setting("list_separator", ",")
        )
    return ids


def split_passages(cell: str) -> list[str]:
    """One passage, unless the cell holds nothing but a row of ids."""
    is_ids = re.fullmatch(r"[\w./#:-]++(?: ?[|;,\r\n]\s*+[\w./#:-]++)++", cell.strip(), re.ASCII)
    return [piece.strip() for piece in split_ids(cell)] if is_ids else [cell]


def split_on_bars(cell: str) -> list[str]:
    """Undo DeepEval's `"|".join(passages)`. A bar in a Markdown table, or between spaces, is text."""
    kept = _bars_of_tables(cell)
    cuts = [bar.start() for bar in re.finditer(r"(?<! )\||\|(?! )", cell) if bar.start() not in kept]
    pieces = (cell[start + 1 : end] for start, end in zip([-1, *cuts], [*cuts, len(cell)], strict=True))
    return [piece for piece in pieces if piece.strip()]


def _bars_of_tables(cell: str) -> set[int]:
    """Each row of a table has as many bars as the rule under its header. Any more join passages."""
    kept: set[int] = set()
    above: list[int] = []
    width = 0
    for line in re.finditer(r"[^\n]*\n?", cell):
        bars = [line.start() + bar.start() for bar in re.finditer(r"\|", line[0])]
        if bars and re.fullmatch(_TABLE_RULE, line[0]):
            width = len(bars)
            kept.update(above[-width:])
        if len(bars) >= width:
            kept.update(bars[:width])
        if len(bars) != width:
            width = 0
        above = bars
    return kept
