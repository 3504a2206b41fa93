"""Drawing rows with known chances, spread over all that the log asks, so that weights can undo the design."""

from dataclasses import dataclass

import numpy as np

from ragbench.stats.sample import Floats
from ragbench.text.words import fold
from ragbench.traffic.embedding import Embedding, Vectors, dense
from ragbench.traffic.topics import Numbers

_BAD_SIGNAL_BOOST, _MOST_SMALL_TOPIC_BOOST = 3, 4
# The first stage draws a pool of this many, within which the second spreads the sample.
_POOL = 3000
_DECIDED = 1e-9


@dataclass(frozen=True, slots=True)
class Traffic:
    """One entry for each row of a log."""

    questions: list[str]
    topics: Numbers
    bad: np.ndarray
    weights: Floats

    @property
    def strata(self) -> Numbers:
        return self.topics + self.bad * (self.topics.max() + 1)


def draw(
    traffic: Traffic, size: int, embedding: Embedding, rng: np.random.Generator
) -> tuple[Numbers, Floats]:
    """The rows drawn, and the weight of each: the traffic that it stands for, scaled to a mean of 1."""
    units = _units(traffic, size)
    mass = np.bincount(units, traffic.weights)
    rows = _one_row_each(units, traffic.weights, rng)
    topic_mass = np.bincount(traffic.topics, traffic.weights)
    even_share = topic_mass.sum() / np.count_nonzero(topic_mass)
    boost = np.clip(np.sqrt(even_share / topic_mass[traffic.topics[rows]]), 1, _MOST_SMALL_TOPIC_BOOST)
    chances = _chances(mass * boost * np.where(traffic.bad[rows], _BAD_SIGNAL_BOOST, 1), size)

    strata = traffic.strata[rows]
    pool_chances = _chances(chances, max(_POOL, size))
    pool = systematic(pool_chances, np.lexsort((rng.random(len(rows)), strata)), rng)
    drawn = pool
    if len(pool) > size:
        questions = [traffic.questions[row] for row in rows[pool]]
        vectors = embedding(questions)(questions)
        drawn = pool[_local_pivotal(chances[pool] / pool_chances[pool], vectors, strata[pool], rng)]
    drawn = drawn[np.argsort(rows[drawn])]
    weights = mass[drawn] / chances[drawn]
    return rows[drawn], weights / weights.mean()


def _units(traffic: Traffic, size: int) -> Numbers:
    """What is drawn at most once: a question with its kind of signal, or each row where questions are few."""
    numbers: dict[tuple[str, bool], int] = {}
    keys = zip(map(fold, traffic.questions), traffic.bad.tolist(), strict=True)
    units = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
    return units if len(numbers) >= 2 * size else np.arange(len(units))


def _one_row_each(units: Numbers, weights: Floats, rng: np.random.Generator) -> Numbers:
    """For each unit, one of its rows, with chances in proportion to their weights."""
    order = np.argsort(rng.exponential(size=len(units)) / weights)
    return order[np.unique(units[order], return_index=True)[1]]


def _chances(sizes: Floats, total: int) -> Floats:
    """Chances in proportion to `sizes` that sum to `total`, except that none is over 1."""
    if total >= len(sizes):
        return np.ones(len(sizes))
    ascending = np.sort(sizes)
    # The scale with 0, 1, 2... of the largest made certain. The first that fits the rest is the one.
    scales = (total - np.arange(total)) / np.cumsum(ascending)[::-1][:total]
    scale = scales[np.argmax(scales * ascending[::-1][:total] <= 1 + _DECIDED)]
    return np.minimum(sizes * scale, 1)


def systematic(chances: Floats, order: Numbers, rng: np.random.Generator) -> Numbers:
    """Items drawn with their `chances`, at even steps along `order`."""
    passed = np.floor(np.cumsum(chances[order]) + rng.random())
    return order[np.diff(passed, prepend=0) > 0]


def _local_pivotal(chances: Floats, vectors: Vectors, strata: Numbers, rng: np.random.Generator) -> Numbers:
    """The local pivotal method: neighbours duel for their chances, so that they are seldom both drawn."""
    chances = chances.copy()
    undecided = (chances > _DECIDED) & (chances < 1 - _DECIDED)
    nearness = dense(vectors @ vectors.T)
    while np.count_nonzero(undecided) > 1:
        one = rng.choice(np.flatnonzero(undecided))
        undecided[one] = False
        other = np.where(undecided, nearness[one] + (strata == strata[one]), -np.inf).argmax()
        total = chances[one] + chances[other]
        high = min(total, 1.0)
        low = total - high
        wins = rng.random() * (high - low) < chances[one] - low
        chances[one], chances[other] = (high, low) if wins else (low, high)
        for item in (one, other):
            undecided[item] = _DECIDED < chances[item] < 1 - _DECIDED
    return np.flatnonzero(chances > 0.5)
