"""Matching passages to span and quote labels, which passages may hold only together."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ragbench.model import Passage
from ragbench.retrieval.evidence import Evidence, Locator, Place, Squeezed
from ragbench.retrieval.matching_ids import identity, ranked

# Fewer shared letters than this may be chance.
_DISTINCTIVE = 20
# A short quote may stand in thousands of places.
_MOST_PLACES = 20


@dataclass(slots=True)
class Piece:
    """The part of a gold item that one passage holds."""

    rank: int
    start: int  # within the item
    end: int
    mark: tuple[int, int] | None  # within the passage's text; None where the overlap may be chance
    doc: str | None = None


@dataclass(slots=True)
class Cover:
    found: int | None
    pieces: list[Piece]


class SpanMatcher:
    def __init__(self, locator: Locator, ids_name_documents: bool) -> None:
        self.locator = locator
        self.corpus = locator.corpus or {}
        # With no corpus to ask: whether a passage's `id` is its document's, and not a chunk's own.
        self.ids_name_documents = ids_name_documents

    def covers(self, items: list[Evidence], passages: list[Passage] | None) -> list[Cover]:
        distinct: dict[object, tuple[int, Passage, Squeezed]] = {}
        for rank, passage in ranked(passages):
            distinct.setdefault(identity(passage), (rank, passage, Squeezed(passage.text or "")))
        return [
            _cover(
                [piece for entry in distinct.values() for piece in self._pieces(item, *entry)], _length(item)
            )
            for item in items
        ]

    def _document_of(self, passage: Passage) -> str | None:
        if passage.doc is not None:
            return passage.doc
        return passage.id if passage.id in self.corpus or self.ids_name_documents else None

    def _pieces(self, item: Evidence, rank: int, passage: Passage, text: Squeezed) -> list[Piece]:
        doc = self._document_of(passage)
        # A name that the corpus lacks may be another spelling of the label's document.
        known = doc if not self.corpus or doc in self.corpus else None
        if item.gold.id is not None and known not in (None, item.gold.id):
            return []
        places = [place for place in item.places if known in (None, place.doc)]
        pieces: Iterable[Piece]
        if not item.letters:
            pieces = [] if self.corpus else _by_offsets_alone(item, rank, passage)
        elif doc is not None and (stretch := self._offsets_in(doc, passage)):
            pieces = self._by_offsets(places, rank, *stretch)
        else:
            pieces = self._by_text(item, places, rank, text) if text.letters else []
        return [replace(piece, doc=doc) for piece in pieces]

    def _offsets_in(self, doc: str, passage: Passage) -> tuple[int, int] | None:
        """The passage's offsets, if the corpus bears them out."""
        start, end, document = passage.start, passage.end, self.corpus.get(doc)
        if document is None or start is None or end is None or end > len(document.text):
            return None
        return (start, end) if passage.text is None or passage.text == document.text[start:end] else None

    def _by_offsets(self, places: list[Place], rank: int, start: int, end: int) -> Iterator[Piece]:
        for place in places:
            document = self.locator.document(place.doc)
            first, last = document.in_letters(start, end)
            first, last = max(first, place.start), min(last, place.end)
            if first < last:
                mark_start, mark_end = document.in_text(first, last)
                yield Piece(
                    rank, first - place.start, last - place.start, (mark_start - start, mark_end - start)
                )

    def _by_text(self, item: Evidence, places: list[Place], rank: int, text: Squeezed) -> list[Piece]:
        # A span is one place in its document: the same few words elsewhere do not hold it.
        by_words = item.gold.quote is not None or len(item.letters) >= 2 * _DISTINCTIVE
        at = text.letters.find(item.letters) if by_words else self._among_neighbours(item, text)
        if at >= 0:
            return [Piece(rank, 0, len(item.letters), text.in_text(at, at + len(item.letters)))]
        for place in places[:_MOST_PLACES]:
            if pieces := list(self._at_place(place, rank, text)):
                return pieces
        # Where the corpus could have borne a short overlap out and did not, it was chance.
        edges = _by_edges(item.letters, rank, text) if by_words else []
        return [piece for piece in edges if piece.mark or not item.places]

    def _among_neighbours(self, item: Evidence, text: Squeezed) -> int:
        """Where the text holds a short span, with enough of what stands around it to be sure; or -1."""
        place = item.places[0]
        document = self.locator.document(place.doc).letters
        for first in (place.start, place.end - 2 * _DISTINCTIVE, place.start - _DISTINCTIVE // 2):
            first = max(0, min(first, len(document) - 2 * _DISTINCTIVE))
            last = max(first + 2 * _DISTINCTIVE, place.end)
            if (at := text.letters.find(document[first:last])) >= 0:
                return at + place.start - first
        return -1

    def _at_place(self, place: Place, rank: int, text: Squeezed) -> Iterator[Piece]:
        """The text's overlap with a place, however short, where the document's letters around it agree."""
        origin = max(0, place.start - _DISTINCTIVE)
        around = self.locator.document(place.doc).letters[origin : place.end + _DISTINCTIVE]
        for start, size, at in _overlaps(around, text.letters):
            first, last = max(origin + start, place.start), min(origin + start + size, place.end)
            if first < last and size >= min(_DISTINCTIVE, len(text.letters)):
                shift = at - origin - start
                yield Piece(
                    rank, first - place.start, last - place.start, text.in_text(first + shift, last + shift)
                )


def _length(item: Evidence) -> int:
    return len(item.letters) or (item.gold.end or 0) - (item.gold.start or 0)


def _by_offsets_alone(item: Evidence, rank: int, passage: Passage) -> Iterator[Piece]:
    gold, start, end = item.gold, passage.start, passage.end
    if gold.id not in (passage.doc, passage.id) or start is None or end is None:
        return
    assert gold.start is not None and gold.end is not None
    first, last = max(start, gold.start), min(end, gold.end)
    if first < last:
        yield Piece(rank, first - gold.start, last - gold.start, (first - start, last - start))


def _by_edges(letters: str, rank: int, text: Squeezed) -> Iterator[Piece]:
    for start, size, at in _overlaps(letters, text.letters):
        sure = size >= min(_DISTINCTIVE, len(letters))
        yield Piece(rank, start, start + size, text.in_text(at, at + size) if sure else None)


def _overlaps(letters: str, passage: str) -> Iterator[tuple[int, int, int]]:
    """(start in the letters, size, start in the passage) where one holds the other or they share an edge."""
    if (at := passage.find(letters)) >= 0:
        yield 0, len(letters), at
        return
    start = letters.find(passage)
    while start >= 0:
        yield start, len(passage), 0
        start = letters.find(passage, start + 1)
    if size := _shared_edge(passage, letters):
        yield 0, size, len(passage) - size
    if size := _shared_edge(letters, passage):
        yield len(letters) - size, size, 0


def _shared_edge(left: str, right: str) -> int:
    """The length of the longest end of `left` with which `right` begins."""
    longest = min(len(left), len(right))
    seed = right[:_DISTINCTIVE]
    at = left.find(seed, len(left) - longest)
    while at >= 0:
        if right.startswith(left[at:]):
            return len(left) - at
        at = left.find(seed, at + 1)
    return next((size for size in range(min(longest, _DISTINCTIVE), 0, -1) if left.endswith(right[:size])), 0)


def _complete(pieces: list[Piece], length: int) -> bool:
    """Pieces of two different documents do not join."""
    if not _joined(pieces, length):
        return False
    docs: set[str | None] = {piece.doc for piece in pieces if piece.doc is not None} or {None}
    return any(_joined((piece for piece in pieces if piece.doc in (doc, None)), length) for doc in docs)


def _joined(pieces: Iterable[Piece], length: int) -> bool:
    reach = 0
    for start, end in sorted((piece.start, piece.end) for piece in pieces):
        if start > reach:
            return False
        reach = max(reach, end)
    return reach >= length


def _cover(pieces: list[Piece], length: int) -> Cover:
    if not pieces or not _complete(pieces, length):
        return Cover(None, [piece for piece in pieces if piece.mark])
    found = next(piece.rank for count, piece in enumerate(pieces, 1) if _complete(pieces[:count], length))
    # An overlap short enough to be chance counts only where the item is not whole without it.
    kept = [piece for piece in pieces if piece.mark or piece.rank <= found]
    for doubtful in [piece for piece in reversed(kept) if not piece.mark]:
        rest = [piece for piece in kept if piece is not doubtful]
        if _complete([piece for piece in rest if piece.rank <= found], length):
            kept = rest
    return Cover(found, kept)
