"""Dividing cases between the dev set and the holdout, with no family of near-duplicates on both sides."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ragbench.model import Row
from ragbench.text.words import fold, words
from ragbench.traffic.drawing import systematic
from ragbench.traffic.embedding import Vectors, sums, tf_idf
from ragbench.traffic.lock import plain
from ragbench.traffic.topics import Numbers

_BLOCK = 500
_LONGEST = 2000


def families(rows: Sequence[Row], similarity: float) -> Numbers:
    """Equal numbers for rows that share a `group` or are near-duplicates, even by way of others.

    Word by word, so that one long word does not make short questions alike. Questions that are nearly the
    same letter by letter count too, however they are spaced.
    """
    questions = [row.question[:_LONGEST] for row in rows]
    letters = [plain(fold(question)) for question in questions]
    links = _links(_word_by_word(questions), similarity)
    links += _links(tf_idf(letters, _triples, weighted=False)(letters), (1 + similarity) / 2)
    first: dict[str, int] = {}
    grouped = [first.setdefault(row.group, index) if row.group else index for index, row in enumerate(rows)]
    links += sparse.csr_array((np.ones(len(rows), bool), (range(len(rows)), grouped)), shape=links.shape)
    return connected_components(links, directed=False)[1]


def _word_by_word(questions: list[str]) -> Vectors:
    """Each word counts once, and is its letter triples, so that a misspelt word is most of the right one."""
    split = [list(dict.fromkeys(words(question))) or [question] for question in questions]
    every = [word for question in split for word in question]
    owners = np.repeat(np.arange(len(split)), [len(question) for question in split])
    vectors = sums(tf_idf(every, _triples, weighted=False)(every), owners)
    return sparse.diags_array(1 / np.sqrt((vectors**2).sum(axis=1))) @ vectors


def _triples(text: str) -> list[str]:
    return [f" {text} "[start : start + 3] for start in range(len(text) or 1)]


def _links(vectors: Vectors, least: float) -> Vectors:
    blocks = range(0, vectors.shape[0], _BLOCK)
    return sparse.vstack([vectors[start : start + _BLOCK] @ vectors.T >= least - 1e-5 for start in blocks])


def choose_holdout(family: Numbers, strata: Numbers, share: float, rng: np.random.Generator) -> np.ndarray:
    """Which rows are held out. Every family has the same chance, and each stratum gets its share."""
    names, first, sizes = np.unique(family, return_index=True, return_counts=True)
    order = np.lexsort((rng.random(len(names)), strata[first], sizes))
    wanted = np.clip(round(share * len(names)), 1, len(names) - 1) if len(names) > 1 else share
    return np.isin(family, names[systematic(np.full(len(names), wanted / len(names)), order, rng)])
