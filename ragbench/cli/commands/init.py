from pathlib import Path
from typing import Annotated

import typer

import ragbench
from ragbench.cli.shared import AsJson, finish

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="Where to write. No file is ever overwritten.")]


def init(folder: Folder, as_json: AsJson = False) -> None:
    """Write a working example to edit: a config, documents, cases and answers."""
    finish(lambda: ragbench.init(folder), as_json)
