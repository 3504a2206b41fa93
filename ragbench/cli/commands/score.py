from pathlib import Path
from typing import Annotated

import typer

import ragbench
from ragbench.cli import shared


def score(
    rows: Annotated[
        Path, typer.Argument(metavar="ROWS", help="Recorded outputs, a run folder or a TREC run.")
    ],
    cases: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The labels, joined on id: cases or qrels.")
    ] = None,
    corpus: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The documents that labels and passages name.")
    ] = None,
    config: shared.ConfigFile = None,
    k: Annotated[
        int | None,
        typer.Option("--k", "-k", metavar="N", help="The window of rows that do not state theirs."),
    ] = None,
    metric: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A retrieval measure, in place of the defaults.")
    ] = None,
    out: shared.Out = None,
    columns: shared.Columns = None,
    encoding: shared.Encoding = None,
    set_: shared.Overrides = None,
    release: shared.Release = False,
    dry_run: shared.DryRun = False,
    ray: shared.Ray = None,
    as_json: shared.AsJson = False,
) -> None:
    """Grade outputs that were recorded elsewhere."""
    shared.finish(
        lambda: ragbench.score(
            rows,
            cases=cases,
            corpus=corpus,
            config=config,
            k=k,
            metrics=metric,
            out=out,
            map=shared.pairs(columns, "--map"),
            encoding=encoding,
            set=shared.overrides(set_),
            release=release,
            dry_run=dry_run,
            ray=ray,
        ),
        as_json,
    )
