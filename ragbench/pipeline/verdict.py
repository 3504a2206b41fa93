"""One attempt's outcome, and whether it passed."""

from ragbench.pipeline.attempt import Attempt
from ragbench.pipeline.panel import ESTIMATES, Panel

# By criterion: whether it holds, or None where its grader failed. Those that do not apply are absent.
Criteria = dict[str, bool | None]

_GOOD_OUTCOMES = ("answered", "label_gap", "rightly_abstained")
_CHECKS = ("citations_resolve", "figures_in_context", "assertions")


def outcome_of(attempt: Attempt) -> str | None:
    row, abstention = attempt.row, attempt.value("abstention")
    if row.error is not None:
        return "error"
    if abstention is None:
        return None
    if not row.answerable:
        return "rightly_abstained" if abstention else "answered_unanswerable"
    right = 0.0 if abstention else attempt.value("correctness")
    if right is None or attempt.gold_present is None:
        return None
    if attempt.gold_present:
        return "answered" if right else "generation_failure"
    if not right:
        return "retrieval_failure"
    return "label_gap" if _window_holds_reference(attempt) else "from_memory"


def _window_holds_reference(attempt: Attempt) -> bool:
    from ragbench.grading.correctness import holds_reference

    row = attempt.row
    window = "\n".join(
        filter(None, (part for passage in row.shown for part in (passage.title, passage.text)))
    )
    return holds_reference(window, row.references, row.question)


def criteria_of(attempt: Attempt, outcome: str | None, panel: Panel | None) -> Criteria:
    criteria: Criteria = {}
    thresholds = dict.fromkeys(_CHECKS, 1.0)
    if outcome is not None:
        criteria["outcome"] = outcome in _GOOD_OUTCOMES
    else:
        if attempt.gold_present is not None and attempt.row.answerable:
            criteria["gold_present"] = attempt.gold_present
        thresholds["correctness"] = 1.0
    if panel is None:
        return criteria
    thresholds |= {name: panel.graders[name].threshold for name in ESTIMATES if name in panel.deciding}
    for name, grade in attempt.grades.items():
        if grade.error is not None and (name in thresholds or name == "abstention"):
            criteria[name] = None
        elif name in thresholds and grade.value is not None:
            criteria[name] = grade.value >= thresholds[name]
        for fault in grade.faults:
            criteria[fault.check] = False
    # A right answer from a gap in the labels passes, so without its grade a missing gold decides nothing.
    if criteria.get("correctness", True) is None:
        criteria.pop("gold_present", None)
    return criteria


def passed(criteria: Criteria) -> bool | None:
    """A failed grader leaves a case undecided, but does not excuse one that failed on other grounds."""
    verdicts = criteria.values()
    if False in verdicts:
        return False
    return True if verdicts and None not in verdicts else None
