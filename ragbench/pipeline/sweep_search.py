"""The retrieval of a sweep's settings. Those that differ only in what follows it share one search."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ragbench.cache import digest
from ragbench.model import Json, Query, Reply, Row
from ragbench.pipeline.attempt import Attempt
from ragbench.pipeline.experiment import Experiment
from ragbench.retrieval.chunkers import Span
from ragbench.retrieval.searcher import build_searcher
from ragbench.workspace import Workspace

_DEEPEST = 10_000


@dataclass(frozen=True, slots=True)
class Searched:
    """A finished search that stands in for the searcher. It pickles, so a cluster can grade it."""

    replies: dict[tuple[str, int], Reply]  # by case id and repeat
    spans: dict[str, list[Span] | None]  # of the documents that hold gold
    identity: Json
    notes: list[str]
    reused: Counter[str]
    computed: Counter[str]

    def search(self, queries: Sequence[Query], depth: int) -> list[Reply]:
        return [self.replies[query.id, query.repeat] for query in queries]

    def chunk_spans(self, doc_id: str) -> list[Span] | None:
        return self.spans.get(doc_id)


def search_key(experiment: Experiment) -> str:
    """Equal for settings whose rankings are the same."""
    retrieval = experiment.config.retrieval
    ranks_by = retrieval and [
        getattr(retrieval, key) for key in ("chunker", "retriever", "reranker", "titles", "precision")
    ]
    return digest(repr(ranks_by), experiment.retrieves, id(experiment.inputs), experiment.config.repeats)


@dataclass
class SharedSearch:
    """Building it checks the retriever's settings, and does no long work."""

    experiment: Experiment
    workspace: Workspace
    _by_depth: dict[int, dict[tuple[str, int], Reply]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        retrieval = self.experiment.config.retrieval
        assert retrieval is not None
        # Its notes and counts belong to its own settings' reports alone.
        self.workspace = replace(self.workspace, notes=[], reused=Counter(), computed=Counter())
        fastest = retrieval.model_copy(update={"precision": retrieval.precision or "fastest"})
        self.searcher = build_searcher(fastest, self.experiment.inputs.corpus, self.workspace)

    def at(self, depth: int) -> Searched:
        locator, workspace = self.experiment.inputs.locator, self.workspace
        replies = self._replies(depth)
        located = (item for case in self.experiment.cases for item in case.gold if not item.by_id)
        docs = {place.doc for item in located for place in locator.locate(item).places}
        spans = {doc: self.searcher.chunk_spans(doc) for doc in docs}
        counts = workspace.reused.copy(), workspace.computed.copy()
        workspace.reused.clear()
        workspace.computed.clear()
        return Searched(replies, spans, self.searcher.identity, list(workspace.notes), *counts)

    def filling(self, budget: int, depth: int) -> Iterator[tuple[Row, Reply]]:
        """Rankings from at least `depth`, deepened until each holds `budget` characters or has run out."""

        def falls_short(reply: Reply) -> bool:
            passages = reply.contexts or []
            return len(passages) == depth and 0 < sum(len(each.text or "") for each in passages) < budget

        while depth < _DEEPEST and any(map(falls_short, self._replies(depth).values())):
            depth *= 3
        return self.rankings(depth)

    def rankings(self, depth: int) -> Iterator[tuple[Row, Reply]]:
        cases = {case.id: case for case in self.experiment.cases}
        return ((cases[name], reply) for (name, _), reply in self._replies(depth).items())

    def release(self) -> None:
        self._by_depth.clear()

    def _replies(self, depth: int) -> dict[tuple[str, int], Reply]:
        if depth not in self._by_depth:
            repeats = range(self.experiment.config.repeats)
            queries = [Attempt(case, repeat).query for case in self.experiment.cases for repeat in repeats]
            replies = self.searcher.search(queries, depth)
            self._by_depth[depth] = {
                (q.id, q.repeat): reply for q, reply in zip(queries, replies, strict=True)
            }
        return self._by_depth[depth]
