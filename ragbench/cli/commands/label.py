from pathlib import Path
from typing import Annotated

import typer

import ragbench
from ragbench.cli.log_options import InputOverrides
from ragbench.cli.shared import AsJson, Columns, Encoding, finish, overrides, pairs


def label(
    rows: Annotated[Path, typer.Argument(help="Rows with answers or passages, or a run folder.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The round's folder. Default: beside ROWS.")
    ] = None,
    cases: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The cases to add labels to. Default: ROWS, or the run's."),
    ] = None,
    size: Annotated[int | None, typer.Option(metavar="N", help="Label only this many cases.")] = None,
    metric: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Ask only gold, faithfulness, helpfulness, correctness or abstention."
        ),
    ] = None,
    accept_edits: Annotated[
        bool, typer.Option("--accept-edits", help="Lock again a holdout that was edited by hand, on record.")
    ] = False,
    columns: Columns = None,
    encoding: Encoding = None,
    set_: InputOverrides = None,
    as_json: AsJson = False,
) -> None:
    """Write sheets for people to label. Run it again to merge them."""
    finish(
        lambda: ragbench.label(
            rows,
            out=out,
            cases=cases,
            size=size,
            metric=metric or (),
            accept_edits=accept_edits,
            map=pairs(columns, "--map"),
            encoding=encoding,
            set=overrides(set_),
        ),
        as_json,
    )
