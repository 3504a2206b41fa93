"""Whether a new period's questions differ from a base period's, and in which topics."""

from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from math import ceil

import numpy as np

from ragbench.model import Json
from ragbench.stats.psi import permutation_p, psi_terms
from ragbench.traffic.embedding import Embedding, dense
from ragbench.traffic.logs import Log
from ragbench.traffic.naming import Namer, by_topic, describe_topics
from ragbench.traffic.times import DAY
from ragbench.traffic.topics import Numbers, Topics, at_most

FEWEST_ROWS = 30
SIGNIFICANCE = 0.04

# From each period. A shift too slight to show among this many is far under any useful PSI threshold.
_MOST_TESTED = 1500
# A topic moved when its share changed by this many standard errors, and by this factor.
_MOVED_Z, _MOVED_RATIO = 3, 1.2
# Arrivals are sought only once drift is shown, and a small base must not hide them.
_ARRIVED_Z, _ARRIVED_RATIO = 2, 3
_MOST_STEPS = 62


@dataclass(frozen=True, slots=True)
class _Sorted:
    """A log, and the topic of each of its questions."""

    log: Log[str]
    numbers: Numbers
    counts: Numbers

    @property
    def sets(self) -> list[list[str]]:
        return by_topic(self.log.entries, self.numbers, len(self.counts))


def _sort(log: Log[str], topics: Topics) -> _Sorted:
    numbers = topics.of(log.entries)
    return _Sorted(log, numbers, topics.counts(numbers))


def measure_drift(
    base: Log[str], new: Log[str], embedding: Embedding, clusters: int | None, threshold: float, seed: int
) -> Json:
    rng = np.random.default_rng(seed)
    # Fine topics, since PSI cannot see a shift within one.
    topics = Topics(base.entries, embedding, rng, clusters, same_topic=0.9)
    before, after = _sort(base, topics), _sort(new, topics)
    terms = psi_terms(before.counts, after.counts)
    p = _p_value(base.entries, new.entries, embedding, rng)
    drifted = bool(terms.sum() >= threshold and p <= SIGNIFICANCE)
    table = _topic_table(before, after, terms, p <= SIGNIFICANCE)
    steps = _Steps.over(base, new)
    for number, topic in enumerate(table):
        topic["over_time"] = steps.count(np.concatenate([before.numbers, after.numbers]) == number)
    return {
        "psi": float(terms.sum()),
        "p": p,
        "drifted": drifted,
        "clusters": sorted(table, key=_loss),
        "arrivals": _arrivals(base, new, steps, embedding, rng) if drifted else [],
        "timeline": _timeline(steps, before, table),
    }


def _loss(topic: Json) -> float:
    return topic["base_share"] - topic["new_share"]


def _p_value(base: list[str], new: list[str], embedding: Embedding, rng: np.random.Generator) -> float:
    tested = at_most(base, _MOST_TESTED, rng), at_most(new, _MOST_TESTED, rng)
    pooled = [*tested[0], *tested[1]]
    vectors = embedding(pooled)(pooled)
    return permutation_p(dense(vectors @ vectors.T), np.arange(len(pooled)) >= len(tested[0]), rng)


def _movements(before: Numbers, after: Numbers, z: float, ratio: float) -> Numbers:
    """1 for each topic whose share grew beyond chance and by `ratio`, -1 for each that so shrank, else 0."""
    was, now = before / before.sum(), after / after.sum()
    both = (before + after) / (before.sum() + after.sum())
    error = np.sqrt(both * (1 - both) * (1 / before.sum() + 1 / after.sum()))
    moved = (np.abs(now - was) > z * error) & (np.maximum(now, was) >= ratio * np.minimum(now, was))
    return np.sign(now - was).astype(int) * moved


def _shares(before: Numbers, after: Numbers, number: int) -> Json:
    return {
        "base": int(before[number]),
        "new": int(after[number]),
        "base_share": float(before[number] / before.sum()),
        "new_share": float(after[number] / after.sum()),
    }


def _topic_table(before: _Sorted, after: _Sorted, terms: np.ndarray, differ: bool) -> list[Json]:
    """Examples come from the new period, and are those that sound least like the base."""
    movements = _movements(before.counts, after.counts, _MOVED_Z, _MOVED_RATIO) * differ
    against_base = Namer(before.log.entries)
    described = describe_topics(before.log.entries, before.sets)
    return [
        {
            "name": name,
            "unlike": number == len(terms) - 1,
            **_shares(before.counts, after.counts, number),
            "psi": float(terms[number]),
            "change": {1: "grew", -1: "shrank", 0: None}[movements[number]],
            "examples": against_base.describe(asked_now)[1],
            "base_examples": examples,
        }
        for number, ((name, examples), asked_now) in enumerate(zip(described, after.sets, strict=True))
    ]


def _arrivals(
    base: Log[str], new: Log[str], steps: _Steps, embedding: Embedding, rng: np.random.Generator
) -> list[Json]:
    """The new period's own topics that the base hardly had. The base's topics hide these among their own."""
    topics = Topics(new.entries, embedding, rng)
    before, after = _sort(base, topics), _sort(new, topics)
    arrived = np.flatnonzero(_movements(before.counts, after.counts, _ARRIVED_Z, _ARRIVED_RATIO)[:-1] > 0)
    described = describe_topics(new.entries, after.sets)
    table = [
        {
            "name": described[number][0],
            **_shares(before.counts, after.counts, number),
            "examples": described[number][1],
            "over_time": steps.count(np.concatenate([before.numbers, after.numbers]) == number),
        }
        for number in arrived.tolist()
    ]
    return sorted(table, key=_loss)


@dataclass(frozen=True, slots=True)
class _Steps:
    """Hours, days or weeks, and the one that each row of both logs is in: -1 for a row with no time."""

    starts: list[datetime]
    of_rows: Numbers

    @classmethod
    def over(cls, base: Log[str], new: Log[str]) -> _Steps:
        times = np.concatenate([base.times, new.times])
        dated = ~np.isnan(times)
        starts = _step_starts(times[dated], base.clock.zone) if dated.any() else []
        return cls(
            starts, np.searchsorted([start.timestamp() for start in starts], times, "right") * dated - 1
        )

    def count(self, chosen: np.ndarray) -> list[int]:
        return np.bincount(self.of_rows[chosen] + 1, minlength=len(self.starts) + 1)[1:].tolist()


def _step_starts(times: np.ndarray, zone: tzinfo) -> list[datetime]:
    first, last = (datetime.fromtimestamp(time, zone) for time in (times.min(), times.max()))
    hourly = times.max() - times.min() <= 2 * DAY and bool(np.any((times - times.min()) % DAY))
    first = first.replace(hour=first.hour if hourly else 0, minute=0, second=0, microsecond=0)
    days = (last - first).days + 1
    if hourly:
        step = timedelta(hours=1)
    else:
        step = timedelta(days=1) if days <= _MOST_STEPS else timedelta(weeks=ceil(days / 7 / _MOST_STEPS))
    return [first + index * step for index in range((last - first) // step + 1)]


def _timeline(steps: _Steps, before: _Sorted, table: list[Json]) -> list[Json]:
    new_rows = steps.count(np.arange(len(steps.of_rows)) >= len(before.log))
    timeline = []
    for index, start in enumerate(steps.starts):
        counts = [topic["over_time"][index] for topic in table]
        # The PSI of a few questions is mostly noise.
        enough = sum(counts) >= max(FEWEST_ROWS, 10 * len(table))
        psi = float(psi_terms(before.counts, counts).sum()) if enough else None
        timeline.append(
            {"start": start.isoformat(), "rows": sum(counts), "new_rows": new_rows[index], "psi": psi}
        )
    return timeline
