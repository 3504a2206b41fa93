"""Chunkings and rankings, kept in the cache by content."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import orjson

from ragbench.cache import digest
from ragbench.model import Query
from ragbench.retrieval.ranking import Ranking
from ragbench.workspace import Workspace

# An exact ranking holds every shallower one, so depths are rounded up to share an entry.
_DEPTH_STEP = 100
_LIBRARIES = ("faiss-cpu", "PyStemmer", "rank-bm25", "regex", "semantic-text-splitter", "sentencex")


@cache
def code_version() -> str:
    """A hash of the code that cuts and ranks, so that an upgrade never reads what older code worked out."""
    package = Path(__file__).parent.parent
    files = sorted(path for path in package.rglob("*.*") if path.is_file() and path.suffix != ".pyc")
    # One may be installed under another name, as faiss-gpu is.
    versions = [each.version for name in _LIBRARIES for each in distributions(name=name)]
    return digest([path.read_bytes().decode("latin-1") for path in files], versions)


def remembered[T](workspace: Workspace, parts: Any, compute: Callable[[], T]) -> T:
    """A small JSON value that depends on `parts` alone."""
    key = f"fact:{digest(code_version(), parts)}"
    if (saved := workspace.cache.get(key)) is None:
        saved = orjson.dumps(compute())
        workspace.cache.put(key, saved)
    return orjson.loads(saved)


def cached_ranker(
    workspace: Workspace,
    index: Any,
    rank: Callable[[list[str], int], list[Ranking]],
    *,
    exact: bool = True,
) -> Callable[[Sequence[Query], int], list[Ranking]]:
    """Rank only the questions that the cache lacks. `index` holds all else that a ranking depends on."""

    def rank_queries(queries: Sequence[Query], depth: int) -> list[Ranking]:
        kept = -(-depth // _DEPTH_STEP) * _DEPTH_STEP if exact else depth
        prefix = f"ranking:{digest(code_version(), index, kept)}:"
        keys = {query.question: prefix + digest(query.question) for query in queries}
        saved = workspace.cache.get_many(keys.values())
        missing = [question for question, key in keys.items() if key not in saved]
        if missing:
            fresh = {
                keys[question]: orjson.dumps([ranking.items, ranking.scores, ranking.latency_ms])
                for question, ranking in zip(missing, rank(missing, kept), strict=True)
            }
            if not workspace.dry_run:
                workspace.cache.put_many(fresh)
            saved |= fresh
        workspace.count("rankings", reused=len(keys) - len(missing), computed=len(missing))
        return [Ranking(*orjson.loads(saved[keys[query.question]])).top(depth) for query in queries]

    return rank_queries
