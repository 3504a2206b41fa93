"""The topics of some questions, by spherical k-means, and the topic of any other question among them."""

from collections.abc import Sequence
from itertools import batched

import numpy as np
from numpy.typing import NDArray

from ragbench.progress import progress
from ragbench.traffic.embedding import Embedding, Vectors, dense, sums, unit

Numbers = NDArray[np.intp]

_MOST_FITTED = 20_000
_MOST_TOPICS, _ROWS_A_TOPIC = 30, 10
_SMALLEST_TOPIC = 3
_SEED_CANDIDATES, _ROUNDS = 20, 20
# The share of the fitted questions, those farthest from every topic, that sets the bar for "unlike any".
_UNLIKE_SHARE = 0.01
_BATCH = 20_000


class Topics:
    """Topics are numbered from 0. The number `unlike`, the last, is for questions unlike any of them."""

    def __init__(
        self,
        questions: Sequence[str],
        embedding: Embedding,
        rng: np.random.Generator,
        count: int | None = None,
        same_topic: float = 0.5,
    ) -> None:
        """Without a `count`, centres as alike as `same_topic` are one topic that k-means cut in two."""
        fitted = at_most(questions, _MOST_FITTED, rng)
        self._embed = embedding(fitted)
        vectors = self._embed(fitted)
        members = (
            _k_means(vectors, _seeds(vectors, count, rng))
            if count
            else _natural_topics(vectors, same_topic, rng)
        )
        self._sums = _sums(vectors, members)
        self._fitted_in = dict(zip(fitted, members.tolist(), strict=True))
        self.unlike = len(self._sums)
        # Just under the quantile, so that a topic of equal questions does not fall below its own bar.
        self._bar = max(np.quantile(self._similarities(fitted).max(axis=1), _UNLIKE_SHARE) - 1e-3, 1e-3)

    def of(self, questions: Sequence[str]) -> Numbers:
        distinct = list(dict.fromkeys(questions))
        topics: dict[str, int] = {}
        with progress("Sorting questions", len(distinct)) as advance:
            for batch in batched(distinct, _BATCH):
                similarities = self._similarities(batch)
                numbers = np.where(
                    similarities.max(axis=1) < self._bar, self.unlike, similarities.argmax(axis=1)
                )
                topics.update(zip(batch, numbers.tolist(), strict=True))
                advance(len(batch))
        return np.fromiter(map(topics.__getitem__, questions), np.intp, len(questions))

    def counts(self, numbers: Numbers) -> Numbers:
        return np.bincount(numbers, minlength=self.unlike + 1)

    def _similarities(self, questions: Sequence[str]) -> np.ndarray:
        """A fitted question meets its own topic as it would be without it, just as a later question does."""
        dots = self._embed(questions) @ self._sums.T
        squares = np.tile(np.sum(self._sums**2, axis=1), (len(questions), 1))
        own = np.array([self._fitted_in.get(question, -1) for question in questions])
        cells = np.flatnonzero(own >= 0), own[own >= 0]
        squares[cells] += 1 - 2 * dots[cells]
        dots[cells] -= 1
        return dots / np.sqrt(np.maximum(squares, 1e-2))


def at_most(questions: Sequence[str], size: int, rng: np.random.Generator) -> list[str]:
    """A random sample, in random order."""
    return [
        questions[index]
        for index in rng.choice(len(questions), min(size, len(questions)), replace=False).tolist()
    ]


def _natural_topics(vectors: Vectors, same_topic: float, rng: np.random.Generator) -> Numbers:
    """k-means cuts large topics up and buries small ones. So the worst-placed questions seed a second try."""
    size = vectors.shape[0]
    count = min(size // _ROWS_A_TOPIC, _MOST_TOPICS)
    members = _k_means(vectors, _seeds(vectors, max(1, count - count // 4), rng))
    centres = unit(_sums(vectors, _merge_alike(vectors, members, same_topic)))
    worst = np.argsort((vectors @ centres.T).max(axis=1), kind="stable")[: 1 + size // 20]
    seeds = np.vstack([centres, _seeds(vectors[worst], max(1, count // 4), rng)])
    members = _merge_alike(vectors, _k_means(vectors, seeds), same_topic)
    sizes = np.bincount(members)
    centres = unit(_sums(vectors, members))[sizes >= min(_SMALLEST_TOPIC, int(sizes.max()))]
    return _renumbered((vectors @ centres.T).argmax(axis=1))


def _k_means(vectors: Vectors, seeds: np.ndarray) -> Numbers:
    members = (vectors @ seeds.T).argmax(axis=1)
    for _ in range(_ROUNDS):
        earlier = members = _renumbered(members)
        members = (vectors @ unit(_sums(vectors, members)).T).argmax(axis=1)
        if np.array_equal(members, earlier):
            break
    return _renumbered(members)


def _seeds(vectors: Vectors, count: int, rng: np.random.Generator) -> np.ndarray:
    """Greedy k-means++: of some questions far from every seed so far, the one near the most others."""
    seeds: list[np.ndarray] = []
    nearest = np.zeros(vectors.shape[0])
    while len(seeds) < count and (far := np.maximum(0.999 - nearest, 0) ** 2).any():
        candidates = dense(vectors[rng.choice(len(far), _SEED_CANDIDATES, p=far / far.sum())])
        reached = np.maximum(vectors @ candidates.T, nearest[:, None])
        best = reached.sum(axis=0).argmax()
        seeds.append(candidates[best])
        nearest = reached[:, best]
    return np.array(seeds)


def _merge_alike(vectors: Vectors, members: Numbers, same_topic: float) -> Numbers:
    while True:
        centres = unit(_sums(vectors, members))
        alike = np.triu(centres @ centres.T, 1)
        if alike.max() < same_topic:
            return members
        kept, merged = np.unravel_index(alike.argmax(), alike.shape)
        members = _renumbered(np.where(members == merged, kept, members))


def _renumbered(members: Numbers) -> Numbers:
    return np.unique(members, return_inverse=True)[1]


def _sums(vectors: Vectors, members: Numbers) -> np.ndarray:
    return dense(sums(vectors, members))
