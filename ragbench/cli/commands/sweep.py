from pathlib import Path
from typing import Annotated

import typer

import ragbench
from ragbench.cli.shared import AsJson, DryRun, Out, Overrides, Ray, Release, Resume, finish, overrides


def sweep(
    config: Annotated[Path, typer.Argument(metavar="CONFIG", help="A YAML config with a `sweep` block.")],
    out: Out = None,
    set_: Overrides = None,
    subset: Annotated[int | None, typer.Option(metavar="N", help="Rank on a stratified subset.")] = None,
    resume: Resume = False,
    release: Release = False,
    dry_run: DryRun = False,
    ray: Ray = None,
    as_json: AsJson = False,
) -> None:
    """Try each combination of settings, rank them, and write the winner."""
    finish(
        lambda: ragbench.sweep(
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
