"""The scores that `calibrate` measures: recorded with the rows, saved in a run, or graded now."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ragbench.cache import digest
from ragbench.config import Config
from ragbench.decisions.calibrate import Measurement, Scorer
from ragbench.errors import RagbenchError, nearest
from ragbench.formats.run_folder import SavedRun, row_of
from ragbench.grading.judges.judge import NO_QUESTION
from ragbench.grading.judges.settings import check_judge
from ragbench.llm.ledger import ledger_of
from ragbench.model import Grade, Json, Row
from ragbench.pipeline.attempt import Attempt
from ragbench.pipeline.grade import grade_answers
from ragbench.pipeline.panel import build_panel
from ragbench.pipeline.survey import survey_rows
from ragbench.progress import track
from ragbench.workspace import Workspace

_CHECKS = ("citations_resolve", "citation_rate", "figures_in_context")


def measure_recorded(metric: str, rows: Iterable[Row], threshold: float | None) -> Measurement:
    measurement = Measurement(metric, Scorer("recorded scores", 0.5 if threshold is None else threshold))
    for row in rows:
        score = row.recorded_scores.get(metric)
        if threshold is None and score is not None and not 0 <= score <= 1:
            raise RagbenchError(
                f"{row.where}: scores.{metric} is {score:g}, outside 0 to 1. "
                "Give --threshold, the score from which an answer passes."
            )
        measurement.add(row, Grade(score))
    return measurement


def measure_saved(metric: str, runs: list[SavedRun]) -> Measurement:
    scorers = {_scorer(metric, run.summary["manifest"]["graders"]) for run in runs}
    if len(scorers) > 1:
        raise RagbenchError(
            f"These runs graded {metric} with different graders. Give one run, or add --config."
        )
    measurement = Measurement(metric, scorers.pop())
    for run in runs:
        for case, where in run.located_cases():
            reason, error = (case.get(key, {}).get(metric) for key in ("reasons", "errors"))
            measurement.add(row_of(case, where), Grade(case["scores"].get(metric), reason, error))
    return measurement


def measure_graders(
    metrics: list[str], rows: list[Row], config: Config, workspace: Workspace
) -> list[Measurement]:
    """Grades as a run does, whether or not gold reached the window, and asks only the graders measured."""
    survey = survey_rows(rows, config.judge)
    ledger_of(workspace).max_cost = config.max_cost
    panel = build_panel(config, workspace, {}, case_assertions=survey.has_assertions)
    measurements = [Measurement(metric, _scorer(metric, panel.manifest())) for metric in metrics]
    if config.judge:
        check_judge(config.judge, survey.models, workspace)
    needed = {"abstention", *map(_graded_by, metrics)}
    panel = replace(panel, graders={name: grader for name, grader in panel.graders.items() if name in needed})
    if panel.of_kind("judge") and not survey.has_questions:
        workspace.note(NO_QUESTION)
    attempts = grade_answers(
        map(Attempt, _answered(rows, measurements)), panel, conditioned=False, count=len(rows), cluster=None
    )
    for attempt in track(attempts, "Grading", len(rows)):
        for measurement in measurements:
            failed = attempt.grades.get(_graded_by(measurement.metric), Grade()).error
            measurement.add(attempt.row, attempt.grades.get(measurement.metric) or Grade(error=failed))
    return measurements


def _answered(rows: list[Row], measurements: list[Measurement]) -> Iterator[Row]:
    for row in rows:
        if row.answer is not None and row.error is None:
            yield row
        else:
            for measurement in measurements:
                measurement.add(row, Grade())


def _graded_by(metric: str) -> str:
    return {"citation_support": "faithfulness", "assertion_score": "assertions"}.get(metric, metric)


def _scorer(metric: str, graders: dict[str, Json]) -> Scorer:
    """From a manifest's graders. A grader's second metric is saved apart from its first."""
    entry = graders.get("checks" if metric in _CHECKS else _graded_by(metric))
    if entry is None or metric == "checks":
        names = [*_CHECKS, *(name for name in graders if name != "checks")]
        raise RagbenchError(
            f'The rows have labels for "{metric}", which no grader gives{nearest(metric, names)}. '
            f"Record scores.{metric} with them, or choose with --metric from: {', '.join(names)}."
        )
    name = (
        f"judge {entry.get('model', '')}".strip()
        if entry["kind"] == "judge"
        else entry.get("model", "offline")
    )
    fingerprint = entry["fingerprint"] if metric in graders else digest(entry["fingerprint"], metric)[:16]
    return Scorer(name, entry.get("threshold", 0.5), fingerprint)
