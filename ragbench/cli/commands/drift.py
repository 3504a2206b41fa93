from pathlib import Path
from typing import Annotated

import typer

import ragbench
from ragbench.cli.log_options import Clusters, DayFirst, Embedder, InputOverrides, Seed, Since, Timezone
from ragbench.cli.shared import AsJson, Columns, Encoding, finish, overrides, pairs


def drift(
    base: Annotated[Path, typer.Argument(help="The log of the base period.")],
    new: Annotated[
        Path | None, typer.Argument(help="The new log. Without it, --since divides the first.")
    ] = None,
    since: Since = None,
    threshold: Annotated[
        float, typer.Option(metavar="PSI", help="The least PSI that counts as drift.")
    ] = 0.1,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write a page with charts here.")] = None,
    model: Embedder = None,
    clusters: Clusters = None,
    seed: Seed = 0,
    timezone: Timezone = None,
    day_first: DayFirst = None,
    columns: Columns = None,
    encoding: Encoding = None,
    set_: InputOverrides = None,
    as_json: AsJson = False,
) -> None:
    """Tell whether the traffic's topics have moved. Exits 1 on drift."""
    finish(
        lambda: ragbench.drift(
            base,
            new,
            since=since,
            threshold=threshold,
            out=out,
            model=model,
            clusters=clusters,
            seed=seed,
            timezone=timezone,
            day_first=day_first,
            map=pairs(columns, "--map"),
            encoding=encoding,
            set=overrides(set_),
        ),
        as_json,
    )
