"""Records from a grid of cells, CSV or Excel, with its header somewhere near the top."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import Any

from ragbench.errors import RagbenchError, counted
from ragbench.formats.cells import Cells
from ragbench.formats.layout import row_layout
from ragbench.formats.names import KNOWN_COLUMNS, fold
from ragbench.formats.streams import OnBadLine, Records, refuse
from ragbench.formats.values import shown

Line = Sequence[Any]

HEADER_WITHIN = 30


def is_blank(cell: Any) -> bool:
    return cell is None or (type(cell) is str and not cell.strip())


def width(line: Line) -> int:
    return next((count for count in range(len(line), 0, -1) if not is_blank(line[count - 1])), 0)


def known_names(line: Line, mapping: dict[str, str]) -> int:
    mapped = {fold(column) for column in mapping.values()}
    cells = {fold(cell) for cell in line if type(cell) is str and 0 < len(cell) < 100}
    return len(cells & (KNOWN_COLUMNS | mapped))


def header_position(top: Sequence[Line], mapping: dict[str, str]) -> int:
    """The line that names the most fields. A title may stand above it, but no line as wide as the table."""
    widths = [width(line) for line in top]
    candidates = range(widths.index(max(widths)) + 1)
    if max(widths) == 1:  # a title is as wide as a table of one column
        candidates = range(min(len(top), 4))
    return max(candidates, key=lambda position: (known_names(top[position], mapping), widths[position]))


def grid_records(
    lines: Iterator[tuple[str, Line]], mapping: dict[str, str], on_bad_line: OnBadLine
) -> Records:
    lines = (line for line in lines if width(line[1]))
    top = list(islice(lines, HEADER_WITHIN))
    if not top:
        return
    position = header_position([line for _, line in top], mapping)
    header_where, header = top[position]
    names = _column_names(header, header_where)
    columns = {one.field: one.name for one in row_layout(tuple(names), mapping, set()) if not one.path}
    answer, error = columns.get("answer", ""), columns.get("error", "")
    has_answers = any(_record(names, line).get(answer) is not None for _, line in top[position + 1 :])
    for (where, line), following in pairwise(chain(top[position + 1 :], lines, [("", ())])):
        if not following[1] and _is_total(line):
            break
        if line == header and len(names) > 1:  # files that were joined together
            continue
        if width(line) > len(names) or (len(line) == 1 and len(names) > 1):
            problem = f"{counted(width(line), 'cell')}, but the header has {len(names)}"
            fix = "Remove what is not a row, and put quotation marks around text that holds a separator"
            refuse(f"{where}: {problem}. {fix}.", on_bad_line)
            continue
        record = _record(names, line)
        if record.get(answer) is not None:
            has_answers = True
        elif has_answers and record.get(error) is None:
            record[answer] = ""  # a table cannot spell an empty answer in any other way
        yield where, record


def _record(names: list[str], line: Line) -> Cells:
    record = Cells(dict.fromkeys(names))
    record.update((name, cell) for name, cell in zip(names, line, strict=False) if not is_blank(cell))
    record.pop("", None)
    return record


def _is_total(line: Line) -> bool:
    label, *numbers = (str(cell) for cell in line if not is_blank(cell))
    is_named = fold(label) in ("total", "totals", "grandtotal", "sum", "average", "mean")
    return is_named and bool(numbers) and all(re.fullmatch(r"[\d\s.,%+-]+", cell) for cell in numbers)


def _column_names(header: Line, where: str) -> list[str]:
    """A first column without a name is pandas' index, and is dropped."""
    names = ["" if is_blank(cell) else str(cell).strip() for cell in header[: width(header)]]
    names[1:] = [name or f"column {number}" for number, name in enumerate(names[1:], 2)]
    seen = set()
    for name in names:
        if name in seen:
            raise RagbenchError(f"{where}: two columns are named {shown(name)}. Rename or remove one.")
        seen.add(name)
    return names
