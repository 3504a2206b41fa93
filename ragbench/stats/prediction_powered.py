"""The mean that people would give on all rows, from a grader's scores on all and their labels on some.

This is prediction-powered inference with a tuned coefficient: the labelled rows measure the grader's
bias, and the other rows narrow the interval as far as the scores track the labels.
"""

from collections.abc import Sequence
from math import sqrt

import numpy as np
from numpy.typing import ArrayLike

from ragbench.model import Estimate
from ragbench.stats.intervals import padded_interval
from ragbench.stats.sample import Z95, Groups, Sample, sample_of


def corrected_mean(
    scores: ArrayLike, labels: Sequence[float | None], weights: ArrayLike | None = None, groups: Groups = None
) -> Estimate:
    """`labels` are 0, 1, or None where nobody looked. The labelled rows must be a random slice of all."""
    everything = sample_of(scores, weights, groups)
    verdicts = sample_of(np.array(labels, dtype=float), weights).values
    known = ~np.isnan(verdicts)
    if not known.any():
        return Estimate(value=None, low=None, high=None, n=0)
    slice_groups = None if everything.groups is None else everything.groups[known]
    people = sample_of(verdicts[known], everything.weights[known], slice_groups)
    graded = people.with_values(everything.values[known])
    slope = _slope(graded, people, everything)
    predicted = everything.with_values(slope * everything.values)
    errors = people.with_values(people.values - slope * graded.values)
    value = predicted.mean + errors.mean
    # The worst error of each kind joins the sample, since a small slice may have met neither.
    low, high = padded_interval(errors, [-predicted.values.max(), 1 - predicted.values.min()])
    spread = Z95 * sqrt(predicted.variance / predicted.effective_n)
    low, high = value - np.hypot(errors.mean - low, spread), value + np.hypot(high - errors.mean, spread)
    value, low, high = (float(np.clip(bound, 0, 1)) for bound in (value, low, high))
    return Estimate(value=value, low=low, high=high, n=len(people))


def _slope(graded: Sample, people: Sample, everything: Sample) -> float:
    """How far labels follow scores: 0 for a useless grader, and never more than a perfect one would need."""
    if graded.variance == 0:
        return 0.0
    covariance = np.average((graded.values - graded.mean) * people.values, weights=people.weights)
    return float(np.clip(covariance / graded.variance, 0, 1 / np.ptp(everything.values)))
