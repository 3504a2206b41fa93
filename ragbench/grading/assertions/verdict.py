"""What one assertion finds, and the text that it compares the answer with."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import orjson

from ragbench.errors import CaseError, nearest
from ragbench.formats.names import ROW_FALLBACKS, ROW_NAMES
from ragbench.model import Json, Row, row_to_json

PLACEHOLDER = re.compile(r"\{\{\s*+([^\W\d][^{}]*+)\}\}")


@dataclass(frozen=True, slots=True)
class Verdict:
    passed: bool
    score: float
    # It states what was found, so that it is also the reason why the `not-` form fails.
    reason: str


def yes_or_no(passed: bool, reason: str) -> Verdict:
    return Verdict(passed, float(passed), reason)


def variables(row: Row) -> Json:
    """The row's fields, also by the names that other tools' rows give them, and its other columns."""
    fields = row_to_json(row) | {"question": row.question, "reference": next(iter(row.references), None)}
    other_names = {
        name: fields[field]
        for field, names in (*ROW_NAMES.items(), *ROW_FALLBACKS.items())
        if field in fields
        for name in names
    }
    window = "\n\n".join(passage.text or "" for passage in row.shown)
    return {**other_names, "output": row.answer, **row.metadata, **fields, "context": window}


def _value_of(placeholder: re.Match[str], row: Row) -> Any:
    path = placeholder[1].strip()
    if "|" in path or "(" in path:
        raise CaseError(f"{placeholder[0]:.80} is more than a name; put what it works out in a column")
    found: Any = variables(row)
    for name in [path] if path in found else path.removeprefix("vars.").split("."):
        fields = found if isinstance(found, dict) else {}
        if (found := fields.get(name)) in (None, "", []):
            hint = "" if name in fields else nearest(name, fields)
            raise CaseError(f'the row has no "{name:.80}" to put in {placeholder[0]:.80}{hint}')
    return found


def as_json(value: Any) -> str:
    return orjson.dumps(value, default=str, option=orjson.OPT_NON_STR_KEYS).decode()


def filled(value: object, row: Row, escape: Callable[[str], str] = str) -> str:
    """The value as text, with each `{{name}}` replaced by that field of the row. It runs no code."""

    def text(placeholder: re.Match[str]) -> str:
        found = _value_of(placeholder, row)
        return escape(as_json(found) if isinstance(found, dict | list | bool) else str(found))

    return PLACEHOLDER.sub(text, str(value))


def filled_json(value: Any, row: Row) -> Any:
    """A string that is one `{{name}}` and no more becomes that field, of whatever type it is."""
    if isinstance(value, dict):
        return {key: filled_json(item, row) for key, item in value.items()}
    if isinstance(value, list):
        return [filled_json(item, row) for item in value]
    if not isinstance(value, str):
        return value
    return _value_of(whole, row) if (whole := PLACEHOLDER.fullmatch(value)) else filled(value, row)


def expected(value: object, row: Row) -> list[str]:
    """The right values, any of which will do: the assertion's own, or else the row's references."""
    if value is not None and not re.fullmatch(r"\{\{\s*reference\s*\}\}", str(value)):
        return [filled(value, row)]
    if not row.references:
        raise CaseError("it has no value, and the row has no reference")
    return row.references
