"""Columns of per-case values, kept compactly, and their estimates."""

from array import array
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ragbench.metrics import metric
from ragbench.model import Estimate, Json
from ragbench.stats.intervals import estimate, percentile, rate

PASS_RATE = "pass_rate"


class Tally:
    """Memory is a few bytes for each value, so that a million cases fit."""

    def __init__(self) -> None:
        self.count = 0
        self._weights = array("d")
        self._groups = array("q")
        self._group_numbers: dict[str, int] = {}
        self._cases: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))
        self._values: defaultdict[str, array[float]] = defaultdict(lambda: array("d"))

    def add(self, case: Json, values: dict[str, float | None]) -> int:
        """Returns the case's number."""
        number, group = self.count, case.get("group")
        self._weights.append(case.get("weight", 1.0))
        self._groups.append(number if group is None else self._group_numbers.setdefault(group, number))
        for name, value in values.items():
            if value is not None:
                self._cases[name].append(number)
                self._values[name].append(value)
        self.count += 1
        return number

    def column(self, name: str) -> tuple[NDArray[np.uint32], NDArray[np.float64]]:
        """The numbers of the cases that have a value, ascending, and those values."""
        return np.asarray(self._cases[name]), np.asarray(self._values[name])

    def estimate(self, name: str, among: Sequence[int] | None = None) -> Estimate:
        cases, values = self.column(name)
        if among is not None and len(cases):
            places = np.searchsorted(cases, among).clip(max=len(cases) - 1)
            places = places[cases[places] == among]
            cases, values = cases[places], values[places]
        return self.estimate_of(name, cases, values)

    def estimate_of(self, name: str, cases: NDArray[np.uint32], values: NDArray[np.float64]) -> Estimate:
        weights = np.asarray(self._weights)[cases]
        groups = np.asarray(self._groups)[cases] if self._group_numbers else None
        entry = metric(name)
        if name == PASS_RATE:
            return rate(values, weights, groups)
        if entry.percentile:
            return percentile(values, entry.percentile, weights, groups)
        return estimate(values, weights, groups, bounded=entry.stage != "operations")
