from pathlib import Path
from typing import Annotated

import typer

import ragbench
from ragbench.cli.log_options import InputOverrides, Seed
from ragbench.cli.shared import AsJson, Columns, ConfigFile, DryRun, Encoding, finish, overrides, pairs


def draft(
    corpus: Annotated[Path, typer.Argument(help="A file of documents, or a folder of them.")],
    size: Annotated[int, typer.Option(metavar="N", help="Cases to write.")] = 50,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The new file of cases.")] = Path("drafted.jsonl"),
    config: ConfigFile = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The model. Default: the config's judge, or its generator."),
    ] = None,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The OpenAI-compatible endpoint.")
    ] = None,
    unanswerable: Annotated[
        float, typer.Option(metavar="SHARE", help="The share that the corpus must not answer.")
    ] = 0.15,
    seed: Seed = 0,
    dry_run: DryRun = False,
    columns: Columns = None,
    encoding: Encoding = None,
    set_: InputOverrides = None,
    as_json: AsJson = False,
) -> None:
    """Have a model write cases from documents, with verified quotes."""
    finish(
        lambda: ragbench.draft(
            corpus,
            size=size,
            out=out,
            config=config,
            model=model,
            base_url=base_url,
            unanswerable=unanswerable,
            seed=seed,
            dry_run=dry_run,
            map=pairs(columns, "--map"),
            encoding=encoding,
            set=overrides(set_),
        ),
        as_json,
    )
