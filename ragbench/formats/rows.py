"""Rows, from any file, list of dicts or frame."""

from collections import Counter
from collections.abc import Iterator
from hashlib import blake2b
from typing import Any

import orjson

from ragbench.errors import RagbenchError
from ragbench.formats import evidence
from ragbench.formats.cells import Cells
from ragbench.formats.fields import Reader, reader_for
from ragbench.formats.layout import Column, column_names, row_layout, value_at
from ragbench.formats.options import InputSettings
from ragbench.formats.streams import OnBadLine, refuse
from ragbench.formats.tables import Source, read_records
from ragbench.formats.values import BadValue, expected, plain, shown
from ragbench.model import Json, Passage, Row

_Step = tuple[str, str, str | None, tuple[str, ...], Reader]
_REMEMBERED_LAYOUTS = 1024
_NEEDS_ASSEMBLY = frozenset({"context_ids", "gold_ids", "gold_quotes", "assert", "scores"})


def read_rows(
    source: Source, options: InputSettings | None = None, *, on_bad_line: OnBadLine = None
) -> Iterator[Row]:
    """Stream rows with unique ids. Given `on_bad_line`, a broken row is reported to it and skipped."""
    parser = _Parser(options or InputSettings())
    first_seen: dict[str, str] = {}
    repeats: Counter[str] = Counter()
    for where, record in read_records(source, options, on_bad_line=on_bad_line):
        plan = parser.plan(record, where)
        try:
            row = _parse(plan, record, where)
        except RagbenchError as error:
            refuse(str(error), on_bad_line)
            continue
        if not row.id:
            stem = derived_id(row.question, row.history)
            repeats[stem] += 1
            row.id = stem if repeats[stem] == 1 else f"{stem}-{repeats[stem]}"
        if row.id in first_seen:
            problem = f"the id {shown(row.id)} is also that of {first_seen[row.id]}"
            fix = "Give each row its own, or have ids derived from the questions with --map metadata=id"
            refuse(f"{where}: {problem}. {fix}.", on_bad_line)
            continue
        first_seen[row.id] = where
        yield row


def parse_row(record: Json, where: str) -> Row:
    """One record of JSON values as a row: the inverse of `row_to_json`."""
    row = _parse(_DEFAULT_PARSER.plan(record, where), record, where)
    row.id = row.id or derived_id(row.question, row.history)
    return row


def parse_passages(value: Any, where: str) -> list[Passage]:
    """A ranking as a retriever returned it. A bare string is a passage's text."""
    try:
        value = plain(value)
        if type(value) not in (list, str, dict):
            raise expected("a list of passages", value)
        return evidence.passages(value if type(value) is list else [value])
    except BadValue as problem:
        raise RagbenchError(f"{where}: {problem}.") from None


def derived_id(question: str, history: list[Json]) -> str:
    return blake2b(orjson.dumps([question, history]), digest_size=8).hexdigest()


class _Parser:
    """Works out once, for each set of columns, how to read them."""

    def __init__(self, options: InputSettings | None = None) -> None:
        self._options = options
        self._plans: dict[tuple[Any, ...], list[_Step]] = {}

    def plan(self, record: Json, where: str) -> list[_Step]:
        shape = (type(record), *record)
        if (plan := self._plans.get(shape)) is None:
            options = self._options or InputSettings()
            try:
                layout = row_layout(tuple(record), options.map)
            except BadValue as problem:
                raise RagbenchError(f"{where}: {problem}.") from None
            plan = [(*column, reader_for(column, options, type(record) is Cells)) for column in layout]
            if len(self._plans) < _REMEMBERED_LAYOUTS:
                self._plans[shape] = plan
        return plan


_DEFAULT_PARSER = _Parser()


def _parse(plan: list[_Step], record: Json, where: str) -> Row:
    fields: Json = {}
    for name, field, key, path, read in plan:
        value = value_at(record[name], path) if path else record[name]
        try:
            if value is None or (value := read(value)) is None:
                continue
        except BadValue as problem:
            raise RagbenchError(f"{where}: {name}: {problem}.") from None
        if key is not None:
            fields.setdefault(field, {})[key] = value
        elif field not in fields:
            fields[field] = value
        elif type(value) is dict:
            fields[field] |= value
        elif fields[field] != value:
            raise RagbenchError(f"{where}: {_two_columns(plan, Column(name, field))}.")
    try:
        return _assemble(fields, record, where)
    except BadValue as problem:
        raise RagbenchError(f"{where}: {problem}.") from None


def _two_columns(plan: list[_Step], second: Column) -> str:
    first = next(name for name, field, *_ in plan if field == second.field)
    return (
        f"the columns {shown(first)} and {shown(second.name)} both give the {second.field}, and differ. "
        f"Choose with --map {second.field}={first} or --map {second.field}={second.name}"
    )


def _assemble(fields: Json, record: Json, where: str) -> Row:
    if type(fields.get("question")) is list:
        fields = _last_exchange(fields.pop("question")) | fields
    if not _NEEDS_ASSEMBLY.isdisjoint(fields):
        _join_columns(fields)
    if "id" not in fields and "question" not in fields and ("answer" not in fields or "metadata" in fields):
        raise BadValue(
            f"found no question and no id among the columns {column_names(record)}. "
            "Name the column with --map question=COLUMN"
        )
    fields.setdefault("id", "")
    return Row(**fields, where=where)


def _last_exchange(conversation: list[Json]) -> Json:
    asked = [position for position, turn in enumerate(conversation) if turn["role"] == "user"]
    if not asked:
        raise BadValue('the conversation has no turn whose role is "user"')
    fields = {"question": conversation[asked[-1]]["content"], "history": conversation[: asked[-1]]}
    if conversation[-1]["role"] == "assistant":
        fields["answer"] = conversation[-1]["content"]
    return fields


def _join_columns(fields: Json) -> None:
    context_ids, ids, quotes = (fields.pop(name, None) for name in ("context_ids", "gold_ids", "gold_quotes"))
    if context_ids is not None and (context_ids or "contexts" not in fields):
        fields["contexts"] = evidence.with_ids(fields.get("contexts"), context_ids)
    # Ids can be matched only where the passages have them. Quotes outlast a change of chunker.
    if not fields.get("gold") and (ids or quotes):
        fields["gold"] = (ids or quotes) if context_ids else (quotes or ids)
    if "assert" in fields:
        fields["assertions"] = fields.pop("assert")
    if "scores" in fields:
        fields["recorded_scores"] = fields.pop("scores")
