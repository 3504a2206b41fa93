"""One round of labelling: a folder of sheets, and what its labellers have decided so far."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from pydantic import BaseModel, ValidationError

from ragbench.errors import RagbenchError
from ragbench.files import to_json, whole_folder
from ragbench.formats.rows import parse_row
from ragbench.formats.spreadsheet import write_csv
from ragbench.model import Json, Row
from ragbench.traffic.sheets import Item, Verdicts, read_sheet, sheet_lines

ROUND, LABELLED = "round.json", "labelled.jsonl"
SHEETS = ("labeller-1.csv", "labeller-2.csv")
State = Literal["agreed", "settled", "disputed", "unsure", "waiting"]


class Round(BaseModel):
    """What the sheets asked, and of which answers. Its paths are relative to its folder."""

    format: Literal[1] = 1
    source: str | None
    cases: str | None
    items: list[Item]
    records: list[Json]

    def rows(self) -> list[Row]:
        return [parse_row(record, ROUND) for record in self.records]


def start_round(folder: Path, asked: Round) -> None:
    lines = list(sheet_lines(asked.rows(), asked.items))
    with whole_folder(folder, ROUND) as partial:
        for name in SHEETS:
            write_csv(partial / name, lines)
        (partial / ROUND).write_bytes(to_json(asked.model_dump()))


def open_round(folder: Path) -> Round:
    try:
        return Round.model_validate_json((folder / ROUND).read_bytes())
    except ValidationError:
        raise RagbenchError(f"{folder / ROUND} is damaged, or from a later release of ragbench.") from None


@dataclass(frozen=True, slots=True)
class Decisions:
    first: Verdicts
    second: Verdicts
    third: Verdicts
    third_sheets: list[Path]

    def both(self, key: str) -> list[int] | None:
        """The two labellers' verdicts, when each gave one."""
        first, second = self.first.get(key), self.second.get(key)
        return None if first is None or second is None else [first, second]

    def state(self, key: str) -> State:
        if key not in self.first or key not in self.second:
            return "waiting"
        if self.first[key] == self.second[key]:
            return "unsure" if self.first[key] is None else "agreed"
        return "disputed" if key not in self.third else "unsure" if self.third[key] is None else "settled"

    def progress(self, items: list[Item]) -> dict[str, dict[str, int]]:
        """For each thing asked, how many items are in each state."""
        counts = {item.asks: dict.fromkeys(get_args(State), 0) for item in items}
        for item in items:
            counts[item.asks][self.state(item.key)] += 1
        return counts

    def verdict(self, key: str) -> int | None:
        return {"agreed": self.first, "settled": self.third}.get(self.state(key), {}).get(key)


def collect(folder: Path, asked: Round) -> Decisions:
    """Read every sheet. New disagreements go on a new sheet, so that one in use is never written to."""
    known = {item.key for item in asked.items}
    first, second = (read_sheet(folder / name, known)[1] for name in SHEETS)
    sheets = sorted(
        {path.with_suffix(".csv") for path in folder.glob("third-*.*") if path.suffix in (".csv", ".xlsx")}
    )
    decisions = Decisions(first, second, {}, sheets)
    sent: set[str] = set()
    for sheet in sheets:
        listed, verdicts = read_sheet(sheet, known)
        sent |= listed
        decisions.third.update(verdicts)
    if new := [
        item for item in asked.items if decisions.state(item.key) == "disputed" and item.key not in sent
    ]:
        names = (folder / f"third-{number}.csv" for number in range(1, len(sheets) + 2))
        sheets.append(next(name for name in names if name not in sheets))
        write_csv(sheets[-1], sheet_lines(asked.rows(), new))
    return decisions
