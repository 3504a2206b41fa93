from pathlib import Path
from typing import Annotated

import typer

import ragbench
from ragbench.cli import shared


def schema(
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write it to this file.")] = None,
    as_json: shared.AsJson = False,
) -> None:
    """Print the config's JSON Schema, which gives editors completion."""
    shared.finish(lambda: ragbench.schema(out=out), as_json)
