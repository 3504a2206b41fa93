"""An inverted index in a few arrays, and BM25 over it. It takes six bytes for each term of each chunk."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import batched

import numpy as np

from ragbench.retrieval.terms import Analyser

_BLOCK_BITS = 13
_MOST_WORDS_KEPT = 500_000
_LONGEST_WORD_KEPT = 40  # in a script without spaces, a longer one is a sentence that will not come again
_MOST_REPEATS = 2**16 - 1


class _TermNumbers(dict[str, bytes]):
    """The numbers of each word's terms, as packed int32, so that a word is analysed only once."""

    def __init__(self, analyse: Analyser) -> None:
        self._analyse = analyse
        self.vocabulary: dict[str, int] = {}

    def __missing__(self, word: str) -> bytes:
        known = self.vocabulary
        numbers = [known.setdefault(term, len(known)).to_bytes(4, "little") for term in self._analyse(word)]
        if len(self) >= _MOST_WORDS_KEPT:
            self.clear()
        packed = b"".join(numbers)
        if len(word) <= _LONGEST_WORD_KEPT:
            self[word] = packed
        return packed


class _Block:
    """The postings of some thousand texts, sorted by term and then by text."""

    def __init__(self, texts: Sequence[str], numbers: _TermNumbers) -> None:
        packed = [b"".join(map(numbers.__getitem__, text.split())) for text in texts]
        self.lengths = np.array([len(terms) // 4 for terms in packed])
        terms = np.frombuffer(b"".join(packed), "<i4").astype(np.int64)
        rows = np.repeat(np.arange(len(texts)), self.lengths)
        pairs, repeats = np.unique(terms << _BLOCK_BITS | rows, return_counts=True)
        self.rows = (pairs & (1 << _BLOCK_BITS) - 1).astype(np.uint16)
        self.repeats = np.minimum(repeats, _MOST_REPEATS).astype(np.uint16)
        distinct, sizes = np.unique(pairs >> _BLOCK_BITS, return_counts=True)
        self.terms, self.sizes = distinct.astype(np.int32), sizes.astype(np.int32)


class TermIndex:
    def __init__(self, texts: Iterable[str], analyse: Analyser) -> None:
        self._analyse = analyse
        numbers = _TermNumbers(self._analyse)
        blocks = [_Block(batch, numbers) for batch in batched(texts, 1 << _BLOCK_BITS)]
        self._vocabulary = numbers.vocabulary
        lengths = np.concatenate([block.lengths for block in blocks])
        self._relative_lengths = (lengths / (lengths.mean() or 1)).astype(np.float32)

        # Term t's postings are those from _starts[t] up to _starts[t + 1].
        self._starts = np.zeros(len(self._vocabulary) + 1, np.int64)
        for block in blocks:
            self._starts[block.terms + 1] += block.sizes
        np.cumsum(self._starts, out=self._starts)
        self._rows = np.empty(self._starts[-1], np.int32)
        self._repeats = np.empty(self._starts[-1], np.uint16)
        free = self._starts.copy()
        for number, block in enumerate(blocks):
            shifts = free[block.terms] - (np.cumsum(block.sizes) - block.sizes)
            places = np.repeat(shifts, block.sizes) + np.arange(len(block.rows))
            self._rows[places] = block.rows.astype(np.int32) + (number << _BLOCK_BITS)
            self._repeats[places] = block.repeats
            free[block.terms] += block.sizes

    def bm25(self, question: str, k1: float, b: float) -> np.ndarray:
        """Each text's score by Lucene's formula: above 0 exactly when it shares a term with the question."""
        count = len(self._relative_lengths)
        scores = np.zeros(count, np.float32)
        for term, times_asked in Counter(self._analyse(question)).items():
            if (number := self._vocabulary.get(term)) is not None:
                postings = slice(self._starts[number], self._starts[number + 1])
                rows, repeats = self._rows[postings], self._repeats[postings].astype(np.float32)
                idf = float(np.log1p((count - len(rows) + 0.5) / (len(rows) + 0.5)))
                saturation = k1 * (1 - b) + k1 * b * self._relative_lengths.take(rows)
                np.add.at(scores, rows, times_asked * idf * repeats / (repeats + saturation))
        return scores


def best_rows(scores: np.ndarray, rows: np.ndarray, depth: int) -> np.ndarray:
    """The `depth` of `rows` that score highest. Of equal scores, the earlier row comes first."""
    if len(rows) > depth:
        found = scores[rows]
        rows = rows[found >= np.partition(found, -depth)[-depth]]
    return rows[np.argsort(-scores[rows], kind="stable")[:depth]]
