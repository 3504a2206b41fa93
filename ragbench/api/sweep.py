"""`ragbench sweep`."""

import shutil
import tempfile
from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson
import yaml

from ragbench.api.result import Exit, Result
from ragbench.api.run import plan_experiment
from ragbench.api.run_result import DryRun, dry_run_of
from ragbench.api.sweep_folder import check_folder, replacing
from ragbench.api.sweep_job import SCORES
from ragbench.api.sweep_runs import SweepRunner
from ragbench.config import IN_MEMORY, Config, load_config
from ragbench.errors import RagbenchError
from ragbench.files import PathLike, to_json
from ragbench.formats.run_folder import SUMMARY, default_folder
from ragbench.llm.ledger import ledger_of
from ragbench.metrics import MAX_ERROR_SHARE
from ragbench.model import Json
from ragbench.pipeline.experiment import Experiment
from ragbench.pipeline.sweep_criterion import Criterion, choose_criterion
from ragbench.pipeline.sweep_grid import Setting, expand
from ragbench.pipeline.sweep_search import shared_searches
from ragbench.pipeline.sweep_summary import BEST, PAGE, SWEEP, Finished, summarise
from ragbench.progress import track
from ragbench.traffic.holdout import guard_holdout
from ragbench.workspace import Workspace, open_workspace

if TYPE_CHECKING:
    from rich.console import Console


class Sweep(Result):
    """A sweep's `sweep.json`. `results` are its settings, best first, and `winner` is a config file."""

    @property
    def exit_code(self) -> Exit:
        unsure = any(each["grader_errors"] > MAX_ERROR_SHARE * each["cases"] for each in self["results"])
        return Exit.INCONCLUSIVE if unsure else Exit.FINE

    def records(self) -> Iterator[Json]:
        for each in self["results"]:
            yield {
                **{
                    key: value if isinstance(value, int | float | str) else str(value)
                    for key, value in each["settings"].items()
                },
                **{name: estimate["value"] for name, estimate in each["metrics"].items()},
                "score": each["score"]["value"],
                **{key: each[key] for key in ("tied_with_best", "window_characters", "latency_ms", "run")},
            }

    def show(self, console: Console) -> None:
        from ragbench.render.sweep_terminal import show_sweep

        show_sweep(self, console)


def sweep(
    config: PathLike | Mapping[str, Any],
    *,
    out: PathLike | None = None,
    set: Mapping[str, Any] | None = None,
    subset: int | None = None,
    resume: bool = False,
    release: bool = False,
    dry_run: bool = False,
    ray: str | None = None,
) -> Sweep | DryRun:
    """Run each combination under the config's `sweep` key, and rank them.

    The folder holds sweep.json, sweep.html, a run folder for each setting, and the winner as best.yaml.
    The options are those of `run`.
    """
    base = load_config(config, set)
    settings = expand(base)
    folder = (default_folder(f"{base.name}-sweep") if out is None else Path(out)).absolute()
    check_folder(folder)
    with open_workspace(base.base, ray=ray, resume=resume, dry_run=dry_run) as workspace:
        ledger_of(workspace).max_cost = base.max_cost
        plans = [plan_experiment(setting.config, workspace, subset) for setting in settings]
        _check_cases_shared(base, plans)
        criterion = choose_criterion(base, [setting.config for setting in settings], plans[0].cases)
        experiments = [_checked(plan, criterion) for plan in plans]
        if dry_run:
            for at, search in shared_searches(experiments, workspace).items():
                experiments[at].searcher = search.searcher if search else None
                deque(experiments[at].graded(), maxlen=0)
            return dry_run_of(experiments[0].evaluation, [])
        # The base config holds every swept prompt, and a holdout's use is recorded once.
        for path, cases in {each.inputs.cases_path: each.cases for each in experiments}.items():
            for note in guard_holdout(path, cases, release=release, config=base.as_json(), base=base.base):
                workspace.note(note)
        return _run(base, settings, experiments, criterion, workspace, folder)


def _check_cases_shared(base: Config, plans: list[Experiment]) -> None:
    by_inputs = {id(plan.inputs): plan for plan in plans}
    if not frozenset.intersection(
        *(frozenset(case.id for case in each.cases) for each in by_inputs.values())
    ):
        raise RagbenchError(
            f"{base.where}: sweep: the settings have no case id in common, so they cannot be ranked. "
            "Sweep each set of cases by itself."
        )


def _checked(experiment: Experiment, criterion: Criterion) -> Experiment:
    """With the criterion among its measures, and its parts built so that a bad one fails before any work."""
    names = [measure.name for measure in experiment.measures]
    if criterion.is_measure and criterion.name not in names:
        config = experiment.config.with_overrides({"retrieval.metrics": [*names, criterion.name]})
        experiment = plan_experiment(config, experiment.workspace, experiment.subset)
    _ = experiment.depth, experiment.evaluation, experiment.generator, experiment.system
    return experiment


def _run(
    base: Config,
    settings: list[Setting],
    experiments: list[Experiment],
    criterion: Criterion,
    workspace: Workspace,
    folder: Path,
) -> Sweep:
    from ragbench.render.sweep_page import sweep_page

    # Runs wait outside the folder's parent, so that a killed sweep leaves nothing there.
    with tempfile.TemporaryDirectory(prefix="ragbench-sweep-") as scratch:
        waiting = [Path(scratch, str(at)) for at in range(len(settings))]
        runner = SweepRunner(experiments, criterion, workspace, waiting)
        deque(track(runner.run(), "Settings", len(settings)), maxlen=0)
        finished = list(map(_finished, settings, waiting, strict=True))
        summary, order = summarise(base.name, finished, experiments[0].cases, criterion, workspace, folder)
        with replacing(folder) as partial:
            for at, result in zip(order, summary["results"], strict=True):
                target = partial / Path(result["run"]).name
                shutil.copytree(waiting[at], target, copy_function=shutil.move, dirs_exist_ok=True)
            (partial / BEST).write_text(_winner(experiments[order[0]].config, criterion), encoding="utf-8")
            (partial / PAGE).write_text(sweep_page(summary), encoding="utf-8")
            (partial / SWEEP).write_bytes(to_json(summary, indent=True))
    return Sweep(summary)


def _finished(setting: Setting, folder: Path) -> Finished:
    run, scores = (orjson.loads((folder / name).read_bytes()) for name in (SUMMARY, SCORES))
    (folder / SCORES).unlink()
    return Finished(setting.values, run, **scores)


def _winner(config: Config, criterion: Criterion) -> str:
    heading = f"# The best setting by {criterion.name}. Paths and modules are found in `base`.\n"
    if criterion.budget and not criterion.within_own_window:
        heading += f"# It was ranked with retrieval.budget: {criterion.budget} and cut_last: true.\n"
    elif criterion.budget and config.retrieval and config.retrieval.budget:
        heading += "# It was ranked with retrieval.cut_last: true.\n"
    written = config.as_written() | {"base": str(config.base)}
    if unsaved := [key for key in ("corpus", "cases") if written.get(key) == IN_MEMORY]:
        heading += f"# Passed from Python, so set again to run this: {', '.join(unsaved)}.\n"
    return heading + yaml.safe_dump(written, sort_keys=False, allow_unicode=True)
