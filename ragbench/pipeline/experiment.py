"""Running a config: its cases through its retriever and generator, or through its system."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import batched, chain

from ragbench.apps.caller import Caller, attempt
from ragbench.config import Config
from ragbench.errors import RagbenchError
from ragbench.model import Json, Reply, Row
from ragbench.parallel import ordered_map, threads
from ragbench.pipeline.attempt import Attempt
from ragbench.pipeline.evaluation import Evaluation
from ragbench.pipeline.inputs import Inputs, load_inputs, without_outputs
from ragbench.pipeline.score_retrieval import RetrievalScorer
from ragbench.pipeline.survey import survey_rows
from ragbench.pipeline.window import WindowRule, deepened
from ragbench.progress import progress
from ragbench.retrieval.ir_measures_bridge import measures_named
from ragbench.retrieval.measures import EVERY_RANK, Measure, default_names
from ragbench.retrieval.oracle import oracle_window
from ragbench.retrieval.searcher import Searcher, build_searcher
from ragbench.retrieval.settings import RetrievalSettings
from ragbench.workspace import Workspace

_SEARCH_BATCH = 2048
# The first search for a budget fills it even with passages this short.
_SHORT_PASSAGE = 50


def window_rule(retrieval: RetrievalSettings | None, *, own_retriever: bool) -> WindowRule:
    """The default k is for our retrieval. Of an app's own sources, all count unless the config says."""
    if retrieval is None:
        return WindowRule()
    k = retrieval.k if own_retriever or "k" in retrieval.model_fields_set else None
    return WindowRule(k, retrieval.budget, retrieval.cut_last)


def measures_for(config: Config, window: WindowRule, names: Sequence[str] | None = None) -> list[Measure]:
    names = names or (config.retrieval.metrics if config.retrieval else None)
    return measures_named(names or default_names(window.k, window.budget is not None))


class Experiment:
    """Parts are built at first use, so that replaying a generator loads no retriever."""

    def __init__(
        self,
        config: Config,
        workspace: Workspace,
        subset: int | None = None,
        calibrations: Mapping[str, Json] | None = None,
    ) -> None:
        if not (config.retrieval or config.generation or config.system):
            raise RagbenchError(
                f'{config.where}: there is nothing to run. Add "retrieval", "generation" or "system", '
                "or grade recorded outputs with `ragbench score`."
            )
        self.config, self.workspace, self.subset = config, workspace, subset
        self.calibrations = calibrations or {}
        self.retrieves = config.retrieval is not None and config.system is None
        self.window = window_rule(config.retrieval, own_retriever=self.retrieves)
        self.measures = measures_for(config, self.window)
        self.controls = list(dict.fromkeys(config.generation.controls)) if config.generation else []

    @cached_property
    def inputs(self) -> Inputs:
        return load_inputs(self.config, self.workspace)

    @cached_property
    def cases(self) -> list[Row]:
        if self.subset is None:
            return self.inputs.cases
        from ragbench.stats.subset import stratified_subset

        return stratified_subset(self.inputs.cases, self.subset)

    @cached_property
    def searcher(self) -> Searcher | None:
        retrieval = self.config.retrieval if self.retrieves else None
        return build_searcher(retrieval, self.inputs.corpus, self.workspace) if retrieval else None

    @cached_property
    def generator(self) -> Caller | None:
        return self.config.generation.generator.build(self.workspace) if self.config.generation else None

    @cached_property
    def system(self) -> Caller | None:
        return self.config.system.build(self.workspace) if self.config.system else None

    @cached_property
    def depth(self) -> int:
        retrieval = self.config.retrieval or RetrievalSettings()
        cutoffs = [measure.cutoff for measure in self.measures if measure.cutoff < EVERY_RANK]
        window = retrieval.k if retrieval.budget is None else min(1000, retrieval.budget // _SHORT_PASSAGE)
        needed = max([0 if retrieval.budget else retrieval.k, *cutoffs])
        if retrieval.depth is not None and retrieval.depth < needed and retrieval.metrics:
            raise RagbenchError(
                f"{self.config.where}: retrieval.depth is {retrieval.depth}, but k and the metrics read "
                f"{needed} passages. Raise it, or remove it."
            )
        return max(retrieval.depth, retrieval.k) if retrieval.depth else max(10, window, needed)

    @property
    def budget_to_fill(self) -> int | None:
        """A depth that the user set bounds the window that their budget fills."""
        return None if self.config.retrieval and self.config.retrieval.depth else self.window.budget

    @property
    def identity(self) -> Json:
        parts = {"retriever": self.searcher, "generator": self.generator, "system": self.system}
        return {role: part.identity for role, part in parts.items() if part}

    @cached_property
    def evaluation(self) -> Evaluation:
        config = self.config
        survey = survey_rows(self.cases, config.judge)
        if not (self.retrieves or config.system or survey.has_contexts):
            raise RagbenchError(
                f'{config.where}: the generator has no passages to read. Add "retrieval", or give the '
                'cases "contexts".'
            )
        survey.has_contexts, survey.has_answers = True, bool(config.generation or config.system)
        model = getattr(config.generation and config.generation.generator, "model", None)
        survey.models = {model} if model else set()
        scorer = RetrievalScorer(self.inputs.locator, self.measures, self.window, survey.ids_name_documents)
        return Evaluation(config, self.workspace, survey, scorer, self.calibrations)

    def graded(
        self, cases: Sequence[Row] | None = None, repeats: Iterable[int] | None = None
    ) -> Iterator[Json]:
        """Produce and grade: all the cases with their controls, or some of them again."""
        whole_run = cases is None
        cases = self.cases if cases is None else cases
        rounds = list(range(self.config.repeats) if repeats is None else repeats)
        controls = self.controls if whole_run else []
        keeps_window = not (self.retrieves or self.config.system)
        attempts: Iterator[Attempt] = (
            Attempt(without_outputs(case, keep_window=keeps_window), repeat)
            for case in cases
            for repeat in rounds
        )
        # Every part is built, and so checked, before any long work.
        evaluation, generator = self.evaluation, self.generator
        if self.searcher:
            evaluation.scorer.chunk_spans = self.searcher.chunk_spans
            attempts = self._retrieve(attempts, self.searcher)
        if self.system:
            attempts, evaluation.survey.has_contexts = _any_sources(_ask(attempts, self.system), len(cases))
        return evaluation.cases(
            self._with_controls(attempts, controls, rounds[-1]),
            len(cases) * (len(rounds) + len(controls)),
            answer=(lambda stream: _generate(stream, generator)) if generator else iter,
            whole_run=whole_run,
        )

    def answer(self, rows: Sequence[Row]) -> Iterator[Json]:
        """Generate from the windows that the rows hold, and grade."""
        generator = self.generator
        assert generator is not None
        evaluation = replace(self.evaluation, scorer=replace(self.evaluation.scorer, window=WindowRule()))
        attempts = (Attempt(without_outputs(row, keep_window=True)) for row in rows)
        return evaluation.cases(
            attempts, len(rows), answer=lambda s: _generate(s, generator), whole_run=False
        )

    def _retrieve(self, attempts: Iterator[Attempt], searcher: Searcher) -> Iterator[Attempt]:
        for batch in batched(attempts, _SEARCH_BATCH):
            queries = [one.query for one in batch]
            replies = searcher.search(queries, self.depth)
            replies = deepened(searcher.search, queries, replies, self.depth, self.budget_to_fill)
            for one, reply in zip(batch, replies, strict=True):
                one.row.contexts, one.candidates = reply.contexts, reply.candidates
                one.row.error, one.row.latency_ms = reply.error, reply.latency_ms
                yield one

    def _with_controls(
        self, attempts: Iterator[Attempt], controls: Sequence[str], last: int
    ) -> Iterator[Attempt]:
        for one in attempts:
            yield one
            # A control reports correctness alone, so a case without a reference would waste its call.
            if one.repeat == last and one.row.answerable and one.row.references:
                for control in controls:
                    window = oracle_window(one.row, self.inputs.locator) if control == "oracle" else []
                    if window is not None:
                        row = replace(without_outputs(one.row), contexts=window)
                        yield Attempt(row, control=control)
                    elif one.row.gold and self.inputs.corpus is None:
                        self.workspace.note("With no corpus, the oracle control covers only quote labels.")


def _take(row: Row, reply: Reply) -> None:
    row.answer, row.citations, row.error = reply.answer, reply.citations, reply.error
    row.model, row.usage, row.cost = reply.model, reply.usage, reply.cost
    row.prompt = reply.prompt
    if reply.latency_ms is not None:
        row.latency_ms = round((row.latency_ms or 0) + reply.latency_ms, 3)


def _ask(attempts: Iterator[Attempt], system: Caller) -> Iterator[Attempt]:
    def ask(one: Attempt) -> Attempt:
        reply = attempt(system.call, one.query)
        one.row.contexts = reply.contexts
        _take(one.row, reply)
        return one

    return ordered_map(ask, attempts, threads(system.concurrency))


def _any_sources(attempts: Iterator[Attempt], count: int) -> tuple[Iterator[Attempt], bool]:
    """An app that never shows its sources has no retrieval to measure, which differs from finding nothing."""
    seen = []
    with progress("Asking", count) as advance:
        for one in attempts:
            seen.append(one)
            advance(1)
            if one.row.contexts is not None:
                return chain(seen, attempts), True
    return iter(seen), False


def _generate(attempts: Iterator[Attempt], generator: Caller) -> Iterator[Attempt]:
    def generate(one: Attempt) -> Attempt:
        if one.row.error is None:
            _take(one.row, attempt(generator.call, one.query, one.row.shown))
        return one

    return ordered_map(generate, attempts, threads(generator.concurrency))
