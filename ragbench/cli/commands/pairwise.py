from pathlib import Path
from typing import Annotated

import typer

import ragbench
from ragbench.cli import shared


def pairwise(
    runs: Annotated[
        list[Path],
        typer.Argument(help="Two or more runs or files of answers; or files of recorded verdicts."),
    ],
    config: shared.ConfigFile = None,
    criterion: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What makes an answer better.")
    ] = None,
    pairs_per_case: Annotated[
        int | None, typer.Option(metavar="N", help="Judge only this many pairs of runs on each case.")
    ] = None,
    anchor: Annotated[
        tuple[Path, Path] | None,
        typer.Option(metavar="RUN RUN", help="Two frozen runs, judged afresh to show drift in the judge."),
    ] = None,
    anchor_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where the anchor's first verdicts are kept.")
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each verdict, as JSON Lines.")
    ] = None,
    columns: shared.Columns = None,
    encoding: shared.Encoding = None,
    set_: shared.Overrides = None,
    dry_run: shared.DryRun = False,
    as_json: shared.AsJson = False,
) -> None:
    """Have a judge choose between runs' answers, blind and in both orders."""
    shared.finish(
        lambda: ragbench.pairwise(
            *runs,
            config=config,
            criterion=criterion,
            pairs_per_case=pairs_per_case,
            anchor=anchor,
            anchor_file=anchor_file,
            save=save,
            map=shared.pairs(columns, "--map"),
            encoding=encoding,
            set=shared.overrides(set_),
            dry_run=dry_run,
        ),
        as_json,
    )
