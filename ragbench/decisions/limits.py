"""The gate's further conditions: limits on single metrics, and slices that may block."""

from collections.abc import Iterator

from ragbench.decisions.compare import Comparison, metric_names
from ragbench.decisions.conditions import Condition
from ragbench.decisions.pairs import Pair, Pairing
from ragbench.errors import RagbenchError, nearest
from ragbench.metrics import METRICS
from ragbench.model import Json, as_list
from ragbench.pipeline.tally import PASS_RATE
from ragbench.retrieval.measures import own_measure
from ragbench.stats.gate_settings import Limit
from ragbench.stats.significance import ALPHA, TIE, benjamini_hochberg


def limit_conditions(pairing: Pairing, limits: dict[str, Limit]) -> Iterator[Condition]:
    known = [PASS_RATE, *METRICS, *metric_names(pairing.candidate), *metric_names(pairing.base)]
    alone = [Pair(case, case) for case in pairing.candidate_cases]
    for written, limit in limits.items():
        name = measure.name if (measure := own_measure(written)) else written
        if name not in known:
            raise RagbenchError(
                f'gate.limits: neither run has a metric "{name}"{nearest(name, known)}. '
                "Use a name from run.json, or add the measure to retrieval.metrics and run again."
            )
        for kind, bound in limit:
            if bound is not None:
                level = kind in ("min", "max")
                change = pairing.change_in(name, alone if level else pairing.pairs)
                yield _limit(name, kind, bound, change["candidate"] if level else change["delta"])


def _limit(name: str, kind: str, bound: float, value: float | None) -> Condition:
    label = f"limits.{name}.{kind}"
    if value is None:
        return Condition(label, "inconclusive", f"no case has a value for {name}, so its limit is unchecked")
    excess = {
        "min": bound - value,
        "max": value - bound,
        "max_drop": -value - bound,
        "max_rise": value - bound,
    }
    found = f"is {value:,.6g}" if kind in ("min", "max") else f"moved by {value:+,.6g}"
    text = f"{name} {found}, against a {kind} of {bound:,.6g}"
    return Condition(label, "fail" if excess[kind] > TIE else "pass", text, value)


def slice_conditions(comparison: Comparison, named: list[str]) -> Iterator[Condition]:
    """A named slice fails on a significant drop. Only the named ones share the correction."""
    pairing = comparison.pairing
    known = {
        name for case in pairing.candidate_cases + pairing.only_in_base for name in as_list(case.get("slice"))
    }
    compared = [entry for entry in comparison.summary["slices"] if entry["slice"] in named]
    q_values = benjamini_hochberg([entry["p"] for entry in compared])
    found = {entry["slice"]: {**entry, "q": q} for entry, q in zip(compared, q_values, strict=True)}
    for name in dict.fromkeys(named):
        if name not in known:
            raise RagbenchError(f'gate.slices: no case has the slice "{name}"{nearest(name, known)}.')
        yield _slice(name, found.get(name))


def _slice(name: str, change: Json | None) -> Condition:
    label = f"slices.{name}"
    if change is None:
        return Condition(label, "inconclusive", f'no case of the slice "{name}" has a verdict in both runs')
    text = (
        f'the pass rate of the slice "{name}" moved by {100 * change["delta"]:+.1f} points '
        f"(n={change['n']:,}, q = {change['q']:.2g})"
    )
    dropped = change["delta"] < 0 and change["q"] <= ALPHA
    return Condition(label, "fail" if dropped else "pass", text, change["delta"])
