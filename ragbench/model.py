"""The row types. One flat shape serves labelled cases, recorded outputs and traffic logs."""

from dataclasses import dataclass, field
from itertools import compress
from operator import attrgetter, ne
from typing import Any, Literal, TypedDict

Json = dict[str, Any]


class Estimate(TypedDict):
    """A mean with its 95% interval. All three are None when `n` is 0."""

    value: float | None
    low: float | None
    high: float | None
    n: int


@dataclass(slots=True)
class Document:
    id: str
    text: str
    title: str | None = None
    url: str | None = None


Corpus = dict[str, Document]


@dataclass(slots=True)
class Passage:
    """One ranked passage. `start` and `end` are half-open code points of the text of document `doc`."""

    id: str | None = None
    text: str | None = None
    doc: str | None = None
    start: int | None = None
    end: int | None = None
    score: float | None = None
    url: str | None = None
    title: str | None = None
    # From 1. Set only where earlier passages were left out, so that list order no longer gives it.
    rank: int | None = None


@dataclass(slots=True)
class Gold:
    """One piece of evidence: a whole document or passage by id, a span of a document, or a quote."""

    id: str | None = None
    grade: int = 1
    start: int | None = None
    end: int | None = None
    quote: str | None = None

    @property
    def by_id(self) -> bool:
        return self.quote is None and self.start is None


@dataclass(slots=True)
class Query:
    """All that the system under test may know of a case: no labels, no references."""

    id: str
    question: str
    history: list[Json] = field(default_factory=list)
    # Part of every cache key, so that each repeat is a call of its own.
    repeat: int = 0
    # The closed-book control: the generator is meant to answer from memory.
    closed_book: bool = False


@dataclass(slots=True)
class Reply:
    """What a retriever, a generator or a whole system returned for one query."""

    answer: str | None = None
    contexts: list[Passage] | None = None
    citations: list[Any] | None = None
    model: str | None = None
    latency_ms: float | None = None
    usage: Json | None = None
    cost: float | None = None
    prompt: str | None = None
    error: str | None = None
    # The ranking that a reranker was given, to tell gold that it dropped from gold never retrieved.
    candidates: list[Passage] | None = None


@dataclass(slots=True)
class Row:
    id: str
    question: str = ""
    history: list[Json] = field(default_factory=list)

    # Labels
    reference: str | list[str] | None = None
    gold: list[Gold] = field(default_factory=list)
    needs: Literal["all", "any"] = "all"
    answerable: bool = True
    slice: str | list[str] | None = None
    group: str | None = None
    weight: float = 1.0
    assertions: list[Json] = field(default_factory=list)  # `assert` in files
    threshold: float | None = None
    labels: dict[str, float] = field(default_factory=dict)

    # Outputs. `contexts` is None when no retrieval was recorded, and empty when it found nothing.
    contexts: list[Passage] | None = None
    retrieved: int | None = None  # the ranking's length, where `contexts` keeps only part of it
    window: int | None = None
    answer: str | None = None
    citations: list[Any] | None = None
    model: str | None = None
    latency_ms: float | None = None
    usage: Json | None = None
    cost: float | None = None
    error: str | None = None
    recorded_scores: dict[str, float | None] = field(default_factory=dict)

    # From logs
    time: str | None = None
    signal: Any = None
    arm: str | None = None
    prompt: str | None = None
    tool_calls: list[Any] | None = None

    metadata: Json = field(default_factory=dict)
    where: str = field(default="", compare=False)  # "cases.jsonl line 41", for messages; never saved

    @property
    def references(self) -> list[str]:
        return as_list(self.reference)

    @property
    def slices(self) -> list[str]:
        return as_list(self.slice)

    @property
    def shown(self) -> list[Passage]:
        """The window: the passages that the generator saw."""
        return (self.contexts or [])[: self.window]


@dataclass(slots=True)
class Fault:
    """Something in an answer that does not hold. `text` is `answer[start:end]`."""

    check: str  # the metric that it fails
    kind: str
    text: str
    start: int
    end: int
    message: str
    nearest: str | None = None  # the closest thing that the window does hold


@dataclass(slots=True)
class Grade:
    """One score for one case. Not applicable is no value and no error; a failed grader has an error."""

    value: float | None = None
    reason: str | None = None
    error: str | None = None
    faults: list[Fault] = field(default_factory=list)
    # Evidence that is saved with the case: claims, citations, assertions.
    details: list[Json] = field(default_factory=list)


def as_list(value: str | list[str] | None) -> list[str]:
    return [] if value is None else [value] if isinstance(value, str) else value


def set_fields(item: Passage | Gold | Fault) -> Json:
    """A small record as JSON, without the fields that are None."""
    return {name: value for name in item.__slots__ if (value := getattr(item, name)) is not None}


def _passage_to_json(passage: Passage) -> Json:
    # Most passages of a deep ranking are an id and a score, and there can be millions.
    if passage.id is not None and passage.score is not None and _OTHER_FIELDS(passage) == _NO_OTHER_FIELDS:
        return {"id": passage.id, "score": passage.score}
    return set_fields(passage)


_OTHER_FIELDS = attrgetter(*(name for name in Passage.__slots__ if name not in ("id", "score")))
_NO_OTHER_FIELDS = _OTHER_FIELDS(Passage())


def _gold_to_json(item: Gold) -> Json:
    fields = set_fields(item)
    if item.grade == 1:
        del fields["grade"]
    return fields


_ROW_FIELDS = attrgetter(*Row.__slots__)
_DEFAULTS = _ROW_FIELDS(Row(""))


def changed(row: Row, fields: Json) -> Row:
    """A copy with other values. `dataclasses.replace` is slow on this many fields."""
    copy = Row(*_ROW_FIELDS(row))
    for name, value in fields.items():
        setattr(copy, name, value)
    return copy


def row_to_json(row: Row) -> Json:
    """The row as it is written to files, without the fields that hold their default."""
    values = _ROW_FIELDS(row)
    record = dict(compress(zip(Row.__slots__, values, strict=True), map(ne, values, _DEFAULTS, strict=True)))
    record.pop("where", None)
    if row.gold:
        record["gold"] = [_gold_to_json(item) for item in row.gold]
    if row.contexts:
        record["contexts"] = list(map(_passage_to_json, row.contexts))
    if row.assertions:
        record["assert"] = record.pop("assertions")
    return record
