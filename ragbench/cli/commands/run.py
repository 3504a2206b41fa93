from pathlib import Path
from typing import Annotated

import typer

import ragbench
from ragbench.cli.shared import AsJson, DryRun, Out, Overrides, Ray, Release, Resume, finish, overrides


def run(
    config: Annotated[Path, typer.Argument(metavar="CONFIG", help="A YAML config.")],
    out: Out = None,
    set_: Overrides = None,
    subset: Annotated[
        int | None,
        typer.Option(metavar="N", help="Run a stratified subset that is the same on every branch."),
    ] = None,
    resume: Resume = False,
    release: Release = False,
    dry_run: DryRun = False,
    ray: Ray = None,
    as_json: AsJson = False,
) -> None:
    """Run the experiments that a config describes."""
    finish(
        lambda: ragbench.run(
            config,
            out=out,
            set=overrides(set_),
            subset=subset,
            resume=resume,
            release=release,
            dry_run=dry_run,
            ray=ray,
        ),
        as_json,
    )
