"""How large a drop an eval set can show, and how many cases a question would take to settle."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, sqrt
from statistics import NormalDist

import numpy as np

from ragbench.stats.sample import Z95, Sample

# A one-sided test at 0.025 finds a true difference of this many standard errors four times in five.
_ERRORS = Z95 + NormalDist().inv_cdf(0.8)
_MOST_CASES = 1_000_000


@dataclass(frozen=True, slots=True)
class Sensitivity:
    """What a paired test can find with 80% power. A drop of `d` in a pass rate adds `d` to the variance."""

    effective_n: float
    worth: float  # of one case, in independent cases
    noise: float  # the variance of the deltas that does not come from a lean to one side

    @property
    def drop(self) -> float:
        """The root of n d² = errors² (noise + d)."""
        unit = _ERRORS**2 / self.effective_n
        return min(1.0, (unit + sqrt(unit**2 + 4 * unit * self.noise)) / 2)

    def cases_for(self, drop: float) -> int:
        return ceil(_ERRORS**2 * (self.noise + drop) / drop**2 / self.worth)


def sensitivity(deltas: Sample) -> Sensitivity:
    sides = (np.maximum(deltas.values, 0), np.minimum(deltas.values, 0))
    noise = 2 * min(deltas.with_values(side**2).mean for side in sides)
    return Sensitivity(deltas.effective_n, deltas.effective_n / len(deltas), noise)


def cases_to_settle(sample: Sample, settles: Callable[[float], bool]) -> int | None:
    """The size of the smallest larger sample like this one whose effective n `settles`, if any."""
    worth = sample.effective_n / len(sample)
    sizes = range(len(sample) + 1, _MOST_CASES)
    first = bisect_left(sizes, True, key=lambda cases: settles(cases * worth))
    return sizes[first] if first < len(sizes) else None
