from pathlib import Path
from typing import Annotated

import typer

import ragbench
from ragbench.cli import shared


def export(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="A run folder, or rows in any format.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")],
    format: Annotated[
        str | None, typer.Option(metavar="trec|qrels|csv|jsonl", help="By default, the suffix of --out.")
    ] = None,
    passages: Annotated[
        bool, typer.Option("--passages", help="In a TREC run, name chunks in place of their documents.")
    ] = False,
    columns: shared.Columns = None,
    encoding: shared.Encoding = None,
    set_: shared.Overrides = None,
    as_json: shared.AsJson = False,
) -> None:
    """Write a TREC run, qrels, JSON Lines, or CSV that is safe in a spreadsheet."""
    shared.finish(
        lambda: ragbench.export(
            source,
            out=out,
            format=format,
            passages=passages,
            map=shared.pairs(columns, "--map"),
            encoding=encoding,
            set=shared.overrides(set_),
        ),
        as_json,
    )
