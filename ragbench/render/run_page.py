"""A run as report.html."""

from collections.abc import Iterable

from ragbench.files import to_json
from ragbench.metrics import metric
from ragbench.model import Json
from ragbench.render import run_view
from ragbench.render.charts import Rule, Series, line_chart
from ragbench.render.numbers import interval, number
from ragbench.render.pages import render_page
from ragbench.render.run_cases import list_cases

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
        tiles=run_view.key_figures(summary) + _more_figures(summary),
        recall_chart=_recall_chart(summary),
        position_chart=_position_chart(summary),
        slices=[{**row, "estimates": _slice_estimates(row, columns)} for row in slices],
        slice_columns=columns,
        most_named=_MOST_NAMED,
        manifest=to_json(summary["manifest"], indent=True).decode()[:100_000],
        listing=list_cases(cases),
    )


def _more_figures(summary: Json) -> list[run_view.Figure]:
    """One more tile: what the generator does with the gold, or else how well the passages are ranked."""
    for name in ("correctness", "ndcg@10", "mrr"):
        estimate = summary["metrics"].get(name)
        if estimate and estimate["n"]:
            population = run_view.population(summary, name)
            detail = f"over {estimate['n']:,} {population.removeprefix('all ')} ({interval(estimate)})"
            label = name.capitalize() if metric(name).needs_gold else name
            return [run_view.Figure(label, number(estimate["value"]), detail)]
    return []


def _recall_chart(summary: Json) -> str | None:
    curve = [point for point in summary["recall_by_k"] if point["recall"]["n"]]
    if not curve:
        return None
    series = [Series("Recall", [point["recall"] for point in curve])]
    if any(point["gold_present"]["value"] != point["recall"]["value"] for point in curve):
        series.append(Series("All the gold that the case needs", [point["gold_present"] for point in curve]))
    rules, ceiling = [], summary["ceiling"]
    present = summary["metrics"].get("gold_present")
    if ceiling and ceiling["n"]:
        tone = "bad" if ceiling["flagged"] else "good"
        rules = [Rule("Ceiling", ceiling["value"]), Rule("End to end", ceiling["end_to_end"], tone)]
    elif present and present["n"]:
        rules = [Rule("Gold in the window", present["value"])]
    cutoffs, k = [point["k"] for point in curve], summary["manifest"].get("k")
    shaded = cutoffs.index(k) if k in cutoffs else None
    x_label = "k, the number of passages" + ("" if shaded is None else " (shaded: this run's window)")
    ticks = [str(cutoff) for cutoff in cutoffs]
    return line_chart("Recall by k", ticks, series, x_label=x_label, rules=rules, shaded=shaded)


def _position_chart(summary: Json) -> str | None:
    points = summary["by_position"]
    if not any(point["n"] for point in points):
        return None
    return line_chart(
        "Correctness by the gold's position",
        [str(point["position"]) for point in points],
        [Series("Correctness", points)],
        x_label="position of the gold in the window",
    )


def _weakest_first(slices: list[Json]) -> list[Json]:
    return sorted(slices, key=lambda row: (row["pass_rate"]["value"] is None, row["pass_rate"]["value"]))


def _slice_columns(slices: list[Json]) -> list[str]:
    present = {name for row in slices for name, estimate in row["metrics"].items() if estimate["n"]}
    return [name for name in _SLICE_COLUMNS if name in present][:4]


def _slice_estimates(row: Json, columns: list[str]) -> list[Json]:
    return [row["pass_rate"], *(row["metrics"].get(name, {"value": None, "n": 0}) for name in columns)]
