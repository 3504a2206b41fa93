"""What a run's summary says, in words, for both the page and the terminal."""

from collections.abc import Iterable
from typing import NamedTuple

from ragbench.errors import counted
from ragbench.metrics import Stage, metric
from ragbench.model import Estimate, Json
from ragbench.render.numbers import interval, number, percent, percent_interval

# By name: its colour in the style sheet, and what it means.
OUTCOMES = {
    "answered": ("good", "The gold was in the window, and the answer is right."),
    "rightly_abstained": ("teal", "The question has no answer, and the system said so."),
    "label_gap": ("accent", "Right, from a passage that the labels do not name. Add it to the gold."),
    "from_memory": ("violet", "Right, though the window did not hold the answer."),
    "retrieval_failure": ("warn", "The gold never reached the window."),
    "generation_failure": ("bad", "The gold was in the window, but the answer is wrong or declines."),
    "answered_unanswerable": ("pink", "The question has no answer, but the system gave one."),
    "error": ("ink", "The system failed, or gave no output."),
    "no_outcome": ("plain", "The labels or the graders do not decide it."),
}

# By name: what happened to the gold, and what to try.
FATES = {
    "outside_window": ("ranked below the window", "Widen the window, or add a reranker."),
    "not_retrieved": ("not retrieved", "Try dense or hybrid retrieval, or a greater depth."),
    "dropped_by_reranker": ("dropped by the reranker", "Try another reranker, or none."),
    "split_by_chunking": ("split by chunking", "Try larger chunks, or some overlap."),
    "not_in_corpus": ("not in the corpus", "Mend the label, or restore the document."),
}

# The graders that estimate. Checks and assertions compute, so they have nothing to calibrate.
_GRADER_OF = {
    "correctness": "correctness",
    "faithfulness": "faithfulness",
    "helpfulness": "helpfulness",
    "citation_support": "faithfulness",
    "abstention": "abstention",
}

# In place of a measure's bare population.
_ABOUT = {
    "oracle_correctness": "given the gold alone; {}",
    "closed_book_correctness": "given no passages; {}",
    "abstention_gold_present": "it should answer",
    "abstention_gold_absent": "it should decline",
    "abstention_unanswerable": "it should decline",
}
_ALSO_TELLING = ("citations_resolve", "figures_in_context", "ndcg@10", "mrr")


class Figure(NamedTuple):
    label: str
    value: str
    detail: str
    tone: str = ""


class Measure(NamedTuple):
    name: str
    estimate: Estimate
    population: str
    errors: int
    calibration: str


class Share(NamedTuple):
    name: str
    cases: int
    share: float


def key_figures(summary: Json) -> list[Figure]:
    """The few figures that sum a run up, of those that it has."""
    estimates = {name: estimate for name, estimate in summary["metrics"].items() if estimate["n"]}
    figures = []
    if ceiling := summary["ceiling"]:
        right: Estimate = {
            "value": ceiling["end_to_end"],
            "low": ceiling["end_to_end_low"],
            "high": ceiling["end_to_end_high"],
            "n": ceiling["n"],
        }
        figures += [
            _share("Ceiling", ceiling, "gold in the window, of {}"),
            _share("End to end", right, "answered right, of {}", "bad" if ceiling["flagged"] else ""),
        ]
    elif "gold_present" in estimates:
        figures.append(_share("Gold in the window", estimates["gold_present"], "of {}"))
    if "correctness" in estimates:
        among = "{}" if summary["unconditioned"] else "{} with gold in the window"
        figures.append(_share("Correctness", estimates["correctness"], f"of {among}"))
    for name in [name for name in _ALSO_TELLING if name in estimates][: 3 - len(figures)]:
        detail = f"over {counted(estimates[name]['n'], 'case')}\n({interval(estimates[name])})"
        figures.append(Figure(name, number(estimates[name]["value"]), detail))
    if summary["pass_rate"]["n"]:
        figures.append(_share("Pass rate", summary["pass_rate"], "of {}"))
    return figures


def _share(label: str, estimate: Estimate, meaning: str, tone: str = "") -> Figure:
    detail = f"{meaning.format(counted(estimate['n'], 'case'))}\n({percent_interval(estimate)})"
    return Figure(label, percent(estimate["value"]), detail, tone)


def rate_text(estimate: Estimate) -> str:
    """`64.2% of 480 cases (59.8%–68.4%)`."""
    return f"{percent(estimate['value'])} of {counted(estimate['n'], 'case')} ({percent_interval(estimate)})"


def measures(summary: Json, *stages: Stage) -> list[Measure]:
    """The run's metrics of these stages, but for the splits of abstention. Nothing, if none applies."""
    found = [
        _measure(summary, name)
        for stage in stages
        for name in all_estimates(summary)
        if metric(name).stage == stage and not metric(name).split_of
    ]
    return found if any(measure.estimate["n"] or measure.errors for measure in found) else []


def abstention_splits(summary: Json) -> list[Measure]:
    """Each is named by its cases: `gold present`, `gold absent` or `unanswerable`."""
    return [
        _measure(summary, name)._replace(name=name.removeprefix("abstention_").replace("_", " "))
        for name in summary["metrics"]
        if metric(name).split_of
    ]


def all_estimates(summary: Json) -> Json:
    return summary["metrics"] | summary["operations"]


def _measure(summary: Json, name: str) -> Measure:
    entry, estimate = metric(name), all_estimates(summary)[name]
    population = "all answers" if entry.needs_gold and summary["unconditioned"] else entry.population
    about = _ABOUT.get(name, "{}").format(population)
    return Measure(name, estimate, about, estimate.get("errors", 0), _calibration(summary, name))


def _calibration(summary: Json, name: str) -> str:
    """How far a metric's grader can be trusted: `judge, kappa 0.72`."""
    graders = summary["manifest"].get("graders", {})
    grader = graders.get(_GRADER_OF.get(name))
    if not grader or (name == "citation_support" and grader["kind"] != "judge"):
        return ""
    source = "judge" if grader["kind"] == "judge" else "offline"
    measured = grader.get("calibration") if name in graders else None
    if not measured or measured["kappa"] is None:
        return f"{source}, uncalibrated"
    return f"{source}, kappa {measured['kappa']:.2f}" + ("" if measured["fit_to_gate"] else ", too low")


def outcome_shares(summary: Json) -> list[Share]:
    """Nothing, when no case has an outcome."""
    decided = sum(summary["outcomes"].values())
    return (
        _shares({**summary["outcomes"], "no_outcome": summary["cases"] - decided}, OUTCOMES)
        if decided
        else []
    )


def fate_shares(summary: Json) -> list[Share]:
    return _shares(summary["gold_fates"], FATES)


def _shares(counts: dict[str, int], order: Iterable[str]) -> list[Share]:
    total = sum(counts.values())
    return [Share(name, counts[name], counts[name] / total) for name in order if counts.get(name)]


def reuse_text(summary: Json) -> str:
    """`900 of 1,000 embeddings, 0 of 40 model calls`."""
    totals = {kind: count["reused"] + count["computed"] for kind, count in summary["reuse"].items()}
    return ", ".join(
        f"{summary['reuse'][kind]['reused']:,} of {total:,} {kind}" for kind, total in totals.items() if total
    )
