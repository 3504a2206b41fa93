"""`init`: a working example to edit."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import ragbench
from ragbench.api.result import Result
from ragbench.errors import RagbenchError
from ragbench.files import PathLike, write_file

if TYPE_CHECKING:
    from rich.console import Console

_PARTS = {
    "config.yaml": "what to run, with comments",
    "corpus": "the documents of an invented ferry company",
    "cases.jsonl": "model-labelled questions, each with its answer and evidence",
    "answers.jsonl": "recorded answers, some of them faulty",
}


class Project(Result):
    def show(self, console: Console) -> None:
        folder = Path(self["folder"])
        console.print(f"Wrote an example in {folder.resolve()}:", style="bold", soft_wrap=True)
        for name, holds in _PARTS.items():
            console.print(f"  {name:15}{holds}")
        console.print("Try it, then put your own documents and questions in its place:", style="bold")
        for verb, name in (("run", "config.yaml"), ("check", "answers.jsonl")):
            console.print(f"  ragbench {verb} {shlex.quote(str(folder / name))}", soft_wrap=True)


def example_folder() -> Path:
    """The bundled example: inside the package when it is installed, and beside it in a clone."""
    package = Path(ragbench.__file__).parent
    return package / "fixtures" if (package / "fixtures").is_dir() else package.parent / "fixtures"


def init(folder: PathLike = ".") -> Project:
    """Copy the bundled example into `folder`. If any of its names is taken there, nothing is written."""
    target, example = Path(folder), example_folder()
    if target.exists() and not target.is_dir():
        raise RagbenchError(f"{target} is a file. Name a folder for the example.")
    if taken := [name for name in _PARTS if (target / name).exists() or (target / name).is_symlink()]:
        raise RagbenchError(
            f"{target} already holds {', '.join(taken)}, and init never overwrites. Name another folder."
        )
    for source in sorted(example.rglob("*")):
        name = source.relative_to(example)
        if name.parts[0] in _PARTS and source.is_file():
            write_file(target / name, source.read_bytes())
    return Project(folder=str(target), files=[str(target / name) for name in _PARTS])
