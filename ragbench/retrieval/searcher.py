"""The whole retrieval stage: chunks, a retriever and perhaps a reranker."""

from collections.abc import Sequence
from typing import Any

from ragbench.model import Corpus, Json, Query, Reply
from ragbench.retrieval.chunkers import Span
from ragbench.retrieval.ranking import Ranking
from ragbench.retrieval.reranker import Reranker
from ragbench.retrieval.settings import RetrievalSettings
from ragbench.retrieval.source import Source
from ragbench.workspace import Workspace


class Searcher:
    def __init__(self, settings: RetrievalSettings, source: Source) -> None:
        self._source = source
        self._retriever = settings.retriever.retriever(source)
        self._reranker = Reranker(settings.reranker, source) if settings.reranker else None
        if settings.chunker and not self._retriever.reads_chunks:
            source.workspace.note(
                f"retrieval.chunker has no effect on a {settings.retriever.type} retriever."
            )

    @property
    def identity(self) -> Json:
        """Read it after searching, which adds what it finds out, such as how many chunks were cut short."""
        return self._retriever.identity() | ({"reranker": self._reranker.identity} if self._reranker else {})

    @property
    def content(self) -> Any:
        """With the settings, all that its results depend on. None when the user's code has a part."""
        return self._retriever.content and (
            self._retriever.content,
            self._reranker and self._reranker.identity,
        )

    def search(self, queries: Sequence[Query], depth: int) -> list[Reply]:
        if not self._reranker:
            return [self._reply(ranking) for ranking in self._retriever.rank(queries, depth)]
        first = self._retriever.rank(queries, max(depth, self._reranker.depth))
        replies = [self._reply(ranking.top(depth)) for ranking in self._reranker.rerank(queries, first)]
        for reply, ranking in zip(replies, first, strict=True):
            reply.candidates = self._reply(ranking.top(self._reranker.depth)).contexts
        return replies

    def chunk_spans(self, doc_id: str) -> list[Span] | None:
        """Where a document was cut, or None when that is not known."""
        return self._source.chunks.spans(doc_id) if self._retriever.reads_chunks else None

    def drop_indexes(self) -> None:
        """Free the memory of every index over this chunking. A later search builds what it needs again."""
        if self._retriever.reads_chunks:
            self._source.chunks.drop_indexes()

    def _reply(self, ranking: Ranking) -> Reply:
        passages = list(map(self._source.passage, ranking.items, ranking.scores, strict=True))
        latency = ranking.latency_ms and round(ranking.latency_ms, 3)
        return Reply(contexts=passages, latency_ms=latency, error=ranking.error)


def build_searcher(settings: RetrievalSettings, corpus: Corpus | None, workspace: Workspace) -> Searcher:
    """Checks the settings against the corpus. Indexing waits for the first query that the cache lacks."""
    source = Source(workspace, corpus, settings.chunker, settings.titles, settings.precision or "full")
    return Searcher(settings, source)
