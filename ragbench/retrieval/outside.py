"""Retrievers that are not ragbench's: the user's code, their service, or a record of what they returned."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import Field

from ragbench.apps.caller import Caller, attempt
from ragbench.apps.settings import HttpRetriever, PythonRetriever
from ragbench.cache import digest
from ragbench.errors import RagbenchError, counted, some_of
from ragbench.model import Query, Reply, Row
from ragbench.parallel import ordered_map, threads
from ragbench.retrieval.ranking import Ranking, Retriever
from ragbench.retrieval.source import Source
from ragbench.settings import Settings

_DEEPEST_TREC_RANK = 100_000


def _ranking(output: Reply | Row) -> Ranking:
    passages = output.contexts or []
    return Ranking(passages, [passage.score for passage in passages], output.latency_ms, output.error)


def _calling(caller: Caller) -> Retriever:
    def rank(queries: Sequence[Query], depth: int) -> list[Ranking]:
        replies = ordered_map(
            lambda query: attempt(caller.call, query, depth), queries, threads(caller.concurrency)
        )
        return [_ranking(reply).top(depth) for reply in replies]

    return Retriever(rank, caller.identity.copy, reads_chunks=False)


class Python(PythonRetriever):
    def retriever(self, source: Source) -> Retriever:
        return _calling(self.build(source.workspace))


class Http(HttpRetriever):
    def retriever(self, source: Source) -> Retriever:
        return _calling(self.build(source.workspace))


class Recorded(Settings):
    """Rankings from a file, joined to the cases on `id`."""

    type: Literal["recorded"] = "recorded"
    path: str = Field(description="Rows with `id` and `contexts`, or a TREC run.")

    def retriever(self, source: Source) -> Retriever:
        workspace = source.workspace
        recorded = workspace.once(self, lambda: _read(workspace.path(self.path)))

        def rank(queries: Sequence[Query], depth: int) -> list[Ranking]:
            if missing := [query.id for query in queries if query.id not in recorded]:
                workspace.note(
                    f"{self.path} has no ranking for {counted(len(missing), 'case')} ({some_of(missing)}; "
                    f"its ids look like {some_of(list(recorded), 2)}). Each counts as finding nothing."
                )
            return [recorded.get(query.id, Ranking([], [])).top(depth) for query in queries]

        content = workspace.once((self, "hash"), lambda: digest(recorded))
        return Retriever(rank, lambda: {"content": content}, reads_chunks=False, content=content)


def _read(path: Path) -> dict[str, Ranking]:
    from ragbench.formats.rows import read_rows
    from ragbench.formats.trec import is_trec_run

    if is_trec_run(path):
        from ragbench.formats.trec_run import read_trec_run

        rows = read_trec_run(path, [], _DEEPEST_TREC_RANK)
    else:
        rows = list(read_rows(path))
    if all(row.contexts is None for row in rows):
        raise RagbenchError(f"{path}: no row has `contexts`, so it records no ranking.")
    if cut := next((row for row in rows if any(passage.rank for passage in row.contexts or [])), None):
        raise RagbenchError(
            f"{cut.where}: this ranking has gaps, as those of a saved run do. Give the original outputs."
        )
    return {row.id: _ranking(row) for row in rows}
