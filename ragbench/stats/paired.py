"""The difference between two systems on the same cases."""

from math import hypot
from typing import TypedDict, cast

import numpy as np
from numpy.typing import ArrayLike

from ragbench.stats.intervals import padded_interval, percentile
from ragbench.stats.sample import Floats, Groups, Sample, sample_of
from ragbench.stats.significance import DRAWS, TIE, losses_and_wins, sign_flip_test

_MOST_KINDS = 256


class Delta(TypedDict):
    """Candidate minus base, with its 95% interval and two-sided p. All are None when `n` is 0."""

    base: float | None
    candidate: float | None
    delta: float | None
    low: float | None
    high: float | None
    p: float | None
    n: int
    rose: int  # cases whose value is higher in the candidate
    fell: int


def paired_delta(
    base: ArrayLike,
    candidate: ArrayLike,
    weights: ArrayLike | None = None,
    groups: Groups = None,
    *,
    bounded: bool = True,
) -> Delta:
    """The difference of means. On pass/fail, the interval is Bonett and Price's and p is McNemar's."""
    before, after = sample_of(base, weights, groups), sample_of(candidate, weights)
    if not before:
        return _nothing()
    deltas = before.with_values(after.values - before.values)
    fell, rose = losses_and_wins(deltas.values)
    scores = bounded and all(np.all((side.values >= 0) & (side.values <= 1)) for side in (before, after))
    swing = float(np.abs(deltas.values).max())
    if scores:
        # The fewer cases moved, the less their largest move says about the next one's.
        swing += (1 - swing) / (1 + fell + rose)
    low, high = padded_interval(deltas, [-swing, swing])
    return Delta(
        base=before.mean,
        candidate=after.mean,
        delta=deltas.mean if abs(deltas.mean) > TIE else 0.0,
        low=max(low, -1.0) if scores else low,
        high=min(high, 1.0) if scores else high,
        p=sign_flip_test(deltas),
        n=len(deltas),
        rose=rose,
        fell=fell,
    )


def percentile_delta(
    base: ArrayLike,
    candidate: ArrayLike,
    rank: float,
    weights: ArrayLike | None = None,
    groups: Groups = None,
) -> Delta:
    """The difference of percentiles. Its interval joins the two runs' own (Zou and Donner's MOVER).

    p tests whether the same cases pass the midpoint of the two percentiles more often in one run.
    """
    before, after = sample_of(base, weights, groups), sample_of(candidate, weights)
    if not before:
        return _nothing()
    old, new = (cast(dict[str, float], percentile(side, rank, weights, groups)) for side in (base, candidate))
    delta, midpoint = new["value"] - old["value"], (new["value"] + old["value"]) / 2
    crossed = (after.values > midpoint).astype(float) - (before.values > midpoint)
    fell, rose = losses_and_wins(after.values - before.values)
    return Delta(
        base=old["value"],
        candidate=new["value"],
        delta=delta,
        low=delta - hypot(new["value"] - new["low"], old["high"] - old["value"]),
        high=delta + hypot(new["high"] - new["value"], old["value"] - old["low"]),
        p=sign_flip_test(before.with_values(crossed)),
        n=len(before),
        rose=rose,
        fell=fell,
    )


def not_worse(deltas: Sample, margin: float) -> float:
    """The share of bootstrap draws, of whole groups, whose mean delta is at least `-margin`."""
    totals = deltas.totals(around=-margin)
    kinds, counts = _kinds(totals)
    # Resampling only decides how often each distinct total is drawn, whatever the number of cases.
    drawn = np.random.default_rng(0).multinomial(len(totals), counts / len(totals), size=DRAWS)
    return float(np.mean(np.einsum("ij,j->i", drawn, kinds) >= -TIE * len(totals)))


def _kinds(totals: Floats) -> tuple[Floats, np.ndarray]:
    """The distinct totals and their counts. Where they are very many, near ones merge at their mean."""
    kinds, counts = np.unique(totals, return_counts=True)
    if len(kinds) <= _MOST_KINDS:
        return kinds, counts
    counts, edges = np.histogram(totals, _MOST_KINDS)
    sums, _ = np.histogram(totals, edges, weights=totals)
    return sums[counts > 0] / counts[counts > 0], counts[counts > 0]


def _nothing() -> Delta:
    return Delta(base=None, candidate=None, delta=None, low=None, high=None, p=None, n=0, rose=0, fell=0)
