"""The stage at which a case changed between two runs."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from ragbench.decisions.pairs import Pair, repeats_of
from ragbench.model import Json

Stage = Literal["error", "retrieval", "generation", "context", "missing"]

GOLD_FATES = {
    "not_in_corpus": "no longer in the corpus",
    "split_by_chunking": "split by chunking",
    "not_retrieved": "not retrieved",
    "dropped_by_reranker": "dropped by the reranker",
    "outside_window": "just outside the window",
}


@dataclass(frozen=True, slots=True)
class Diagnosis:
    stage: Stage
    reason: str
    gold_fate: str | None = None


def diagnose(pair: Pair, direction: float) -> Diagnosis:
    """The first stage whose output moved in the verdict's `direction`: under 0 for a regression."""
    worse, better = (pair.candidate, pair.base) if direction < 0 else (pair.base, pair.candidate)
    if _share(worse, _failed) > _share(better, _failed):
        error = worse.get("error") or "an error in some repeats"
        return Diagnosis("error", error if direction < 0 else f"the base failed: {error}")
    if _share(worse, _lacks_gold) > _share(better, _lacks_gold):
        if direction > 0:
            return Diagnosis("retrieval", "the gold now reaches the window")
        fate = gold_fate(worse)
        return Diagnosis("retrieval", f"the gold is {GOLD_FATES[fate]}", fate)
    if pair.same_window:
        window = "the same window" if pair.has_windows else "no window in either run"
        return Diagnosis("generation", f"{window}, and {_symptom(worse, direction)}")
    return Diagnosis("context", f"another window, and {_symptom(worse, direction)}")


def settle(pair: Pair, old_on_new: bool, new_on_old: bool) -> Diagnosis:
    """Place a `context` case, given whether each run's generator passes on the other run's window."""
    window_flips = old_on_new != pair.base["passed"]
    generator_flips = new_on_old != pair.base["passed"]
    does = "pass" if pair.flip > 0 else "fail"
    if window_flips and not generator_flips:
        return Diagnosis("retrieval", f"both generators {does} on the new window, and neither on the old")
    if generator_flips and not window_flips:
        return Diagnosis(
            "generation", f"both windows {does} with the new generator, and neither with the old"
        )
    if window_flips:
        return Diagnosis("context", f"the new window and the new generator each make it {does} alone")
    return Diagnosis("context", f"only the new window and the new generator together make it {does}")


def gold_fate(case: Json) -> str:
    return case.get("gold_fate") or "not_retrieved"


def _share(case: Json, holds: Callable[[Json], bool]) -> float:
    return fmean(holds(repeat) for repeat in repeats_of(case))


def _failed(repeat: Json) -> bool:
    return repeat["outcome"] == "error"


def _lacks_gold(repeat: Json) -> bool:
    return repeat["gold_present"] is False


def _symptom(failing: Json, direction: float) -> str:
    if failing["outcome"] == "answered_unanswerable":
        fault = "answers what is unanswerable"
    elif failing["scores"].get("abstention") == 1 and failing.get("answerable", True):
        fault = "abstains"
    elif failing["outcome"] == "from_memory":
        fault = "answers from memory"
    elif failing["outcome"] in ("generation_failure", "retrieval_failure"):
        fault = "gives a wrong answer"
    else:
        fault = f"fails on {', '.join(failing.get('failed_on') or ['some repeats'])}"
    return f"it {'now' if direction < 0 else 'no longer'} {fault}"
