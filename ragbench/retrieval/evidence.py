"""Where in the corpus each span and quote label lies, white space aside."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from itertools import islice
from typing import TYPE_CHECKING

from ragbench.errors import nearest
from ragbench.model import Corpus, Gold, Row

if TYPE_CHECKING:
    import numpy as np

# Comparing an id with every other is slow, and the first few hints show the pattern.
_MOST_HINTS = 5
_MOST_IDS_COMPARED = 50_000


def squeeze(text: str) -> str:
    """The text's letters: no white space, and accents written one way."""
    return "".join(unicodedata.normalize("NFD", text).split())


@cache
def _width(code: int) -> int:
    return len(squeeze(chr(code)))


class Squeezed:
    """A text, its letters, and the way between an offset in one and in the other."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def letters(self) -> str:
        return squeeze(self.text)

    @cached_property
    def _letters_before(self) -> np.ndarray:
        import numpy as np

        codes = np.frombuffer(self.text.encode("utf-32-le"), np.uint32)
        distinct, which = np.unique(codes, return_inverse=True)
        widths = np.array([_width(code) for code in distinct.tolist()], np.int64)
        return np.concatenate(([0], np.cumsum(widths[which])))

    def in_letters(self, start: int, end: int) -> tuple[int, int]:
        return int(self._letters_before[start]), int(self._letters_before[end])

    def in_text(self, start: int, end: int) -> tuple[int, int]:
        before = self._letters_before
        return int(before.searchsorted(start, "right")) - 1, int(before.searchsorted(end, "left"))


@dataclass(frozen=True, slots=True)
class Place:
    """A stretch of a document's letters."""

    doc: str
    start: int
    end: int


@dataclass(slots=True)
class Evidence:
    gold: Gold
    letters: str  # empty for a span whose document is not at hand
    places: list[Place] = field(default_factory=list)


class Locator:
    """Finds labels in a corpus. Quotes that name no document are all found in one pass over it."""

    def __init__(self, corpus: Corpus | None, cases: Iterable[Row]) -> None:
        self.corpus = corpus
        self._hints_left = _MOST_HINTS
        self._documents_of_quote: dict[str, list[str]] = {}
        self.document = lru_cache(maxsize=4096)(self._document)
        if corpus is not None:
            quotes = {squeeze(g.quote) for row in cases for g in row.gold if g.quote and g.id is None}
            self._documents_of_quote = _documents_holding(sorted(quotes - {""}), corpus)

    def _document(self, doc: str) -> Squeezed:
        assert self.corpus is not None
        return Squeezed(self.corpus[doc].text)

    def locate(self, gold: Gold) -> Evidence:
        corpus = self.corpus or {}
        if gold.quote is not None:
            letters = squeeze(gold.quote)
            docs = self._documents_of_quote.get(letters, []) if gold.id is None else [gold.id]
            places = [place for doc in docs if doc in corpus for place in self._occurrences(letters, doc)]
            return Evidence(gold, letters, places)
        if gold.id not in corpus or gold.start is None or gold.end is None:
            return Evidence(gold, "")
        document = self.document(gold.id)
        if gold.end > len(document.text):
            return Evidence(gold, "")
        start, end = document.in_letters(gold.start, gold.end)
        return Evidence(
            gold, document.letters[start:end], [Place(gold.id, start, end)] if end > start else []
        )

    def _occurrences(self, letters: str, doc: str) -> Iterable[Place]:
        within = self.document(doc).letters
        start = within.find(letters) if letters else -1
        while start >= 0:
            yield Place(doc, start, start + len(letters))
            start = within.find(letters, start + len(letters))

    def problem(self, gold: Gold) -> str | None:
        """Why the corpus does not hold this label, or None if it does or there is no corpus."""
        if self.corpus is None:
            return None
        if gold.id is not None and gold.id not in self.corpus:
            self._hints_left -= 1
            hint = nearest(gold.id, islice(self.corpus, _MOST_IDS_COMPARED)) if self._hints_left >= 0 else ""
            return f'gold id "{gold.id}" is not in the corpus{hint}'
        if gold.by_id or self.locate(gold).places:
            return None
        if gold.quote is not None:
            where = "the corpus" if gold.id is None else f'document "{gold.id}"'
            return f'gold quote "{gold.quote[:60]}" is not in {where}'
        length = len(self.corpus[gold.id or ""].text)
        return (
            f'gold span {gold.start} to {gold.end} is blank or past the end of "{gold.id}" '
            f"({length:,} characters)"
        )


def _documents_holding(quotes: list[str], corpus: Corpus) -> dict[str, list[str]]:
    if not quotes:
        return {}
    from ahocorasick_rs import AhoCorasick, Implementation

    finder = AhoCorasick(quotes, implementation=Implementation.ContiguousNFA)
    holders = defaultdict(list)
    for document in corpus.values():
        matches = finder.find_matches_as_indexes(squeeze(document.text), overlapping=True)
        for index in {index for index, _, _ in matches}:
            holders[quotes[index]].append(document.id)
    return holders
