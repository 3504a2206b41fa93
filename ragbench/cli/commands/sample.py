from pathlib import Path
from typing import Annotated

import typer

import ragbench
from ragbench.cli.log_options import (
    Clusters,
    DayFirst,
    Embedder,
    InputOverrides,
    LogFile,
    Seed,
    Since,
    Timezone,
)
from ragbench.cli.shared import AsJson, Columns, Encoding, finish, overrides, pairs


def sample(
    log: LogFile,
    size: Annotated[
        int | None, typer.Option(metavar="N", help="Cases to draw. Default: 150, or as many as are retired.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The eval set's folder.")] = Path("evalset"),
    since: Since = None,
    holdout_share: Annotated[float, typer.Option(metavar="SHARE", help="The share to hold out.")] = 0.3,
    rotate: Annotated[
        bool, typer.Option("--rotate", help="Add to the set in --out, keeping its labels.")
    ] = False,
    retire: Annotated[list[str] | None, typer.Option(metavar="ID", help="Rotate this case out.")] = None,
    bad_signal: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A signal to oversample, in place of the usual ones."),
    ] = None,
    model: Embedder = None,
    clusters: Clusters = None,
    similarity: Annotated[
        float, typer.Option(metavar="SHARE", help="Questions this alike are near-duplicates.")
    ] = 0.72,
    seed: Seed = 0,
    timezone: Timezone = None,
    day_first: DayFirst = None,
    columns: Columns = None,
    encoding: Encoding = None,
    set_: InputOverrides = None,
    as_json: AsJson = False,
) -> None:
    """Draw a dev set and a locked holdout from a traffic log."""
    finish(
        lambda: ragbench.sample(
            log,
            size=size,
            out=out,
            since=since,
            holdout_share=holdout_share,
            rotate=rotate,
            retire=retire or (),
            bad_signal=bad_signal or (),
            model=model,
            clusters=clusters,
            similarity=similarity,
            seed=seed,
            timezone=timezone,
            day_first=day_first,
            map=pairs(columns, "--map"),
            encoding=encoding,
            set=overrides(set_),
        ),
        as_json,
    )
