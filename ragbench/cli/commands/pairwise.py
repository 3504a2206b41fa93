from pathlib import Path
from typing import Annotated

import typer

import ragbench
from ragbench.cli.shared import AsJson, ConfigFile, DryRun, finish


def pairwise(
    runs: Annotated[
        list[Path],
        typer.Argument(help="Two or more runs or files of answers; or files of recorded verdicts."),
    ],
    config: ConfigFile = None,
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
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Have a judge choose between runs' answers, blind and in both orders."""
    finish(
        lambda: ragbench.pairwise(
            *runs,
            config=config,
            criterion=criterion,
            pairs_per_case=pairs_per_case,
            anchor=anchor,
            anchor_file=anchor_file,
            save=save,
            dry_run=dry_run,
        ),
        as_json,
    )
