"""Rows from wherever a verb may be pointed."""

from collections.abc import Iterator
from typing import Any

from ragbench.formats.options import InputSettings
from ragbench.formats.rows import read_rows
from ragbench.formats.run_folder import is_run, open_run
from ragbench.model import Row


def rows_of(source: Any, options: InputSettings | None = None) -> Iterator[Row]:
    """From a file, a list of dicts, a frame or a saved run."""
    return open_run(source).rows() if is_run(source) else read_rows(source, options)
