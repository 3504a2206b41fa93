"""A case's attempts as one line of cases.jsonl, and back."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

from ragbench.formats.run_folder import RETRIEVAL_KEYS, row_of
from ragbench.metrics import metric
from ragbench.model import Json, Row, row_to_json, set_fields
from ragbench.pipeline.attempt import Attempt
from ragbench.pipeline.panel import Panel
from ragbench.pipeline.verdict import criteria_of, outcome_of, passed
from ragbench.retrieval.matching_ids import ranked

# Of a deep ranking, this many passages are kept, and below them only the labelled ones.
KEPT_TOP = 10

_RANKING_KEYS = ("contexts", "retrieved", "window", *RETRIEVAL_KEYS)
_REPLY_KEYS = ("answer", "citations", "model", "latency_ms", "usage", "cost", "error")
_VERDICT_KEYS = ("passed", "outcome", "gold_present", "scores")


def case_record(attempts: list[Attempt], panel: Panel | None, rests_on: dict[str, None]) -> Json:
    """`rests_on` collects the criteria that were applied."""
    tries = [_attempt_record(attempt, panel, rests_on) for attempt in attempts if not attempt.control]
    case = tries[0] if len(tries) == 1 else _merge_repeats(tries)
    for attempt in attempts:
        if attempt.control:
            _add_control(case, attempt)
    return case


def _attempt_record(attempt: Attempt, panel: Panel | None, rests_on: dict[str, None]) -> Json:
    outcome, grades = outcome_of(attempt), attempt.grades
    criteria = criteria_of(attempt, outcome, panel)
    rests_on.update(dict.fromkeys(criteria))
    case = row_to_json(_thinned(attempt)) | {"gold_present": None} | attempt.findings
    case["outcome"], case["passed"] = outcome, passed(criteria)
    case["scores"] = attempt.measures | {name: grade.value for name, grade in grades.items()}
    case["reasons"] = {name: text for name, grade in grades.items() if (text := grade.error or grade.reason)}
    extras = {
        "errors": {name: grade.error for name, grade in grades.items() if grade.error is not None},
        "faults": [set_fields(fault) for grade in grades.values() for fault in grade.faults],
        "details": {name: grade.details for name, grade in grades.items() if grade.details},
        "failed_on": [name for name, holds in criteria.items() if holds is False],
        "missing_output": attempt.missing,
    }
    return case | {key: value for key, value in extras.items() if value}


def _thinned(attempt: Attempt) -> Row:
    row = attempt.row
    if not row.contexts:
        return row
    length = row.retrieved or len(row.contexts)
    window = row.window if row.window is not None else length if row.answer is not None else KEPT_TOP
    kept, previous, top = [], 0, max(window, KEPT_TOP)
    for rank, passage in ranked(row.contexts):
        if rank <= top or rank in attempt.labelled_ranks:
            # Without an id, the text is all that names the passage.
            drop_text = rank > window and passage.text is not None and (passage.id or passage.doc)
            if drop_text or (rank > previous + 1 and not passage.rank):
                text = None if drop_text else passage.text
                passage = replace(passage, text=text, rank=rank if rank > previous + 1 else None)
            kept.append(passage)
            previous = rank
    if len(kept) < length:
        row.retrieved = length
    row.contexts = kept
    return row


def _merge_repeats(tries: list[Json]) -> Json:
    """The first repeat that agrees with the majority stands for the case. Its scores become means."""
    verdicts = [case["passed"] for case in tries if case["passed"] is not None]
    majority = fmean(verdicts) > 0.5 if verdicts else None
    chosen = next(case for case in tries if case["passed"] is majority)
    scores = {}
    for name in dict.fromkeys(name for case in tries for name in case["scores"]):
        alike = [
            c for c in tries if not metric(name).needs_gold or c["gold_present"] == chosen["gold_present"]
        ]
        values = [value for case in alike if (value := case["scores"].get(name)) is not None]
        scores[name] = (values[0] if len(set(values)) == 1 else fmean(values)) if values else None
    merged = chosen | {"scores": scores, "repeats": [_repeat_entry(case, chosen) for case in tries]}
    if errors := {name: text for case in tries for name, text in case.get("errors", {}).items()}:
        merged["errors"] = errors
    return merged | ({"pass_share": fmean(verdicts)} if verdicts else {})


def _repeat_entry(case: Json, chosen: Json) -> Json:
    own_ranking = _RANKING_KEYS if case.get("contexts") != chosen.get("contexts") else ()
    return {key: case[key] for key in (*_REPLY_KEYS, *_VERDICT_KEYS, *own_ranking) if key in case}


def _add_control(case: Json, attempt: Attempt) -> None:
    name, correctness = f"{attempt.control}_correctness", attempt.grades.get("correctness")
    case["scores"][name] = attempt.value("correctness")
    if correctness and correctness.error is not None:
        case.setdefault("errors", {})[name] = correctness.error
    case.setdefault("controls", {})[attempt.control] = {
        "answer": attempt.row.answer,
        "correctness": attempt.value("correctness"),
        "abstention": attempt.value("abstention"),
        "error": attempt.row.error,
    }


def saved_attempts(case: Json, where: str) -> Iterator[Attempt]:
    """A saved case's outputs, ready to be graded again."""
    for repeat, entry in enumerate(case.get("repeats", [None])):
        own = case
        if entry is not None:
            replaced = _REPLY_KEYS + (_RANKING_KEYS if "contexts" in entry else ())
            own = {key: value for key, value in case.items() if key not in replaced} | entry
        findings = {key: own[key] for key in RETRIEVAL_KEYS if key in own}
        yield Attempt(row_of(own, where), repeat, missing=case.get("missing_output", False), saved=findings)
    for control, reply in case.get("controls", {}).items():
        row = replace(row_of(case, where), contexts=[], answer=reply["answer"], error=reply["error"])
        yield Attempt(row, control=control)
