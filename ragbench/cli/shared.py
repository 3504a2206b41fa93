"""The options that commands share, and how each one ends."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from ragbench.api.result import Result, plain_console, printable
from ragbench.errors import RagbenchError

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON; all else goes to stderr.")]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The folder to write.")]
ConfigFile = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="A YAML config.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a config key, such as retrieval.k=10."),
]
Columns = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="FIELD=COLUMN", help="Read a field from a column of another name."),
]
Encoding = Annotated[str | None, typer.Option(help="The files' encoding, when it is not UTF-8.")]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Spread the work over this Ray cluster.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Estimate model calls and tokens; send no request.")]
Release = Annotated[bool, typer.Option("--release", help="Allow a locked holdout, and record its use.")]
Resume = Annotated[bool, typer.Option("--resume", help="Reuse your app's replies from an interrupted run.")]


def pairs(items: list[str] | None, option: str) -> dict[str, str]:
    """`key=value` arguments as a dict."""
    for item in items or []:
        if "=" not in item:
            raise RagbenchError(f'{option} takes key=value, but found "{item}".')
    return {key.strip(): value for key, _, value in (item.partition("=") for item in items or [])}


def overrides(items: list[str] | None) -> dict[str, object]:
    """`--set` arguments, with each value read as YAML."""
    from ragbench.formats.yaml_text import parse_yaml

    return {key: parse_yaml(value, f"--set {key}") for key, value in pairs(items, "--set").items()}


def finish(verb: Callable[[], Result], as_json: bool) -> NoReturn:
    """Run a verb, print its result and exit with its code."""
    from ragbench.files import to_json

    # The user's own code may print, and stdout is for the result alone.
    with redirect_stdout(sys.stderr):
        result = verb()
    if as_json:
        sys.stdout.buffer.write(to_json(result, indent=True))
        for note in result.get("notes", []):
            print(f"Note: {printable(note)}", file=sys.stderr)
    else:
        result.show(plain_console(width=None if sys.stdout.isatty() else 110))
    raise typer.Exit(result.exit_code)
