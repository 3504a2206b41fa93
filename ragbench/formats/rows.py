"""Rows, from any file, list of dicts or frame."""

import os
from collections import Counter
from collections.abc import Iterator
from functools import cache
from hashlib import blake2b
from typing import Any

import orjson

from ragbench.errors import RagbenchError
from ragbench.formats import evidence
from ragbench.formats.mapping import checked, mapped_fields
from ragbench.formats.options import InputSettings
from ragbench.formats.row_parser import RowParser
from ragbench.formats.spans import holds_spans
from ragbench.formats.squad import article_cases, is_article
from ragbench.formats.streams import OnBadLine, Records, refuse
from ragbench.formats.tables import Source, peeked, read_records
from ragbench.formats.traces import trace_records
from ragbench.formats.values import BadValue, expected, plain, shown
from ragbench.model import Json, Passage, Row


def read_rows(
    source: Source,
    options: InputSettings | None = None,
    *,
    on_bad_line: OnBadLine = None,
    joined: bool = False,
) -> Iterator[Row]:
    """Stream rows with unique ids.

    Given `on_bad_line`, the source is a log: a broken row is reported to it and skipped, and a row needs
    no question. `joined` says that another file may hold some of the columns that `options.map` names.
    """
    options = options or InputSettings()
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "the rows"
    records = _flat(read_records(source, options, on_bad_line=on_bad_line), name, on_bad_line)
    taken: set[str] = set()
    if options.map:
        taken, records = mapped_fields(checked(records, options.map, name, joined), options.map)
    parser, ids = RowParser(options, taken, is_log=on_bad_line is not None), _Ids()
    for where, record in records:
        try:
            row = ids.admit(parser.parse(record, where))
        except RagbenchError as error:
            refuse(str(error), on_bad_line)
        else:
            yield row


def _flat(records: Records, name: str, on_bad_line: OnBadLine) -> Records:
    """One record for each row, also where a row is part of an article or is spread over spans."""
    first, records = peeked(records)
    if is_article(first):
        return article_cases(records)
    return trace_records(records, name, on_bad_line) if holds_spans(first) else records


class _Ids:
    def __init__(self) -> None:
        # The numbers of lines, not their names, since a million of these are held.
        self._first_line: dict[str, int] = {}
        self._repeats: Counter[str] = Counter()

    def admit(self, row: Row) -> Row:
        if not row.id:
            row.id = stem = derived_id(row.question, row.history)
            while row.id in self._first_line:
                self._repeats[stem] += 1
                row.id = f"{stem}-{self._repeats[stem] + 1}"
        place, _, number = row.where.rpartition(" ")
        if row.id in self._first_line:
            first = f"{place.rpartition(' ')[2]} {self._first_line[row.id]}"
            raise RagbenchError(
                f"{row.where}: duplicate id {shown(row.id)}, first used at {first}. "
                "Give each row its own, or have ids derived from the questions with --map metadata=id."
            )
        self._first_line[row.id] = int(number) if number.isdecimal() else 0
        return row


@cache
def _default_parser() -> RowParser:
    return RowParser(InputSettings(), set(), is_log=False)


def parse_row(record: Json, where: str) -> Row:
    """One record of JSON values as a row: the inverse of `row_to_json`."""
    row = _default_parser().parse(record, where)
    row.id = row.id or derived_id(row.question, row.history)
    return row


def parse_passages(value: Any, where: str) -> list[Passage]:
    """A ranking as a retriever returned it. A bare string is a passage's text."""
    try:
        value = plain(value)
        if type(value) not in (list, str, dict):
            raise expected("a list of passages", value)
        return evidence.without_ranks(evidence.passages(value if type(value) is list else [value]))
    except BadValue as problem:
        raise RagbenchError(f"{where}: {problem}.") from None


def derived_id(question: str, history: list[Json]) -> str:
    return blake2b(orjson.dumps([question, history]), digest_size=8).hexdigest()
