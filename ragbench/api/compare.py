"""`compare`: what changed between two runs, and at which stage."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ragbench.api.result import Exit, Result
from ragbench.api.run_result import Run
from ragbench.decisions.compare import compare_runs
from ragbench.decisions.pairs import Pairing, cases_in_full
from ragbench.files import PathLike, write_file
from ragbench.model import Json
from ragbench.render.compare_page import comparison_page
from ragbench.render.compare_terminal import show_comparison

if TYPE_CHECKING:
    from rich.console import Console


class Comparison(Result):
    @property
    def exit_code(self) -> Exit:
        return Exit.INCONCLUSIVE if self["grader_errors"] else Exit.FINE

    def show(self, console: Console) -> None:
        show_comparison(self, console)

    def records(self) -> Iterable[Json]:
        return [{"metric": name, **change} for name, change in self["metrics"].items()]


def compare(
    base: PathLike | Run, candidate: PathLike | Run, *, html: PathLike | None = None, calls: bool = True
) -> Comparison:
    """Compare two saved runs case by case, and name the stage of each regression.

    `html` is a page to write. With `calls`, systems that are still as they were run are called again, to
    confirm changes and to try each generator on the other's windows.
    """
    comparison = compare_runs(base, candidate, calls=calls)
    if html:
        write_page(html, comparison.summary, comparison.pairing)
    return Comparison(comparison.summary)


def write_page(path: PathLike, result: Json, pairing: Pairing) -> None:
    write_file(path, comparison_page(result, lambda side, ids: cases_in_full(getattr(pairing, side), ids)))
