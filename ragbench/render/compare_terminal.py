"""A comparison or a gate in the terminal."""

from typing import TYPE_CHECKING

from ragbench.model import Json
from ragbench.render import compare_view

if TYPE_CHECKING:
    from rich.console import Console

_STYLES = {"good": "green", "bad": "red", "warn": "yellow", "": ""}
_MOST_LINES = 10


def show_comparison(result: Json, console: Console) -> None:
    from rich.table import Table

    console.print(compare_view.opening(result), style="bold", soft_wrap=True)
    console.print(compare_view.subject(result), style="dim", soft_wrap=True)
    for table in compare_view.tables(result, _MOST_LINES):
        grid = Table(box=None, header_style="dim")
        for index, heading in enumerate(table.header):
            numeric = index in table.numeric
            grid.add_column(heading, justify="right" if numeric else "left", no_wrap=numeric, overflow="fold")
        for line in table.lines:
            grid.add_row(*line.cells, style=_STYLES[line.tone])
        console.print(f"\n{table.title}", style="bold")
        console.print(grid)
    for sentence in compare_view.closing(result):
        console.print(f"\n{sentence}", soft_wrap=True)
