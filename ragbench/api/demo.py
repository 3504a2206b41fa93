"""`demo`: the bundled example, with no key and no download."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from ragbench.api.compare import compare
from ragbench.api.init import example_folder
from ragbench.api.result import Result
from ragbench.api.run import run
from ragbench.api.score import score
from ragbench.files import PathLike
from ragbench.formats.corpus import read_corpus
from ragbench.formats.run_folder import REPORT
from ragbench.render.demo_terminal import show_demo

if TYPE_CHECKING:
    from rich.console import Console

# The planted regression: the corpus loses this folder.
_LOST = "safety/"


class Demo(Result):
    def show(self, console: Console) -> None:
        show_demo(self, console)


def demo(*, out: PathLike | None = None) -> Demo:
    """Run the example, grade its recorded answers, then plant a regression and diagnose it.

    The three runs and the comparison go in `out`, by default `reports/demo`.
    """
    example, folder = example_folder(), Path(out or "reports/demo")
    base = run(example / "config.yaml", out=folder / "run")
    answers = score(example / "answers.jsonl", out=folder / "answers")
    documents = read_corpus(example / "corpus", note=lambda _: None).values()
    kept = [asdict(document) for document in documents if not document.id.startswith(_LOST)]
    broken = run(example / "config.yaml", set={"corpus": kept}, out=folder / "regression")
    pages = {
        "run": folder / "run" / REPORT,
        "answers": folder / "answers" / REPORT,
        "comparison": folder / "comparison.html",
    }
    return Demo(
        run=base,
        answers=answers,
        faults=[{"id": case["id"], **fault} for case in answers.rows() for fault in case.get("faults", ())],
        planted=f"the folder {_LOST} is left out of the corpus",
        comparison=compare(base, broken, html=pages["comparison"]),
        pages={name: str(path) for name, path in pages.items()},
    )
