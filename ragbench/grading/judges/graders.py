"""The three judged metrics, as graders."""

from collections.abc import Callable
from functools import partial

from ragbench.errors import CaseError
from ragbench.grading.checks import CitationSettings
from ragbench.grading.grader import Grader
from ragbench.grading.judges import faithfulness
from ragbench.grading.judges.independence import check_independence
from ragbench.grading.judges.judge import (
    OUT_OF_TEN,
    PASS_OR_FAIL,
    Judge,
    Shape,
    asked,
    build_judge,
    passes,
    reason_of,
    score_of,
)
from ragbench.grading.judges.settings import JudgeSettings
from ragbench.model import Grade, Row
from ragbench.workspace import Workspace

GradeRow = Callable[[Judge, Row], dict[str, Grade]]


def build_graders(
    settings: JudgeSettings, workspace: Workspace, citations: CitationSettings | None
) -> dict[str, Grader]:
    grade_claims = partial(faithfulness.grade_faithfulness, settings=citations or CitationSettings())
    table: dict[str, tuple[Shape, GradeRow, float]] = {
        "faithfulness": (faithfulness.SHAPE, grade_claims, 1.0),
        "helpfulness": (OUT_OF_TEN, _grade_helpfulness, 0.7),
        "correctness": (PASS_OR_FAIL, _grade_correctness, 0.5),
    }

    def graded(name: str, grade: GradeRow, judge: Judge, row: Row) -> dict[str, Grade]:
        # The user's own app names its model only in its replies, too late for the check before the run.
        check_independence(settings, {row.model} if row.model else set(), workspace)
        try:
            return grade(judge, row)
        except CaseError as error:
            return {name: Grade(error=str(error))}

    thresholds = settings.model_dump()["thresholds"]
    graders: dict[str, Grader] = {}
    for name in settings.metrics:
        shape, grade, threshold = table[name]
        judge = build_judge(settings, name, shape, workspace)
        identity = {"name": f"judged {name}", "version": 1, **judge.identity}
        graders[name] = Grader(
            identity, partial(graded, name, grade, judge), "judge", thresholds.get(name, threshold)
        )
    return graders


def _grade_helpfulness(judge: Judge, row: Row) -> dict[str, Grade]:
    if not (row.answer or "").strip():
        return {"helpfulness": Grade(0.0, "the answer is empty")}
    if not row.question:
        return {"helpfulness": Grade(reason="no question was recorded")}
    material = asked(row) | {"answer": row.answer}
    return {"helpfulness": judge.ask(material, lambda reply: Grade(score_of(reply, 10), reason_of(reply)))}


def _grade_correctness(judge: Judge, row: Row) -> dict[str, Grade]:
    if not row.references:
        return {"correctness": Grade()}
    if not (row.answer or "").strip():
        return {"correctness": Grade(0.0, "the answer is empty")}
    material = asked(row) | {"references": row.references, "answer": row.answer}
    return {"correctness": judge.ask(material, lambda reply: Grade(float(passes(reply)), reason_of(reply)))}
