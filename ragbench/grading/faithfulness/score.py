"""The faithfulness score: an estimate of the chance that nothing in an answer is unsupported."""

from math import exp, prod

from ragbench.grading.checks import CitationSettings
from ragbench.grading.faithfulness.evidence import detail, grade_of, not_gradable
from ragbench.grading.faithfulness.signals import Examined, examine
from ragbench.model import Grade, Row

# One unit of a signal multiplies its sentence's score by exp(-weight).
# benchmarks/fit_faithfulness.py prints these.
WEIGHTS = {
    "contradiction": 1.0,
    "negation": 0.8,
    "doubt": 0.6,
    "substitution": 0.35,
    "figure": 1.27,
    "field": 1.83,
    "field_in_prose": 0.14,
    "schedule": 1.76,
    "new_names": 0.52,
    "new_words": 0.09,
    "new_share": 0.57,
    "new_answer": 6.32,
}
# A sentence under this score is marked as unsupported.
_SUPPORTED_FROM = 0.7


def grade_faithfulness(row: Row, citations: CitationSettings) -> dict[str, Grade]:
    if excused := not_gradable(row):
        return {"faithfulness": excused}
    examined = examine(row, citations)
    is_empty = not any(passage.text or passage.title for passage in row.shown)
    scores = [0.0 if is_empty else _score(one) for one in examined]
    details = [
        detail(one.claim, score, score >= _SUPPORTED_FROM, one.passage, one.unsupported)
        for one, score in zip(examined, scores, strict=True)
    ]
    return {"faithfulness": grade_of(prod(scores), details)}


def _score(one: Examined) -> float:
    return exp(-sum(WEIGHTS[name] * value for name, value in one.signals.items()))
