"""The retrieval of a sweep's settings. Those that differ only in what follows it share one search."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ragbench.model import Json, Query, Reply
from ragbench.pipeline.attempt import Attempt
from ragbench.pipeline.experiment import Experiment
from ragbench.pipeline.sweep_criterion import Criterion, recall_within
from ragbench.pipeline.window import deepened
from ragbench.retrieval.chunkers import Span
from ragbench.retrieval.searcher import build_searcher
from ragbench.workspace import Workspace

Replies = dict[tuple[str, int], Reply]  # by case id and repeat


@dataclass(frozen=True, slots=True)
class Searched:
    """A finished search that stands in for the searcher. It pickles, so a cluster can grade it."""

    replies: Replies
    spans: dict[str, list[Span] | None]  # of the documents that hold gold
    identity: Json
    notes: list[str]
    reused: Counter[str]
    computed: Counter[str]

    def search(self, queries: Sequence[Query], depth: int) -> list[Reply]:
        return [self.replies[query.id, query.repeat] for query in queries]

    def chunk_spans(self, doc_id: str) -> list[Span] | None:
        return self.spans.get(doc_id)

    def count_in(self, workspace: Workspace) -> None:
        workspace.reused.update(self.reused)
        workspace.computed.update(self.computed)


class SharedSearch:
    """Building it checks the retriever's settings, and does no long work."""

    def __init__(self, experiment: Experiment, workspace: Workspace) -> None:
        retrieval = experiment.config.retrieval
        assert retrieval is not None
        self.chunker = retrieval.chunker
        self._experiment = experiment
        # Its notes and counts belong to its own settings' reports alone.
        self._workspace = replace(workspace, notes=[], reused=Counter(), computed=Counter())
        fastest = retrieval.model_copy(update={"precision": retrieval.precision or "fastest"})
        self.searcher = build_searcher(fastest, experiment.inputs.corpus, self._workspace)
        self._found: dict[tuple[int, int | None], Replies] = {}

    def of(self, setting: Experiment) -> Searched:
        replies = self._replies(setting.depth, setting.budget_to_fill)
        locator, workspace = self._experiment.inputs.locator, self._workspace
        located = (item for case in self._experiment.cases for item in case.gold if not item.by_id)
        docs = {place.doc for item in located for place in locator.locate(item).places}
        spans = {doc: self.searcher.chunk_spans(doc) for doc in docs}
        counts = workspace.reused, workspace.computed
        workspace.reused, workspace.computed = Counter(), Counter()
        return Searched(replies, spans, self.searcher.identity, list(workspace.notes), *counts)

    def recall_within(self, criterion: Criterion, setting: Experiment) -> dict[str, float] | None:
        """Each case's recall within the criterion's budget, if it has one."""
        budget, k = criterion.budget, None
        if budget is None:
            return None
        if criterion.within_own_window:
            budget = min(budget, setting.window.budget or budget)
            k = None if setting.window.budget else setting.window.k
        is_bounded = k is not None or setting.window.budget != setting.budget_to_fill
        replies = self._replies(setting.depth, None if is_bounded else budget)
        cases = {case.id: case for case in setting.cases}
        rankings = ((cases[name], (reply.contexts or [])[:k]) for (name, _), reply in replies.items())
        return recall_within(budget, rankings, setting.inputs.locator)

    def make_way_for(self, following: SharedSearch) -> None:
        """Memory follows one search and one chunking, however many the sweep has."""
        self._found.clear()
        if following.chunker != self.chunker:
            self.searcher.drop_indexes()

    def _replies(self, depth: int, budget: int | None) -> Replies:
        if (depth, budget) not in self._found:
            repeats = range(self._experiment.config.repeats)
            queries = [Attempt(case, repeat).query for case in self._experiment.cases for repeat in repeats]
            if budget is None:
                replies = self.searcher.search(queries, depth)
            else:
                first = list(self._replies(depth, None).values())
                replies = deepened(self.searcher.search, queries, first, depth, budget)
            self._found[depth, budget] = {
                (q.id, q.repeat): reply for q, reply in zip(queries, replies, strict=True)
            }
        return self._found[depth, budget]


def shared_searches(
    experiments: Sequence[Experiment], workspace: Workspace
) -> dict[int, SharedSearch | None]:
    """Each setting's search, by its place. Those that share a chunking or a search follow each other."""
    groups: defaultdict[str, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for at, experiment in enumerate(experiments):
        block = dict(experiment.config.retrieval or {})
        search = [block.get(key) for key in ("retriever", "reranker", "titles", "precision")]
        context = experiment.retrieves, id(experiment.inputs), experiment.config.repeats
        groups[repr(block.get("chunker"))][repr((search, context))].append(at)
    searches: dict[int, SharedSearch | None] = {}
    for chunking in groups.values():
        for places in chunking.values():
            first = experiments[places[0]]
            searches |= dict.fromkeys(places, SharedSearch(first, workspace) if first.retrieves else None)
    return searches
