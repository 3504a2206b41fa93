"""One grader's scores against people's labels."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ragbench.errors import RagbenchError, counted
from ragbench.metrics import MAX_ERROR_SHARE
from ragbench.model import Grade, Json, Row
from ragbench.stats.agreement import confusion, kappa
from ragbench.stats.intervals import estimate
from ragbench.stats.prediction_powered import corrected_mean

FIT_FROM = 0.6
# With fewer labels, kappa is mostly luck, and neither promotes a grader nor demotes one.
FEWEST_LABELS = 10
# The label comes first, and the grader's verdict second.
_CELLS = ("both_no", "only_grader_yes", "only_people_yes", "both_yes")


@dataclass(frozen=True, slots=True)
class Scorer:
    """Where scores come from. Recorded ones have no fingerprint, since their grader is unknown."""

    name: str
    threshold: float
    fingerprint: str | None = None


@dataclass(slots=True)
class Measurement:
    """Collects one metric's rows. Of those without a label it keeps only what the means need."""

    metric: str
    scorer: Scorer
    scores: list[float] = field(default_factory=list)
    labels: list[float | None] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)
    groups: list[str | None] = field(default_factory=list)
    disagreements: list[Json] = field(default_factory=list)
    errors: list[Json] = field(default_factory=list)
    unlabelled_errors: int = 0
    # The grader's reason, for each labelled row that it gave no score.
    not_applicable: list[str | None] = field(default_factory=list)
    labellers: list[tuple[int, int, str | None]] = field(default_factory=list)

    def add(self, row: Row, grade: Grade) -> None:
        label = row.labels.get(self.metric)
        if both := _labellers(row, self.metric):
            self.labellers.append((*both, row.group))
        if grade.value is None:
            if label is not None and grade.error:
                self.errors.append({"id": row.id, "error": grade.error})
            elif label is not None:
                self.not_applicable.append(grade.reason)
            elif grade.error:
                self.unlabelled_errors += 1
            return
        self.scores.append(grade.value)
        self.labels.append(label)
        self.weights.append(row.weight)
        self.groups.append(row.group)
        if label is not None and label != (grade.value >= self.scorer.threshold):
            shown = {"question": row.question, "answer": row.answer, "reason": grade.reason}
            self.disagreements.append({"id": row.id, "label": int(label), "score": grade.value, **shown})

    def result(self) -> Json:
        labelled = [index for index, label in enumerate(self.labels) if label is not None]
        people = [self.labels[index] for index in labelled]
        verdicts = [self.scores[index] >= self.scorer.threshold for index in labelled]
        agreement = kappa(people, verdicts, [self.groups[index] for index in labelled])  # type: ignore[arg-type]
        value, low, high = agreement["value"], agreement["low"], agreement["high"]
        problem = self._problem(people)
        return {
            "kappa": value,
            "low": low,
            "high": high,
            "n": len(labelled),
            "fit_to_gate": problem is None and value is not None and value >= FIT_FROM,
            "label_more": low is None
            or high is None
            or low < FIT_FROM <= high
            or len(labelled) < FEWEST_LABELS,
            "inconclusive": problem,
            "grader": self.scorer.name,
            "fingerprint": self.scorer.fingerprint,
            "threshold": self.scorer.threshold,
            "confusion": dict(zip(_CELLS, confusion(people, verdicts), strict=True)),  # type: ignore[arg-type]
            "not_applicable": len(self.not_applicable),
            "no_score_because": next(filter(None, self.not_applicable), None),
            "errors": self.errors,
            "unlabelled_errors": self.unlabelled_errors,
            "people": kappa(*zip(*self.labellers, strict=True)) if self.labellers else None,
            **self._means(is_slice=0 < len(labelled) < len(self.scores)),
            "disagreements": sorted(
                self.disagreements, key=lambda row: -abs(row["score"] - self.scorer.threshold)
            ),
        }

    def _means(self, *, is_slice: bool) -> Json:
        # A judge fails most on long or odd answers, so the rest do not stand for all the rows.
        failed = len(self.errors) + self.unlabelled_errors
        is_sound = is_slice and failed <= MAX_ERROR_SHARE * (len(self.scores) + failed)
        corrected = corrected_mean(self.scores, self.labels, self.weights, self.groups) if is_sound else None
        return {"mean": estimate(self.scores, self.weights, self.groups), "corrected_mean": corrected}

    def _problem(self, people: list[float | None]) -> str | None:
        """Why the measurement says nothing of the grader."""
        if len(self.errors) > MAX_ERROR_SHARE * (len(people) + len(self.errors)):
            return (
                f"the grader failed on {counted(len(self.errors), 'labelled row')}: {self.errors[0]['error']}"
            )
        if len(people) < FEWEST_LABELS:
            return (
                f"{counted(len(people), 'row')} with both a label and a score, and it takes {FEWEST_LABELS}"
            )
        if len(set(people)) == 1:
            return f"every label is {people[0]:.0f}, and it takes both verdicts"
        return None


def labelled_metrics(row: Row) -> Iterator[str]:
    yield from row.labels
    if isinstance(labellers := row.metadata.get("labellers"), dict):
        yield from labellers


def _labellers(row: Row, metric: str) -> tuple[int, int] | None:
    labellers = row.metadata.get("labellers")
    both = labellers.get(metric) if isinstance(labellers, dict) else None
    if both is None:
        return None
    if not (isinstance(both, list) and len(both) == 2 and all(verdict in (0, 1) for verdict in both)):
        raise RagbenchError(
            f"{row.where}: labellers.{metric} must be two verdicts such as [1, 0], but found {both!r:.60}."
        )
    return int(both[0]), int(both[1])
