"""The `ragbench` program."""

import atexit
import gc
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

import ragbench
from ragbench.api.result import Exit, printable
from ragbench.errors import RagbenchError

COMMANDS = (
    *("demo", "init", "run", "score", "check", "sweep", "compare", "gate", "report"),
    *("validate", "export", "schema", "calibrate", "pairwise", "draft", "sample", "label", "drift", "canary"),
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"ragbench {ragbench.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Evaluate a RAG system: retrieval and generation scored apart, citations and figures checked in code.

    Start with `ragbench demo`. Exit codes: 0 fine, 1 a check or gate failed, 2 bad input, 3 inconclusive.
    """


def build_app() -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name in COMMANDS:
        app.command()(getattr(import_module(f"ragbench.cli.commands.{name}"), name))
    return app


def main() -> None:
    # A polite kill unwinds like Ctrl-C, so that partial folders are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Rows are many small objects with no cycles, so frequent collection only costs time.
    gc.set_threshold(100_000, 20, 100)
    atexit.register(gc.freeze)
    # httpx loads its own command line, with click, rich and pygments, unless that cannot be imported.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        build_app()(prog_name="ragbench")
    except RagbenchError as error:
        _refuse(str(error))
    except OSError as error:
        _refuse(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _refuse(message: str) -> None:
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(Exit.BAD_INPUT)
