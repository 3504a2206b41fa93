"""One table of metric names, with the population and the direction of each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from ragbench.model import Json

Stage = Literal["retrieval", "generation", "checks", "controls", "operations"]

OUTCOMES = (
    "answered",
    "generation_failure",
    "label_gap",
    "from_memory",
    "retrieval_failure",
    "rightly_abstained",
    "answered_unanswerable",
    "error",
)

# Past this share of cases with grader errors, a result is inconclusive.
MAX_ERROR_SHARE = 0.05


@dataclass(frozen=True, slots=True)
class Metric:
    stage: Stage
    population: str
    # Its mean, and any comparison of it, covers only cases whose gold reached the window.
    needs_gold: bool = False
    better: Literal["higher", "lower", "neither"] = "higher"
    # Another metric's score that this one reads, and which cases it keeps.
    split_of: str | None = None
    keeps: Callable[[Json], bool] | None = None
    # A field of the row that this one reads, and the percentile taken in place of the mean.
    field: str | None = None
    percentile: int | None = None


def _abstention(population: str, better: Literal["higher", "lower"], keeps: Callable[[Json], bool]) -> Metric:
    return Metric("checks", population, better=better, split_of="abstention", keeps=keeps)


def _spending(field: str, percentile: int | None = None) -> Metric:
    return Metric("operations", "cases that report it", better="lower", field=field, percentile=percentile)


_GOLD_PRESENT = "gold-present cases"
_RETRIEVAL = Metric("retrieval", "cases with gold")

METRICS: dict[str, Metric] = {
    "gold_present": Metric("retrieval", "cases with gold", field="gold_present"),
    "correctness": Metric("generation", _GOLD_PRESENT, needs_gold=True),
    "faithfulness": Metric("generation", _GOLD_PRESENT, needs_gold=True),
    "helpfulness": Metric("generation", _GOLD_PRESENT, needs_gold=True),
    "citation_support": Metric("generation", "gold-present cases that cite", needs_gold=True),
    "citations_resolve": Metric("checks", "answers that cite"),
    "citation_rate": Metric("checks", "answers that do not abstain"),
    "figures_in_context": Metric("checks", "answers that state figures"),
    "assertions": Metric("checks", "cases with assertions"),
    "assertion_score": Metric("checks", "cases with assertions"),
    "abstention": Metric("checks", "all answers", better="neither"),
    "abstention_gold_present": _abstention(
        _GOLD_PRESENT, "lower", lambda case: case.get("answerable", True) and case["gold_present"] is True
    ),
    "abstention_gold_absent": _abstention(
        "gold-absent cases",
        "higher",
        lambda case: case.get("answerable", True) and case["gold_present"] is False,
    ),
    "abstention_unanswerable": _abstention(
        "unanswerable cases", "higher", lambda case: not case.get("answerable", True)
    ),
    "oracle_correctness": Metric("controls", "cases with gold and a reference"),
    "closed_book_correctness": Metric("controls", "cases with a reference", better="neither"),
    "latency_ms": _spending("latency_ms"),
    **{f"latency_p{rank}": _spending("latency_ms", rank) for rank in (50, 95, 99)},
    "cost": _spending("cost"),
    **{f"cost_p{rank}": _spending("cost", rank) for rank in (50, 95, 99)},
}


def metric(name: str) -> Metric:
    """The table's entry. Retrieval measures carry cut-offs, so every other name is one of them."""
    return METRICS.get(name, _RETRIEVAL)


def in_population(entry: Metric, case: Json, conditioned: bool) -> bool:
    """Whether a saved case belongs to a metric's population. `conditioned`: any case of its run has gold."""
    if entry.needs_gold and conditioned:
        return case["gold_present"] is True and case.get("answerable", True)
    return entry.keeps is None or entry.keeps(case)


def value_of(name: str, case: Json, conditioned: bool) -> float | None:
    """What a saved case adds to a metric, or None when it stands outside it."""
    entry = metric(name)
    if name == "gold_present" and "repeats" in case and case[name] is not None:
        return sum(one[name] is True for one in case["repeats"]) / len(case["repeats"])
    value = case.get(entry.field) if entry.field else case["scores"].get(entry.split_of or name)
    return float(value) if value is not None and in_population(entry, case, conditioned) else None


def pass_value(case: Json) -> float | None:
    """What a saved case adds to the pass rate: under `repeats`, the share of them that passed."""
    return None if case["passed"] is None else float(case["pass_share" if "pass_share" in case else "passed"])
