"""Any file, list of dicts or frame as raw records."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ragbench.errors import RagbenchError
from ragbench.files import PathLike
from ragbench.formats.delimited import delimited_records
from ragbench.formats.json_files import json_values
from ragbench.formats.options import InputSettings
from ragbench.formats.streams import OnBadLine, Records, refuse, suffix_of
from ragbench.formats.values import BadValue, plain, shown
from ragbench.model import Row, row_to_json

Source = PathLike | Iterable[Any]


def read_records(
    source: Source, options: InputSettings | None = None, *, on_bad_line: OnBadLine = None
) -> Records:
    """Each record with its place. Cells of a CSV file are text, and blank ones are None."""
    options = options or InputSettings()
    if not isinstance(source, str | os.PathLike):
        yield from _objects(source)
        return
    path = Path(source)
    if suffix_of(path) in (".csv", ".tsv"):
        yield from delimited_records(path, options, on_bad_line)
        return
    for where, value in json_values(path, options.encoding, on_bad_line):
        if type(value) is dict:
            yield where, value
        elif type(value) is list:
            yield from _objects(value)
        else:
            refuse(f"{where}: expected an object, but found {shown(value)}.", on_bad_line)


def _objects(items: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    for number, item in enumerate(items, 1):
        if isinstance(item, Row):
            yield item.where or f"row {number}", row_to_json(item)
        elif isinstance(item, Mapping):
            try:
                yield f"row {number}", plain(item)
            except BadValue as problem:
                raise RagbenchError(f"row {number}: {problem}.") from None
