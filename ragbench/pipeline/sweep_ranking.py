"""A sweep's settings in order, with which gaps are noise and what the winner can be expected to score."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot

import numpy as np

from ragbench.errors import RagbenchError
from ragbench.metrics import metric
from ragbench.model import Estimate, Json, Row
from ragbench.pipeline.sweep_criterion import Criterion
from ragbench.stats.intervals import estimate
from ragbench.stats.paired import paired_delta
from ragbench.stats.sample import Z95, sample_of
from ragbench.stats.selection import cross_fitted, tied_with_best


@dataclass(frozen=True, slots=True)
class Standings:
    order: list[int]  # of the settings, best first
    entries: list[Json]  # for each setting, as given: its score, its gap to the best, and whether it is tied
    cross_fitted: Estimate | None
    left_out: int  # cases that some settings scored and others did not


def standings(
    scores: Sequence[dict[str, float]], windows: Sequence[float], cases: Sequence[Row], criterion: Criterion
) -> Standings:
    """`scores` holds each setting's value by case id. Of equal scores, the smaller window comes first.

    Only cases that every setting scored count. Otherwise a retriever that lets hard questions through to
    the generator would look like a worse generator.
    """
    shared = [case for case in cases if case.weight > 0 and all(case.id in each for each in scores)]
    if not shared:
        raise RagbenchError(
            f"No case has a {criterion.name} in every setting, so they cannot be ranked on it. Rank by "
            "another, such as pass_rate. The work so far is cached."
        )
    weights, groups = [case.weight for case in shared], [case.group for case in shared]
    values = np.array([[each[case.id] for case in shared] for each in scores])
    bounded = metric(criterion.name).stage != "operations"
    means = [estimate(row, weights, groups, bounded=bounded) for row in values]
    order = sorted(
        range(len(scores)), key=lambda at: (-criterion.sign * round(means[at]["value"] or 0, 12), windows[at])
    )
    best, sample = order[0], sample_of(values[order[0]], weights, groups)
    tied = tied_with_best(criterion.sign * values, best, sample)
    entries = []
    for at, row in enumerate(values):
        gap = paired_delta(values[best], row, weights, groups, bounded=bounded)
        entries.append(
            {
                "score": means[at],
                "gap": None if at == best else {key: dict(gap)[key] for key in ("delta", "low", "high")},
                "tied_with_best": tied[at],
            }
        )
    # Each fold settles a tie as the sweep does, whatever order the settings were listed in.
    honest = cross_fitted(criterion.sign * values[np.argsort(windows, kind="stable")], sample)
    fitted = honest and _around(criterion.sign * honest[0], honest[1], means[best], bounded)
    scored = set().union(*scores) - {case.id for case in cases if not case.weight}
    return Standings(order, entries, fitted, len(scored) - len(shared))


def _around(value: float, spread: float, own: Estimate, bounded: bool) -> Estimate:
    """The winner's own interval, moved to `value` and widened by how much the pick varies."""
    sides = [abs((end or 0) - (own["value"] or 0)) for end in (own["low"], own["high"])]
    # Near 0 or 1, most of the interval lies on one side, which must keep its reach.
    down, up = (hypot(max(side, sum(sides) / 2), Z95 * spread) for side in sides)
    high = min(value + up, 1.0) if bounded else value + up
    return Estimate(value=value, low=max(value - down, 0.0), high=high, n=own["n"])
