"""How much of the reference an answer conveys."""

from ragbench.grading.correctness import holds_reference
from ragbench.model import Grade, Row


def grade_helpfulness(row: Row) -> dict[str, Grade]:
    if not row.references:
        return {"helpfulness": Grade(reason="There is no reference. A judge would supply this score.")}
    return {"helpfulness": Grade(float(holds_reference(row.answer or "", row.references)))}
