from typing import Annotated

import typer

import ragbench
from ragbench.cli.log_options import DayFirst, InputOverrides, LogFile, Since, Timezone
from ragbench.cli.shared import AsJson, Columns, ConfigFile, Encoding, finish, overrides, pairs


def canary(
    log: LogFile,
    canary: Annotated[str | None, typer.Option(metavar="ARM", help="The arm being rolled out.")] = None,
    baseline: Annotated[str | None, typer.Option(metavar="ARM", help="The arm to hold it against.")] = None,
    tolerance: Annotated[
        float, typer.Option(metavar="SHARE", help="The relative worsening to accept.")
    ] = 0.1,
    since: Since = None,
    config: ConfigFile = None,
    timezone: Timezone = None,
    day_first: DayFirst = None,
    columns: Columns = None,
    encoding: Encoding = None,
    set_: InputOverrides = None,
    as_json: AsJson = False,
) -> None:
    """Compare a canary with its baseline. Exits 1 to roll back."""
    finish(
        lambda: ragbench.canary(
            log,
            canary=canary,
            baseline=baseline,
            tolerance=tolerance,
            since=since,
            config=config,
            timezone=timezone,
            day_first=day_first,
            map=pairs(columns, "--map"),
            encoding=encoding,
            set=overrides(set_),
        ),
        as_json,
    )
