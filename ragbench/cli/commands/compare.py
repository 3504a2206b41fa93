from pathlib import Path
from typing import Annotated

import typer

import ragbench
from ragbench.cli.shared import AsJson, finish

Base = Annotated[Path, typer.Argument(help="The run folder to compare against.")]
Candidate = Annotated[Path, typer.Argument(help="The run folder with the change.")]
Html = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write a page with the changed cases side by side.")
]
Calls = Annotated[
    bool, typer.Option(help="Call the runs' systems again, to confirm changes and settle their stage.")
]


def compare(
    base: Base, candidate: Candidate, html: Html = None, calls: Calls = True, as_json: AsJson = False
) -> None:
    """Compare two runs, and name the stage that regressed."""
    finish(lambda: ragbench.compare(base, candidate, html=html, calls=calls), as_json)
