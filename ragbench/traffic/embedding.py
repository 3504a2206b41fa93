"""Questions as unit vectors. The default counts words, in any script, and needs no download."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from ragbench.text.words import STOP_WORDS, words
from ragbench.workspace import Workspace

Vectors = Any  # one row for each text, in a numpy array or a scipy sparse array
Embed = Callable[[Sequence[str]], Vectors]
# An embedding is fitted to some texts, and then places any text among them.
Embedding = Callable[[Sequence[str]], Embed]

# A pasted document is known by its start.
_LONGEST = 2000
# A word's start joins it to its inflections and misspellings, in languages that have no stemmer here.
_PREFIX = 5
_STOP_WORD_WEIGHT = 0.3


def embedding_of(model: str | dict[str, Any] | None, workspace: Workspace) -> Embedding:
    """`model` names a sentence-transformers model, or holds the settings of a dense retriever's embedder."""
    if model is None:
        return by_words
    from ragbench.retrieval.embedders import EmbedderSettings
    from ragbench.settings import parse_settings

    settings = {"model": model} if isinstance(model, str) else model
    embedder = parse_settings(EmbedderSettings, settings, "--model").build(workspace)

    def fit(texts: Sequence[str]) -> Embed:
        # Many models put all texts in one narrow cone, where every topic looks like every other.
        centre = 0.9 * unit(embedder.embed(list(texts), "query")).mean(axis=0)
        return lambda others: unit(unit(embedder.embed(list(others), "query")) - centre)

    return fit


def by_words(texts: Sequence[str]) -> Embed:
    return tf_idf(texts, _word_features)


@lru_cache(maxsize=100_000)
def _features_of(word: str) -> tuple[str, ...]:
    return (word,) if word in STOP_WORDS or word[0].isdigit() else (word, f"{word[:_PREFIX]}-")


def _word_features(text: str) -> list[str]:
    # A question of symbols alone still equals itself.
    return [feature for word in words(text[:_LONGEST]) for feature in _features_of(word)] or [text]


def tf_idf(texts: Sequence[str], features: Callable[[str], list[str]], *, weighted: bool = True) -> Embed:
    """A feature that `texts` lack adds only to a vector's length, so a text full of them is near none."""
    seen = Counter(feature for text in texts for feature in dict.fromkeys(features(text)))
    columns = {feature: column for column, feature in enumerate(seen)}
    weights = np.ones(len(seen) + 1, dtype=np.float32)
    if weighted:
        weights += np.log((1 + len(texts)) / (1 + np.array([*seen.values(), 0])))
        weights[[columns[word] for word in STOP_WORDS if word in columns]] *= _STOP_WORD_WEIGHT

    def embed(others: Sequence[str]) -> Vectors:
        found, ends, unknown = [], [0], len(columns)
        for text in others:
            found += [columns.get(feature, unknown) for feature in dict.fromkeys(features(text))]
            ends.append(len(found))
        values, rows = weights[found], np.repeat(np.arange(len(others)), np.diff(ends))
        values /= np.sqrt(np.bincount(rows, values**2))[rows]
        return sparse.csr_array((values, found, ends), shape=(len(others), unknown + 1))[:, :unknown]

    return embed


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)


def sums(vectors: Vectors, sets: np.ndarray) -> Vectors:
    """One row for each set, given the number of the set that each vector is in."""
    return sparse.csr_array((np.ones(len(sets)), (sets, np.arange(len(sets))))) @ vectors


def dense(vectors: Vectors) -> np.ndarray:
    return vectors.toarray() if sparse.issparse(vectors) else vectors
