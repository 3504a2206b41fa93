"""Assertions that ask the judge."""

from collections.abc import Callable
from statistics import fmean

from ragbench.grading.assertions.assertion import Assertion, Fit
from ragbench.grading.assertions.verdict import Verdict, expected, filled, yes_or_no
from ragbench.grading.judges.judge import (
    OUT_OF_TEN,
    PASS_OR_FAIL,
    Judge,
    Shape,
    asked,
    build_judge,
    choice_of,
    passes,
    reason_of,
    reasoned,
    score_of,
)
from ragbench.grading.judges.settings import JudgeSettings, PromptName
from ragbench.llm.chat import NotSent
from ragbench.llm.structured import UnusableReply, object_schema
from ragbench.model import Json, Row
from ragbench.workspace import Workspace

_FITS: dict[str, Fit] = {
    "A": "subset",
    "B": "superset",
    "C": "agree",
    "D": "disagree",
    "E": "differButFactual",
}
_SHAPES: dict[PromptName, Shape] = {
    "llm-rubric": reasoned(
        '"pass":true or false,"score":0 to 1',
        **{"pass": {"type": "boolean"}},
        score={"type": "number", "minimum": 0, "maximum": 1},
    ),
    "model-graded-closedqa": PASS_OR_FAIL,
    "g-eval-steps": Shape(
        '{"steps":["..."]}', object_schema(steps={"type": "array", "items": {"type": "string"}})
    ),
    "g-eval": OUT_OF_TEN,
    "factuality": reasoned('"category":"A" to "E"', category={"type": "string", "enum": list(_FITS)}),
}
_RUBRIC_THRESHOLD, _G_EVAL_THRESHOLD = 0.5, 0.7

Judges = dict[str, Judge]


def build_judges(settings: JudgeSettings, workspace: Workspace) -> Judges:
    return {name: build_judge(settings, name, shape, workspace) for name, shape in _SHAPES.items()}


def _material(criterion: object, row: Row) -> Json:
    return {"criterion": filled(criterion, row), **asked(row), "answer": row.answer or ""}


def rubric(assertion: Assertion, row: Row, judges: Judges) -> Verdict:
    threshold = _RUBRIC_THRESHOLD if assertion.threshold is None else assertion.threshold

    def read(reply: Json) -> Verdict:
        score = score_of(reply, 1) if "score" in reply else float(passes(reply))
        approved = passes(reply) if "pass" in reply else True
        return Verdict(approved and score >= threshold, score, reason_of(reply) or f"it scores {score:g}")

    return judges["llm-rubric"].ask(_material(assertion.value, row), read)


def closed_question(assertion: Assertion, row: Row, judges: Judges) -> Verdict:
    return judges["model-graded-closedqa"].ask(
        _material(assertion.value, row),
        lambda reply: yes_or_no(passes(reply), reason_of(reply) or "the judge gave no reason"),
    )


def g_eval(assertion: Assertion, row: Row, judges: Judges) -> Verdict:
    criteria = assertion.value if isinstance(assertion.value, list) else [assertion.value]
    scores, reasons = [], []
    for criterion in criteria:
        material = {"steps": _steps(str(criterion), judges), **_material(criterion, row)}
        try:
            score, reason = judges["g-eval"].ask(
                material, lambda reply: (score_of(reply, 10), reason_of(reply))
            )
        except NotSent:  # a dry run counts the other criteria too
            score, reason = 0.0, None
        scores.append(score)
        reasons.append(reason or f"it scores {score:g}")
    mean = round(fmean(scores), 12)
    threshold = _G_EVAL_THRESHOLD if assertion.threshold is None else assertion.threshold
    return Verdict(mean >= threshold, mean, " ".join(reasons))


def _steps(criterion: str, judges: Judges) -> list[str]:
    """Made from the criterion as written, so that every case asks the same, and one call serves them all."""

    def read(reply: Json) -> list[str]:
        steps = reply.get("steps")
        if not isinstance(steps, list) or not steps or not all(isinstance(step, str) for step in steps):
            raise UnusableReply('"steps" must be a list of sentences')
        return steps

    try:
        return judges["g-eval-steps"].ask({"criterion": criterion}, read)
    except NotSent:
        return ["This sentence stands in for a step, so that a dry run can count its tokens."] * 4


def factuality(assertion: Assertion, row: Row, judges: Judges) -> Verdict:
    table: dict[Fit, float] = {fit: float(fit != "disagree") for fit in _FITS.values()} | (
        assertion.scores or {}
    )

    def read(reply: Json) -> Verdict:
        letter = choice_of(reply, "category", _FITS)
        score = table[_FITS[letter]]
        passed = score > 0 if assertion.threshold is None else score >= assertion.threshold
        return Verdict(passed, score, f"{letter} ({_FITS[letter]}). {reason_of(reply) or ''}".strip())

    reference = "\nOr, equally right: ".join(expected(assertion.value, row))
    return judges["factuality"].ask({**asked(row), "reference": reference, "answer": row.answer or ""}, read)


JUDGED: dict[str, Callable[[Assertion, Row, Judges], Verdict]] = {
    "llm-rubric": rubric,
    "model-graded-closedqa": closed_question,
    "g-eval": g_eval,
    "factuality": factuality,
}
