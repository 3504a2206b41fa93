"""A verdict on each stage of a comparison."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ragbench.decisions.pairs import Pair, Pairing, design_of, repeats_of
from ragbench.decisions.stage import Diagnosis, gold_fate
from ragbench.errors import counted
from ragbench.metrics import metric
from ragbench.stats.sample import sample_of
from ragbench.stats.significance import ALPHA, losses_and_wins, sign_flip_test

Verdict = Literal["regressed", "improved", "mixed", "unchanged"]


@dataclass(slots=True)
class Finding:
    stage: str
    verdict: Verdict = "unchanged"
    # Cases that changed for the worse and for the better, flaky ones aside.
    losses: list[Pair] = field(default_factory=list)
    wins: list[Pair] = field(default_factory=list)
    # Stands in for the counts where they are not what decided the verdict.
    evidence: str = ""

    @property
    def gold_fates(self) -> Counter[str]:
        return Counter(gold_fate(pair.candidate) for pair in self.losses if pair.gold_flip < 0)


def find_stages(
    pairing: Pairing, diagnoses: dict[str, Diagnosis], flaky: set[str], names: Sequence[str]
) -> dict[str, Finding]:
    """`diagnoses` covers every pair whose pass share moved. `names` are the metrics that both runs have."""
    findings = {
        stage: _by_cases(stage, pairing.pairs, diagnoses, flaky)
        for stage in ("error", "retrieval", "generation", "context")
    }
    searched = [pair for pair in pairing.pairs if pair.searched]
    same = [pair for pair in searched if pair.same_window and not pair.has_error]
    other = [pair for pair in searched if not pair.same_window and not pair.has_error]
    answers = [name for name in names if metric(name).stage in ("generation", "checks")]
    ranking = [name for name in names if metric(name).stage == "retrieval"]
    _by_metrics(
        findings["retrieval"], pairing, ranking, [p for p in searched if not p.same_window] or searched
    )
    _by_metrics(findings["generation"], pairing, answers, same)
    if all(finding.verdict == "unchanged" or finding.evidence for finding in findings.values()):
        _by_metrics(
            findings["context"], pairing, [name for name in answers if metric(name).needs_gold], other
        )
    return findings


def _by_cases(stage: str, pairs: Sequence[Pair], diagnoses: dict[str, Diagnosis], flaky: set[str]) -> Finding:
    finding = Finding(stage)
    moves: dict[bool, list[tuple[Pair, float]]] = {True: [], False: []}
    for pair in pairs:
        laid_here = pair.id in diagnoses and diagnoses[pair.id].stage == stage
        own_flip = _own_flip(stage, pair)
        if own_flip or laid_here:
            moves[pair.answerable].append((pair, own_flip or pair.delta or 0))
            if (flip := own_flip or pair.flip) and not (pair.id in flaky and (laid_here or pair.has_error)):
                (finding.losses if flip < 0 else finding.wins).append(pair)
    # A broken system abstains more, which passes unanswerable cases. That must not offset the breakage.
    answerable, unanswerable = (_trend(moves[kind]) for kind in (True, False))
    lean = _lean(*(any(pair.answerable for pair in side) for side in (finding.losses, finding.wins)))
    if unanswerable == "regressed" and stage != "retrieval":
        finding.verdict = unanswerable
    elif answerable or lean != "unchanged":
        finding.verdict = answerable or lean
    else:
        finding.verdict = unanswerable or _lean(bool(finding.losses), bool(finding.wins))
    fell, rose = losses_and_wins(np.array([move for kind in moves.values() for _, move in kind]))
    firm, moved = (finding.wins, rose) if finding.verdict == "improved" else (finding.losses, fell)
    # A trend among flaky cases is not told by the few that changed for good.
    if finding.verdict in (answerable, unanswerable) and 2 * len(firm) < moved:
        finding.evidence = f"{fell:,} cases pass less often, and {rose:,} more often"
    return finding


def _own_flip(stage: str, pair: Pair) -> int:
    """Gold and errors count for their stage even where the case failed before, or passes still."""
    if stage == "retrieval":
        return pair.gold_flip if pair.searched else 0
    return pair.error_flip if stage == "error" and not _errs_at_times(pair) else 0


def _errs_at_times(pair: Pair) -> bool:
    cases = (pair.base, pair.candidate) if pair.error_flip else ()
    return any(len({repeat["outcome"] == "error" for repeat in repeats_of(case)}) > 1 for case in cases)


def _trend(moves: list[tuple[Pair, float]]) -> Verdict | None:
    """None unless they lean one way beyond chance. It is about these cases, so groups do not count."""
    weights, _ = design_of([pair.candidate for pair, _ in moves])
    sample = sample_of([move for _, move in moves], weights)
    if sign_flip_test(sample) > ALPHA:
        return None
    return "regressed" if sample.mean < 0 else "improved"


def _by_metrics(finding: Finding, pairing: Pairing, names: Sequence[str], pairs: Sequence[Pair]) -> None:
    """Where no case changed at a stage, its scores still may have."""
    if finding.verdict != "unchanged":
        return
    names = [name for name in names if metric(name).better != "neither"]
    moves: dict[bool, tuple[float, str]] = {}
    for name in names:
        change = pairing.change_in(name, pairs)
        delta, p = change["delta"], change["p"]
        if delta and p is not None and p <= ALPHA / len(names):
            worse = (delta < 0) == (metric(name).better == "higher")
            verb, cases = "fell" if delta < 0 else "rose", counted(change["n"], "case")
            move = f"{name} {verb} by {abs(delta):.3f} on {cases}"
            moves[worse] = max(moves.get(worse, (0.0, "")), (abs(delta), move))
    finding.verdict = _lean(True in moves, False in moves)
    finding.evidence = ", and ".join(moves[worse][1] for worse in (True, False) if worse in moves)


def _lean(worse: bool, better: bool) -> Verdict:
    if worse:
        return "mixed" if better else "regressed"
    return "improved" if better else "unchanged"
