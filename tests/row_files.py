"""Rows written as other programs write them, and read back as JSON."""

import csv
import json
from pathlib import Path

import pytest
import xlsxwriter

from ragbench import RagbenchError
from ragbench.formats.options import InputSettings
from ragbench.formats.rows import read_rows
from ragbench.model import row_to_json


def saved(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(source, **options):
    return [row_to_json(row) for row in read_rows(source, InputSettings(**options))]


def refusal(source, **options):
    with pytest.raises(RagbenchError) as caught:
        read(source, **options)
    return str(caught.value)


def as_grid(rows, spell=json.dumps):
    header = list(dict.fromkeys(name for row in rows for name in row))
    cells = ([row.get(name) for name in header] for row in rows)
    return [
        header,
        *([spell(cell) if isinstance(cell, list | dict) else cell for cell in line] for line in cells),
    ]


def save_csv(name, grid, **dialect):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, **dialect).writerows(grid)
    return Path(name)


def save_workbook(name, **sheets):
    with xlsxwriter.Workbook(name, {"strings_to_formulas": False, "default_date_format": "dd/mm/yy"}) as book:
        for title, grid in sheets.items():
            sheet = book.add_worksheet(title)
            for number, line in enumerate(grid):
                sheet.write_row(number, 0, line)
    return Path(name)
