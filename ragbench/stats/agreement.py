"""Cohen's kappa between two sets of yes-or-no verdicts, with an interval that holds in small samples."""

import numpy as np
from numpy.typing import ArrayLike

from ragbench.model import Estimate
from ragbench.stats.sample import Floats, Groups, sample_of

_DRAWS = 20_000
# Jeffreys' half a case in each cell, so that a cell which the sample missed still widens the interval.
_PRIOR = 0.5


def confusion(first: ArrayLike, second: ArrayLike) -> list[int]:
    """How often the verdicts are no and no, no and yes, yes and no, and yes and yes."""
    return np.bincount(_cells(first, second), minlength=4).tolist()


def kappa(first: ArrayLike, second: ArrayLike, groups: Groups = None) -> Estimate:
    """The value is None when both sides give one and the same verdict throughout: chance explains that."""
    counts = np.array(confusion(first, second), dtype=float)
    n = int(counts.sum())
    if n in (counts[0], counts[3]):
        return Estimate(value=None, low=None, high=None, n=n)
    value = float(_kappa(counts))
    # What one more case in each cell does to kappa: cases that move it together count for less.
    influence = _kappa(counts + 1e-3 * np.eye(4)) - value
    worth = sample_of(influence[_cells(first, second)].round(12), groups=groups).effective_n
    draws = _kappa(np.random.default_rng(0).dirichlet(counts * worth / n + _PRIOR, _DRAWS))
    low, high = np.quantile(draws, [0.025, 0.975])
    return Estimate(value=value, low=min(float(low), value), high=max(float(high), value), n=n)


def _cells(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    return 2 * np.asarray(first, dtype=int) + np.asarray(second, dtype=int)


def _kappa(counts: Floats) -> Floats:
    """In this form whole counts divide once, so a kappa of exactly 0.6 is not read as just under it."""
    a, b, c, d = counts.T
    return 2 * (a * d - b * c) / ((a + b) * (b + d) + (a + c) * (c + d))
