"""One pass over the rows before any work: it refuses bad ones early, and learns what kind of run this is."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field

import orjson

from ragbench.grading.judges.settings import JudgeSettings
from ragbench.model import Row


@dataclass(slots=True)
class Survey:
    cases: int = 0
    rows: int = 0  # with repeats and controls
    has_questions: bool = False
    has_gold: bool = False
    has_contexts: bool = False
    has_answers: bool = False
    has_errors: bool = False
    has_assertions: bool = False
    # Whether a passage's own id was ever that of a span's or a quote's document.
    ids_name_documents: bool = False
    model_labelled: int = 0
    models: set[str] = field(default_factory=set)
    cases_hash: str = ""
    labels_hash: str = ""

    @property
    def conditioned(self) -> bool:
        return self.has_gold and self.has_contexts


def survey_rows(rows: Iterable[Row], judge: JudgeSettings | None) -> Survey:
    survey, cases, labels, previous = Survey(), hashlib.sha256(), hashlib.sha256(), None
    for row in rows:
        survey.rows += 1
        survey.has_contexts |= row.contexts is not None
        survey.has_answers |= row.answer is not None
        survey.has_errors |= row.error is not None
        if row.model:
            survey.models.add(row.model)
        if row.id == previous:
            continue
        previous = row.id
        survey.cases += 1
        survey.has_questions |= bool(row.question)
        survey.has_gold = survey.has_gold or any(item.grade > 0 for item in row.gold)
        survey.model_labelled += row.metadata.get("labelled_by") == "model"
        if row.contexts and not survey.ids_name_documents:
            documents = {item.id for item in row.gold if item.id and not item.by_id}
            survey.ids_name_documents = bool(documents) and any(p.id in documents for p in row.contexts)
        if row.assertions or row.threshold is not None:
            from ragbench.grading.assertions.settings import validate_assertions

            validate_assertions(row, judge)
            survey.has_assertions |= bool(row.assertions)
        cases.update(orjson.dumps([row.id, row.question, row.history], default=str))
        labels.update(orjson.dumps([row.id, row.references, row.gold, row.needs, row.answerable]))
    survey.cases_hash, survey.labels_hash = cases.hexdigest()[:16], labels.hexdigest()[:16]
    return survey
