"""Running each setting of a sweep: searches in the driver, the rest wherever it can go."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from ragbench.api.sweep_cache import slot_of
from ragbench.api.sweep_job import Job, is_self_contained, run_elsewhere, write_files
from ragbench.llm.ledger import ledger_of
from ragbench.parallel import SERIAL, ordered_map
from ragbench.pipeline.experiment import Experiment
from ragbench.pipeline.inputs import Inputs
from ragbench.pipeline.sweep_criterion import Criterion
from ragbench.pipeline.sweep_search import SharedSearch, shared_searches
from ragbench.workspace import Workspace


class SweepRunner:
    """Writes each experiment into the folder at its place in `folders`."""

    def __init__(
        self,
        experiments: Sequence[Experiment],
        criterion: Criterion,
        workspace: Workspace,
        folders: Sequence[Path],
    ) -> None:
        self._experiments, self._criterion, self._workspace = experiments, criterion, workspace
        self._folders = folders
        self._notes = list(workspace.notes)
        self._searches = shared_searches(experiments, workspace)
        self._last_search: SharedSearch | None = None
        self._spent = 0.0  # by the runs, beside what the searches cost

    def run(self) -> Iterator[int]:
        """Yields each setting's place when it is finished."""
        pending = {}
        for at, search in self._searches.items():
            slot = slot_of(self._experiments[at], search, (self._notes, self._criterion))
            if slot and slot.restore(self._folders[at]):
                self._workspace.count("settings", reused=1)
                yield at
            else:
                pending[at] = slot
        for at in self._compute(list(pending)):
            self._workspace.count("settings", computed=1)
            if slot := pending[at]:
                slot.keep(self._folders[at])
            yield at

    def _compute(self, pending: list[int]) -> Iterator[int]:
        by_inputs: defaultdict[int, list[int]] = defaultdict(list)
        for at in pending:
            if self._workspace.cluster and is_self_contained(self._experiments[at]):
                by_inputs[id(self._experiments[at].inputs)].append(at)
            else:
                self._run_here(at)
                yield at
        for places in by_inputs.values():
            inputs = self._experiments[places[0]].inputs
            work = partial(run_elsewhere, Inputs(inputs.corpus, inputs.cases, None))
            done = ordered_map(work, map(self._job, places), self._workspace.cluster or SERIAL)
            for at, files in zip(places, done, strict=True):
                write_files(self._folders[at], files)
                yield at

    def _run_here(self, at: int) -> None:
        job, shared = self._job(at), self._workspace
        # A workspace of its own, so that the run reports its own calls and cost.
        own = Workspace(
            shared.base,
            shared.cache,
            shared.cluster,
            shared.resume,
            on_success=shared.on_success,
            on_close=shared.on_close,
        )
        experiment = job.experiment(self._experiments[at].inputs, own)
        # The evaluation sets the whole cap when it is built. This run gets what is left of it.
        if (cap := job.config.max_cost) is not None and experiment.evaluation:
            ledger_of(own).max_cost = max(0.0, cap - self._spent - _cost(shared))
        job.save(experiment, self._folders[at])
        self._spent += _cost(own)

    def _job(self, at: int) -> Job:
        """Does the setting's search, unless the last setting shared it."""
        experiment, search, searched, scores = self._experiments[at], self._searches[at], None, None
        if search:
            if self._last_search and self._last_search is not search:
                self._last_search.make_way_for(search)
            self._last_search = search
            if (cap := experiment.config.max_cost) is not None:
                ledger_of(self._workspace).max_cost = max(0.0, cap - self._spent)
            scores, searched = search.recall_within(self._criterion, experiment), search.of(experiment)
            searched.count_in(self._workspace)
        context = (experiment.subset, experiment.calibrations, self._notes, self._criterion)
        return Job(experiment.config, *context, searched, scores)


def _cost(workspace: Workspace) -> float:
    return (ledger_of(workspace).summary() or {}).get("cost") or 0.0
