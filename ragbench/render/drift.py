"""Drift in the terminal, and as a page with charts over time."""

import math
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from ragbench.errors import counted
from ragbench.model import Estimate, Json
from ragbench.render.charts import Rule, Series, line_chart
from ragbench.render.numbers import number, percent
from ragbench.render.pages import render_page
from ragbench.render.traffic_terminal import print_closing, print_table
from ragbench.traffic.drift import SIGNIFICANCE

if TYPE_CHECKING:
    from rich.console import Console

_MOST_TOPICS, _MOST_LINES = 8, 4
_FEWEST_DRAWN = 10
_BARS = "▁▂▃▄▅▆▇█"


def _finding(result: Json) -> str:
    if result["psi"] is None:
        return "Inconclusive: too few questions to tell whether the traffic has moved."
    figures = f"PSI {number(result['psi'])}, p = {result['p']:.3f}"
    if result["drifted"]:
        return f"The traffic has drifted ({figures})."
    if result["psi"] >= result["threshold"]:
        return f"No drift shown ({figures}): with this few questions, chance gives such a PSI."
    slight = " The periods differ, but slightly." if result["p"] <= SIGNIFICANCE else ""
    return f"No drift ({figures}): PSI is under {result['threshold']:g}.{slight}"


def _period(log: Json) -> str:
    return counted(log["rows"], "question") + (
        f", {log['from'][:10]} to {log['to'][:10]}" if log["from"] else ""
    )


def _grown(result: Json) -> list[Json]:
    """Drift can be spread over topics of which none stands out. Those that gained most are still named."""
    sure = [topic for topic in result["clusters"] if topic["change"] == "grew"]
    gained = [topic for topic in result["clusters"] if topic["new_share"] > topic["base_share"]]
    return sure or (gained[:3] if result["drifted"] else [])


def _ticks(timeline: list[Json]) -> list[str]:
    hourly = any(period["start"][11:13] != "00" for period in timeline)
    one_year = timeline[0]["start"][:4] == timeline[-1]["start"][:4]
    return [period["start"][5 * one_year : 16 if hourly else 10].replace("T", " ") for period in timeline]


def show_drift(result: Json, console: Console) -> None:
    console.print(_finding(result), style="bold red" if result["drifted"] else "bold")
    console.print(f"Base: {_period(result['base'])}. New: {_period(result['new'])}.", style="dim")
    shrunk = [topic for topic in reversed(result["clusters"]) if topic["change"] == "shrank"]
    for title, topics in (("Arrived", result["arrivals"]), ("Grew", _grown(result)), ("Shrank", shrunk)):
        if topics and result["drifted"]:
            rows = (
                (
                    topic["name"],
                    percent(topic["base_share"]),
                    percent(topic["new_share"]),
                    (topic["examples"] or topic["base_examples"])[0],
                )
                for topic in topics[:_MOST_TOPICS]
            )
            print_table(console, (title, "base", "new", "example"), rows)
    values = [period["psi"] for period in result["timeline"]]
    if len(known := [value for value in values if value is not None]) > 1:
        top, ticks = max(*known, 2 * result["threshold"], 0.01), _ticks(result["timeline"])
        bars = "".join("·" if value is None else _BARS[round(7 * value / top)] for value in values)
        console.print(
            f"\nPSI over time (top {top:.2f}, · too few): {ticks[0]} {bars} {ticks[-1]}", soft_wrap=True
        )
    print_closing(console, result["notes"], *([f"Page: {result['page']}"] if result["page"] else []))


def _share(count: int, rows: int) -> Estimate | None:
    return Estimate(value=count / rows, low=None, high=None, n=rows) if rows >= _FEWEST_DRAWN else None


def _round_up(value: float) -> float:
    """The top of a chart whose four steps are round numbers."""
    step = 10 ** math.floor(math.log10(max(value, 0.01) / 4))
    return 4 * step * math.ceil(max(value, 0.01) / 4 / step)


def _charts(result: Json) -> Iterator[tuple[str, str]]:
    timeline = result["timeline"]
    ticks, sizes = _ticks(timeline), [step["rows"] for step in timeline]
    first_new = next((index for index, step in enumerate(timeline) if step["new_rows"]), None)
    caption = "The new period starts at the shaded step. Steps with too few questions are left out."
    chart = partial(line_chart, ticks=ticks, x_label=caption, shaded=first_new)
    if values := [step["psi"] for step in timeline if step["psi"] is not None]:
        title, top = "PSI against the base, over time", _round_up(max(*values, result["threshold"]))
        psi = Series(
            "PSI", [Estimate(value=step["psi"], low=None, high=None, n=step["rows"]) for step in timeline]
        )
        threshold = Rule("threshold", result["threshold"], "bad")
        yield title, chart(title, series=[psi], rules=[threshold], top=top, show=number)
    for title, topics in (
        ("Topics that arrived: share of traffic", result["arrivals"]),
        ("The base's topics that gained most: share of traffic", _grown(result) or result["clusters"]),
    ):
        lines = [
            Series(topic["name"], list(map(_share, topic["over_time"], sizes, strict=True)))
            for topic in topics[:_MOST_LINES]
        ]
        if shares := [point["value"] or 0 for line in lines for point in line.points if point]:
            yield title, chart(title, series=lines, top=min(1, _round_up(1.2 * max(shares))))


def drift_page(result: Json) -> str:
    periods = {role: _period(result[role]) for role in ("base", "new")}
    return render_page(
        "drift.html",
        result=dict(result),
        headline=_finding(result),
        periods=periods,
        charts=list(_charts(result)) if result["timeline"] else [],
    )
