from pathlib import Path
from typing import Annotated

import typer

import ragbench
from ragbench.cli import shared


def validate(
    source: Annotated[
        Path, typer.Argument(metavar="SOURCE", help="A config, a file of cases or a data set's folder.")
    ],
    corpus: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The documents that the gold must be in.")
    ] = None,
    config: shared.ConfigFile = None,
    k: Annotated[
        int | None, typer.Option("--k", "-k", metavar="N", help="How many passages the window holds.")
    ] = None,
    columns: shared.Columns = None,
    encoding: shared.Encoding = None,
    set_: shared.Overrides = None,
    as_json: shared.AsJson = False,
) -> None:
    """Find label errors before a run. Exit 1 on any."""
    shared.finish(
        lambda: ragbench.validate(
            source,
            corpus=corpus,
            config=config,
            k=k,
            map=shared.pairs(columns, "--map"),
            encoding=encoding,
            set=shared.overrides(set_),
        ),
        as_json,
    )
