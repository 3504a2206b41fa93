"""What a run means, in words: the opening sentence, and the notes."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from ragbench.errors import counted, some_of
from ragbench.grading.checks import looks_zero_based
from ragbench.metrics import MAX_ERROR_SHARE
from ragbench.model import Json

if TYPE_CHECKING:
    from ragbench.pipeline.summary import Summary

_WIDE_WINDOW = 20
_NEARLY_ALL = 0.9
# The outcomes that each stage answers for. Of equal losses, the first is named.
_LOSSES = {
    "errors": ["error"],
    "retrieval": ["retrieval_failure", "from_memory"],
    "generation": ["generation_failure"],
    "abstention": ["answered_unanswerable"],
}


def _percent(share: float) -> str:
    """Never 100% or 0% unless it is."""
    if share in (0, 1) or 0.005 < share < 0.995:
        return f"{share:.0%}"
    return "over 99%" if share > 0.5 else "under 1%"


def finding(run: Json, summary: Summary) -> str:
    cases, failed = run["cases"], run["outcomes"]["error"]
    if run["grader_errors"] > MAX_ERROR_SHARE * cases:
        return f"Inconclusive: graders failed on {run['grader_errors']:,} of {counted(cases, 'case')}."
    if failed > cases / 2:
        return (
            f"The system failed or gave no output on {failed:,} of {counted(cases, 'case')}; fix that first."
        )
    lost, labelled = len(run["label_errors"]), run["metrics"].get("gold_present", {}).get("n", 0)
    if lost > MAX_ERROR_SHARE * (lost + labelled):
        return (
            f"The corpus lacks the gold of {lost:,} of {counted(lost + labelled, 'labelled case')}; "
            "restore the documents or mend the labels first."
        )
    if run["ceiling"]:
        return _against_ceiling(run, summary.outcome_weights, labelled)
    if labelled:
        window = run["manifest"]["k"] or summary.widest_window
        size = "" if run["manifest"]["budget"] else f" of {counted(window, 'passage')}"
        return (
            f"Gold reached the window{size} for {_percent(run['metrics']['gold_present']['value'])} of cases."
        )
    if run["pass_rate"]["n"]:
        share, judged = _percent(run["pass_rate"]["value"]), counted(run["pass_rate"]["n"], "case")
        lack = "gold to match" if summary.has_retrieval else "passages recorded"
        return f"{share.capitalize()} of {judged} passed; with no {lack}, retrieval is not measured."
    if summary.has_retrieval and "gold_present" not in run["metrics"]:
        return "The saved rankings keep too little to say whether the new gold reached the window."
    return "No case could pass or fail: add gold, references or assertions."


def _against_ceiling(run: Json, weights: Mapping[str, float], labelled: int) -> str:
    ceiling = run["ceiling"]
    among = (
        "cases"
        if ceiling["n"] >= _NEARLY_ALL * labelled
        else f"the {counted(ceiling['n'], 'case')} with a reference"
    )
    reached = f"Gold reached the window for {_percent(ceiling['value'])} of {among}"
    if ceiling["flagged"]:
        return (
            f"{reached}, yet {_percent(ceiling['end_to_end'])} were answered right: the score is above the "
            "retrieval ceiling, so some answers did not come from the documents."
        )
    lost = {stage: round(sum(weights.get(name, 0) for name in names), 9) for stage, names in _LOSSES.items()}
    worst = max(lost, key=lost.__getitem__)
    if not lost[worst]:
        if run["pass_rate"]["value"] in (None, 1):
            return f"{reached}, and every answer was right."
        return f"{reached}, and those were answered right; some cases fail other checks."
    if worst == "generation":
        right = run["metrics"]["correctness"]["value"] or 0
        return f"{reached}, and {_percent(right)} of those were answered right; fix generation first."
    if worst == "abstention":
        answered = 1 - run["metrics"]["abstention_unanswerable"]["value"]
        return (
            f"{reached}, but {_percent(answered)} of unanswerable questions got an answer; fix "
            "abstention first."
        )
    if worst == "errors":
        failed = counted(run["outcomes"]["error"], "case") if run["outcomes"]["error"] else "some repeats"
        return f"{reached}, but the system failed or gave no output on {failed}; fix that first."
    return f"{reached}; fix retrieval first."


def notes(run: Json, summary: Summary) -> list[str]:
    return [*_on_labels(run, summary), *_on_outputs(run, summary)]


def _on_labels(run: Json, summary: Summary) -> Iterator[str]:
    if label_errors := run["label_errors"]:
        yield (
            f"{counted(len(label_errors), 'case')} with gold that the corpus lacks: a label error, left out "
            f"of the retrieval scores and the ceiling. The first is {summary.first['label_error']}."
        )
    if partly := summary.named["partly_lost"]:
        yield (
            f"{counted(len(partly), 'case')} with some gold that the corpus lacks, scored on the rest: "
            f"{some_of(partly)}. `ragbench validate` lists it."
        )
    if summary.found_nothing:
        yield "No gold was found at any rank. Check that labels and passages name documents in the same way."
    if summary.widest_window > _WIDE_WINDOW and not (run["manifest"]["k"] or run["manifest"]["budget"]):
        yield "The window is each whole ranking. Pass --k to say how many passages a generator would see."


def _on_outputs(run: Json, summary: Summary) -> Iterator[str]:
    if missing := run["missing"]:
        yield f"{counted(len(missing), 'case')} with no output, scored 0: {some_of(missing)}."
    if extra := run["extra"]:
        yield f"{counted(len(extra), 'output')} with no case, left out: {some_of(extra)}."
    if "error" in summary.first:
        failed = run["outcomes"]["error"] - len(missing)
        yield f"The system failed on {counted(failed, 'case')}. The first is {summary.first['error']}"
    if run["grader_errors"]:
        yield (
            f"A grader failed on {counted(run['grader_errors'], 'case')}. The first is "
            f"{summary.first['grader']}"
        )
    if summary.coarse:
        yield (
            f"The labels are coarse for {counted(summary.coarse, 'case')}: they name a document, and the "
            "window holds chunks of it that may lack the evidence. Span or quote labels would settle it."
        )
    if hint := looks_zero_based(summary.fault_kinds, run["metrics"].get("citations_resolve", {}).get("n", 0)):
        yield hint
    if summary.slices_left_out:
        yield f"The {counted(summary.slices_left_out, 'smallest slice')} are not listed."
    correctness = run["manifest"]["graders"].get("correctness", {}).get("calibration")
    if correctness and not correctness["fit_to_gate"]:
        yield (
            "The outcomes rest on a correctness grader whose kappa with your labels is "
            f"{correctness['kappa']:.2f}."
        )
