"""Whether a candidate may ship: `pass`, `fail` or `inconclusive`."""

from collections.abc import Iterator
from dataclasses import asdict

from ragbench.decisions.compare import Comparison, change_of
from ragbench.decisions.conditions import Condition, margin_for, overall, three_conditions
from ragbench.decisions.limits import limit_conditions, slice_conditions
from ragbench.decisions.pairs import Pair, Pairing, design_of, sample_over
from ragbench.decisions.stage import Diagnosis
from ragbench.errors import counted, some_of
from ragbench.metrics import pass_value
from ragbench.model import Json
from ragbench.pipeline.tally import PASS_RATE
from ragbench.stats.gate_settings import GateSettings
from ragbench.stats.intervals import rate
from ragbench.stats.power import sensitivity
from ragbench.stats.sample import Sample

# Deleting a case must not be a way through the gate.
_MISSING = Diagnosis("missing", "the candidate lacks this case, and is not a declared --subset")
_ANSWERS_IN_ONE = Condition(
    "answers",
    "inconclusive",
    "only one run has answers, so they cannot be gated; run both with a generator, or neither",
)


def decide(comparison: Comparison, settings: GateSettings) -> Json:
    """The comparison's summary, with the verdict and its grounds."""
    pairing, summary = comparison.pairing, comparison.summary
    regressions = summary["regressions"] + [change_of(case, _MISSING) for case in pairing.missing]
    passes, deltas = _evidence(pairing, pairing.pairs)
    conditions = three_conditions(passes, len(regressions), deltas, settings)
    _, _, not_worse = conditions
    conditions += [
        *_undecided(pairing, len(regressions), conditions, settings),
        *(Condition("grader_errors", "inconclusive", text) for text in summary["grader_errors"]),
        *([_ANSWERS_IN_ONE] if pairing.answers_in_one else []),
        *limit_conditions(pairing, settings.limits),
        *slice_conditions(comparison, settings.slices),
    ]
    decided = [case for case in pairing.candidate_cases if case["passed"] is not None]
    return {
        "verdict": overall(conditions),
        "problems": [
            condition.text
            for verdict in ("fail", "inconclusive")
            for condition in conditions
            if condition.verdict == verdict
        ],
        "pass_rate": rate([pass_value(case) or 0.0 for case in decided], *design_of(decided)),
        "not_worse": not_worse.value,
        "margin": margin_for(len(deltas), settings),
        "conditions": [asdict(condition) for condition in conditions],
        "detectable": _detectable(deltas),
        **summary,
        "regressions": regressions,
    }


def _evidence(pairing: Pairing, pairs: list[Pair]) -> tuple[Sample, Sample]:
    """The candidate's pass shares, and their changes from the base."""
    paired = [pair.candidate for pair in pairs]
    cases = paired + pairing.only_in_candidate
    passes = sample_over(cases, pairing.values(PASS_RATE, cases))
    return passes, sample_over(paired, [pair.delta for pair in pairs])


def _undecided(
    pairing: Pairing, regressions: int, without: list[Condition], settings: GateSettings
) -> Iterator[Condition]:
    """Cases that lost their verdict are no evidence against a change, but it must pass even if they fail."""
    lost = [
        pair for pair in pairing.pairs if pair.base["passed"] is not None and pair.candidate["passed"] is None
    ]
    if not lost:
        return
    ids = {pair.id for pair in lost}
    pairs = [
        Pair(pair.base, {**pair.candidate, "passed": False}) if pair.id in ids else pair
        for pair in pairing.pairs
    ]
    passes, deltas = _evidence(pairing, pairs)
    worst = three_conditions(
        passes, regressions + sum(pair.base["passed"] for pair in lost), deltas, settings
    )
    unmet = [
        new.name for old, new in zip(without, worst, strict=True) if old.verdict == "pass" != new.verdict
    ]
    errors = sum("errors" in pair.candidate for pair in lost)
    text = (
        f"{counted(len(lost), 'case')} had a verdict in the base and none in the candidate "
        f"({some_of([pair.id for pair in lost], 3)}; {errors:,} through grader errors); "
        f"as failures they would break {' and '.join(unmet) or 'no further condition'}"
    )
    yield Condition("undecided", "inconclusive" if unmet else "pass", text, len(lost))


def _detectable(deltas: Sample) -> Json | None:
    """None where even a drop in every case might be missed."""
    if not deltas or (power := sensitivity(deltas)).drop >= 1:
        return None
    smaller = power.drop / 2
    return {
        "drop": power.drop,
        "cases": len(deltas),
        "smaller_drop": smaller,
        "cases_needed": power.cases_for(smaller),
    }
