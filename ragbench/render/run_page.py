"""A run as report.html."""

from collections.abc import Iterable

from ragbench.files import to_json
from ragbench.model import Json
from ragbench.render import run_view
from ragbench.render.charts import MOST_TICKS, Rule, Series, line_chart
from ragbench.render.pages import render_page
from ragbench.render.run_cases import list_cases
from ragbench.render.usage import usage_sentence

_MOST_SLICES = 200
_MOST_NAMED = 100
_SLICE_COLUMNS = ("gold_present", "correctness", "faithfulness", "abstention", "ndcg@10", "mrr")


def run_page(summary: Json, cases: Iterable[Json]) -> str:
    """The page for a run's summary (run.json) and its saved cases."""
    slices = _weakest_first(summary["slices"])[:_MOST_SLICES]
    columns = _slice_columns(slices)
    return render_page(
        "run.html",
        run=summary,
        view=run_view,
        recall_chart=_recall_chart(summary),
        position_chart=_position_chart(summary),
        slices=[{**row, "estimates": _slice_estimates(row, columns)} for row in slices],
        slice_columns=columns,
        usage=usage_sentence(summary["usage"]),
        most_named=_MOST_NAMED,
        manifest=to_json(summary["manifest"], indent=True).decode()[:100_000],
        listing=list_cases(cases),
    )


def _recall_chart(summary: Json) -> str | None:
    curve, k = [point for point in summary["recall_by_k"] if point["recall"]["n"]], summary["manifest"]["k"]
    if not curve:
        return None
    if len(curve) > MOST_TICKS:
        curve = [point for point in curve if point["k"] == k or point["k"] not in (4, 6, 7, 8, 9)]
    series = [Series("Recall", [point["recall"] for point in curve])]
    met = [point["gold_present"] for point in curve if point["gold_present"]["n"]]
    if met and any(abs(point["gold_present"]["value"] - point["recall"]["value"]) > 0.05 for point in curve):
        series.append(Series("Cases with the gold that they need", met))
    rules, cutoffs = _levels(summary), [point["k"] for point in curve]
    lows = [point["low"] or 0 for line in series for point in line.points if point]
    lowest = min(lows + [rule.value for rule in rules])
    return line_chart(
        "Recall by k",
        [str(cutoff) for cutoff in cutoffs],
        series,
        x_label="k, the number of passages" + (" (shaded: this run's window)" if k in cutoffs else ""),
        rules=rules,
        shaded=cutoffs.index(k) if k in cutoffs else None,
        bottom=max(floor for floor in (0, 0.2, 0.4, 0.6) if floor <= max(lowest - 0.02, 0)),
    )


def _levels(summary: Json) -> list[Rule]:
    if ceiling := summary["ceiling"]:
        tone = "bad" if ceiling["flagged"] else "good"
        return [Rule("Ceiling", ceiling["value"]), Rule("End to end", ceiling["end_to_end"], tone)]
    present = summary["metrics"]["gold_present"]
    return [Rule("Gold in the window", present["value"])] if present["n"] else []


def _position_chart(summary: Json) -> str | None:
    points = summary["by_position"]
    if not points:
        return None
    counts = ", ".join(f"{point['n']:,}" for point in points)
    return line_chart(
        "Correctness by the gold's position",
        [str(point["position"]) for point in points],
        [Series("Correctness", points)],
        x_label=f"position of the gold in the window (n = {counts})",
    )


def _weakest_first(slices: list[Json]) -> list[Json]:
    return sorted(slices, key=lambda row: (row["pass_rate"]["value"] is None, row["pass_rate"]["value"]))


def _slice_columns(slices: list[Json]) -> list[str]:
    present = {name for row in slices for name, estimate in row["metrics"].items() if estimate["n"]}
    return [name for name in _SLICE_COLUMNS if name in present][:4]


def _slice_estimates(row: Json, columns: list[str]) -> list[Json]:
    return [row["pass_rate"], *(row["metrics"].get(name, {"value": None, "n": 0}) for name in columns)]
