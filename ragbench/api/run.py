"""`ragbench run`."""

from collections.abc import Mapping
from typing import Any

from ragbench.api.run_result import DryRun, Run, dry_run_of, save_run
from ragbench.config import Config, load_config
from ragbench.decisions.calibrations import load_calibrations
from ragbench.errors import RagbenchError
from ragbench.files import PathLike
from ragbench.model import Json
from ragbench.pipeline.experiment import Experiment
from ragbench.traffic.holdout import guard_holdout
from ragbench.workspace import Workspace, open_workspace


def run(
    config: PathLike | Mapping[str, Any],
    *,
    out: PathLike | None = None,
    set: Mapping[str, Any] | None = None,
    subset: int | None = None,
    resume: bool = False,
    release: bool = False,
    dry_run: bool = False,
    ray: str | None = None,
) -> Run | DryRun:
    """Run the experiments that a config describes, and write a run folder.

    `config` is a YAML file or a dict. In a dict, `corpus` and `cases` may be lists of dicts or frames, and a
    retriever, a generator or a system may be the function itself. `set` overrides dotted keys.
    """
    settings = load_config(config, set)
    with open_workspace(settings.base, ray=ray, resume=resume, dry_run=dry_run) as workspace:
        experiment = plan_experiment(settings, workspace, subset)
        if dry_run:
            return dry_run_of(experiment.evaluation, experiment.graded())
        guard_cases(experiment, release)
        return save_experiment(experiment, out)


def plan_experiment(config: Config, workspace: Workspace, subset: int | None = None) -> Experiment:
    if subset is not None and subset < 1:
        raise RagbenchError(f"--subset must be 1 or more, but found {subset}.")
    return Experiment(config, workspace, subset, workspace.once("calibrations", load_calibrations))


def guard_cases(experiment: Experiment, release: bool) -> None:
    """Refuse a locked holdout unless this is a release, and record the use if it is."""
    config, path = experiment.config, experiment.inputs.cases_path
    for note in guard_holdout(
        path, experiment.cases, release=release, config=config.as_json(), base=config.base
    ):
        experiment.workspace.note(note)


def save_experiment(experiment: Experiment, out: PathLike | None) -> Run:
    def describe() -> Json:
        return {
            "command": "run",
            "subset": experiment.subset,
            "depth": experiment.depth if experiment.retrieves else None,
            "system": experiment.identity,
            "data": {"corpus": experiment.inputs.corpus_hash},
        }

    return save_run(experiment.evaluation, experiment.graded, out, describe)
