"""Records from CSV and TSV. Every cell stays text, so the id 0042 keeps its zeros."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from ragbench.errors import RagbenchError
from ragbench.formats import streams
from ragbench.formats.grids import HEADER_WITHIN, Line, grid_records, header_position, known_names
from ragbench.formats.limits import MAX_ROW_CHARACTERS
from ragbench.formats.options import InputSettings
from ragbench.formats.spreadsheet import unguarded
from ragbench.formats.streams import OnBadLine, Records, refuse


def delimited_records(path: Path, options: InputSettings, on_bad_line: OnBadLine) -> Records:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    with streams.open_text(path, options.encoding) as file:
        lines = _decoded(streams.bounded_lines(file, path), path, options.encoding)
        top = list(islice(lines, HEADER_WITHIN))
        delimiter = options.delimiter
        if top and (declared := re.fullmatch(r'"?sep=(.)"?\r?\n', top[0])):  # Excel's own convention
            delimiter, top[0] = declared[1], "\n"
        delimiter = delimiter or _delimiter(top, path, options.map)
        grid = _grid(chain(top, lines), path, delimiter, options.quotes, on_bad_line)
        yield from grid_records(grid, options.map, on_bad_line)


def _decoded(lines: Iterable[str], path: Path, encoding: str | None) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if problem := streams.decoding_problem(line, encoding):
            raise RagbenchError(f"{path} line {number}: {problem}")
        yield line


def _delimiter(top: list[str], path: Path, mapping: dict[str, str]) -> str:
    """The one under which the header names the most fields, or else has the most columns."""

    def fit(delimiter: str) -> tuple[int, int]:
        lines: list[Line] = [[]]
        with suppress(csv.Error):
            lines.extend(csv.reader(top, delimiter=delimiter, skipinitialspace=True))
        header = lines[header_position(lines, mapping)]
        known = known_names(header, mapping)
        return known, 0 if known else len(header)

    return max("\t,;|" if streams.suffix_of(path) in (".tsv", ".tab") else ",;\t|", key=fit)


def _grid(
    lines: Iterable[str], path: Path, delimiter: str, quotes: bool, on_bad_line: OnBadLine
) -> Iterator[tuple[str, Line]]:
    quoting = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, strict=True, skipinitialspace=True)
    while True:
        where = f"{path} line {reader.line_num + 1}"
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise RagbenchError(f"{where}: {streams.row_too_long()}") from None
            refuse(
                f"{where}: a quotation mark opens a cell and does not close it ({error}). Double the marks "
                "inside a quoted cell, or set input.quotes to false if this file quotes nothing.",
                on_bad_line,
            )
            continue
        yield where, [unguarded(cell) for cell in cells]
