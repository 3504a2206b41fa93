"""From a log to new cases: which rows, with what weights, and in which topics."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ragbench.errors import RagbenchError, counted, some_of
from ragbench.model import Json, Row
from ragbench.stats.sample import Floats
from ragbench.text.words import fold
from ragbench.traffic.drawing import Traffic, draw
from ragbench.traffic.embedding import Embedding
from ragbench.traffic.logs import Log, question_of
from ragbench.traffic.naming import by_topic, describe_topics
from ragbench.traffic.signals import is_bad, signal_names
from ragbench.traffic.topics import Numbers, Topics


class Request(NamedTuple):
    question: str
    signals: tuple[str, ...]
    weight: float


def request_of(row: Row) -> Request:
    return Request(question_of(row), tuple(signal_names(row.signal)), row.weight)


@dataclass(frozen=True, slots=True)
class Drawn:
    indices: Numbers  # into the log
    weights: Floats
    topic_names: list[str]  # of each row drawn
    strata: Numbers
    topics: list[Json]
    signals: list[Json]

    def mark(self, rows: list[Row], log: Log[Request]) -> None:
        """Turn the logged rows into cases."""
        for row, index, weight, topic in zip(rows, self.indices, self.weights, self.topic_names, strict=True):
            if row.question != log.entries[index].question:
                raise RagbenchError(f"{log.name} changed while it was read. Sample from a copy of it.")
            row.weight = float(f"{weight:.6g}")
            row.metadata.setdefault("topic", topic)
            row.slice = row.slice or topic


def without_questions(log: Log[Request], known: list[Row]) -> Log[Request]:
    questions = {fold(row.question) for row in known}
    return log.select(np.array([fold(entry.question) not in questions for entry in log.entries], bool))


def draw_from(
    log: Log[Request],
    size: int,
    embedding: Embedding,
    clusters: int | None,
    bad_signals: Sequence[str],
    rng: np.random.Generator,
) -> Drawn:
    questions = [entry.question for entry in log.entries]
    seen = Counter(name for entry in log.entries for name in entry.signals)
    bad_names = {name for name in seen if is_bad(name, bad_signals)}
    if seen and not bad_names:
        log.notes.append(
            f"None of the signals ({some_of(sorted(seen), 8)}) was taken as bad, so none is oversampled. "
            "Name the bad ones with --bad-signal."
        )
    if (distinct := len(set(questions))) < size:
        log.notes.append(
            f"The log asks only {counted(distinct, 'distinct question')}, so the cases repeat them."
        )
    topics = Topics(questions, embedding, rng, clusters)
    traffic = Traffic(
        questions,
        topics.of(questions),
        np.array([not bad_names.isdisjoint(entry.signals) for entry in log.entries]),
        np.array([entry.weight for entry in log.entries]),
    )
    indices, weights = draw(traffic, size, embedding, rng)
    described = describe_topics(questions, by_topic(questions, traffic.topics, topics.unlike + 1))
    drawn_signals = Counter(name for index in indices for name in log.entries[index].signals)
    return Drawn(
        indices,
        weights,
        [described[topic][0] for topic in traffic.topics[indices]],
        traffic.strata[indices],
        _topic_table(traffic, described, topics.counts(traffic.topics[indices])),
        [
            {"signal": name, "bad": name in bad_names, "rows": rows, "sampled": drawn_signals[name]}
            for name, rows in seen.most_common(20)
        ],
    )


def _topic_table(traffic: Traffic, described: list[tuple[str, list[str]]], sampled: Numbers) -> list[Json]:
    table = []
    for number, (name, examples) in enumerate(described):
        if (members := traffic.topics == number).any():
            table.append(
                {
                    "name": name,
                    "rows": int(members.sum()),
                    "share": float(traffic.weights[members].sum() / traffic.weights.sum()),
                    "bad_share": float(np.average(traffic.bad[members], weights=traffic.weights[members])),
                    "sampled": int(sampled[number]),
                    "examples": examples,
                }
            )
    return sorted(table, key=lambda topic: -topic["share"])
