"""One setting of a sweep, from its finished search to its run folder. It pickles, so a cluster can run it."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from ragbench.api.run import save_experiment
from ragbench.cache import Cache
from ragbench.config import Config
from ragbench.files import to_json
from ragbench.formats.run_folder import CASES, REPORT, SUMMARY
from ragbench.model import Json, Row
from ragbench.pipeline.experiment import Experiment
from ragbench.pipeline.inputs import Inputs
from ragbench.pipeline.sweep_criterion import Criterion
from ragbench.pipeline.sweep_search import Searched
from ragbench.workspace import Workspace

# A finished setting is a run folder with this file too, which holds what ranking it needs.
SCORES = "scores.json"
FILES = (SUMMARY, CASES, REPORT, SCORES)

# Whole documents in every case's window would take gigabytes, in each setting.
_LONGEST_WINDOW_SAVED = 50_000


class SweptExperiment(Experiment):
    """Keeps the size of each window, and saves a very long one without its text if no generator read it."""

    window_sizes: list[int]

    def graded(
        self, cases: Sequence[Row] | None = None, repeats: Iterable[int] | None = None
    ) -> Iterator[Json]:
        self.window_sizes = []
        for case in super().graded(cases, repeats):
            window = case.get("contexts", [])[: case.get("window")]
            size = sum(len(passage.get("text", "")) for passage in window)
            self.window_sizes.append(size)
            answers = self.config.generation or self.config.system
            if size > _LONGEST_WINDOW_SAVED and not answers and all("end" in each for each in window):
                case.pop("gold_marks", None)
                for passage in window:
                    passage.pop("text", None)
                self.workspace.note(
                    f"Windows of over {_LONGEST_WINDOW_SAVED:,} characters are saved as offsets, without "
                    "their text. No score depends on that."
                )
            yield case


@dataclass(frozen=True, slots=True)
class Job:
    config: Config
    subset: int | None
    calibrations: Mapping[str, Json]
    notes: list[str]
    criterion: Criterion
    searched: Searched | None
    scores: dict[str, float] | None  # where the criterion is not one of the run's own metrics

    def experiment(self, inputs: Inputs, workspace: Workspace) -> SweptExperiment:
        experiment = SweptExperiment(self.config, workspace, self.subset, self.calibrations)
        experiment.inputs = inputs
        workspace.notes += self.notes
        if self.searched:
            experiment.searcher = self.searched  # type: ignore[assignment]
            workspace.notes += self.searched.notes
            self.searched.count_in(workspace)
        return experiment

    def save(self, experiment: SweptExperiment, folder: Path) -> None:
        run, scores = save_experiment(experiment, folder), self.scores
        if scores is None:
            conditioned = not run["unconditioned"]
            values = ((case["id"], self.criterion.of_case(case, conditioned)) for case in run.rows())
            scores = {name: value for name, value in values if value is not None}
        ranked_on = {"by_case": scores, "window_characters": fmean(experiment.window_sizes)}
        (folder / SCORES).write_bytes(to_json(ranked_on))


def run_elsewhere(inputs: Inputs, job: Job) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as scratch, closing(Cache(Path(scratch))) as cache:
        job.save(job.experiment(inputs, Workspace(job.config.base, cache)), Path(scratch, "run"))
        return read_files(Path(scratch, "run"))


def is_self_contained(experiment: Experiment) -> bool:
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


def read_files(folder: Path) -> dict[str, bytes]:
    return {name: (folder / name).read_bytes() for name in FILES}


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)
