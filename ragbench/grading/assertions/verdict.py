"""What one assertion finds, and the text that it compares the answer with."""

import re
from dataclasses import dataclass

from ragbench.errors import CaseError, nearest
from ragbench.model import Row


@dataclass(frozen=True, slots=True)
class Verdict:
    passed: bool
    score: float
    # It states what was found, so that it is also the reason why the `not-` form fails.
    reason: str


def yes_or_no(passed: bool, reason: str) -> Verdict:
    return Verdict(passed, float(passed), reason)


def filled(value: object, row: Row) -> str:
    """The value as text, with each `{{name}}` replaced by that field of the row. It runs no code."""

    def field(match: re.Match[str]) -> str:
        fields = {
            **row.metadata,
            "question": row.question,
            "reference": next(iter(row.references), None),
            "context": "\n\n".join(passage.text or "" for passage in row.shown),
        }
        if fields.get(match[1]) in (None, ""):
            hint = "" if match[1] in fields else nearest(match[1], fields)
            raise CaseError(f'the row has no "{match[1]}" to put in {match[0]}{hint}')
        return str(fields[match[1]])

    return re.sub(r"\{\{\s*+(\w++)\s*+\}\}", field, str(value))


def expected(value: object, row: Row) -> list[str]:
    """The right values, any of which will do: the assertion's own, or else the row's references."""
    if value is not None and not re.fullmatch(r"\{\{\s*reference\s*\}\}", str(value)):
        return [filled(value, row)]
    if not row.references:
        raise CaseError("it has no value, and the row has no reference")
    return row.references
