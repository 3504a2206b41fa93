"""The faults that `check` found, for a terminal."""

from itertools import groupby
from typing import TYPE_CHECKING

from ragbench.errors import counted
from ragbench.metrics import metric
from ragbench.model import Json
from ragbench.render.numbers import percent, percent_interval

if TYPE_CHECKING:
    from rich.console import Console

_MOST_LISTED = 200
_STYLES = {"pass": "bold green", "fail": "bold red", "inconclusive": "bold yellow"}


def fault_text(fault: Json) -> str:
    nearest = f" (nearest: {_one_line(fault['nearest'])})" if fault["nearest"] else ""
    place = f" at {fault['start']}-{fault['end']}" if fault["text"] else ""
    return f"{fault['kind']}{place}: {_one_line(fault['message'])}{nearest}"


def show_check(result: Json, console: Console) -> None:
    from rich.text import Text

    for (id_, where), faults in groupby(
        result["faults"][:_MOST_LISTED], lambda fault: (fault["id"], fault["where"])
    ):
        console.print(
            Text.assemble((_one_line(id_), "bold"), (f"  {where}" if where else "", "dim")), soft_wrap=True
        )
        for fault in faults:
            console.print(f"  {fault_text(fault)}", soft_wrap=True)
            if fault["text"]:
                before, text, after = (_one_line(fault[key]) for key in ("before", "text", "after"))
                excerpt = Text.assemble(("    " + before, "dim"), (f"»{text}«", "bold red"), (after, "dim"))
                console.print(excerpt, soft_wrap=True)
        console.print()
    if (more := len(result["faults"]) - _MOST_LISTED) > 0:
        console.print(f"{counted(more, 'more fault')} not shown: --json and --junit list them all.\n")
    for name, estimate in result["metrics"].items():
        value, interval = percent(estimate["value"]), percent_interval(estimate)
        console.print(f"{name:<20}{value:>7}  {interval:<14}of {estimate['n']:,} {metric(name).population}")
    if result["kinds"]:
        console.print("Faults: " + ", ".join(f"{count:,} {kind}" for kind, count in result["kinds"].items()))
    for note in result["notes"]:
        console.print(f"Note: {note}", style="yellow")
    console.print(f"{result['verdict'].upper()}: {result['finding']}", style=_STYLES[result["verdict"]])


def _one_line(text: str) -> str:
    return text.replace("\r", "").replace("\n", " ")
