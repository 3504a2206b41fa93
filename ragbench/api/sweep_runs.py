"""Running each setting of a sweep: searches in the driver, the rest wherever it can go."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean

from ragbench.api.run import save_experiment
from ragbench.cache import Cache, digest
from ragbench.config import Config
from ragbench.files import to_json
from ragbench.formats.run_folder import CASES, REPORT, SUMMARY
from ragbench.llm.ledger import ledger_of
from ragbench.model import Json
from ragbench.parallel import SERIAL, ordered_map
from ragbench.pipeline.experiment import Experiment
from ragbench.pipeline.inputs import Inputs
from ragbench.pipeline.sweep_criterion import Criterion
from ragbench.pipeline.sweep_search import Searched, shared_searches
from ragbench.retrieval.reuse import code_version
from ragbench.workspace import Workspace

# A finished setting is a run folder with this file too, which holds what ranking it needs.
SCORES = "scores.json"
_FILES = (SUMMARY, CASES, REPORT, SCORES)
_CONTENT = "content"
_MOST_BYTES_CACHED = 50_000_000


@dataclass(frozen=True, slots=True)
class _Job:
    config: Config
    subset: int | None
    calibrations: Mapping[str, Json]
    notes: list[str]
    searched: Searched | None
    criterion: Criterion
    scores: dict[str, float] | None  # where the criterion is not one of the run's own metrics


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
        self._spent = 0.0

    def run(self) -> Iterator[int]:
        """Yields each setting's place when it is finished."""
        contents, pending = {at: self._content(at) for at in self._searches}, []
        for at, content in contents.items():
            if content and self._restore(at, content):
                self._workspace.count("settings", reused=1)
                yield at
            else:
                pending.append(at)
        for at in self._compute(pending):
            self._workspace.count("settings", computed=1)
            if content := contents[at]:
                self._keep(at, content)
            yield at

    def _content(self, at: int) -> bytes | None:
        """None where the result depends on more than content: on the user's code, or on model calls."""
        experiment, search = self._experiments[at], self._searches[at]
        if not _is_self_contained(experiment) or (search and not search.searcher.content):
            return None
        inputs = experiment.inputs
        data = self._workspace.once(("data", id(inputs)), lambda: digest(inputs.corpus_hash, inputs.cases))
        context = (experiment.subset, experiment.calibrations, self._notes, self._criterion)
        searched = search and search.searcher.content
        return digest(code_version(), data, context, experiment.config.as_written(), searched).encode()

    def _prefix(self, at: int) -> str:
        """Runs are large, so a config keeps only its latest, beside a hash of what that came from."""
        config = self._experiments[at].config
        return f"setting:{digest(config.as_json(), config.base)}:"

    def _restore(self, at: int, content: bytes) -> bool:
        prefix = self._prefix(at)
        found = self._workspace.cache.get_many(prefix + name for name in (*_FILES, _CONTENT))
        is_whole = found.pop(prefix + _CONTENT, None) == content and len(found) == len(_FILES)
        if is_whole:
            _write(self._folders[at], {name: found[prefix + name] for name in _FILES})
        return is_whole

    def _keep(self, at: int, content: bytes) -> None:
        folder, prefix = self._folders[at], self._prefix(at)
        if sum((folder / name).stat().st_size for name in _FILES) <= _MOST_BYTES_CACHED:
            entries = _read(folder) | {_CONTENT: content}
            self._workspace.cache.put_many({prefix + name: entry for name, entry in entries.items()})

    def _compute(self, pending: list[int]) -> Iterator[int]:
        portable: defaultdict[int, list[int]] = defaultdict(list)
        here: list[int] = []
        for at in pending:
            experiment = self._experiments[at]
            can_leave = self._workspace.cluster and _is_self_contained(experiment)
            (portable[id(experiment.inputs)] if can_leave else here).append(at)
        for places in portable.values():
            inputs = self._experiments[places[0]].inputs
            work = partial(_run_elsewhere, Inputs(inputs.corpus, inputs.cases, None))
            done = ordered_map(work, self._jobs(places), self._workspace.cluster or SERIAL)
            for at, files in zip(places, done, strict=True):
                _write(self._folders[at], files)
                yield at
        for at, job in zip(here, self._jobs(here), strict=True):
            self._run_here(at, job)
            yield at

    def _run_here(self, at: int, job: _Job) -> None:
        shared = self._workspace
        # A workspace of its own, so that the run reports its own calls and cost.
        own = Workspace(
            shared.base, shared.cache, shared.cluster, shared.resume, on_success=shared.on_success
        )
        experiment = _experiment(self._experiments[at].inputs, job, own)
        # The evaluation sets the whole cap when it is built. This run gets what is left of it.
        if (cap := job.config.max_cost) is not None and experiment.evaluation:
            ledger_of(own).max_cost = max(0.0, cap - self._spent - _cost(shared))
        _save(experiment, job, self._folders[at])
        self._spent += _cost(own)

    def _jobs(self, places: list[int]) -> Iterator[_Job]:
        previous = None
        for at in places:
            experiment, search, searched, scores = self._experiments[at], self._searches[at], None, None
            if search:
                if previous and previous is not search:
                    previous.make_way_for(search)
                if (cap := experiment.config.max_cost) is not None:
                    ledger_of(self._workspace).max_cost = max(0.0, cap - self._spent)
                previous, scores = search, search.recall_within(self._criterion, experiment)
                searched = search.at(experiment.depth)
                self._workspace.reused.update(searched.reused)
                self._workspace.computed.update(searched.computed)
            context = (experiment.subset, experiment.calibrations, self._notes)
            yield _Job(experiment.config, *context, searched, self._criterion, scores)


def _is_self_contained(experiment: Experiment) -> bool:
    """Whether all that follows the search is ragbench's own code, which needs no cache and no model."""
    config = experiment.config
    return not (
        config.system
        or config.judge
        or config.assertions
        or "graders" in config.model_fields_set
        or (config.generation and config.generation.generator.type != "extractive")
        or any(case.assertions for case in experiment.cases)
    )


def _cost(workspace: Workspace) -> float:
    return (ledger_of(workspace).summary() or {}).get("cost") or 0.0


def _run_elsewhere(inputs: Inputs, job: _Job) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as scratch, closing(Cache(Path(scratch))) as cache:
        _save(_experiment(inputs, job, Workspace(job.config.base, cache)), job, Path(scratch, "run"))
        return _read(Path(scratch, "run"))


def _experiment(inputs: Inputs, job: _Job, workspace: Workspace) -> Experiment:
    experiment = Experiment(job.config, workspace, job.subset, job.calibrations)
    experiment.inputs = inputs
    workspace.notes += job.notes
    if job.searched:
        experiment.searcher = job.searched  # type: ignore[assignment]
        workspace.notes += job.searched.notes
        workspace.reused.update(job.searched.reused)
        workspace.computed.update(job.searched.computed)
    return experiment


def _save(experiment: Experiment, job: _Job, folder: Path) -> None:
    run = save_experiment(experiment, folder)
    own, windows = {}, []
    for case in run.rows():
        if (score := job.criterion.of_case(case, not run["unconditioned"])) is not None:
            own[case["id"]] = score
        shown = case.get("contexts", [])[: case.get("window")]
        windows.append(sum(len(passage.get("text", "")) for passage in shown))
    scores = {"by_case": own if job.scores is None else job.scores, "window_characters": fmean(windows)}
    (folder / SCORES).write_bytes(to_json(scores))


def _read(folder: Path) -> dict[str, bytes]:
    return {name: (folder / name).read_bytes() for name in _FILES}


def _write(folder: Path, files: dict[str, bytes]) -> None:
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)
