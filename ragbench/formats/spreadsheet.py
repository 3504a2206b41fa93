"""CSV that is safe to open in a spreadsheet: no text becomes a formula."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

from ragbench.files import PathLike, to_json, write_file
from ragbench.formats.values import plain
from ragbench.model import Json

# Apostrophes count, so that text which already begins with one reads back with it.
_FORMULA = re.compile(r"'*+(?:[\t\r\n]|\s*+[=+\-@＝＋－＠])")


def write_csv(path: PathLike, records: Iterable[Json]) -> None:
    """Lists and objects are written as JSON. The byte-order mark tells Excel that the file is UTF-8."""
    table = list(records)
    columns = list(dict.fromkeys(column for record in table for column in record))
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(record.get(column)) for column in columns] for record in table)
    write_file(path, text.getvalue().encode("utf-8-sig"))


def _cell(value: Any) -> Any:
    value = value if type(value) in (list, dict) else plain(value)
    if isinstance(value, bool | list | dict):
        return to_json(value).decode().rstrip()
    if value is None or isinstance(value, int | float):
        return value
    return f"'{value}" if _FORMULA.match(str(value)) else str(value)


def unguarded(cell: str) -> str:
    """A cell without the apostrophe that `write_csv` put before it."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
