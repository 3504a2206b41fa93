"""A canary's verdict in the terminal."""

from typing import TYPE_CHECKING

from ragbench.model import Estimate, Json
from ragbench.render.numbers import interval, number, percent, percent_interval
from ragbench.render.traffic_terminal import one_line, print_closing, print_table

if TYPE_CHECKING:
    from rich.console import Console

_NAMES = {
    "abstention_rate": "abstention rate",
    "tool_error_rate": "tool-error rate",
    "error_rate": "failed requests",
    "latency_p95": "p95 latency",
}


def _value(name: str, estimate: Estimate) -> str:
    return number(estimate["value"], name) if name == "latency_p95" else percent(estimate["value"])


def _cell(name: str, estimate: Estimate) -> str:
    spread = (
        interval(estimate, name).replace(" ms", "") if name == "latency_p95" else percent_interval(estimate)
    )
    return f"{_value(name, estimate)} ({spread})"


def show_canary(result: Json, console: Console) -> None:
    checks = result["metrics"]
    if result["worse"]:
        harms = (
            f"{_NAMES[name]} "
            + " against ".join(_value(name, checks[name][arm]) for arm in ("canary", "baseline"))
            for name in result["worse"]
        )
        console.print(f"Roll back: {'; '.join(harms)}.", style="bold red")
    elif result["verdict"] == "continue":
        console.print("Continue: there is no evidence so far that the canary is worse.", style="bold")
    else:
        console.print("Inconclusive: too few requests so far.", style="bold yellow")
    arms = [
        f"{role} {result[role]['arm']!r}: {result[role]['requests']:,}" for role in ("baseline", "canary")
    ]
    console.print(one_line(f"Requests of {', of '.join(arms)}"), style="dim")
    if checks:
        rows = (
            (
                _NAMES[name],
                *(
                    text
                    for role in ("baseline", "canary")
                    for text in (_cell(name, check[role]), f"{check[role]['n']:,}")
                ),
                f"{check['p']:.2g}",
                "worse" if check["worse"] else "",
            )
            for name, check in checks.items()
        )
        print_table(console, ("Check", "baseline", "n", "canary", "n", "p", ""), rows)
    print_closing(console, result["notes"])
