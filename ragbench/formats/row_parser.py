"""One record as a row."""

import math
from functools import partial
from typing import Any

from ragbench.errors import RagbenchError
from ragbench.formats import evidence
from ragbench.formats.cells import Cells
from ragbench.formats.fields import Reader, reader_for
from ragbench.formats.layout import Column, column_names, row_layout, value_at
from ragbench.formats.limits import TOO_DEEP
from ragbench.formats.names import fold
from ragbench.formats.options import InputSettings
from ragbench.formats.values import Ambiguous, BadValue, plain, shown
from ragbench.model import Json, Row

# The name, field, key, path and looseness of a `layout.Column`, and its reader.
_Plan = list[tuple[str, str, str | None, tuple[str, ...], bool, Reader]]

_REMEMBERED_PLANS = 1024
_JOINED_FIELDS = frozenset({"context_ids", "gold_ids", "gold_quotes", "assert", "scores"})
# Logs use these words for other things.
_COMMON_WORDS = frozenset(
    {"history", "group", "weight", "threshold", "labels", "window", "model", "usage", "scores", "time", "arm"}
)


class RowParser:
    """Works out once, for each set of columns, how to read them. A row without an id gets an empty one."""

    def __init__(self, options: InputSettings, taken: set[str], *, is_log: bool) -> None:
        self._options, self._taken, self._is_log = options, taken, is_log
        self._plans: dict[tuple[Any, ...], _Plan] = {}

    def parse(self, record: Json, where: str) -> Row:
        try:
            fields = _assembled(_fields(self._plan(record), record))
            if "id" not in fields and "question" not in fields and not self._is_log:
                _refuse_unless_only_outputs(fields, record)
        except BadValue as problem:
            raise RagbenchError(f"{where}: {problem}.") from None
        except RecursionError:
            raise RagbenchError(f"{where}: {TOO_DEEP}.") from None
        fields.setdefault("id", "")
        return Row(**fields, where=where)

    def _plan(self, record: Json) -> _Plan:
        shape = (type(record), *record)
        if (plan := self._plans.get(shape)) is None:
            layout = row_layout(tuple(record), self._options.map, self._taken)
            plan = [
                (one.name, one.field, one.key, one.path, one.loose, self._reader(one, type(record) is Cells))
                for one in layout
            ]
            if len(self._plans) < _REMEMBERED_PLANS:
                self._plans[shape] = plan
        return plan

    def _reader(self, column: Column, in_cells: bool) -> Reader:
        read = reader_for(column, self._options, in_cells)
        # What is asked of a log does not rest on its labels or passages.
        return partial(_unless_misnamed, column, read) if column.resembles and not self._is_log else read


def _unless_misnamed(column: Column, read: Reader, value: Any) -> Any:
    """Metadata, unless the value could be that of a missing field whose name is close to the column's."""
    if value in ("", []) or (fold(column.name) == "context" and not _may_be_passages(value)):
        return read(value)
    options = " or ".join(f"--map {field}={column.name}" for field in column.resembles)
    raise BadValue(
        f'not a field, but close to "{column.resembles[0]}", which the row lacks. '
        f"Read it with {options}, or set it aside with --map metadata={column.name}"
    )


def _may_be_passages(value: Any) -> bool:
    """A `context` that is an object or a word or two, such as "web", tells where the question was asked."""
    return type(value) is list or (type(value) is str and (len(value.split()) > 2 or len(value) > 20))


def _fields(plan: _Plan, record: Json) -> Json:
    fields: Json = {}
    for name, field, key, path, loose, read in plan:
        value = value_at(record[name], path) if path else record[name]
        try:
            if value is None or (value := read(value)) is None:
                continue
        except BadValue as problem:
            if loose and not isinstance(problem, Ambiguous):
                fields.setdefault("metadata", {})[name] = plain(record[name])
                continue
            aside = f". If the column means something else, set it aside with --map metadata={name}"
            raise BadValue(f"{name}: {problem}{aside if field in _COMMON_WORDS else ''}") from None
        if key is not None:
            fields.setdefault(field, {})[key] = value
        elif field not in fields:
            fields[field] = value
        elif type(value) is dict:
            fields[field] |= value
        elif fields[field] not in (value, [value]) and [fields[field]] != value:
            first = next(step[0] for step in plan if step[1] == field and record[step[0]] is not None)
            raise BadValue(
                f"the columns {shown(first)} and {shown(name)} both give the {field}, and differ. "
                f"Choose with --map {field}={first} or --map {field}={name}"
            )
    return fields


def _refuse_unless_only_outputs(fields: Json, record: Json) -> None:
    """Outputs can be graded without a question. But an unread column of text may well hold it."""
    unread = [name for name, value in fields.get("metadata", {}).items() if type(value) is str]
    if unread or not fields.keys() & {"answer", "contexts"}:
        likely = max(
            (name for name in unread if name in record), key=lambda one: len(record[one]), default="COLUMN"
        )
        raise BadValue(
            f"found no question and no id (the columns: {column_names(record)}). "
            f"Add one, or name its column, as in --map question={'prompt' if 'prompt' in fields else likely}"
        )


def _assembled(fields: Json) -> Json:
    if type(fields.get("question")) is list:
        fields = _last_exchange(fields.pop("question")) | fields
    if not _JOINED_FIELDS.isdisjoint(fields):
        _join_columns(fields)
    if fields.get("retrieved", math.inf) < len(fields.get("contexts", ())):  # it counts something else
        fields.setdefault("metadata", {})["retrieved"] = fields.pop("retrieved")
    if "retrieved" in fields:
        evidence.check_ranks(fields.get("contexts", []), fields["retrieved"])
    elif "contexts" in fields:
        evidence.without_ranks(fields["contexts"])
    return fields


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
