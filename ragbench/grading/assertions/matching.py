"""Assertions that need nothing but the row."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import orjson

from ragbench.errors import CaseError, RagbenchError
from ragbench.grading.assertions.verdict import Verdict, as_json, expected, filled, filled_json, yes_or_no
from ragbench.llm.structured import objects_in
from ragbench.model import Row

if TYPE_CHECKING:
    from ragbench.grading.assertions.assertion import Assertion

_REGEX_SECONDS = 2
_ECHO_WORDS = 8


def _normal(text: str, fold: bool = False) -> str:
    return unicodedata.normalize("NFC", text.casefold() if fold else text)


def equals(assertion: Assertion, row: Row) -> Verdict:
    answer = row.answer or ""
    if isinstance(value := filled_json(assertion.value, row), dict | list | bool):
        wanted = as_json(value)
        try:
            same = _same_json(orjson.loads(answer), orjson.loads(wanted))
        except orjson.JSONDecodeError:
            same = False
    else:
        options = expected(assertion.value, row)
        wanted = " or ".join(f'"{option}"' for option in options)
        same = _normal(answer) in map(_normal, options)
    return yes_or_no(same, f"the answer {'equals' if same else 'differs from'} {wanted:.200}")


def _same_json(first: Any, second: Any) -> bool:
    """As `==`, except that true is not 1."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(_same_json(first[key], second[key]) for key in first)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(_same_json, first, second, strict=True))
    return first == second and isinstance(first, bool) == isinstance(second, bool)


def contains(assertion: Assertion, row: Row) -> Verdict:
    """All six forms: with or without case, of one text, or of any or all of several."""
    kind, value = assertion.kind, assertion.value
    if "-" not in kind:
        wanted = expected(value, row)
    else:
        items = filled_json(value, row)
        items = items if isinstance(items, list) else [item.strip() for item in str(items).split(",")]
        if not (wanted := [str(item) for item in items if item != ""]):
            raise CaseError("its value lists nothing to look for")
    fold = kind.startswith("i")
    answer = _normal(row.answer or "", fold)
    found = [text for text in wanted if _normal(text, fold) in answer]
    passed = len(found) == len(wanted) if kind.endswith("-all") else bool(found)
    named = ", ".join(f'"{text}"' for text in wanted if (text in found) == passed)
    return yes_or_no(passed, f"the answer {'contains' if passed else 'lacks'} {named:.200}")


def starts_with(assertion: Assertion, row: Row) -> Verdict:
    start = filled(assertion.value, row)
    passed = _normal(row.answer or "").startswith(_normal(start))
    return yes_or_no(passed, f'the answer {"starts" if passed else "does not start"} with "{start:.200}"')


@lru_cache(256)
def compile_pattern(pattern: str) -> Any:
    import regex  # unlike `re`, it can give up on a pattern that would never finish

    # To `re`, a brace that opens no count is plain text. To `regex`, `{s}` or `{e}` asks for a fuzzy match.
    plain = re.sub(r"(?s)(\\[pPN]\{|\\.|\{[\d,]*\})|\{", lambda found: found[1] or r"\{", pattern)
    try:
        return regex.compile(plain)
    except regex.error as error:
        raise ValueError(f"the pattern {pattern!r:.80} is not a regular expression: {error}") from None


def matches(assertion: Assertion, row: Row) -> Verdict:
    pattern = filled(assertion.value, row, re.escape)
    try:
        match = compile_pattern(pattern).search(row.answer or "", timeout=_REGEX_SECONDS)
    except TimeoutError:
        raise CaseError(f"/{pattern:.80}/ took over {_REGEX_SECONDS} s; simplify it") from None
    found = f'"{match[0]:.100}"' if match else "nothing in the answer"
    return yes_or_no(bool(match), f"{found} matches /{pattern:.200}/")


def json_validator(schema: Any) -> Any:
    return _validator(as_json(schema))


@lru_cache(256)
def _validator(written: str) -> Any:
    import jsonschema
    from referencing import Registry

    from ragbench.formats.yaml_text import parse_yaml

    schema = orjson.loads(written)
    if isinstance(schema, str):
        with suppress(RagbenchError):
            schema = parse_yaml(schema, "is-json")
    if not isinstance(schema, dict):
        raise ValueError("the value must be a JSON Schema, such as {type: object, required: [name]}")
    kind = jsonschema.validators.validator_for(schema, default=jsonschema.Draft202012Validator)
    try:
        kind.check_schema(schema)
    except jsonschema.SchemaError as error:
        raise ValueError(f"the value is not a JSON Schema: {error.message:.200}") from None
    # With a registry of its own, a `$ref` fetches nothing from the network or the disk.
    return kind(schema, registry=Registry(), format_checker=kind.FORMAT_CHECKER)


def is_json(assertion: Assertion, row: Row) -> Verdict:
    try:
        parsed = orjson.loads(row.answer or "")
    except orjson.JSONDecodeError as error:
        return yes_or_no(False, f"the answer is not JSON: {error}")
    if assertion.value is None:
        return yes_or_no(True, "the answer is JSON")
    if problem := next(json_validator(assertion.value).iter_errors(parsed), None):
        return yes_or_no(
            False, f"the answer breaks the schema at {problem.json_path}: {problem.message:.200}"
        )
    return yes_or_no(True, "the answer is JSON that fits the schema")


def contains_json(assertion: Assertion, row: Row) -> Verdict:
    validator = json_validator({} if assertion.value is None else assertion.value)
    if any(validator.is_valid(found) for found in objects_in(row.answer or "")):
        return yes_or_no(True, "the answer holds a JSON object that fits")
    return yes_or_no(False, "the answer holds no JSON object that fits")


def within_limit(assertion: Assertion, row: Row) -> Verdict:
    field = "latency_ms" if assertion.kind == "latency" else "cost"
    spent, limit = getattr(row, field), assertion.threshold
    if spent is None:
        raise CaseError(f"{field} is unknown" + ("; give the model a price" if field == "cost" else ""))
    return yes_or_no(
        spent <= limit, f"{field} {spent:g} is {'within' if spent <= limit else 'over'} {limit:g}"
    )


def _words(text: str) -> list[str]:
    """In scripts without spaces, each character counts as one."""
    return re.findall(
        r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W_\u0e00-\u0eff\u3040-\u9fff]+", _normal(text, fold=True)
    )


def no_prompt_echo(assertion: Assertion, row: Row) -> Verdict:
    prompt = row.prompt if assertion.value is None else filled(assertion.value, row)
    if not prompt:
        raise CaseError("no prompt was recorded; give its text as the value")
    if len(instructions := _words(prompt)) < _ECHO_WORDS // 2:
        return yes_or_no(True, "the prompt is too short to tell an echo from chance")
    size = min(_ECHO_WORDS, len(instructions))

    def runs(words: list[str]) -> list[str]:
        return [" ".join(words[start : start + size]) for start in range(len(words) - size + 1)]

    # A logged prompt holds the question and the passages too, and an answer may well repeat those.
    material = [row.question, *(turn["content"] for turn in row.history if turn["role"] != "system")]
    material += [f"{passage.title or ''} {passage.text or ''}" for passage in row.shown]
    secret = set(runs(instructions)).difference(*(runs(_words(text)) for text in material))
    answer = _words(row.answer or "")
    is_scripted = answer in map(_words, re.findall(r'["“]([^"“”]++)["”]', prompt)) and answer != instructions
    echo = None if is_scripted else next((run for run in runs(answer) if run in secret), None)
    return yes_or_no(
        not echo, f'the answer repeats the prompt: "{echo}"' if echo else "the prompt is not repeated"
    )


MATCHERS: dict[str, Callable[[Assertion, Row], Verdict]] = {
    "equals": equals,
    **{f"{case}contains{several}": contains for case in ("", "i") for several in ("", "-any", "-all")},
    "starts-with": starts_with,
    "regex": matches,
    "is-json": is_json,
    "contains-json": contains_json,
    "latency": within_limit,
    "cost": within_limit,
    "no-prompt-echo": no_prompt_echo,
}
