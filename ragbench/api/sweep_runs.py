"""Running each setting of a sweep: searches in the driver, the rest wherever it can go."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean

import orjson

from ragbench.api.run import save_experiment
from ragbench.cache import Cache, digest
from ragbench.config import Config
from ragbench.formats.run_folder import CASES, REPORT, SUMMARY
from ragbench.llm.ledger import ledger_of
from ragbench.model import Json
from ragbench.parallel import SERIAL, ordered_map
from ragbench.pipeline.experiment import Experiment
from ragbench.pipeline.inputs import Inputs
from ragbench.pipeline.sweep_criterion import Criterion, recall_within
from ragbench.pipeline.sweep_search import Searched, SharedSearch, search_key
from ragbench.retrieval.reuse import code_version
from ragbench.workspace import Workspace

# A finished setting: the files of its run folder, and what ranking it needs.
Files = dict[str, bytes]
SCORES = "scores"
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


def finished_settings(
    experiments: Sequence[Experiment], criterion: Criterion, workspace: Workspace
) -> Iterator[tuple[int, Files]]:
    """Each setting's place in `experiments`, with its files."""
    return _Runner(experiments, criterion, workspace).run()


class _Runner:
    def __init__(self, experiments: Sequence[Experiment], criterion: Criterion, workspace: Workspace) -> None:
        self._experiments, self._criterion, self._workspace = experiments, criterion, workspace
        self._notes = list(workspace.notes)
        self._spent = 0.0
        self._groups: defaultdict[str, list[int]] = defaultdict(list)
        for at, experiment in enumerate(experiments):
            self._groups[search_key(experiment)].append(at)
        self._searches = {
            at: search
            for group in self._groups.values()
            if experiments[group[0]].retrieves
            for search in [SharedSearch(experiments[group[0]], workspace)]
            for at in group
        }

    def run(self) -> Iterator[tuple[int, Files]]:
        cache, pending = self._workspace.cache, []
        order = [at for group in self._groups.values() for at in group]
        contents = {at: self._content(at) for at in order}
        for at in order:
            keys = self._keys(at)
            found = cache.get_many(keys.values()) if contents[at] else {}
            if len(found) == len(keys) and found[keys.pop(_CONTENT)] == contents[at]:
                self._workspace.count("settings", reused=1)
                yield at, {name: found[key] for name, key in keys.items()}
            else:
                pending.append(at)
        for at, files in self._computed(pending):
            self._workspace.count("settings", computed=1)
            if (content := contents[at]) and sum(map(len, files.values())) <= _MOST_BYTES_CACHED:
                entries = files | {_CONTENT: content}
                cache.put_many({key: entries[name] for name, key in self._keys(at).items()})
            yield at, files

    def _keys(self, at: int) -> dict[str, str]:
        """Runs are large, so a config keeps only its latest, beside a hash of what that came from."""
        config = self._experiments[at].config
        prefix = f"setting:{digest(config.as_json(), config.base)}"
        return {name: f"{prefix}:{name}" for name in (SUMMARY, CASES, REPORT, SCORES, _CONTENT)}

    def _content(self, at: int) -> bytes | None:
        """None where the result depends on more than content: on the user's code, or on model calls."""
        experiment, search = self._experiments[at], self._searches.get(at)
        if not _is_self_contained(experiment) or (search and not search.searcher.content):
            return None
        inputs = experiment.inputs
        data = self._workspace.once(("data", id(inputs)), lambda: digest(inputs.corpus_hash, inputs.cases))
        context = (experiment.subset, experiment.calibrations, self._notes, self._criterion)
        searched = search and search.searcher.content
        return digest(code_version(), data, context, experiment.config.as_written(), searched).encode()

    def _computed(self, pending: list[int]) -> Iterator[tuple[int, Files]]:
        portable: defaultdict[int, list[int]] = defaultdict(list)
        here = []
        for at in pending:
            experiment = self._experiments[at]
            can_leave = self._workspace.cluster and _is_self_contained(experiment)
            (portable[id(experiment.inputs)] if can_leave else here).append(at)
        for same_inputs in portable.values():
            inputs = self._experiments[same_inputs[0]].inputs
            work = partial(_run_elsewhere, Inputs(inputs.corpus, inputs.cases, None))
            done = ordered_map(work, self._jobs(same_inputs), self._workspace.cluster or SERIAL)
            yield from zip(same_inputs, done, strict=True)
        for at, job in zip(here, self._jobs(here), strict=True):
            yield at, self._run_here(self._experiments[at].inputs, job)

    def _run_here(self, inputs: Inputs, job: _Job) -> Files:
        shared = self._workspace
        # A workspace of its own, so that the run reports its own calls and cost.
        own = Workspace(
            shared.base, shared.cache, shared.cluster, shared.resume, on_success=shared.on_success
        )
        experiment = _experiment(inputs, job, own)
        if (cap := job.config.max_cost) is not None and experiment.evaluation:
            ledger_of(own).max_cost = max(0.0, cap - self._spent - _cost(shared))
        files = _files(experiment, job)
        self._spent += _cost(own)
        return files

    def _jobs(self, places: list[int]) -> Iterator[_Job]:
        previous = None
        for at in places:
            experiment, search = self._experiments[at], self._searches.get(at)
            if previous and previous is not search:
                previous.release()
            previous = search
            scores = search and self._scores_within_budget(experiment, search)
            searched = search and search.at(experiment.depth)
            if searched:
                self._workspace.reused.update(searched.reused)
                self._workspace.computed.update(searched.computed)
            context = (experiment.subset, experiment.calibrations, self._notes)
            yield _Job(experiment.config, *context, searched, self._criterion, scores)

    def _scores_within_budget(self, experiment: Experiment, search: SharedSearch) -> dict[str, float] | None:
        budget, window = self._criterion.budget, experiment.window
        if budget is None:
            return None
        if self._criterion.within_own_window and window.budget is None:
            ranked = search.rankings(experiment.depth)
            rankings = (
                (case, replace(reply, contexts=(reply.contexts or [])[: window.k])) for case, reply in ranked
            )
            by_case = _by_case(recall_within(budget, experiment, rankings))
        else:
            budget = min(budget, window.budget or budget) if self._criterion.within_own_window else budget
            by_case = _by_case(recall_within(budget, experiment, search.filling(budget, experiment.depth)))
        return by_case


def _by_case(scores: Iterator[tuple[str, float]]) -> dict[str, float]:
    repeats = defaultdict(list)
    for name, score in scores:
        repeats[name].append(score)
    return {name: fmean(values) for name, values in repeats.items()}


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


def _run_elsewhere(inputs: Inputs, job: _Job) -> Files:
    with tempfile.TemporaryDirectory() as scratch, closing(Cache(Path(scratch))) as cache:
        return _files(_experiment(inputs, job, Workspace(job.config.base, cache)), job)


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


def _files(experiment: Experiment, job: _Job) -> Files:
    with tempfile.TemporaryDirectory() as scratch:
        run = save_experiment(experiment, Path(scratch) / "run")
        own, windows = {}, []
        for case in run.rows():
            if (score := job.criterion.of_case(case, not run["unconditioned"])) is not None:
                own[case["id"]] = score
            shown = case.get("contexts", [])[: case.get("window")]
            windows.append(sum(len(passage.get("text", "")) for passage in shown))
        scores = {"by_case": own if job.scores is None else job.scores, "window_characters": fmean(windows)}
        files = {name: (run.path / name).read_bytes() for name in (SUMMARY, CASES, REPORT)}
    return files | {SCORES: orjson.dumps(scores)}
