"""What a run means, in words: the opening sentence, and the notes."""

from collections.abc import Iterator

from ragbench.errors import counted, some_of
from ragbench.grading.checks import looks_zero_based
from ragbench.metrics import MAX_ERROR_SHARE
from ragbench.model import Json
from ragbench.pipeline.summary import Summary

_WIDE_WINDOW = 20


def _percent(share: float) -> str:
    """Never 100% or 0% unless it is."""
    return (
        f"{share:.0%}"
        if share in (0, 1) or 0.005 < share < 0.995
        else "over 99%"
        if share > 0.5
        else "under 1%"
    )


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
        return _against_ceiling(run)
    if present := run["metrics"].get("gold_present", {}).get("n") and run["metrics"]["gold_present"]:
        window = run["manifest"]["k"] or summary.widest_window
        size = "" if run["manifest"]["budget"] else f" of {counted(window, 'passage')}"
        return f"Gold reached the window{size} for {_percent(present['value'])} of cases."
    if run["pass_rate"]["n"]:
        share, judged = _percent(run["pass_rate"]["value"]), counted(run["pass_rate"]["n"], "case")
        return f"{share.capitalize()} of {judged} passed; with no gold to match, retrieval is not measured."
    return "No case could pass or fail: add gold, references or assertions."


def _against_ceiling(run: Json) -> str:
    ceiling, outcomes = run["ceiling"], run["outcomes"]
    reached = f"Gold reached the window for {_percent(ceiling['value'])} of cases"
    if ceiling["flagged"]:
        return (
            f"{reached}, yet {_percent(ceiling['end_to_end'])} were answered right: the score is above the "
            "retrieval ceiling, so some answers did not come from the documents."
        )
    # Weighted shares of the ceiling's cases. A right answer from a gap in the labels is not a loss.
    right = run["metrics"]["correctness"]["value"]
    lost = {
        "retrieval": 1 - ceiling["value"] - outcomes["label_gap"] / ceiling["n"],
        "generation": ceiling["value"] * (1 - (right if right is not None else 1)),
        "abstention": outcomes["answered_unanswerable"] / ceiling["n"],
        "errors": outcomes["error"] / ceiling["n"],
    }
    worst = max(reversed(lost), key=lost.__getitem__) if lost["errors"] else max(lost, key=lost.__getitem__)
    if lost[worst] <= 1e-9:
        faults = run["pass_rate"]["value"] not in (None, 1)
        return f"{reached}, and every answer was right" + ("; some fail other checks." if faults else ".")
    if worst == "generation":
        return f"{reached}, and {_percent(right)} of those were answered right; fix generation first."
    if worst == "abstention":
        answered = 1 - run["metrics"]["abstention_unanswerable"]["value"]
        return (
            f"{reached}, but {_percent(answered)} of unanswerable questions got an answer; fix "
            "abstention first."
        )
    if worst == "errors":
        return f"{reached}, but the system failed on {counted(outcomes['error'], 'case')}; fix that first."
    return f"{reached}; fix retrieval first."


def notes(run: Json, summary: Summary) -> Iterator[str]:
    if label_errors := run["label_errors"]:
        yield (
            f"{counted(len(label_errors), 'case')} with gold that the corpus lacks: a label "
            "error, left out of "
            f"the retrieval scores and the ceiling. The first is {summary.first['label_error']}."
        )
    if partly := summary.named["partly_lost"]:
        yield (
            f"{counted(len(partly), 'case')} with some gold that the corpus lacks, scored on the rest: "
            f"{some_of(partly)}. `ragbench validate` lists it."
        )
    if summary.widest_window > _WIDE_WINDOW and not (run["manifest"]["k"] or run["manifest"]["budget"]):
        yield "The window is each whole ranking. Pass --k to say how many passages a generator would see."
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
            f"The labels are coarse for {counted(summary.coarse, 'case')}: they name a document, "
            "and the window "
            "holds chunks of it that may lack the evidence. Span or quote labels would settle it."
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
