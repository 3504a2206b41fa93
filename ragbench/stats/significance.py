"""Tests of whether paired differences lean one way, and the correction for running many of them."""

from collections.abc import Sequence
from math import erfc, exp, lgamma, log, sqrt
from typing import Literal

import numpy as np

from ragbench.stats.sample import Floats, Sample

Alternative = Literal["two-sided", "less", "greater"]

ALPHA = 0.05
ONE_SIDED_ALPHA = ALPHA / 2
DRAWS = 10_000
# Differences smaller than this are rounding error.
TIE = 1e-12
_MOST_ENUMERATED = 16
# With this many terms of like size, a sum of random signs is close to normal.
_NORMAL_FROM = 100


def sign_test(losses: int, wins: int) -> float:
    """The exact one-sided p: the chance of at most `wins` heads in `losses + wins` tosses."""
    tosses = losses + wins
    if losses == 0:
        return 1.0
    scale = lgamma(tosses + 1) - tosses * log(2)
    terms = (exp(scale - lgamma(heads + 1) - lgamma(tosses - heads + 1)) for heads in range(wins + 1))
    return min(1.0, sum(terms))


def losses_and_wins(differences: Floats) -> tuple[int, int]:
    return int(np.sum(differences < -TIE)), int(np.sum(differences > TIE))


def sign_flip_test(deltas: Sample, alternative: Alternative = "two-sided") -> float:
    """The paired permutation test, which flips whole groups. On pass/fail it is McNemar's exact test."""
    totals = deltas.totals()
    totals = totals[np.abs(totals) > TIE]
    if not len(totals):
        return 1.0
    if alternative == "two-sided":
        return min(1.0, 2 * _lower_tail(totals if totals.sum() < 0 else -totals))
    return _lower_tail(totals if alternative == "less" else -totals)


def _lower_tail(totals: Floats) -> float:
    """The chance that random signs give a sum as low as the one seen."""
    sizes = np.abs(totals)
    if np.ptp(sizes) <= TIE:
        return sign_test(*losses_and_wins(totals))
    seen = totals.sum() + TIE * len(totals)
    if len(totals) <= _MOST_ENUMERATED:
        sums = np.zeros(1)
        for size in sizes:
            sums = np.concatenate([sums - size, sums + size])
        return float(np.mean(sums <= seen))
    sizes = np.sort(sizes)[::-1]
    spread = sqrt(np.sum(sizes**2))
    if np.sum((sizes / spread) ** 4) <= 1 / _NORMAL_FROM:
        return erfc(-(seen + sizes[-1]) / spread / sqrt(2)) / 2
    # The largest terms get random signs; the sum of the many others, if any, is as good as normal.
    random = np.random.default_rng(0)
    largest, others = sizes[: 2 * _NORMAL_FROM], sizes[2 * _NORMAL_FROM :]
    flipped = random.integers(2, size=(DRAWS, len(largest)), dtype=bool)
    sums = 2 * np.einsum("ij,j->i", flipped, largest) - largest.sum()
    sums += random.normal(0, sqrt(np.sum(others**2)), DRAWS)
    return float((np.sum(sums <= seen) + 1) / (DRAWS + 1))


def benjamini_hochberg(p_values: Sequence[float]) -> list[float]:
    """The q-values, in the order given."""
    order = np.argsort(p_values)[::-1]
    scaled = np.asarray(p_values, dtype=float)[order] * len(order) / np.arange(len(order), 0, -1)
    q_values = np.empty(len(order))
    q_values[order] = np.minimum.accumulate(scaled)
    return q_values.tolist()
