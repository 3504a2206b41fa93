"""Means, rates and percentiles with 95% intervals that hold in small, weighted and grouped samples."""

from collections.abc import Sequence
from math import sqrt

import numpy as np
from numpy.typing import ArrayLike

from ragbench.model import Estimate
from ragbench.stats.sample import Z95, Groups, Sample, sample_of


def estimate(
    values: ArrayLike, weights: ArrayLike | None = None, groups: Groups = None, *, bounded: bool = True
) -> Estimate:
    """The weighted mean. Pass `bounded=False` for amounts, such as costs, that only happen to be under 1."""
    sample = sample_of(values, weights, groups)
    if not sample:
        return _nothing()
    least, most = float(sample.values.min()), float(sample.values.max())
    if not (bounded and least >= 0 and most <= 1):
        # Amounts have long right tails, whose largest values a sample has seldom met.
        low, high = padded_interval(sample, [least, 2 * most - sample.mean])
    elif np.all((sample.values == 0) | (sample.values == 1)):
        return _rate(sample)
    else:
        least, most = 0.0, 1.0
        low, high = padded_interval(sample, [0, 0, 1, 1])
    return Estimate(value=sample.mean, low=max(low, least), high=min(high, most), n=len(sample))


def rate(shares: ArrayLike, weights: ArrayLike | None = None, groups: Groups = None) -> Estimate:
    """A pass rate with Wilson's interval. A case that passed in some of its repeats is still one case."""
    sample = sample_of(shares, weights, groups)
    return _rate(sample) if sample else _nothing()


def percentile(
    values: ArrayLike, rank: float, weights: ArrayLike | None = None, groups: Groups = None
) -> Estimate:
    """The percentile, with Woodruff's interval. It cannot reach past the values that were seen."""
    sample = sample_of(values, weights, groups)
    if not sample:
        return _nothing()
    share = rank / 100
    value = _quantile(sample, share)
    n = sample.with_values(sample.values <= value).effective_n
    # Half a case to each side, since the bounds must fall on observed values.
    reach = Z95 * sqrt(share * (1 - share) / n) + 0.5 / n
    bounds = np.clip([share - reach, share + reach + 0.5 / n], 0, 1)
    low, high = np.quantile(sample.values, bounds, weights=sample.weights, method="inverted_cdf")
    return Estimate(value=value, low=min(float(low), value), high=max(float(high), value), n=len(sample))


def wilson(share: float, n: float) -> tuple[float, float]:
    """Wilson's score interval for a share of `n` cases."""
    centre = (share * n + Z95**2 / 2) / (n + Z95**2)
    reach = Z95 * sqrt(share * (1 - share) * n + Z95**2 / 4) / (n + Z95**2)
    return (0.0 if share == 0 else centre - reach, 1.0 if share == 1 else centre + reach)


def padded_interval(sample: Sample, extremes: Sequence[float]) -> tuple[float, float]:
    """The normal interval once `extremes` join the sample, standing in for rare values that it missed."""
    n, mean = sample.effective_n, sample.mean
    size = n + len(extremes)
    centre = (n * mean + sum(extremes)) / size
    squares = n * (sample.variance + (mean - centre) ** 2) + sum((value - centre) ** 2 for value in extremes)
    reach = Z95 * sqrt(squares) / size
    return min(centre - reach, mean), max(centre + reach, mean)


def _rate(sample: Sample) -> Estimate:
    low, high = wilson(sample.mean, sample.effective_n)
    return Estimate(value=sample.mean, low=low, high=high, n=len(sample))


def _quantile(sample: Sample, share: float) -> float:
    if np.all(sample.weights == 1):
        return float(np.quantile(sample.values, share))
    return float(np.quantile(sample.values, share, weights=sample.weights, method="inverted_cdf"))


def _nothing() -> Estimate:
    return Estimate(value=None, low=None, high=None, n=0)
