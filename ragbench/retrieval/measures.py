"""The retrieval measures, each written once over a case's record of gold hits."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import log2

from ragbench.model import Json

EVERY_RANK = 10**9


@dataclass(slots=True)
class Hits:
    """Where a ranking meets a case's gold. Ranks count from 1; the first three lists go by gold item."""

    grades: list[int]
    found: list[int | None]  # the first rank at which the ranking so far covers the item
    held: list[int | None]  # the same, but later if that passage was cut or lacks the reference
    relevant: list[int]  # the ranks of the passages that overlap gold
    window: int
    relevant_in_window: list[int]

    def needed_rank(self, needs: str) -> int | None:
        """The rank by which the case has all the gold that it needs."""
        ranks = [rank for rank in self.held if rank is not None]
        if needs == "any":
            return min(ranks, default=None)
        return max(ranks, default=None) if len(ranks) == len(self.held) else None

    def to_json(self) -> Json:
        """Without the lists that follow from the others."""
        saved: Json = {"found": self.found, "relevant": self.relevant}
        if any(grade != 1 for grade in self.grades):
            saved["grades"] = self.grades
        if self.held != self.found:
            saved["held"] = self.held
        if len(self.relevant_in_window) != bisect_right(self.relevant, self.window):
            saved["relevant_in_window"] = self.relevant_in_window
        return saved

    @classmethod
    def from_json(cls, saved: Json, window: int, *, same_window: bool) -> Hits:
        found, relevant = saved["found"], saved["relevant"]
        within = [rank for rank in relevant if rank <= window]
        if same_window:
            within = saved.get("relevant_in_window", within)
        return cls(
            saved.get("grades", [1] * len(found)), found, saved.get("held") or found, relevant, window, within
        )


def _share_within(ranks: list[int | None], k: int) -> float:
    return len([rank for rank in ranks if rank and rank <= k]) / len(ranks) if ranks else 0.0


def _placed(hits: Hits, k: int) -> list[tuple[int, int]]:
    """(rank, grade) of the found items, one to a rank: one passage that holds two cannot beat the ideal."""
    placed, previous = [], 0
    for rank, minus_grade in sorted((r, -g) for r, g in zip(hits.found, hits.grades, strict=True) if r):
        previous = max(rank, previous + 1)
        if previous <= k:
            placed.append((previous, -minus_grade))
    return placed


def recall(hits: Hits, k: int) -> float:
    return _share_within(hits.found, k)


def hit(hits: Hits, k: int) -> float:
    return float(recall(hits, k) > 0)


def precision(hits: Hits, k: int) -> float:
    return bisect_right(hits.relevant, k) / k


def reciprocal_rank(hits: Hits, k: int) -> float:
    first = min(filter(None, hits.found), default=None)
    return 1 / first if first and first <= k else 0.0


def average_precision(hits: Hits, k: int) -> float:
    total = sum(count / rank for count, (rank, _) in enumerate(_placed(hits, k), 1))
    return total / len(hits.grades) if hits.grades else 0.0


def ndcg(hits: Hits, k: int) -> float:
    """With linear gain, as trec_eval. The ideal ranking comes from the labels, not from what was found."""
    gain = _discounted(_placed(hits, k))
    return gain and gain / _discounted(enumerate(sorted(hits.grades, reverse=True)[:k], 1))


def _discounted(placed: Iterable[tuple[int, int]]) -> float:
    return sum([grade / log2(rank + 1) for rank, grade in placed], 0.0)


def window_recall(hits: Hits, _: int) -> float:
    return _share_within(hits.held, hits.window)


def context_precision(hits: Hits, _: int) -> float:
    return len(hits.relevant_in_window) / hits.window if hits.window else 0.0


def context_precision_ranked(hits: Hits, _: int) -> float:
    """Mean precision at the window's relevant ranks, as Ragas and DeepEval report it."""
    ranks = hits.relevant_in_window
    return sum(count / rank for count, rank in enumerate(ranks, 1)) / len(ranks) if ranks else 0.0


Formula = Callable[[Hits, int], float]

_OF_WINDOW: dict[str, Formula] = {
    "recall@window": window_recall,
    "context_precision": context_precision,
    "context_precision_ranked": context_precision_ranked,
}
_OF_RANKING: dict[str, Formula] = {
    "recall": recall,
    "hit": hit,
    "precision": precision,
    "mrr": reciprocal_rank,
    "map": average_precision,
    "ndcg": ndcg,
}
_NEED_CUTOFF = ("recall", "hit", "precision")
_SPELLINGS = {"r": "recall", "success": "hit", "p": "precision", "rr": "mrr", "ap": "map"}

NAMES = (*_OF_WINDOW, *(f"{name}@k" for name in _OF_RANKING), "mrr", "map", "ndcg")


@dataclass(frozen=True, slots=True)
class Measure:
    name: str
    formula: Formula | None  # None where ir-measures computes it
    cutoff: int  # the deepest rank that it reads; 0 where it reads the window alone


def own_measure(name: str) -> Measure | None:
    """One of the measures above, under our name or the spelling of ir-measures."""
    name = name.strip().lower()
    if name in _OF_WINDOW:
        return Measure(name, _OF_WINDOW[name], 0)
    parts = re.fullmatch(r"([a-z]+)(?:@([1-9]\d{0,7}))?", name)
    if not parts or (family := _SPELLINGS.get(parts[1], parts[1])) not in _OF_RANKING:
        return None
    if parts[2]:
        return Measure(f"{family}@{parts[2]}", _OF_RANKING[family], int(parts[2]))
    return None if family in _NEED_CUTOFF else Measure(family, _OF_RANKING[family], EVERY_RANK)


def default_names(k: int | None, budgeted: bool) -> list[str]:
    recalls = [f"recall@{cutoff}" for cutoff in sorted({1, 5, 10, k or 1})]
    if budgeted:
        recalls.append("recall@window")
    return [*recalls, "ndcg@10", "mrr", "context_precision", "context_precision_ranked"]
