"""What every retriever is: a function from queries to rankings."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ragbench.model import Json, Passage, Query

# A chunk's row number, which costs nothing until its text is needed, or a passage from outside.
Item = int | Passage


@dataclass(slots=True)
class Ranking:
    """One query's results, best first."""

    items: Sequence[Item]
    scores: Sequence[float | None]
    latency_ms: float | None = None
    error: str | None = None

    def top(self, depth: int) -> Ranking:
        return Ranking(self.items[:depth], self.scores[:depth], self.latency_ms, self.error)


@dataclass(frozen=True, slots=True)
class Retriever:
    rank: Callable[[Sequence[Query], int], list[Ranking]]
    # What the settings do not show, such as a model's revision. It goes in the manifest.
    identity: Callable[[], Json] = dict
    reads_chunks: bool = True
    # All that its rankings depend on, or None for the user's code and services, which can change unseen.
    content: Any = None


def milliseconds_since(began: float) -> float:
    return (time.perf_counter() - began) * 1000
