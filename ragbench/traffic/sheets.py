"""The spreadsheets that people label: what each line asks, and reading their verdicts back."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ragbench.cache import digest
from ragbench.errors import RagbenchError
from ragbench.formats.tables import read_records
from ragbench.formats.values import NO, YES
from ragbench.model import Json, Passage, Row

GOLD = "gold"
ASKS = {
    "helpfulness": "Does this answer give the asker what they need?",
    "correctness": "Does this answer agree with the reference? With no reference: is it right?",
    GOLD: "Is this passage enough to answer the question?",
    "faithfulness": "Do the passages above support everything that this answer says?",
    "abstention": "Does this answer decline to answer?",
}
# A verdict is 1, 0, or None for "cannot tell".
Verdicts = dict[str, int | None]

_WRITTEN = {**dict.fromkeys(YES, 1), **dict.fromkeys(NO, 0), **dict.fromkeys(("?", "unsure", "skip"), None)}
_LONGEST_CELL = 32_000  # Excel's limit, with room to spare


@dataclass(frozen=True, slots=True)
class Item:
    """One thing to decide: a metric of a case's answer, or whether `contexts[passage]` is gold."""

    key: str
    case: str
    asks: str
    passage: int | None = None

    @classmethod
    def about(cls, row: Row, asks: str, passage: int | None = None) -> Item:
        # With its letter in front, no spreadsheet takes the key for a number or a date.
        key = "k" + digest(row.id, row.question, row.answer, asks, passage)[:12]
        return cls(key, row.id, asks, passage)


def sheet_lines(rows: Sequence[Row], items: Collection[Item]) -> Iterator[Json]:
    """Blind: no score, outcome, signal, model, id or other labeller's verdict is shown."""
    by_case: dict[str, list[Item]] = {}
    for item in items:
        by_case.setdefault(item.case, []).append(item)
    for number, row in enumerate(rows, 1):
        for key, asks, text in _case_lines(row, by_case.get(row.id, [])):
            yield {
                "item": key,
                "case": number,
                "question": _conversation(row)[-_LONGEST_CELL:],
                "text": text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + " [cut]",
                "reference": " | ".join(row.references) if asks == "correctness" else None,
                "ask": f"{ASKS[asks]} (yes, no or ?)" if asks else "Only to read.",
                "verdict": None,
                "comment": None,
            }


def _case_lines(row: Row, items: list[Item]) -> Iterator[tuple[str | None, str | None, str]]:
    """The passages come after the verdicts that they must not sway, and before faithfulness."""
    keys = {(item.asks, item.passage): item.key for item in items}
    faithfulness = keys.pop(("faithfulness", None), None)
    answer = f"Answer: {row.answer}"
    yield from ((key, asks, answer) for (asks, _), key in keys.items() if asks != GOLD)
    for index, passage in enumerate(row.shown):
        if key := keys.get((GOLD, index)):
            yield key, GOLD, _numbered(index, passage)
        elif faithfulness:
            yield None, None, _numbered(index, passage)
    if faithfulness:
        yield faithfulness, "faithfulness", answer
    for index, passage in enumerate(row.contexts or []):
        if index >= len(row.shown) and (key := keys.get((GOLD, index))):
            yield key, GOLD, _numbered(index, passage)


def _numbered(index: int, passage: Passage) -> str:
    return f"Passage {index + 1}: " + "\n".join(filter(None, (passage.title, passage.text)))


def _conversation(row: Row) -> str:
    turns = [f"{turn.get('role')}: {turn.get('content')}" for turn in row.history]
    return "\n".join([*turns, f"user: {row.question}"]) if turns else row.question


def read_sheet(path: Path, known: Collection[str]) -> tuple[set[str], Verdicts]:
    """The items that a sheet lists, and the verdicts given. An .xlsx copy beside it is read too."""
    copies = [copy for copy in (path, path.with_suffix(".xlsx")) if copy.exists()]
    if not copies:
        raise RagbenchError(f"{path} is missing. Put the labeller's sheet back under that name.")
    listed: set[str] = set()
    verdicts: Verdicts = {}
    for where, record in (found for copy in copies for found in read_records(copy)):
        cells = {
            str(name).strip().lower(): "" if cell is None else str(cell).strip()
            for name, cell in record.items()
        }
        if not {"item", "verdict"} <= cells.keys():
            raise RagbenchError(f'{where}: the sheet must keep its columns "item" and "verdict".')
        key, written = cells["item"], cells["verdict"].lower().rstrip(".")
        if not key:
            continue
        if key not in known:
            raise RagbenchError(f'{where}: the item "{key:.40}" is not of this round. Is it the right sheet?')
        listed.add(key)
        if written and written not in _WRITTEN:
            raise RagbenchError(f'{where}: the verdict "{written:.40}" is not yes, no or ?.')
        if written and verdicts.setdefault(key, _WRITTEN[written]) != _WRITTEN[written]:
            raise RagbenchError(f'{where}: the item "{key}" has two different verdicts. Keep one.')
    return listed, verdicts
