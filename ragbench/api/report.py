"""`report`: saved runs rendered again, and their trend."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from ragbench.api.result import Result
from ragbench.api.run_result import Run
from ragbench.errors import RagbenchError
from ragbench.files import PathLike, write_file
from ragbench.formats.run_folder import REPORT, SavedRun, is_run, open_run
from ragbench.model import Json
from ragbench.render.run_page import run_page
from ragbench.render.run_terminal import show_run
from ragbench.render.trend import show_trend, trend_finding, trend_notes, trend_page

if TYPE_CHECKING:
    from rich.console import Console


class Report(Result):
    def show(self, console: Console) -> None:
        if len(self["runs"]) == 1:
            show_run(self["runs"][0], console)
        else:
            show_trend(self, console)
        console.print(f"Report: {self['page']}", style="bold", soft_wrap=True)

    def records(self) -> Iterable[Json]:
        for run in self["runs"]:
            means = {name: estimate["value"] for name, estimate in run["metrics"].items()}
            yield {
                "folder": run["folder"],
                "name": run["name"],
                "pass_rate": run["pass_rate"]["value"],
                **means,
            }


def report(*runs: PathLike | Run | list[PathLike | Run], out: PathLike | None = None) -> Report:
    """Write each run's `report.html` again, from its saved files alone. Several runs also get a trend page.

    `out` is the page to write, or a folder for it. By default one run's page stays in its folder, and the
    trend, which takes the runs in the order given, is `reports/trend.html`.
    """
    sources = [source for run in runs for source in (run if isinstance(run, list | tuple) else [run])]
    # A pattern such as reports/* also matches the pages that lie beside the runs.
    saved = [open_run(source) for source in [each for each in sources if not _is_stray(each)] or sources]
    if not saved:
        raise RagbenchError("report needs a run folder. `run` and `score` write one.")
    summaries = [{"folder": str(run.path), **run.summary} for run in saved]
    if len(saved) == 1:
        page = _page_path(out or saved[0].path, REPORT)
        _render(saved[0], page)
        return Report(
            page=str(page), finding=summaries[0]["finding"], notes=summaries[0]["notes"], runs=summaries
        )
    page = _page_path(out or "reports", "trend.html")
    for run in saved:
        _render(run, run.path / REPORT)
    links = [quote(Path(os.path.relpath(run.path / REPORT, page.parent)).as_posix()) for run in saved]
    write_file(page, trend_page(summaries, links))
    return Report(
        page=str(page), finding=trend_finding(summaries), notes=trend_notes(summaries), runs=summaries
    )


def _is_stray(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).is_file() and not is_run(source)


def _page_path(out: PathLike, name: str) -> Path:
    path = Path(out)
    if path.suffix.lower() in (".html", ".htm"):
        return path
    if path.is_file():
        raise RagbenchError(
            f"{path} is not an HTML page, so it is left alone. Give --out a .html file or a folder."
        )
    return path / name


def _render(run: SavedRun, page: Path) -> None:
    write_file(page, run_page(run.summary, run.cases()))
