"""Several runs as one page: how each measure moved from run to run."""

from itertools import pairwise
from typing import TYPE_CHECKING

from ragbench.decisions.comparable import deciding_graders, system_differences
from ragbench.errors import counted
from ragbench.metrics import metric
from ragbench.model import Estimate, Json
from ragbench.render import compare_view, run_view
from ragbench.render.charts import Series, line_chart
from ragbench.render.numbers import number, percent
from ragbench.render.pages import render_page

if TYPE_CHECKING:
    from rich.console import Console

_STAGES = {
    "retrieval": "Retrieval",
    "generation": "Generation",
    "checks": "Checks and abstention",
    "controls": "Controls",
    "operations": "Latency and cost",
}


def trend_page(summaries: list[Json], links: list[str]) -> str:
    """Each summary also has its `folder`. `links` lead from this page to the runs' own reports."""
    ticks = [str(place) for place in range(1, len(summaries) + 1)]
    overall = [
        Series("Pass rate", [summary["pass_rate"] for summary in summaries]),
        Series("Gold in the window", _estimates(summaries, "gold_present")),
    ]
    return render_page(
        "trend.html",
        runs=list(zip(summaries, links, _changes(summaries), strict=True)),
        finding=trend_finding(summaries),
        notes=trend_notes(summaries),
        overall=line_chart("Pass rate by run", ticks, list(filter(_has_values, overall)), x_label="run"),
        stages={
            title: charts for stage, title in _STAGES.items() if (charts := _charts(summaries, stage, ticks))
        },
    )


def show_trend(trend: Json, console: Console) -> None:
    console.print(trend["finding"], style="bold")
    for place, run in enumerate(trend["runs"], 1):
        rate = run_view.rate_text(run["pass_rate"]) if run["pass_rate"]["n"] else "no pass rate"
        console.print(f"{place:>3}. {rate}  {run['folder']}", soft_wrap=True)
    for note in trend["notes"]:
        console.print(f"Note: {note}", style="yellow")


def trend_finding(summaries: list[Json]) -> str:
    moves = []
    # Lost documents take cases out of the retrieval measures, which could then seem to improve.
    same_cases = len({len(summary["label_errors"]) for summary in summaries}) == 1
    for label, estimates in (
        ("the pass rate", [summary["pass_rate"] for summary in summaries]),
        ("gold in the window", _estimates(summaries, "gold_present") if same_cases else []),
    ):
        values = [percent(estimate["value"]) for estimate in estimates if estimate and estimate["n"]]
        if len(values) > 1:
            same = len(set(values)) == 1
            moves.append(
                f"{label} stayed at {values[0]}" if same else f"{label} went from {values[0]} to {values[-1]}"
            )
    runs = counted(len(summaries), "run")
    if not moves:
        return f"{runs}, of which no two have a pass rate."
    lost = len(summaries[-1]["label_errors"]) - len(summaries[0]["label_errors"])
    warning = f", but the corpus lacks the gold of {counted(lost, 'more case')}" if lost > 0 else ""
    return f"Over {runs}, {', and '.join(moves)}{warning}."


def trend_notes(summaries: list[Json]) -> list[str]:
    """Where a step may come from the measuring, and not from the system."""
    notes = []
    for later, pair in enumerate(pairwise(summaries), 2):
        before, after = (_yardstick(summary["manifest"]) for summary in pair)
        if changed := [name for name in before if before[name] != after[name]]:
            notes.append(
                f"Run {later} has other {' and '.join(changed)} than run {later - 1}, "
                "so the step between them may not come from the system."
            )
        lacked, lacks = (len(summary["label_errors"]) for summary in pair)
        if lacks != lacked:
            notes.append(
                f"The corpus lacks the gold of {counted(lacks, 'case')} in run {later}, and of {lacked:,} in "
                f"run {later - 1}. The retrieval measures leave those cases out, and the pass rate may too."
            )
    return notes


def _changes(summaries: list[Json]) -> list[list[str]]:
    """For each run, how its system differs from the one before."""
    steps = (system_differences(old["manifest"], new["manifest"]) for old, new in pairwise(summaries))
    tables = (compare_view.differences({"differences": step}) for step in steps)
    return [[], *(["{}: {} → {}".format(*line.cells) for line in table.lines] for table in tables)]


def _yardstick(manifest: Json) -> Json:
    return {"cases or labels": manifest["data"]["labels"], "graders": deciding_graders(manifest["graders"])}


def _estimates(summaries: list[Json], name: str) -> list[Estimate | None]:
    return [run_view.all_estimates(summary).get(name) for summary in summaries]


def _has_values(series: Series) -> bool:
    return any(point and point["n"] for point in series.points)


def _charts(summaries: list[Json], stage: str, ticks: list[str]) -> list[str]:
    names = dict.fromkeys(name for summary in summaries for name in run_view.all_estimates(summary))
    every = [Series(name, _estimates(summaries, name)) for name in names if metric(name).stage == stage]
    return [_chart(series, ticks) for series in every if _has_values(series)]


def _chart(series: Series, ticks: list[str]) -> str:
    highest = max(point["high"] or point["value"] or 0 for point in series.points if point)
    top = (highest or 1) if metric(series.name).stage == "operations" else max(highest, 1)
    return line_chart(series.name, ticks, [series], top=top, show=lambda value: number(value, series.name))
