from pathlib import Path
from typing import Annotated

import typer

import ragbench
from ragbench.cli.shared import AsJson, finish

Runs = Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders, oldest first.")]
Page = Annotated[
    Path | None, typer.Option(metavar="PATH", help="The HTML page to write, or a folder for it.")
]


def report(runs: Runs, out: Page = None, as_json: AsJson = False) -> None:
    """Render saved runs again. Several runs also get a page with their trend."""
    finish(lambda: ragbench.report(*runs, out=out), as_json)
