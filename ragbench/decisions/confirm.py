"""Telling cases that changed from cases that are flaky, by their saved repeats and by reruns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ragbench.decisions.pairs import Pair, repeats_of
from ragbench.model import Json
from ragbench.parallel import batched

RERUNS = 5
# Reruns cost calls, so they stop once this many more changes are confirmed than the gate allows.
ENOUGH = 20

# Runs the cases with these ids once more, as rerun number 0, 1..., and says whether each passed.
Rerun = Callable[[Sequence[str], int], dict[str, bool | None]]


@dataclass(slots=True)
class Confirmation:
    flaky: set[str] = field(default_factory=set)
    rerun: int = 0  # cases
    not_rerun: int = 0  # cases that came after enough were confirmed
    # By run: the cases on which no rerun gave the saved verdict.
    unreproduced: dict[str, list[str]] = field(default_factory=dict)


def confirm(pairs: Sequence[Pair], reruns: dict[str, Rerun], allowed: int = 0) -> Confirmation:
    """Find the flaky cases. `reruns` holds "base" and "candidate", where their systems can be called.

    A case is flaky when one run both passes and fails it. Reruns that all contradict the saved verdict do not
    show that: the system may have changed since it was run, so the saved verdict stands.
    """
    found = Confirmation({pair.id for pair in pairs if _wavers(pair.base) or _wavers(pair.candidate)})
    for direction in (-1, 1) if reruns else ():
        confirmed = 0
        suspects = [pair for pair in pairs if pair.flip == direction and pair.id not in found.flaky]
        for batch in batched(suspects, ENOUGH):
            if confirmed >= allowed + ENOUGH:
                found.not_rerun += len(batch)
                continue
            for side, rerun in reruns.items():
                saved = {pair.id: getattr(pair, side)["passed"] for pair in batch}
                _rerun_side(side, rerun, saved, found)
            found.rerun += len(batch)
            confirmed += sum(pair.id not in found.flaky for pair in batch)
    return found


def _wavers(case: Json) -> bool:
    return "repeats" in case and {True, False} <= {repeat["passed"] for repeat in repeats_of(case)}


def _rerun_side(side: str, rerun: Rerun, saved: dict[str, bool], found: Confirmation) -> None:
    seen: dict[str, set[bool | None]] = {case_id: set() for case_id in saved if case_id not in found.flaky}
    for number in range(RERUNS):
        ids = [case_id for case_id in seen if case_id not in found.flaky]
        for case_id, passed in rerun(ids, number).items() if ids else ():
            seen[case_id].add(passed)
            if {True, False} <= seen[case_id]:
                found.flaky.add(case_id)
    for case_id, verdicts in seen.items():
        if saved[case_id] not in verdicts:
            found.unreproduced.setdefault(side, []).append(case_id)
