"""Which cases go to the labellers, in what order, and what is asked of each."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import nsmallest

from ragbench.cache import digest
from ragbench.grading.abstention import abstains
from ragbench.grading.correctness import holds_reference
from ragbench.model import Gold, Passage, Row
from ragbench.retrieval.evidence import squeeze
from ragbench.retrieval.matching_ids import names_of
from ragbench.traffic.sheets import GOLD, Item

# In a case's metadata: marks of the passages that people found not to be gold.
NOT_GOLD = "not_gold"
_DEEPEST_PASSAGE = 10


def is_gold(passage: Passage, gold: Sequence[Gold]) -> bool:
    """Whether a label already speaks of this passage."""
    return any(_holds(passage, item) for item in gold)


def _holds(passage: Passage, item: Gold) -> bool:
    if item.quote:
        return squeeze(item.quote) in squeeze(passage.text or "")
    if item.id not in names_of(passage):
        return False
    return item.by_id or ((passage.start or 0) <= (item.start or 0) and (item.end or 0) <= (passage.end or 0))


def mark_of(passage: Passage) -> str:
    return digest(passage.text)[:12]


def is_label_gap(row: Row) -> bool:
    """For rows that no run has graded: the window holds the reference, and none of the gold."""
    if not (row.gold and row.references) or any(is_gold(passage, row.gold) for passage in row.shown):
        return False
    return holds_reference(" ".join(passage.text or "" for passage in row.shown), row.references)


def in_order(rows: Iterable[tuple[Row, bool]], size: int) -> list[tuple[Row, bool]]:
    """Label gaps first, and the rest shuffled, so that any first part is a fair sample of them."""
    return nsmallest(size, rows, key=lambda pair: (not pair[1], digest(pair[0].id)))


def items_of(row: Row, gap: bool, wanted: Sequence[str]) -> Iterator[Item]:
    """What is not yet labelled: all that applies, or only what is `wanted`."""
    readable = any(passage.text for passage in row.shown)
    if row.answer is not None and not row.error:
        usual = {
            "helpfulness": True,
            "correctness": bool(row.references),
            "faithfulness": readable and not abstains(row.answer),
        }
        for metric in wanted or [metric for metric, applies in usual.items() if applies]:
            if metric != GOLD and metric not in row.labels and (metric != "faithfulness" or usual[metric]):
                yield Item.about(row, metric)
    lacks_gold = gap or not any(is_gold(passage, row.gold) for passage in row.shown)
    if row.answerable and (GOLD in wanted or (lacks_gold and not wanted)):
        judged = set(row.metadata.get(NOT_GOLD, ()))
        for index, passage in enumerate((row.contexts or [])[: max(_DEEPEST_PASSAGE, row.window or 0)]):
            if passage.text and mark_of(passage) not in judged:
                judged.add(mark_of(passage))
                yield Item.about(row, GOLD, index)
