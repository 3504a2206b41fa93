"""The sentence that opens a comparison."""

from collections import Counter
from collections.abc import Iterator

from ragbench.decisions.findings import Finding
from ragbench.decisions.pairs import Pair, Pairing
from ragbench.decisions.stage import GOLD_FATES
from ragbench.errors import counted

_VERBS = {"regressed": "regressed", "mixed": "changed both ways", "improved": "improved"}
_SUBJECTS = {"error": "reliability", "context": "answers on changed windows"}
# What one case did, and what several did, by stage and direction.
_DEEDS = {
    ("error", -1): ("now ends in an error", "now end in an error"),
    ("error", 1): ("no longer ends in an error", "no longer end in an error"),
    ("retrieval", -1): ("fails only on its new window", "fail only on their new window"),
    ("retrieval", 1): ("passes only on its new window", "pass only on their new window"),
    ("gold", -1): ("lost its gold", "lost their gold"),
    ("gold", 1): ("gained its gold", "gained their gold"),
    ("answer", -1): ("now fails", "now fail"),
    ("answer", 1): ("now passes", "now pass"),
}


def headline(pairing: Pairing, findings: dict[str, Finding], flaky: int, undecided: int) -> str:
    """The stages that changed, worst first, then those that did not, then what could not be compared."""
    changed = sorted(
        (finding for finding in findings.values() if finding.verdict != "unchanged"),
        key=lambda finding: (
            list(_VERBS).index(finding.verdict),
            finding.stage == "context",
            -len(finding.losses),
        ),
    )
    if changed:
        clauses = [_changed(finding, brief=len(changed) > 1) for finding in changed]
        clauses += _unchanged(pairing, findings)
    else:
        noise = f", apart from {flaky:,} flaky" if flaky else ""
        clauses = [f"no stage changed on the {counted(len(pairing.pairs), 'paired case')}{noise}"]
    if undecided:
        clauses.append(_cases(undecided, "that passed now has no verdict", "that passed now have no verdict"))
    if pairing.missing:
        clauses.append(_cases(len(pairing.missing), "of the base is missing", "of the base are missing"))
    return "; ".join(clauses)


def _cases(count: int, one: str, several: str) -> str:
    return f"{counted(count, 'case')} {one if count == 1 else several}"


def _changed(finding: Finding, brief: bool) -> str:
    subject = _SUBJECTS.get(finding.stage, finding.stage)
    unsettled = " (not laid at one stage)" if finding.stage == "context" else ""
    return f"{subject} {_VERBS[finding.verdict]}{unsettled}: {finding.evidence or _counts(finding, brief)}"


def _counts(finding: Finding, brief: bool) -> str:
    improved = finding.verdict == "improved"
    direction, most, others = (
        (1, finding.wins, finding.losses) if improved else (-1, finding.losses, finding.wins)
    )
    gold = sum(pair.gold_flip == direction for pair in most) if finding.stage == "retrieval" else 0
    parts = (
        [_cases(gold, *_DEEDS["gold", direction]) + ("" if improved else _where(finding.gold_fates))]
        if gold
        else []
    )
    if len(most) > gold:
        deed = _DEEDS.get((finding.stage, direction), _DEEDS["answer", direction])
        parts.append(_cases(len(most) - gold, *deed))
    if brief and finding.verdict == "regressed":
        return " and ".join(parts)
    return " and ".join(parts) + _against(others, "got worse" if improved else "got better")


def _where(fates: Counter[str]) -> str:
    [(fate, _)] = fates.most_common(1)
    return f" ({'most often ' if len(fates) > 1 else ''}{GOLD_FATES[fate]})"


def _against(others: list[Pair], deed: str) -> str:
    unanswerable = sum(not pair.answerable for pair in others)
    kind = f" ({unanswerable:,} unanswerable)" if unanswerable else ""
    return f", against {len(others):,} that {deed}{kind}" if others else ""


def _unchanged(pairing: Pairing, findings: dict[str, Finding]) -> Iterator[str]:
    """What can be said of the other stages. Unsettled cases may belong to either, which clears neither."""
    unsettled = findings["context"].verdict != "unchanged"
    retrieval = findings["retrieval"]
    searched = [pair for pair in pairing.pairs if pair.searched]
    if searched and retrieval.verdict == "unchanged":
        rest = f" on the {len(searched):,} that got that far" if len(searched) < len(pairing.pairs) else ""
        yield _retrieval_unchanged(searched, unsettled) + rest
    answered = [pair for pair in searched if not pair.has_error and "answer" in pair.candidate]
    if answered and findings["generation"].verdict == "unchanged" and not unsettled:
        if retrieval.verdict == "improved" or not retrieval.gold_fates:
            yield "generation is unchanged"
        elif kept := sum(map(_kept_gold, answered)):
            yield f"generation is unchanged on the {kept:,} that kept it"


def _retrieval_unchanged(pairs: list[Pair], unsettled: bool) -> str:
    if not any(pair.has_windows for pair in pairs):
        return "retrieval was not recorded"
    kept = any(map(_kept_gold, pairs))
    if all(pair.same_window for pair in pairs) or (kept and not unsettled):
        return "retrieval is unchanged"
    return "no case lost its gold" if kept else "no gold measures retrieval"


def _kept_gold(pair: Pair) -> bool:
    return bool(pair.base["gold_present"] and pair.candidate["gold_present"])
