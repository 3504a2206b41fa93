"""Telling cases that changed from cases that are flaky, by their saved repeats and by reruns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ragbench.decisions.pairs import Pair
from ragbench.model import Json
from ragbench.stats.significance import ALPHA, sign_test

RERUNS = 5
# Reruns cost calls, so they stop once this many more changes are confirmed than the gate allows.
ENOUGH = 20

# Runs the cases with these ids once more, as rerun number 0, 1..., and says whether each passed.
# It gives None when the system cannot be called.
Rerun = Callable[[Sequence[str], int], dict[str, bool | None] | None]


@dataclass(slots=True)
class Confirmation:
    wavering: set[str]  # one run both passed and failed these
    rerun: set[str] = field(default_factory=set)
    not_rerun: int = 0  # cases that came after enough were confirmed
    # By run: the cases on which every rerun contradicted the saved verdict.
    contradicted: dict[str, list[Pair]] = field(default_factory=lambda: {"base": [], "candidate": []})

    @property
    def flaky(self) -> set[str]:
        """A contradicted verdict is a fluke, or the mark of a system that has changed since it was run.

        Flukes come in both runs, and beside cases that waver. The candidate has often taken the base's
        place at the same address, so a contradicted base never clears a regression.
        """
        base, candidate = self.contradicted["base"], self.contradicted["candidate"]
        flukes = []
        if sign_test(len(candidate), len(self.wavering) + len(base)) > ALPHA:
            flukes += candidate
        if (others := len(self.wavering) + len(candidate)) and sign_test(len(base), others) > ALPHA:
            flukes += [pair for pair in base if pair.flip > 0]
        return self.wavering | {pair.id for pair in flukes}


def confirm(pairs: Sequence[Pair], reruns: dict[str, Rerun], allowed: int = 0) -> Confirmation:
    """Find the flaky cases. `reruns` holds "base" and "candidate", where calling them could tell anything."""
    # A document that is gone is gone in every repeat.
    pairs = [pair for pair in pairs if ("label_error" in pair.base) == ("label_error" in pair.candidate)]
    found = Confirmation({pair.id for pair in pairs if _wavers(pair.base) or _wavers(pair.candidate)})
    suspects = [pair for pair in pairs if pair.flip and pair.id not in found.wavering]
    queues = [[pair for pair in suspects if pair.flip == direction] for direction in (-1, 1)]
    done = 0
    while reruns and (queues := [queue for queue in queues if len(queue) > done]):
        flaky = found.flaky
        for queue in queues:
            if sum(pair.id not in flaky for pair in queue[:done]) >= allowed + ENOUGH:
                found.not_rerun += len(queue) - done
                queue.clear()
        batch = [pair for queue in queues for pair in queue[done : done + ENOUGH]]
        reruns = {side: rerun for side, rerun in reruns.items() if _rerun(side, rerun, batch, found)}
        done += ENOUGH
    return found


def _wavers(case: Json) -> bool:
    return "repeats" in case and {True, False} <= {repeat["passed"] for repeat in case["repeats"]}


def _rerun(side: str, rerun: Rerun, batch: list[Pair], found: Confirmation) -> bool:
    """Whether the system could be called."""
    seen: dict[str, set[bool]] = {pair.id: set() for pair in batch}
    for number in range(RERUNS):
        ids = [case_id for case_id in seen if case_id not in found.wavering]
        verdicts = rerun(ids, number) if ids else {}
        if verdicts is None:
            return False
        found.rerun.update(verdicts)
        for case_id, passed in verdicts.items():
            if passed is not None:
                seen[case_id].add(passed)
            if len(seen[case_id]) > 1:
                found.wavering.add(case_id)
    found.contradicted[side] += [
        pair for pair in batch if seen[pair.id] == {not getattr(pair, side)["passed"]}
    ]
    return True
