"""The options of the commands that read traffic logs."""

from pathlib import Path
from typing import Annotated

import typer

LogFile = Annotated[Path, typer.Argument(help="A log of requests, in any format of rows.")]
Timezone = Annotated[
    str | None, typer.Option(metavar="NAME", help="The zone of times that name none. Default: UTC.")
]
DayFirst = Annotated[
    bool | None,
    typer.Option("--day-first/--month-first", help="How to read 03/04/2026, when the log does not show it."),
]
Since = Annotated[
    str | None,
    typer.Option(metavar="WHEN", help="Only rows from this date or time on, or the log's last 14d."),
]
Embedder = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A sentence-transformers model. Default: words, no download."),
]
Clusters = Annotated[int | None, typer.Option(metavar="N", help="The number of topics. Default: up to 30.")]
Seed = Annotated[int, typer.Option(metavar="N", help="The seed of every random choice.")]
InputOverrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="How to read the file, such as input.sheet=March."),
]
