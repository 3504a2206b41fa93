"""The `assert` block of the config, as a grader."""

from collections.abc import Sequence

from ragbench.grading.assertions.assertion import Assertion
from ragbench.grading.grader import Grader
from ragbench.grading.judges.settings import JudgeSettings
from ragbench.model import Row
from ragbench.workspace import Workspace

__all__ = ["Assertion", "assertion_grader", "validate_assertions"]


def assertion_grader(
    assertions: Sequence[Assertion],
    threshold: float | None,
    judge: JudgeSettings | None,
    workspace: Workspace,
) -> Grader:
    """Gives `assertions` (the verdict) and `assertion_score`, over these assertions and the row's own."""
    from ragbench.grading.assertions.checker import Checker

    checker = Checker(list(assertions), threshold, judge, workspace)
    # It holds the user's functions and may call the judge, so it always runs in the driver.
    return Grader(checker.identity, checker.grade, "judge" if judge else "model")


def validate_assertions(row: Row, judge: JudgeSettings | None) -> None:
    """Refuse a row whose assertions could not run."""
    if row.assertions or row.threshold is not None:
        from ragbench.grading.assertions.checker import row_assertions

        row_assertions(row, judge)
