"""A case's ranking against its labels: the hits, the marks for the report, and where missing gold went."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Protocol

from ragbench.model import Gold, Json, Passage, Row
from ragbench.retrieval.evidence import Locator, squeeze
from ragbench.retrieval.matching_ids import credited_passages, names_of, ranked
from ragbench.retrieval.matching_spans import SpanMatcher
from ragbench.retrieval.measures import Hits

ChunkSpans = Callable[[str], list[tuple[int, int]] | None]


class ReferenceTests(Protocol):
    """Whether a text holds a case's reference. The graders define that."""

    def in_passage(self, text: str, row: Row) -> bool: ...
    def in_document(self, text: str, row: Row) -> bool: ...


@dataclass(slots=True)
class Match:
    hits: Hits
    items: list[Gold]
    # The ranks to keep when a deep ranking is saved: every passage that a label speaks of.
    labelled_ranks: set[int]
    marks: list[Json] = field(default_factory=list)
    in_part: set[int] = field(default_factory=set)  # the items of which the window holds a piece
    coarse: bool = False


def distinct_items(gold: list[Gold]) -> list[Gold]:
    """The labels with a gain, each once, at its highest grade."""
    items: dict[object, Gold] = {}
    for item in gold:
        key = (item.id, item.start, item.end, item.quote)
        if item.grade > (items[key].grade if key in items else 0):
            items[key] = item
    return list(items.values())


def window_size(row: Row) -> int:
    length = row.retrieved or len(row.contexts or [])
    return length if row.window is None else min(row.window, length)


class Matcher:
    def __init__(self, locator: Locator, references: ReferenceTests, ids_name_documents: bool) -> None:
        self.locator = locator
        self.corpus = locator.corpus or {}
        self.spans = SpanMatcher(locator, ids_name_documents)
        self.references = references

    def match(self, row: Row) -> Match:
        items, window = distinct_items(row.gold), window_size(row)
        first, relevant = credited_passages(row)
        found = [first.get(item.id or "") if item.by_id else None for item in items]
        hits = Hits([item.grade for item in items], found, found, relevant, window, [])
        match = Match(hits, items, {*first.values(), *relevant})
        if located := [index for index, item in enumerate(items) if not item.by_id]:
            self._match_spans(row, match, located)
        may_be_chunks = first and (self.corpus or any(passage.doc for passage in row.contexts or []))
        hits.held = [
            self._held(row, match, item, rank) if may_be_chunks and item.by_id and rank else rank
            for item, rank in zip(items, found, strict=True)
        ]
        hits.relevant_in_window = [rank for rank in hits.relevant if rank <= window]
        return match

    def _match_spans(self, row: Row, match: Match, indices: list[int]) -> None:
        hits, relevant = match.hits, set(match.hits.relevant)
        evidence = [self.locator.locate(match.items[index]) for index in indices]
        for index, cover in zip(indices, self.spans.covers(evidence, row.contexts), strict=True):
            hits.found[index] = cover.found
            for piece in cover.pieces:
                relevant.add(piece.rank)
                if piece.rank <= hits.window:
                    match.in_part.add(index)
                    if piece.mark:
                        match.marks.append(
                            {"passage": piece.rank - 1, "start": piece.mark[0], "end": piece.mark[1]}
                        )
        hits.relevant = sorted(relevant)
        match.labelled_ranks |= relevant

    def _held(self, row: Row, match: Match, item: Gold, found: int) -> int | None:
        """A chunk of the right document is not yet the evidence: it must hold the reference too."""
        passages = [(rank, p) for rank, p in ranked(row.contexts) if rank >= found and item.id in names_of(p)]
        if self._is_whole(passages[0][1], item):
            return found
        text, document = "", self.corpus.get(item.id or "")
        if row.references and all(p.text is not None for rank, p in passages if rank <= match.hits.window):
            for rank, passage in passages:
                text += f" {passage.text or ''}"
                if self._is_whole(passage, item) or self.references.in_passage(text, row):
                    return rank
            if document and self.references.in_document(document.text, row):
                return None
        match.coarse |= found <= match.hits.window
        return found

    def _is_whole(self, passage: Passage, item: Gold) -> bool:
        document = self.corpus.get(item.id or "")
        if document is not None and passage.text is not None and passage.text != item.id:
            return passage.text == document.text or squeeze(document.text) in squeeze(passage.text)
        return names_of(passage)[0] == item.id

    def fate(
        self, row: Row, match: Match, candidates: list[Passage] | None, chunks: ChunkSpans | None
    ) -> str:
        """Where the gold went, for a case whose window lacks it: the missing item that came nearest."""
        hits = match.hits
        missing = [index for index, rank in enumerate(hits.held) if rank is None or rank > hits.window]
        # With `all`, the farthest item is the one to mend; with `any`, the nearest would do.
        index = (max if row.needs == "all" else min)(missing, key=lambda i: hits.held[i] or float("inf"))
        before = self.match(replace(row, contexts=candidates)).hits.held[index] if candidates else None
        if before and before <= hits.window:
            return "dropped_by_reranker"
        if index in match.in_part or (chunks and not self._fits_a_chunk(match.items[index], chunks)):
            return "split_by_chunking"
        if hits.held[index]:
            return "outside_window"
        return "dropped_by_reranker" if before else "not_retrieved"

    def _fits_a_chunk(self, item: Gold, chunks: ChunkSpans) -> bool:
        for place in [] if item.by_id else self.locator.locate(item).places:
            start, end = self.locator.document(place.doc).in_text(place.start, place.end)
            spans = chunks(place.doc)
            if spans is None or any(first <= start and end <= last for first, last in spans):
                return True
        return item.by_id
