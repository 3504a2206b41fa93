"""Any file, list of dicts or frame as raw records."""

import dataclasses
import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ragbench.errors import RagbenchError
from ragbench.files import PathLike
from ragbench.formats.cells import Cells
from ragbench.formats.delimited import delimited_records
from ragbench.formats.json_files import json_values
from ragbench.formats.options import InputSettings
from ragbench.formats.parquet import parquet_rows
from ragbench.formats.streams import OnBadLine, Records, open_bytes, refuse, suffix_of
from ragbench.formats.values import BadValue, plain, shown
from ragbench.formats.workbooks import workbook_records
from ragbench.formats.wrappers import rows_inside
from ragbench.model import Json, Row, row_to_json

Source = PathLike | Iterable[Any]

_LINE_SUFFIXES = (".jsonl", ".ndjson")
_FORMATS = "JSON Lines, JSON, CSV, TSV, Parquet or Excel"


def read_records(
    source: Source, options: InputSettings | None = None, *, on_bad_line: OnBadLine = None
) -> Records:
    """Each record with its place. Cells of CSV and Excel files are text; blank ones but answers are None."""
    if isinstance(source, str | os.PathLike):
        return _file_records(Path(source), options or InputSettings(), on_bad_line)
    if type(source).__module__.startswith(("polars", "pandas")):
        return _numbered(_frame_rows(source), "row", on_bad_line, Cells)
    if isinstance(source, Mapping):
        return _numbered(rows_inside(dict(source)), "row", on_bad_line)
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise RagbenchError(f"Expected a path, a list of dicts or a frame, but found {shown(source)}.")
    return _numbered(source, "row", on_bad_line)


def peeked(records: Records) -> tuple[Json, Records]:
    """The first record, or an empty one, and all the records."""
    first = list(islice(records, 1))
    return first[0][1] if first else {}, chain(first, records)


def _file_records(path: Path, options: InputSettings, on_bad_line: OnBadLine) -> Records:
    suffix = suffix_of(path)
    if path.is_dir():
        raise RagbenchError(f"{path} is a folder. Name a file of rows: {_FORMATS}.")
    if suffix in (".parquet", ".pq"):
        return _numbered(parquet_rows(path), f"{path} row", on_bad_line, Cells)
    if suffix in (".xlsx", ".xlsm", ".xls"):
        return workbook_records(path, options, on_bad_line)
    if suffix in (".yaml", ".yml", ".zip", ".bz2", ".xz", ".zst", ".ods", ".docx", ".pdf", ".xml"):
        raise RagbenchError(f"{path}: rows are not read from {suffix} files. Save them as {_FORMATS}.")
    if suffix in (*_LINE_SUFFIXES, ".json") or (suffix not in (".csv", ".tsv") and _may_be_json(path)):
        return _json_records(path, options, on_bad_line)
    return delimited_records(path, options, on_bad_line)


def _may_be_json(path: Path) -> bool:
    if not path.is_file():  # a pipe can be read only once
        return True
    with open_bytes(path) as file:
        return any(
            line.startswith((b"{", b"[")) for line in file.read(4096).lstrip(b"\xef\xbb\xbf").splitlines()
        )


def _json_records(path: Path, options: InputSettings, on_bad_line: OnBadLine) -> Records:
    values = json_values(path, options.encoding, on_bad_line)
    first = list(islice(values, 2))
    if len(first) == 1 and type(only := first[0][1]) is dict and suffix_of(path) not in _LINE_SUFFIXES:
        first = [(first[0][0], rows_inside(only))]
    for where, value in chain(first, values):
        if type(value) is dict:
            yield where, value
        elif type(value) is list:
            yield from _numbered(value, f"{path if len(first) == 1 else where} item", on_bad_line)
        else:
            refuse(f"{where}: expected an object of fields, but found {shown(value)}.", on_bad_line)


def _frame_rows(frame: Any) -> Iterator[Json]:
    if hasattr(frame, "collect"):
        frame = frame.collect()
    if hasattr(frame, "iter_rows"):
        return frame.iter_rows(named=True)
    if not hasattr(frame, "itertuples"):
        return iter(frame)
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise RagbenchError(f"The frame has two columns named {shown(repeated)}. Rename or remove one.")
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(level=named)
    columns = list(frame.columns)
    return (dict(zip(columns, cells, strict=True)) for cells in frame.itertuples(index=False, name=None))


def _numbered(items: Iterable[Any], unit: str, on_bad_line: OnBadLine, kind: type[Json] = dict) -> Records:
    for number, item in enumerate(items, 1):
        where = item.where if isinstance(item, Row) and item.where else f"{unit} {number}"
        try:
            record = kind(_plain_record(item))
        except BadValue as problem:
            refuse(f"{where}: {problem}.", on_bad_line)
            continue
        if any(value is not None for value in record.values()):
            yield where, record


def _plain_record(item: Any) -> Json:
    if isinstance(item, Row):
        item = row_to_json(item)
    elif hasattr(item, "model_dump"):  # Ragas samples, DeepEval test cases, LangChain documents
        item = item.model_dump()
    elif dataclasses.is_dataclass(item) and not isinstance(item, type):
        item = dataclasses.asdict(item)
    if not isinstance(item, Mapping):
        raise BadValue(f"expected an object of fields, but found {shown(item)}")
    record = {}
    for name, value in item.items():
        try:
            record[plain(str(name))] = plain(value)
        except BadValue as problem:
            raise BadValue(f"{shown(name)}: {problem}") from None
    return record
