"""Telling cases that changed from cases that are flaky, by their saved repeats and by reruns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ragbench.decisions.pairs import Pair
from ragbench.model import Json
from ragbench.parallel import batched

RERUNS = 5
# Reruns cost calls, so they stop once this many more changes are confirmed than the gate allows.
ENOUGH = 20

# Runs the cases with these ids once more, as rerun number 0, 1..., and says whether each passed.
# It gives None when the system cannot be called.
Rerun = Callable[[Sequence[str], int], dict[str, bool | None] | None]


@dataclass(slots=True)
class Confirmation:
    flaky: set[str] = field(default_factory=set)
    rerun: set[str] = field(default_factory=set)
    not_rerun: int = 0  # cases that came after enough were confirmed
    # By run: the cases on which no rerun gave the saved verdict.
    unreproduced: dict[str, list[str]] = field(default_factory=dict)


def confirm(pairs: Sequence[Pair], reruns: dict[str, Rerun], allowed: int = 0) -> Confirmation:
    """Find the flaky cases. `reruns` holds "base" and "candidate", where calling them could tell something.

    A case is flaky when one run both passes and fails it. Reruns that all contradict the saved verdict do not
    show that: the system may have changed since it was run, so the saved verdict stands.
    """
    # A document that is gone is gone in every repeat.
    pairs = [pair for pair in pairs if ("label_error" in pair.base) == ("label_error" in pair.candidate)]
    found = Confirmation({pair.id for pair in pairs if _wavers(pair.base) or _wavers(pair.candidate)})
    for direction in (-1, 1):
        confirmed = 0
        suspects = [pair for pair in pairs if pair.flip == direction and pair.id not in found.flaky]
        for batch in batched(suspects, ENOUGH):
            if confirmed >= allowed + ENOUGH:
                found.not_rerun += len(batch)
                continue
            reruns = {side: rerun for side, rerun in reruns.items() if _rerun(side, rerun, batch, found)}
            confirmed += sum(pair.id not in found.flaky for pair in batch)
    return found


def _wavers(case: Json) -> bool:
    return "repeats" in case and {True, False} <= {repeat["passed"] for repeat in case["repeats"]}


def _rerun(side: str, rerun: Rerun, batch: list[Pair], found: Confirmation) -> bool:
    """Whether the system could be called."""
    seen: dict[str, set[bool | None]] = {pair.id: set() for pair in batch if pair.id not in found.flaky}
    for number in range(RERUNS):
        ids = [case_id for case_id in seen if case_id not in found.flaky]
        verdicts = rerun(ids, number) if ids else {}
        if verdicts is None:
            return False
        found.rerun.update(verdicts)
        for case_id, passed in verdicts.items():
            seen[case_id].add(passed)
            if {True, False} <= seen[case_id]:
                found.flaky.add(case_id)
    for pair in batch:
        if pair.id in seen and getattr(pair, side)["passed"] not in seen[pair.id]:
            found.unreproduced.setdefault(side, []).append(pair.id)
    return True
