"""Records from CSV and TSV. Every cell stays text, so the id 0042 keeps its zeros."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Literal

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
        lines = streams.bounded_lines(file, path)
        top = list(islice(lines, HEADER_WITHIN))
        delimiter = options.delimiter
        if top and (declared := re.fullmatch(r'"?sep=(.)"?\r?\n', top[0])):  # Excel's own convention
            delimiter, top[0] = declared[1], "\n"
        usual = ",;\t|" if streams.suffix_of(path) == ".csv" else "\t,;|"
        headers = {one: _header(top, one, options.map) for one in delimiter or usual}
        delimiter = max(headers, key=lambda one: _fit(headers[one], options.map))
        # Spans point into text, so its leading spaces stay unless the header has them too.
        spaced = any(cell.startswith(" ") for cell in headers[delimiter][1:])
        grid = _grid(_Lines(chain(top, lines), str(path)), delimiter, spaced, options, on_bad_line)
        yield from grid_records(grid, options.map, on_bad_line)


def _header(top: list[str], delimiter: str, mapping: dict[str, str]) -> Line:
    lines: list[Line] = [[]]
    with suppress(csv.Error):
        lines.extend(csv.reader((line[:10_000] for line in top), delimiter=delimiter))
    return lines[header_position(lines, mapping)]


def _fit(header: Line, mapping: dict[str, str]) -> tuple[int, int]:
    """The right delimiter gives the header that names the most fields, or else has the most columns."""
    known = known_names(header, mapping)
    return known, 0 if known else len(header)


class _Lines:
    """Feeds the CSV parser, and can give again the lines that an unclosed quotation mark swallowed."""

    def __init__(self, lines: Iterator[str], name: str) -> None:
        self._lines, self._name = lines, name
        self._again: deque[str] = deque()
        self._number, self._size = 1, 0
        self.row: list[str] = []

    def __iter__(self) -> _Lines:
        return self

    def __next__(self) -> str:
        if self.row and self._again:  # a line is swallowed at most once, so that time stays linear
            raise StopIteration
        line = self._again.popleft() if self._again else next(self._lines)
        self.row.append(line)
        self._size += len(line)
        if self._size > MAX_ROW_CHARACTERS:
            raise RagbenchError(f"{self.where}: {streams.row_too_long()}")
        return line

    @property
    def where(self) -> str:
        return f"{self._name} line {self._number}"

    def start_row(self) -> None:
        self._number += len(self.row)
        self.row, self._size = [], 0

    def end_row_at_its_first_line(self) -> None:
        self._again.extendleft(reversed(self.row[1:]))
        del self.row[1:]


def _grid(
    lines: _Lines, delimiter: str, spaced: bool, options: InputSettings, on_bad_line: OnBadLine
) -> Iterator[tuple[str, Line]]:
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if options.quotes else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, strict=True, skipinitialspace=spaced)
    while True:
        lines.start_row()
        problem = None
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            lines.end_row_at_its_first_line()
            # Most TSV files quote nothing, and a quotation mark in them is text.
            cells = lines.row[0].rstrip("\r\n").split(delimiter)
            if delimiter != "\t":
                problem = (
                    "a quotation mark opens a cell and does not close at its end. "
                    'Put the whole cell in quotation marks, and double those inside it: "say ""hi""".'
                )
        if problem := streams.decoding_problem("".join(lines.row), options.encoding) or problem:
            refuse(f"{lines.where}: {problem}", on_bad_line)
        else:
            yield lines.where, [unguarded(cell) for cell in cells]
