"""Merging several rankings of one query into one."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from ragbench.errors import CaseError
from ragbench.retrieval.ranking import Item, Ranking

# What each place in a ranking adds to its passage, before the ranking's weight.
Points = Callable[[Sequence[float | None]], list[float]]


def reciprocal_ranks(constant: float, scores: Sequence[float | None]) -> list[float]:
    """Cormack, Clarke and Büttcher's reciprocal rank fusion."""
    return [1 / (constant + rank) for rank in range(1, len(scores) + 1)]


def scaled_scores(scores: Sequence[float | None]) -> list[float]:
    """From 0 for the lowest to 1 for the highest, since retrievers score on different scales."""
    known = [score for score in scores if score is not None]
    if len(known) < len(scores):
        raise CaseError("weighted fusion needs a score on every passage; return scores, or use fusion: rrf")
    low, high = min(known, default=0), max(known, default=0)
    return [(score - low) / (high - low) if high > low else 1.0 for score in known]


def fuse(
    rankings: Sequence[Ranking], weights: Sequence[float], points: Points, key: Callable[[Item], Hashable]
) -> Ranking:
    """Ties keep the order in which the retrievers, as listed, found the passages."""
    times = [ranking.latency_ms for ranking in rankings if ranking.latency_ms is not None]
    latency = sum(times) if times else None
    if error := next((ranking.error for ranking in rankings if ranking.error), None):
        return Ranking([], [], latency, error)
    items: dict[Hashable, Item] = {}
    totals: defaultdict[Hashable, float] = defaultdict(float)
    for ranking, weight in zip(rankings, weights, strict=True):
        try:
            earned = points(ranking.scores)
        except CaseError as error:
            return Ranking([], [], latency, str(error))
        seen = set()
        for item, name, amount in zip(ranking.items, map(key, ranking.items), earned, strict=True):
            if name not in seen:
                seen.add(name)
                items.setdefault(name, item)
                totals[name] += weight * amount
    order = sorted(totals, key=totals.__getitem__, reverse=True)
    return Ranking([items[name] for name in order], [totals[name] for name in order], latency)
