"""A sweep's page: the ranking, and quality against what it costs."""

import math
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from ragbench.model import Json
from ragbench.render import sweep_view
from ragbench.render.numbers import number
from ragbench.render.pages import render_page

_TONES = ("accent", "warn", "good", "violet", "bad", "teal")
_MOST_METRICS = 4
_COSTS = {
    "window_characters": ("Quality against window size", "Mean characters in the window"),
    "latency_ms": ("Quality against query latency", "Mean milliseconds for a query"),
}


def sweep_page(sweep: Json) -> str:
    keys, results = sweep_view.headings(sweep), sweep["results"]
    coloured_by, series = _series(results, keys)
    rows = [
        {
            **result,
            "rank": rank,
            "cells": sweep_view.cells(result, keys),
            "label": sweep_view.label(result, keys),
            "link": f"{Path(result['run']).name}/report.html",
            "tone": _TONES[series.index(sweep_view.cells(result, coloured_by)[0]) if series else 0],
        }
        for rank, result in enumerate(results, 1)
    ]
    plots = [
        {"title": title, "caption": caption, **plot}
        for cost, (title, caption) in _COSTS.items()
        if (plot := _plot(rows, cost, sweep["rank_by"]))
    ]
    shared = [name for name in results[0]["metrics"] if all(name in each["metrics"] for each in results)]
    preferred = ("recall@5", "ndcg@10", "gold_present", "context_precision", "correctness", *shared)
    metrics = [name for name in dict.fromkeys(preferred) if name in shared and name != sweep["rank_by"]]
    return render_page(
        "sweep.html",
        sweep=sweep,
        view=sweep_view,
        headings=keys.values(),
        rows=rows,
        metrics=metrics[:_MOST_METRICS],
        plots=plots,
        legend=[
            (sweep_view.named(name, value), _TONES[at])
            for name in coloured_by.values()
            for at, value in enumerate(series)
        ],
    )


def _series(results: list[Json], keys: dict[str, str]) -> tuple[dict[str, str], list[str]]:
    """The key that colours the points, and its values. Names say more than numbers."""

    def holds_numbers(key: str) -> bool:
        return all(isinstance(result["settings"].get(key, 0), int | float) for result in results)

    for key in sorted(keys, key=holds_numbers):
        values = list(dict.fromkeys(sweep_view.cells(result, {key: ""})[0] for result in results))
        if 1 < len(values) <= len(_TONES):
            return {key: keys[key]}, values
    return {}, []


def _plot(rows: list[Json], cost: str, name: str) -> Json | None:
    """Positions in percent. Costs differ by factors, so their axis is logarithmic."""
    rows = [row for row in rows if row[cost]]
    if not rows:
        return None
    left, right = min(row[cost] for row in rows) / 1.25, max(row[cost] for row in rows) * 1.25
    bottom, top = min(row["score"]["low"] for row in rows), max(row["score"]["high"] for row in rows)
    step = next(_round_numbers((top - bottom or 1) / 5, math.inf))
    bottom, top = (
        math.floor(bottom / step) * step,
        max(math.ceil(top / step), math.floor(bottom / step) + 1) * step,
    )

    def x(value: float) -> float:
        return round(100 * math.log(value / left) / math.log(right / left), 2)

    def y(value: float) -> float:
        return round(100 * (top - value) / (top - bottom), 2)

    ticks = list(_round_numbers(left, right))
    if len(ticks) < 2:
        ticks = [float(f"{end:.2g}") for end in (left * 1.1, right / 1.1)]
    levels = [bottom + step * at for at in range(round((top - bottom) / step) + 1)]
    return {
        "x_ticks": [(x(tick), f"{tick:,.10g}") for tick in ticks[:: math.ceil(len(ticks) / 5)]],
        "y_ticks": [(y(level), number(level, name)) for level in levels],
        # The best is drawn last, on top.
        "points": [
            {"row": row, "x": x(row[cost]), **{key: y(row["score"][key]) for key in ("value", "low", "high")}}
            for row in reversed(rows)
        ],
    }


def _round_numbers(least: float, most: float) -> Iterator[float]:
    """1, 2, 5, 10, 20... between two bounds."""
    for power in count(math.floor(math.log10(least))):
        for value in (float(f"{digit}e{power}") for digit in (1, 2, 5)):
            if value > most:
                return
            if value >= least:
                yield value
