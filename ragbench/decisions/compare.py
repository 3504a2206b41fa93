"""The comparison of two runs: what changed, in which cases, and at which stage."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from ragbench.decisions.comparable import refuse_incomparable, system_differences
from ragbench.decisions.findings import find_stages
from ragbench.decisions.headline import headline
from ragbench.decisions.pairs import Pair, Pairing, design_of, pair_runs
from ragbench.decisions.replay import Replays
from ragbench.decisions.stage import Diagnosis, diagnose
from ragbench.errors import counted, some_of
from ragbench.formats.run_folder import SavedRun, open_run
from ragbench.metrics import MAX_ERROR_SHARE
from ragbench.model import Json, as_list
from ragbench.pipeline.tally import PASS_RATE
from ragbench.stats.significance import TIE, benjamini_hochberg
from ragbench.workspace import open_workspace


@dataclass(frozen=True, slots=True)
class Comparison:
    pairing: Pairing
    summary: Json  # what `compare --json` prints


def compare_runs(base_run: Any, candidate_run: Any, *, calls: bool, allowed: int = 0) -> Comparison:
    """The runs are folders or results. `allowed` is the number of regressions that a gate permits."""
    base, candidate = open_run(base_run), open_run(candidate_run)
    live = {"base": getattr(base_run, "config", None), "candidate": getattr(candidate_run, "config", None)}
    pairing = pair_runs(base, candidate)
    refuse_incomparable(pairing)
    pairs = pairing.pairs
    diagnoses = {pair.id: diagnose(pair, delta) for pair in pairs if abs(delta := pair.delta or 0) > TIE}
    with open_workspace() as workspace:
        replays = Replays(pairing, workspace, calls, live)
        flaky = replays.find_flaky(allowed)
        changed = [pair for pair in pairs if pair.flip and pair.id not in flaky]
        diagnoses |= replays.swap([pair for pair in changed if diagnoses[pair.id].stage == "context"])
    regressions = [change_of(pair.candidate, diagnoses[pair.id]) for pair in changed if pair.flip < 0]
    fixes = [change_of(pair.candidate, diagnoses[pair.id]) for pair in changed if pair.flip > 0]
    names = [name for name in metric_names(candidate) if name in metric_names(base)]
    findings = find_stages(pairing, diagnoses, flaky, names)
    undecided = [pair.id for pair in pairs if pair.base["passed"] and pair.candidate["passed"] is None]
    summary = {
        "headline": headline(pairing, findings, len(flaky), len(undecided)),
        "base": {"name": base.summary["name"], "path": str(base.path)},
        "candidate": {"name": candidate.summary["name"], "path": str(candidate.path)},
        "differences": system_differences(base.summary["manifest"], candidate.summary["manifest"]),
        "paired": len(pairs),
        "only_in_base": [case["id"] for case in pairing.only_in_base],
        "only_in_candidate": [case["id"] for case in pairing.only_in_candidate],
        "metrics": {name: pairing.change_in(name, pairs) for name in (PASS_RATE, *names)},
        "stages": {stage: finding.verdict for stage, finding in findings.items()},
        "gold_fates": dict(findings["retrieval"].gold_fates.most_common()),
        "regressions": regressions,
        "fixes": fixes,
        "flaky": [pair.id for pair in pairs if pair.id in flaky],
        "undecided": undecided,
        "slices": _slices(pairing, regressions, fixes),
        "grader_errors": _grader_errors(base, candidate),
        "notes": [*_notes(pairing, undecided), *workspace.notes],
    }
    return Comparison(pairing, summary)


def metric_names(run: SavedRun) -> list[str]:
    return [*run.summary["metrics"], *run.summary["operations"]]


def change_of(case: Json, diagnosis: Diagnosis) -> Json:
    return {
        "id": case["id"],
        "slice": case.get("slice"),
        "stage": diagnosis.stage,
        "reason": diagnosis.reason,
        "gold_fate": diagnosis.gold_fate,
        "question": case.get("question", ""),
    }


def _slices(pairing: Pairing, regressions: list[Json], fixes: list[Json]) -> list[Json]:
    """The change in each slice's pass rate, largest drop first."""
    members: defaultdict[str, list[Pair]] = defaultdict(list)
    for pair in pairing.pairs:
        if pair.delta is not None:
            for name in dict.fromkeys(as_list(pair.candidate.get("slice"))):
                members[name].append(pair)
    changes = {name: pairing.change_in(PASS_RATE, pairs) for name, pairs in members.items()}
    q_values = benjamini_hochberg([change["p"] or 0.0 for change in changes.values()])
    regressed, fixed = _stages_by_slice(regressions), _stages_by_slice(fixes)
    slices: list[Json] = [
        {"slice": name, **change, "q": q, "regressions": dict(regressed[name]), "fixes": dict(fixed[name])}
        for (name, change), q in zip(changes.items(), q_values, strict=True)
    ]
    return sorted(slices, key=lambda entry: (entry["delta"], entry["slice"]))


def _stages_by_slice(changes: list[Json]) -> defaultdict[str, Counter[str]]:
    stages: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for change in changes:
        for name in set(as_list(change["slice"])):
            stages[name][change["stage"]] += 1
    return stages


def _grader_errors(base: SavedRun, candidate: SavedRun) -> list[str]:
    """A sentence for each run with too many of them."""
    return [
        f"too many grader errors: {run.summary['grader_errors']:,} of the {side}'s "
        f"{counted(run.summary['cases'], 'case')} have one, and at most {MAX_ERROR_SHARE:.0%} may; "
        f"mend the grader and score {run.path} again"
        for side, run in (("base", base), ("candidate", candidate))
        if run.summary["grader_errors"] > MAX_ERROR_SHARE * run.summary["cases"]
    ]


def _notes(pairing: Pairing, undecided: list[str]) -> list[str]:
    notes = []
    if pairing.answers_in_one:
        notes.append(
            "Only one run has answers, so only retrieval is compared: a case passes if it has its gold."
        )
    for side, cases in (("base", pairing.only_in_base), ("candidate", pairing.only_in_candidate)):
        if cases:
            ids = some_of([case["id"] for case in cases], 3)
            notes.append(f"Only in the {side}, and so not compared: {counted(len(cases), 'case')} ({ids}).")
    if not pairing.answers_in_one and (
        names := set(metric_names(pairing.base)) ^ set(metric_names(pairing.candidate))
    ):
        notes.append(f"Measured in only one run, and so not compared: {some_of(sorted(names))}.")
    if undecided:
        notes.append(
            f"Passed in the base, and without a verdict in the candidate, where a grader failed or no check "
            f"applies: {some_of(undecided)}."
        )
    if design_of([pair.base for pair in pairing.pairs]) != design_of(
        [pair.candidate for pair in pairing.pairs]
    ):
        notes.append("The runs give some cases other weights or groups. The candidate's are used for both.")
    return notes
