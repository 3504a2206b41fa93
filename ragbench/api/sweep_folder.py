"""A sweep's folder. It appears whole or not at all, and replaces only what an earlier sweep wrote."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import orjson

from ragbench.errors import RagbenchError
from ragbench.files import check_replaceable, whole_folder
from ragbench.formats.run_folder import CASES, REPORT, SUMMARY
from ragbench.pipeline.sweep_summary import BEST, PAGE, SWEEP


def check_folder(folder: Path) -> None:
    """Refuse, before any work, a folder that could not take the result."""
    _written_before(folder)
    parent = next((each for each in folder.resolve().parents if each.exists()), folder)
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise RagbenchError(
            f"{folder}: {parent} is not a folder that can be written to. Choose another --out."
        )


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """A folder to fill, which holds the user's own files from `folder` already."""
    ours = _written_before(folder)

    def replaced(where: str, names: list[str]) -> list[str]:
        return [name for name in names if _holds_only(ours, Path(where, name))]

    with whole_folder(folder, SWEEP) as partial:
        if ours:
            shutil.copytree(folder, partial, symlinks=True, ignore=replaced, dirs_exist_ok=True)
        yield partial


def _holds_only(ours: set[Path], path: Path) -> bool:
    return path in ours and (not path.is_dir() or set(path.iterdir()) <= ours)


def _written_before(folder: Path) -> set[Path]:
    check_replaceable(folder, SWEEP)
    if not (folder / SWEEP).exists():
        return set()
    try:
        runs = [Path(each["run"]).name for each in orjson.loads((folder / SWEEP).read_bytes())["results"]]
    except ValueError, LookupError, TypeError:
        raise RagbenchError(
            f"{folder / SWEEP} is not a sweep result, so its folder is left alone. Choose another --out."
        ) from None
    in_runs = (f"{run}/{name}" for run in runs for name in (SUMMARY, CASES, REPORT))
    return {folder / name for name in (SWEEP, PAGE, BEST, *runs, *in_runs)}
