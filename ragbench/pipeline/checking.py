"""The citation and figure checks on their own, over a stream of rows."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import batched, chain, islice

from ragbench.errors import counted
from ragbench.grading.abstention import grade_abstention
from ragbench.grading.answer_check import NO_TEXT, NO_WINDOW
from ragbench.grading.checks import CitationSettings, check_answer, looks_zero_based
from ragbench.metrics import MAX_ERROR_SHARE
from ragbench.model import Fault, Json, Row, set_fields
from ragbench.parallel import SERIAL, Pool, ordered_map, processes
from ragbench.pipeline.grade import guarded
from ragbench.pipeline.tally import Tally

METRICS = ("citations_resolve", "citation_rate", "figures_in_context")

_BATCH = 250
# Under this many batches, starting worker processes takes longer than they save.
_WORTH_PROCESSES = 12
_EXCERPT = 50
_NO_ANSWER = "there is no answer"
_ADVICE = {
    NO_WINDOW: "Name their column with --map contexts=COLUMN.",
    NO_TEXT: "Add --corpus to look it up.",
}


@dataclass(slots=True)
class Checked:
    id: str
    group: str | None
    weight: float
    has_window: bool
    scores: dict[str, float | None] = field(default_factory=dict)
    faults: list[Json] = field(default_factory=list)
    # Why something that it holds was not checked.
    unchecked: str | None = None


def check_rows(
    rows: Iterable[Row], settings: CitationSettings, phrases: Sequence[str], cluster: Pool | None
) -> Iterator[Checked]:
    batches = batched(rows, _BATCH)
    first = list(islice(batches, _WORTH_PROCESSES))
    pool = cluster or (processes() if len(first) == _WORTH_PROCESSES else SERIAL)
    return chain.from_iterable(
        ordered_map(partial(_check_batch, settings, phrases), chain(first, batches), pool)
    )


def _check_batch(settings: CitationSettings, phrases: Sequence[str], rows: Sequence[Row]) -> list[Checked]:
    return [_check_row(row, settings, phrases) for row in rows]


def _check_row(row: Row, settings: CitationSettings, phrases: Sequence[str]) -> Checked:
    checked = Checked(row.id, row.group, row.weight, row.contexts is not None)
    if row.answer is None or row.error is not None:
        checked.unchecked = _NO_ANSWER
        return checked
    abstained = grade_abstention(row, phrases)["abstention"].value == 1
    grades = guarded("citations_resolve", partial(check_answer, settings=settings, abstained=abstained), row)
    for name, grade in grades.items():
        checked.scores[name] = grade.value
        checked.faults += [_fault_record(row, fault) for fault in grade.faults]
        if grade.value is None and (grade.error or grade.reason):
            checked.unchecked = grade.reason or f"the check failed with {grade.error}"
    checked.faults.sort(key=lambda fault: fault["start"])
    return checked


def _fault_record(row: Row, fault: Fault) -> Json:
    answer = row.answer or ""
    return {
        "id": row.id,
        **set_fields(fault),
        "nearest": fault.nearest,
        "where": row.where,
        "before": answer[max(0, fault.start - _EXCERPT) : fault.start],
        "after": answer[fault.end : fault.end + _EXCERPT],
    }


class CheckSummary:
    """Holds the faults, and a few bytes for each row."""

    def __init__(self, *, keep_ids: bool) -> None:
        self.answers = self._faulty = self._checked = self._unchecked_answers = 0
        self.ids: list[str] = []
        self._keep_ids = keep_ids
        self._faults: list[Json] = []
        self._tally = Tally()
        self._unchecked: Counter[str] = Counter()
        self._examples: dict[str, list[str]] = {}
        self._cited = self._windows = 0

    def add(self, checked: Checked) -> None:
        if checked.unchecked:
            self._unchecked[checked.unchecked] += 1
            examples = self._examples.setdefault(checked.unchecked, [])
            examples += [checked.id] * (len(examples) < 3)
        if not checked.scores:
            return
        self.answers += 1
        self._windows += checked.has_window
        # An answer that could not be checked is not evidence of a low rate.
        is_known = bool(checked.faults) or not checked.unchecked
        self._unchecked_answers += not is_known
        self._faulty += bool(checked.faults)
        self._checked += bool(checked.faults) or any(
            checked.scores.get(name) is not None for name in METRICS[::2]
        )
        self._cited += checked.scores.get("citation_rate") == 1
        self._faults += checked.faults
        scores = {**checked.scores, "fault_rate": float(bool(checked.faults)) if is_known else None}
        self._tally.add({"group": checked.group, "weight": checked.weight}, scores)
        if self._keep_ids and is_known:
            self.ids.append(checked.id)

    def as_json(self, max_rate: float | None) -> Json:
        kinds = Counter(fault["kind"] for fault in self._faults)
        rate = self._tally.estimate("fault_rate")
        verdict, finding = self._verdict(rate["value"] or 0, max_rate)
        notes = [self._note(why, count) for why, count in self._unchecked.most_common(5)]
        return {
            "verdict": verdict,
            "finding": finding,
            "answers": self.answers,
            "answers_with_faults": self._faulty,
            "unchecked": self._unchecked.total(),
            "fault_rate": rate,
            "max_rate": max_rate,
            "metrics": {name: self._tally.estimate(name) for name in METRICS},
            "kinds": dict(kinds.most_common()),
            "faults": self._faults,
            "notes": [*filter(None, [looks_zero_based(kinds, self._cited)]), *notes],
        }

    def _note(self, why: str, count: int) -> str:
        examples = ", ".join(self._examples[why]) + (", …" if count > len(self._examples[why]) else "")
        advice = f" {_ADVICE[why]}" if why in _ADVICE else ""
        return f"{counted(count, 'row')} could not be checked, as {why}: {examples}.{advice}"

    def _verdict(self, rate: float, max_rate: float | None) -> tuple[str, str]:
        found = (
            f"{counted(len(self._faults), 'fault')} in {self._faulty:,} of {counted(self.answers, 'answer')}"
        )
        if self._faults and max_rate is None:
            return "fail", f"{found}."
        if self._faults and (not max_rate or rate > max_rate + 1e-12):
            return "fail", f"{found}: a rate of {rate:.2%}, over the limit of {max_rate:.2%}."
        if self._unchecked_answers > MAX_ERROR_SHARE * self.answers:
            return (
                "inconclusive",
                f"{self._unchecked_answers:,} of {counted(self.answers, 'answer')} could not be checked.",
            )
        if not self._checked:
            # Answers may well hold nothing to check, but without windows it is the wrong file or column.
            return "pass" if self._windows else "inconclusive", (
                f"Nothing was checked: no citation or figure was found in {counted(self.answers, 'answer')}. "
                "Use --required if they must cite, and --pattern if they cite in a style of your own."
            )
        if self._faults:
            return "pass", f"{found}: a rate of {rate:.2%}, within the limit of {max_rate:.2%}."
        return "pass", f"No faults in {counted(self.answers, 'answer')}."
