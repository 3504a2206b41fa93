"""What `run` and `score` return, and the last step of both: writing the folder."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ragbench.api.result import Exit, Result
from ragbench.files import PathLike
from ragbench.formats.run_folder import SavedRun, default_folder, writing_run
from ragbench.metrics import MAX_ERROR_SHARE
from ragbench.model import Json, as_list

if TYPE_CHECKING:
    from rich.console import Console

    from ragbench.config import Config
    from ragbench.pipeline.evaluation import Evaluation

_FRAME_COLUMNS = ("id", "question", "answer", "gold_present", "outcome", "passed", "error")


class Run(Result):
    """A run's `run.json`. `path` is its folder, and `config` the settings, with any function still live."""

    def __init__(self, summary: Json, path: Path, config: Config | None = None) -> None:
        super().__init__(summary)
        self.path, self.config = path, config

    @property
    def exit_code(self) -> Exit:
        return Exit.INCONCLUSIVE if self["grader_errors"] > MAX_ERROR_SHARE * self["cases"] else Exit.FINE

    def rows(self) -> Iterator[Json]:
        """The lines of cases.jsonl."""
        return SavedRun(self.path, self).cases()

    def records(self) -> Iterator[Json]:
        for case in self.rows():
            slices = ", ".join(as_list(case.get("slice"))) or None
            yield {name: case.get(name) for name in _FRAME_COLUMNS} | {"slice": slices} | case["scores"]

    def show(self, console: Console) -> None:
        from ragbench.render.run_terminal import show_run

        show_run(self, console, self.path)


class DryRun(Result):
    """The model calls that a run would make."""

    def show(self, console: Console) -> None:
        from ragbench.render.usage import usage_sentence

        console.print(usage_sentence(self["usage"]), style="bold")
        console.print("No request was sent, and nothing was saved.")
        for note in self["notes"]:
            console.print(f"Note: {note}")


def dry_run_of(evaluation: Evaluation, cases: Iterable[Json]) -> DryRun:
    from ragbench.llm.ledger import ledger_of

    deque(cases, maxlen=0)
    workspace = evaluation.workspace
    usage = ledger_of(workspace).summary()
    return DryRun(dry_run=True, cases=evaluation.survey.cases, usage=usage, notes=workspace.notes)


def save_run(
    evaluation: Evaluation,
    cases: Callable[[], Iterable[Json]],
    out: PathLike | None,
    describe: Callable[[], Json],
) -> Run:
    from ragbench.render.run_page import run_page

    folder = default_folder(evaluation.config.name) if out is None else Path(out)
    with writing_run(folder) as writer:
        summary = evaluation.summarise(cases(), writer, describe)
        writer.commit(summary, run_page(summary, writer.cases()))
    return Run(summary, folder, evaluation.config)
