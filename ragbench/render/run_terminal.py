"""A run on one screen."""

from pathlib import Path
from typing import TYPE_CHECKING

from ragbench.errors import counted
from ragbench.model import Json
from ragbench.render import run_view
from ragbench.render.numbers import interval, number

if TYPE_CHECKING:
    from rich.console import Console


def show_run(summary: Json, console: "Console", path: Path | None = None) -> None:
    console.print(f"{summary['name']}: {counted(summary['cases'], 'case')}", style="dim")
    console.print(summary["finding"], style="bold")
    for figure in run_view.key_figures(summary):
        console.print(f"  {figure.label}: {figure.value} {figure.detail}")
    for measure in run_view.measures(summary, "retrieval", "generation", "checks", "controls"):
        console.print(f"  {measure.name:26} {number(measure.estimate['value'])} {interval(measure.estimate)}")
    if path:
        console.print(f"Report: {path / 'report.html'}", soft_wrap=True)
