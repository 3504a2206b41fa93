"""The unit that flows through the pipeline."""

from dataclasses import dataclass, field

from ragbench.model import Grade, Json, Passage, Query, Row


@dataclass(slots=True)
class Attempt:
    """One try at one case: a repeat, or a control. Those of a case follow each other in the stream."""

    row: Row
    repeat: int = 0
    control: str | None = None
    missing: bool = False  # the case has no recorded output
    candidates: list[Passage] | None = None  # what a reranker was given
    # What a saved run found of this ranking: `RETRIEVAL_KEYS`, or none of them if the labels changed since.
    saved: Json | None = None

    # Filled by the retrieval stage: the saved case's `RETRIEVAL_KEYS`, and the measures.
    findings: Json = field(default_factory=dict)
    measures: dict[str, float | None] = field(default_factory=dict)
    labelled_ranks: set[int] = field(default_factory=set)
    # Filled by the graders.
    grades: dict[str, Grade] = field(default_factory=dict)

    @property
    def query(self) -> Query:
        return Query(
            self.row.id, self.row.question, self.row.history, self.repeat, self.control == "closed_book"
        )

    @property
    def gold_present(self) -> bool | None:
        return self.findings.get("gold_present")

    def value(self, metric: str) -> float | None:
        grade = self.grades.get(metric)
        return grade.value if grade else None
