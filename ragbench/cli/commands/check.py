from pathlib import Path
from typing import Annotated

import typer

import ragbench
from ragbench.cli import shared


def check(
    rows: Annotated[
        Path, typer.Argument(metavar="ROWS", help="Answers with their contexts, or a run folder.")
    ],
    max_rate: Annotated[
        float | None, typer.Option(metavar="R", help="Pass if at most this share of answers has a fault.")
    ] = None,
    corpus: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The documents, for contexts that are only ids.")
    ] = None,
    config: shared.ConfigFile = None,
    k: Annotated[
        int | None,
        typer.Option("--k", "-k", metavar="N", help="The window of rows that do not state theirs."),
    ] = None,
    base: Annotated[
        int | None, typer.Option(metavar="0|1", help="The number by which answers cite the first passage.")
    ] = None,
    required: Annotated[
        bool | None,
        typer.Option("--required/--not-required", help="An answer that cites nothing is a fault."),
    ] = None,
    pattern: Annotated[
        str | None,
        typer.Option(metavar="REGEX", help="Your own citation markers; the group is what they cite."),
    ] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML.")] = None,
    columns: shared.Columns = None,
    encoding: shared.Encoding = None,
    set_: shared.Overrides = None,
    ray: shared.Ray = None,
    as_json: shared.AsJson = False,
) -> None:
    """List each citation and figure that does not hold. Exit 1 on any."""
    shared.finish(
        lambda: ragbench.check(
            rows,
            max_rate=max_rate,
            corpus=corpus,
            config=config,
            k=k,
            base=base,
            required=required,
            pattern=pattern,
            junit=junit,
            map=shared.pairs(columns, "--map"),
            encoding=encoding,
            set=shared.overrides(set_),
            ray=ray,
        ),
        as_json,
    )
