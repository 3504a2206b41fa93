"""Records from an Excel workbook."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING

from ragbench.errors import RagbenchError, nearest
from ragbench.formats.grids import HEADER_WITHIN, Line, grid_records, header_position, known_names, width
from ragbench.formats.limits import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES, MEGABYTE
from ragbench.formats.options import InputSettings, setting
from ragbench.formats.streams import OnBadLine, Records, expands_too_far, read_bytes

if TYPE_CHECKING:
    from fastexcel import ExcelSheet

# With its markup. The limit on cells bounds what shorter ones can take.
_SHORT_STRING_BYTES = 40


def workbook_records(path: Path, options: InputSettings, on_bad_line: OnBadLine) -> Records:
    import fastexcel

    content = read_bytes(path)
    try:
        _check_size(content, path)
        book = fastexcel.read_excel(content)
        if options.sheet is not None and options.sheet not in book.sheet_names:
            hint = nearest(options.sheet, book.sheet_names) or f" (its sheets: {', '.join(book.sheet_names)})"
            raise RagbenchError(f'{path} has no sheet "{options.sheet}"{hint}.')
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in ([options.sheet] if options.sheet else book.sheet_names)
        ]
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise RagbenchError(
            f"{path}: cannot be read as a workbook ({cause}). Save it again as .xlsx, without a password."
        ) from None
    sheet = sheets[0] if len(sheets) == 1 else _sheet_with_rows(sheets, path, options.map)
    name = f'{path} sheet "{sheet.name}"' if len(book.sheet_names) > 1 else str(path)
    lines = ((f"{name} row {number}", line) for number, line in enumerate(_lines(sheet), 1))
    yield from grid_records(lines, options.map, on_bad_line)


def _lines(sheet: ExcelSheet) -> Iterator[Line]:
    return sheet.to_polars().iter_rows()


def _sheet_with_rows(sheets: list[ExcelSheet], path: Path, mapping: dict[str, str]) -> ExcelSheet:
    """The one visible sheet whose header names fields. Notes and charts may stand beside it."""
    named: dict[str, int] = {}
    for sheet in sheets:
        top = list(islice(filter(width, _lines(sheet)), HEADER_WITHIN))
        if top and sheet.visible == "visible":
            named[sheet.name] = min(2, known_names(top[header_position(top, mapping)], mapping))
    likeliest = [sheet for sheet in sheets if named.get(sheet.name) == max(named.values(), default=None)]
    if named and len(likeliest) > 1:
        names = ", ".join(f'"{sheet.name}"' for sheet in likeliest)
        raise RagbenchError(
            f"{path}: the sheets {names} could each hold the rows. "
            f"Keep one, or choose it with {setting('sheet', 'NAME')}."
        )
    return likeliest[0]


def _check_size(content: bytes, path: Path) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far from the rest can take all memory."""
    if not content.startswith(b"PK"):  # the old .xls format, whose sheets are small
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise expands_too_far(path, MAX_WORKBOOK_BYTES)
        sizes, shared = _shared_string_sizes(archive), 0
        for member in archive.infolist():
            with archive.open(member) as part:
                column, row, used = _survey(part, sizes)
            # A text that repeats is stored once, and loaded once for each cell.
            if (shared := shared + used) > MAX_WORKBOOK_BYTES:
                raise expands_too_far(path, MAX_WORKBOOK_BYTES)
            columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(column)))
            if columns * row > MAX_SHEET_CELLS:
                raise RagbenchError(
                    f"{path}: a sheet reaches to column {column.decode()} and row {row:,}, past the limit of "
                    f"{MAX_SHEET_CELLS:,} cells. Delete stray cells, or save the sheet as CSV."
                )


def _shared_string_sizes(archive: zipfile.ZipFile) -> dict[int, int]:
    """The bytes of each long shared string, by its number."""
    sizes: dict[int, int] = {}
    for name in archive.namelist():
        if name.lower().endswith("sharedstrings.xml"):
            with archive.open(name) as part:
                number, opened_at = -1, 0
                for offset, block in _blocks(part):
                    for tag in re.finditer(rb"<(?:\w{1,20}:)?si[ />]|</(?:\w{1,20}:)?sst>", block):
                        if (size := offset + tag.start() - opened_at) > _SHORT_STRING_BYTES:
                            sizes[number] = size
                        number, opened_at = number + 1, offset + tag.start()
    return sizes


def _survey(xml: IO[bytes], sizes: dict[int, int]) -> tuple[bytes, int, int]:
    """A sheet's last column and row, and the bytes of the shared strings in its cells."""
    filled = re.compile(rb'[<:]c r="([A-Z]{1,3})(\d{1,7})"[^<>/]{0,80}>')
    shared = re.compile(rb't="s"[^<>]{0,80}>\s{0,80}<(?:\w{1,20}:)?v>(\d{1,9})<')
    columns, last_row, used = {b""}, 0, 0
    for _, block in _blocks(xml):
        cells = filled.findall(block)
        columns.update(column for column, _ in cells)
        last_row = max([last_row, *(int(row) for _, row in cells)])
        used += sum(sizes.get(int(number), 0) for number in shared.findall(block))
    return max(columns, key=lambda column: (len(column), column)), last_row, used


def _blocks(xml: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each block with its offset. It ends with a cell or a string, where one ends near."""
    offset, rest = 0, b""
    while block := xml.read(MEGABYTE):
        block = rest + block
        cut = max(block.rfind(b"c>", -1000) + 2, block.rfind(b"si>", -1000) + 3)
        cut = cut if cut > 2 else len(block)
        yield offset, block[:cut]
        offset, rest = offset + cut, block[cut:]
    yield offset, rest
