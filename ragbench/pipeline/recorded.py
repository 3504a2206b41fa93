"""Outputs that were recorded elsewhere: rows, a TREC run or a saved run, joined to their cases."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, islice
from typing import Any

from ragbench.errors import RagbenchError, some_of
from ragbench.formats.options import InputSettings
from ragbench.formats.rows import derived_id, read_rows
from ragbench.formats.run_folder import is_run, open_run
from ragbench.formats.trec import is_qrels, is_trec_run
from ragbench.model import Row, changed
from ragbench.pipeline.attempt import Attempt
from ragbench.pipeline.inputs import OUTPUT_FIELDS, RANKING_FIELDS, as_path, without_outputs
from ragbench.pipeline.record import KEPT_TOP, saved_attempts
from ragbench.pipeline.window import WindowRule

# Larger inputs are read once for each pass, so that memory does not follow the file.
_HELD_IN_MEMORY = 20_000
_WHOLE_RANKING = 10**8
_BLANK = Row("")
_ASKED = ("question", "history", "time")
_LABELS = ("slice", "group", "weight", "assertions", "threshold")
_NO_OUTPUT = "no output was recorded for this case"


class Recorded:
    """Can be iterated more than once."""

    def __init__(
        self, source: Any, cases: list[Row] | None, options: InputSettings, window: WindowRule
    ) -> None:
        self.name = str(as_path(getattr(source, "path", source)) or "the rows")
        self.extra: list[str] = []
        self.any_missing = False
        self._cases = cases
        self._read = self._reader(source, options, window)
        stream = self._stream()
        head = list(islice(stream, _HELD_IN_MEMORY + 1))
        self._held = head if len(head) <= _HELD_IN_MEMORY else None
        if not head:
            raise RagbenchError(f"{self.name}: there are no rows in it.")

    def __iter__(self) -> Iterator[Attempt]:
        return self._stream() if self._held is None else iter(self._held)

    def rows(self) -> Iterator[Row]:
        return (attempt.row for attempt in self)

    def _reader(
        self, source: Any, options: InputSettings, window: WindowRule
    ) -> Callable[[], Iterable[Attempt]]:
        if is_run(source):
            saved = open_run(source)
            return lambda: chain.from_iterable(saved_attempts(*located) for located in saved.located_cases())
        path = as_path(source)
        if path and is_trec_run(path, options.encoding):
            if self._cases is None:
                raise RagbenchError(f"{path}: a TREC run has no labels. Pass its qrels as --cases.")
            from ragbench.formats.trec_run import read_trec_run

            rows = read_trec_run(path, self._cases, _lines_to_keep(self._cases, window), options.encoding)
            return lambda: map(Attempt, rows)
        if path and is_qrels(path, options.encoding):
            raise RagbenchError(
                f"{path}: its lines look like qrels, which go in --cases. "
                'A run has "query Q0 document rank score tag".'
            )
        return lambda: map(Attempt, read_rows(source, options, joined=self._cases is not None))

    def _stream(self) -> Iterator[Attempt]:
        return iter(self._read()) if self._cases is None else self._joined(self._cases)

    def _joined(self, cases: list[Row]) -> Iterator[Attempt]:
        """In the cases' order. Outputs wait in memory only where their order differs."""
        aliases = _by_derived_id(cases)
        by_id = groupby(self._read(), key=lambda one: one.row.id)
        outputs = ((aliases.get(id_, id_), list(same)) for id_, same in by_id)
        waiting: dict[str, list[Attempt]] = {}
        any_joined = False
        for case in cases:
            while case.id not in waiting and (output := next(outputs, None)):
                waiting[output[0]] = output[1]
            if case.id in waiting:
                any_joined = True
                yield from (_labelled(one, case) for one in waiting.pop(case.id))
            else:
                self.any_missing = True
                yield _missing(case)
        self.extra = [*waiting, *(id_ for id_, _ in outputs)]
        if not any_joined:
            raise RagbenchError(
                f"{self.name}: no output has the id of a case. Outputs: {some_of(self.extra, 3) or 'none'}. "
                f"Cases: {some_of([case.id for case in cases], 3)}. Give both sides the same ids."
            )


def _lines_to_keep(cases: list[Row], window: WindowRule) -> int:
    """Of each TREC ranking, besides the judged lines. A budget, or a quote with no id, may read any line."""
    if window.budget or any(item.id is None for case in cases for item in case.gold):
        return _WHOLE_RANKING
    return max(KEPT_TOP, window.k or 0)


def shares_an_id(source: Any, cases: list[Row], options: InputSettings) -> bool:
    path, ids = as_path(source), {case.id for case in cases} | _by_derived_id(cases).keys()
    return bool(path and is_trec_run(path, options.encoding)) or any(
        row.id in ids for row in read_rows(source, options, joined=True)
    )


def _by_derived_id(cases: list[Row]) -> dict[str, str]:
    """An output with no id of its own joins the one case that asks its question."""
    own, derived = {case.id for case in cases}, dict[str, str | None]()
    for case in cases:
        if case.question:
            key = derived_id(case.question, case.history)
            derived[key] = None if key in derived else case.id
    return {key: id_ for key, id_ in derived.items() if id_ is not None and key not in own}


def _missing(case: Row) -> Attempt:
    row = without_outputs(case)
    row.error = _NO_OUTPUT
    return Attempt(row, missing=True)


def _labelled(attempt: Attempt, case: Row) -> Attempt:
    """The case wins on labels. The output keeps what the case does not say."""
    output = attempt.row
    fields = {name: getattr(output, name) for name in (*OUTPUT_FIELDS, *RANKING_FIELDS)}
    # A saved run's labels came from the cases that these replace.
    for name in _ASKED if attempt.saved is not None else _ASKED + _LABELS:
        if getattr(case, name) == getattr(_BLANK, name):
            fields[name] = getattr(output, name)
    if attempt.saved is None and case.answerable:
        fields["answerable"] = output.answerable or bool(case.gold or case.reference)
        fields["reference"] = case.reference or output.reference
        fields["gold"], fields["needs"] = (
            (case.gold, case.needs) if case.gold else (output.gold, output.needs)
        )
    # People's verdicts are about one answer, and say nothing of another.
    same_answer = case.answer is None or case.answer == output.answer
    fields["labels"] = output.labels | (case.labels if same_answer else {})
    fields["metadata"] = output.metadata | (case if same_answer else without_outputs(case)).metadata
    row = attempt.row = changed(case, fields)
    if attempt.saved is not None:
        rests_on_reference = row.references != output.references and any(item.by_id for item in row.gold)
        if (row.gold, row.needs) != (output.gold, output.needs) or rests_on_reference:
            attempt.saved = {}
    return attempt


def unanswered_as_errors(attempts: Iterable[Attempt]) -> Iterator[Attempt]:
    """Among rows that have answers, one without is a failure of the system."""
    for attempt in attempts:
        if attempt.row.answer is None and attempt.row.error is None:
            attempt.row.error = "no answer was recorded"
        yield attempt
