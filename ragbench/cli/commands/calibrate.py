from pathlib import Path
from typing import Annotated

import typer

import ragbench
from ragbench.cli import shared


def calibrate(
    rows: Annotated[list[Path], typer.Argument(metavar="ROWS...", help="Rows with labels, or saved runs.")],
    config: shared.ConfigFile = None,
    metric: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Measure this, not all that have labels.")
    ] = None,
    recorded: Annotated[
        bool | None,
        typer.Option(
            "--recorded/--regrade",
            help="Measure the rows' own scores, or grade them now. Default: their own, without a config.",
            show_default=False,
        ),
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="SCORE", help="The pass mark of recorded scores. Default: 0.5.")
    ] = None,
    labelled_only: Annotated[
        bool,
        typer.Option("--labelled-only", help="Grade only labelled rows: cheaper, but no corrected mean."),
    ] = False,
    save: Annotated[bool, typer.Option(help="Keep the result, so that later runs use it.")] = True,
    columns: shared.Columns = None,
    encoding: shared.Encoding = None,
    set_: shared.Overrides = None,
    dry_run: shared.DryRun = False,
    as_json: shared.AsJson = False,
) -> None:
    """Measure how far a grader, or recorded scores, agree with people's labels."""
    shared.finish(
        lambda: ragbench.calibrate(
            *rows,
            config=config,
            metrics=metric,
            recorded=recorded,
            threshold=threshold,
            labelled_only=labelled_only,
            save=save,
            map=shared.pairs(columns, "--map"),
            encoding=encoding,
            set=shared.overrides(set_),
            dry_run=dry_run,
        ),
        as_json,
    )
