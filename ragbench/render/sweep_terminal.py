"""A sweep on one screen."""

from typing import TYPE_CHECKING

from ragbench.errors import counted
from ragbench.model import Json
from ragbench.render import sweep_view
from ragbench.render.numbers import interval, number

if TYPE_CHECKING:
    from rich.console import Console

_MOST_ROWS = 12
_MOST_NOTES = 4


def show_sweep(sweep: Json, console: Console) -> None:
    from rich.table import Table
    from rich.text import Text

    keys, results, name = sweep_view.headings(sweep), sweep["results"], sweep["rank_by"]
    console.print(sweep_view.finding(sweep), style="bold")
    console.print(f"{sweep_view.basis(sweep)}\n")
    table = Table(box=None, pad_edge=False)
    for heading in ("#", *keys.values()):
        table.add_column(Text(heading), overflow="fold")
    for heading in (name, "95% CI", "vs best", "window", "latency"):
        table.add_column(Text(heading), justify="right", no_wrap=True)
    for rank, result in enumerate(results[:_MOST_ROWS], 1):
        row = (
            str(rank),
            *sweep_view.cells(result, keys),
            number(result["score"]["value"], name),
            interval(result["score"], name),
            "best" if rank == 1 else "tied" if result["tied_with_best"] else "worse",
            f"{result['window_characters']:,.0f}",
            number(result["latency_ms"], "latency_ms"),
        )
        table.add_row(*map(Text, row))
    console.print(table)
    if len(results) > _MOST_ROWS:
        console.print(f"The page has {counted(len(results) - _MOST_ROWS, 'more setting')}.")
    console.print()
    if expectation := sweep_view.expectation(sweep):
        console.print(expectation)
    if sweep["precision"]:
        console.print(f"Local models ran at {sweep['precision']} precision.")
    for note in sweep["notes"][:_MOST_NOTES]:
        console.print(f"Note: {note}", style="yellow")
    if len(sweep["notes"]) > _MOST_NOTES:
        console.print(f"The page has {counted(len(sweep['notes']) - _MOST_NOTES, 'more note')}.")
    for heading, path in (("Page", sweep["page"]), ("Winner", sweep["winner"])):
        console.print(Text.assemble((f"{heading}: ", "bold"), path), soft_wrap=True)
