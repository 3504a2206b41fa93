"""How much of the reference an answer conveys."""

from ragbench.grading.correctness.reference import Reference
from ragbench.grading.correctness.verdict import MISSING, Comparison, verdicts_on
from ragbench.model import Grade, Row


def grade_helpfulness(row: Row) -> dict[str, Grade]:
    verdicts = verdicts_on(row)
    if not verdicts.objections:
        return {
            "helpfulness": Grade(reason="There is no reference to convey. A judge would supply this score.")
        }
    share = max(_conveyed(verdicts.comparison, *pair) for pair in verdicts.objections)
    return {
        "helpfulness": Grade(
            share, None if share == 1 else f"The answer conveys {share:.0%} of the reference."
        )
    }


def _conveyed(comparison: Comparison, reference: Reference, objection: str | None) -> float:
    if objection is None and reference.is_phrase:
        return 1.0
    # Half of a name or of an amount helps nobody, and neither does the opposite of a statement.
    if objection and (objection != MISSING or (reference.is_phrase and not reference.is_list)):
        return 0.0
    share = comparison.conveyed(reference)
    return (1 + share) / 2 if objection is None and reference.yes_or_no is not None else share
