"""The gate's three conditions. Each passes, fails on evidence against the change, or is inconclusive."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist
from typing import Literal

from ragbench.errors import counted
from ragbench.stats.gate_settings import GateSettings
from ragbench.stats.intervals import wilson
from ragbench.stats.paired import not_worse
from ragbench.stats.power import cases_to_settle
from ragbench.stats.sample import Z95, Sample
from ragbench.stats.significance import ONE_SIDED_ALPHA, losses_and_wins, sign_test

Verdict = Literal["pass", "fail", "inconclusive"]

_NO_VERDICTS = "no case has a pass or fail: add gold, references or assertions to the cases"


@dataclass(frozen=True, slots=True)
class Condition:
    name: str
    verdict: Verdict
    text: str
    value: float | None = None
    cases_to_settle: int | None = None


def overall(conditions: Iterable[Condition]) -> Verdict:
    verdicts = {condition.verdict for condition in conditions}
    return "fail" if "fail" in verdicts else "inconclusive" if "inconclusive" in verdicts else "pass"


def three_conditions(
    passes: Sample, regressions: int, deltas: Sample, settings: GateSettings
) -> list[Condition]:
    """`passes`: each candidate case's share of passing repeats. `deltas`: its change from the base."""
    return [
        _pass_rate(passes, settings.min_pass_rate),
        _regressions(regressions, settings.max_regressions),
        _not_worse(deltas, settings),
    ]


def margin_for(cases: float, settings: GateSettings) -> float:
    return min(0.035, max(0.02, 5 / max(cases, 1))) if settings.margin is None else settings.margin


def _pass_rate(passes: Sample, minimum: float) -> Condition:
    name = "min_pass_rate"
    if not passes:
        return Condition(name, "inconclusive" if minimum else "pass", _NO_VERDICTS)
    rate = passes.mean
    low, high = wilson(rate, passes.effective_n)
    found = f"the pass rate is {rate:.1%} ({low:.1%} to {high:.1%}, n={len(passes):,})"
    if low >= minimum:
        return Condition(name, "pass", f"{found}, and its lower bound reaches {minimum:.1%}", rate)
    if high < minimum:
        return Condition(name, "fail", f"{found}, and even its upper bound is under {minimum:.1%}", rate)

    def settles(n: float) -> bool:
        low, high = wilson(rate, n)
        return low >= minimum or high < minimum

    needed = cases_to_settle(passes, settles)
    text = f"{found}, so it may be on either side of {minimum:.1%}; {_settling(needed)}"
    return Condition(name, "inconclusive", text, rate, needed)


def _regressions(count: int, most: int) -> Condition:
    text = f"{counted(count, 'case')} regressed, and at most {most:,} may"
    return Condition("max_regressions", "pass" if count <= most else "fail", text, count)


def _not_worse(deltas: Sample, settings: GateSettings) -> Condition:
    name, minimum = "min_not_worse", settings.min_not_worse
    if not deltas:
        return Condition(name, "inconclusive" if minimum else "pass", f"in both runs, {_NO_VERDICTS}")
    margin = margin_for(len(deltas), settings)
    share = not_worse(deltas, margin)
    found = (
        f"the pass rate moved by {100 * deltas.mean:+.1f} points; it is at most {100 * margin:.1f} points "
        f"lower in {share:.1%} of bootstrap draws, and {minimum:.1%} are needed"
    )
    if share >= minimum:
        return Condition(name, "pass", found, share)
    losses, wins = losses_and_wins(deltas.totals())
    p = sign_test(losses, wins)
    unit = "cases" if deltas.groups is None else "groups"
    found += f" ({unit} that fell: {losses:,}, rose: {wins:,}; sign test p = {p:.2g})"
    if p <= ONE_SIDED_ALPHA:
        return Condition(name, "fail", found, share)
    errors = NormalDist().inv_cdf(min(minimum, 0.9999))
    mean, spread, size = deltas.mean, sqrt(deltas.variance), deltas.effective_n

    def settles(n: float) -> bool:
        growth = n / size
        clears = (mean + margin_for(len(deltas) * growth, settings)) * sqrt(n) >= errors * spread
        return clears or (losses - wins) * growth - 1 >= Z95 * sqrt((losses + wins) * growth)

    needed = cases_to_settle(deltas, settles)
    return Condition(name, "inconclusive", f"{found}; {_settling(needed)}", share, needed)


def _settling(cases: int | None) -> str:
    if cases is None:
        return "at these rates, not even a million cases would settle it"
    return f"at these rates, about {cases:,} cases would settle it"
