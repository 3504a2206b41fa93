"""The folder of an eval set: its dev set, its locked holdout, and the cases that were retired."""

from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import numpy as np

from ragbench.errors import RagbenchError, nearest
from ragbench.files import whole_folder, write_file
from ragbench.model import Row
from ragbench.traffic.case_files import Line, joined, read_lines
from ragbench.traffic.lock import DEV, HELD_OUT, HOLDOUT, LOCK, RETIRED, read_lock, write_holdout
from ragbench.traffic.split import choose_holdout, families
from ragbench.traffic.topics import Numbers

_WAS_IN = "retired_from"


@dataclass(slots=True)
class EvalSet:
    folder: Path
    dev: list[Line] = field(default_factory=list)
    holdout: list[Line] = field(default_factory=list)
    retired: list[Line] = field(default_factory=list)

    @classmethod
    def new(cls, folder: Path) -> EvalSet:
        if folder.is_file():
            raise RagbenchError(f"{folder} is a file, and an eval set is a folder. Choose another --out.")
        for name in (DEV, HOLDOUT, LOCK, RETIRED):
            if (folder / name).exists():
                raise RagbenchError(
                    f"{folder / name} exists and may hold labels, so it is left alone. "
                    "Add --rotate to draw into that set, or choose another --out."
                )
        return cls(folder)

    @classmethod
    def open(cls, folder: Path) -> EvalSet:
        if not (folder / LOCK).exists():
            raise RagbenchError(
                f"{folder} holds no {LOCK}, so there is no set to rotate. Leave out --rotate."
            )
        retired = read_lines(folder / RETIRED) if (folder / RETIRED).exists() else []
        found = cls(folder, read_lines(folder / DEV), read_lines(folder / HOLDOUT))
        # A rotation that was killed midway leaves a case in both places.
        active = {line.row.id for line in found.dev + found.holdout}
        found.retired = [line for line in retired if line.row.id not in active]
        return found

    @property
    def rows(self) -> list[Row]:
        """Retired cases too."""
        return [line.row for line in (*self.dev, *self.holdout, *self.retired)]

    def drawn_until(self) -> str | None:
        """The time of the latest traffic that the set was drawn from."""
        times = [event.get("traffic_until") for event in read_lock(self.folder).history]
        return next(filter(None, reversed(times)), None)

    def retire(self, ids: Sequence[str]) -> None:
        active = [line.row.id for line in self.dev + self.holdout]
        for name in ids:
            if name not in active:
                raise RagbenchError(
                    f'--retire: {self.folder} has no active case "{name}"{nearest(name, active)}.'
                )
        for side, lines in (("dev", self.dev), ("holdout", self.holdout)):
            for row in (line.row for line in lines if line.row.id in ids):
                row.metadata[_WAS_IN] = side
                row.metadata.pop(HELD_OUT, None)
                self.retired.append(Line.of(row))
            lines[:] = [line for line in lines if line.row.id not in ids]

    def add(
        self, rows: list[Row], strata: Numbers, share: float, similarity: float, rng: np.random.Generator
    ) -> list[Row]:
        """Put new cases on one side or the other. Returns those left out for being near both."""
        earlier = self.rows
        numbers = families([*earlier, *rows], similarity)
        family = numbers[len(earlier) :]
        # People have seen a retired case, or it leaked: its like may not be held out.
        in_holdout = np.zeros(len(earlier), bool)
        in_holdout[len(self.dev) : len(self.dev) + len(self.holdout)] = True
        near_holdout = np.isin(family, numbers[: len(earlier)][in_holdout])
        near_seen = np.isin(family, numbers[: len(earlier)][~in_holdout])
        held, free = near_holdout.copy(), ~(near_holdout | near_seen)
        if free.any():
            held[free] = choose_holdout(family[free], strata[free], share, rng)
        _give_unique_ids(rows, {row.id for row in earlier})
        _group(rows, earlier, numbers.tolist())
        torn = near_holdout & near_seen
        for index in np.flatnonzero(held):
            rows[index].metadata[HELD_OUT] = True
        self.holdout += [Line.of(rows[index]) for index in np.flatnonzero(held & ~torn)]
        self.dev += [Line.of(rows[index]) for index in np.flatnonzero(~held)]
        return [rows[index] for index in np.flatnonzero(torn)]

    def save(self, event: str, **details: object) -> None:
        """Retired cases go first, so that a kill at any point loses no label."""
        with nullcontext(self.folder) if self.folder.exists() else whole_folder(self.folder, LOCK) as folder:
            if self.retired:
                write_file(folder / RETIRED, joined(self.retired))
            write_file(folder / DEV, joined(self.dev))
            write_holdout(folder, joined(self.holdout), event, **details)


def _give_unique_ids(rows: list[Row], taken: set[str]) -> None:
    """Another log may use the same ids for other requests."""
    new = {row.id for row in rows}
    for row in rows:
        if row.id in taken:
            row.metadata["logged_id"] = row.id
            names = (f"{row.id}-{suffix}" for suffix in count(2))
            row.id = next(name for name in names if name not in taken and name not in new)
            new.add(row.id)


def _group(rows: list[Row], earlier: list[Row], family: list[int]) -> None:
    """Near-duplicates are not independent cases, and `group` tells the intervals so."""
    sizes = Counter(family)
    names: dict[int, str] = {}
    for row, number in sorted(
        zip([*earlier, *rows], family, strict=True), key=lambda pair: not pair[0].group
    ):
        names.setdefault(number, row.group or f"like-{row.id}")
    for row, number in zip(rows, family[len(earlier) :], strict=True):
        if sizes[number] > 1:
            row.group = row.group or names[number]
