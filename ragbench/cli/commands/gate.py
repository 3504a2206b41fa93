from pathlib import Path
from typing import Annotated

import typer

import ragbench
from ragbench.cli.commands.compare import Base, Calls, Candidate, Html
from ragbench.cli.shared import AsJson, ConfigFile, Overrides, finish, overrides


def gate(
    base: Base,
    candidate: Candidate,
    config: ConfigFile = None,
    settings: Overrides = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML.")] = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a pull-request comment or job summary.")
    ] = None,
    html: Html = None,
    calls: Calls = True,
    as_json: AsJson = False,
) -> None:
    """Decide whether a candidate may ship: exit 0 pass, 1 fail, 3 inconclusive.

    The conditions are the `gate` block of --config, or else of the config that the candidate was run with.
    """
    finish(
        lambda: ragbench.gate(
            base,
            candidate,
            config=config,
            set=overrides(settings),
            junit=junit,
            markdown=markdown,
            html=html,
            calls=calls,
        ),
        as_json,
    )
