"""Reading a traffic log that may have a few broken lines, keeping only what is needed of each row."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ragbench.errors import RagbenchError, counted, some_of
from ragbench.formats.options import InputSettings
from ragbench.formats.rows import read_rows
from ragbench.model import Json, Row
from ragbench.stats.sample import Floats
from ragbench.traffic.times import Clock, UnclearTime

# Past both, the fault is in the format, and the rest is no fair sample of the traffic.
_FEW_LINES, _FEW_SHARE = 10, 0.2
_LISTED = 100


class Unusable(Exception):
    """A row lacks the field of this name."""


@dataclass(frozen=True, slots=True)
class Log[T]:
    name: str
    entries: list[T]
    positions: NDArray[np.intp]  # of each entry, among the rows that `rows_at` reads
    times: Floats  # NaN where a row has none
    clock: Clock
    broken: list[str]
    notes: list[str]
    unclear: UnclearTime | None

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def dated(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.times)

    def select(self, kept: NDArray[np.bool_]) -> Log[T]:
        entries = [self.entries[index] for index in np.flatnonzero(kept)]
        return replace(self, entries=entries, positions=self.positions[kept], times=self.times[kept])

    def moment(self, text: object, option: str) -> float:
        """The time that an option names. Rows with no time fall on neither side of it."""
        if self.unclear:
            raise self.unclear
        if not self.dated.any():
            raise RagbenchError(
                f"{self.name}: {option} needs times, and no row has one that can be read. "
                "Name their column with --map time=COLUMN."
            )
        if undated := int((~self.dated).sum()):
            self.notes.append(
                f"{self.name}: {option} leaves out {counted(undated, 'row')} with no readable time."
            )
        return self.clock.moment(str(text), option, np.nanmax(self.times))

    def since(self, text: object | None) -> Log[T]:
        if text is None:
            return self
        recent = self.select(self.times >= self.moment(text, "--since"))
        if not recent:
            latest = self.clock.text(np.nanmax(self.times))
            raise RagbenchError(f"{self.name} has no rows since {text}: its latest is of {latest}.")
        return recent

    def summary(self) -> Json:
        dated = self.dated.any()
        return {
            "name": self.name,
            "rows": len(self),
            "from": self.clock.text(np.nanmin(self.times)) if dated else None,
            "to": self.clock.text(np.nanmax(self.times)) if dated else None,
            "broken_lines": len(self.broken),
            "broken": self.broken[:_LISTED],
        }


def question_of(row: Row) -> str:
    if not row.question.strip():
        raise Unusable("question")
    return row.question


def read_log[T](source: Any, keep: Callable[[Row], T], options: InputSettings, clock: Clock) -> Log[T]:
    """What `keep` takes from each row. It raises Unusable to have the row counted as broken."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "the log"
    entries, positions, texts = [], [], []
    broken: list[str] = []
    lacking = None
    for position, row in enumerate(read_rows(source, options, on_bad_line=broken.append)):
        try:
            entries.append(keep(row))
        except Unusable as field:
            broken.append(f"{row.where}: no {field}")
            lacking = lacking or (field, list(row.metadata))
        else:
            positions.append(position)
            texts.append(row.time)
    if lacking and not entries:
        others = f" (its other columns: {some_of(lacking[1], 10)})" if lacking[1] else ""
        raise RagbenchError(f'{name}: no row has "{lacking[0]}"{others}. Pass --map {lacking[0]}=COLUMN.')
    notes = _notes_on_broken(name, broken, len(entries))
    try:
        (times, more), unclear = clock.read(texts, name), None
    except UnclearTime as error:
        times, more, unclear = np.full(len(texts), np.nan), [f"Times were not used. {error}"], error
    if not unclear and (
        unread := [text for text, lost in zip(texts, np.isnan(times), strict=True) if text and lost]
    ):
        more.append(f'{name}: {counted(len(unread), "time")} could not be read, such as "{unread[0]:.60}".')
    return Log(name, entries, np.array(positions), times, clock, broken, notes + more, unclear)


def _notes_on_broken(name: str, broken: list[str], usable: int) -> list[str]:
    if not broken and not usable:
        raise RagbenchError(f"{name} is too small: it holds no rows.")
    if not usable or len(broken) > max(_FEW_LINES, _FEW_SHARE * (usable + len(broken))):
        raise RagbenchError(
            f"{name}: {len(broken):,} of {usable + len(broken):,} lines are broken, too many to leave out. "
            f"The first: {broken[0]}"
        )
    if not broken:
        return []
    named = "; ".join(line.rstrip(".") for line in broken[:5])
    more = f"; and {len(broken) - 5:,} more" if len(broken) > 5 else ""
    return [f"Left out {counted(len(broken), 'broken line')} of {name}: {named}{more}."]


def rereadable(source: Any) -> Any:
    return list(source) if isinstance(source, Iterator) else source


def rows_at(source: Any, options: InputSettings, positions: list[int]) -> list[Row]:
    """The whole rows, from a second reading: a large log's answers and passages do not fit in memory."""
    wanted, found = set(positions), {}
    for position, row in enumerate(read_rows(source, options, on_bad_line=lambda problem: None)):
        if position in wanted:
            found[position] = row
        if len(found) == len(wanted):
            return [found[position] for position in positions]
    raise RagbenchError(f"{source} grew shorter while it was read. Sample from a copy of it.")
