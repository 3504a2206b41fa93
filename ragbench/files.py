"""Writing files and folders so that each appears whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson

from ragbench.errors import RagbenchError

PathLike = str | os.PathLike[str]


def with_home(path: PathLike) -> Path:
    """`~` written out. `Path.expanduser` would raise for a name such as `~draft.csv`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def to_json(value: Any, *, indent: bool = False) -> bytes:
    """JSON and a newline. NaN becomes null, and a value that JSON lacks becomes its text."""
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS | orjson.OPT_APPEND_NEWLINE
    return orjson.dumps(value, default=str, option=options | (orjson.OPT_INDENT_2 if indent else 0))


def _hidden_sibling(path: Path, suffix: str) -> Path:
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.{suffix}")


def write_file(path: PathLike, content: str | bytes) -> None:
    target = Path(path)
    if target.is_dir():
        raise RagbenchError(f"{target} is a folder. Name a file to write.")
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = _hidden_sibling(target, "partial")
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def check_replaceable(folder: Path, marker: str) -> None:
    """Refuse a path that holds anything but an earlier result, which the file `marker` shows."""
    if folder.exists() and (
        not folder.is_dir() or (any(folder.iterdir()) and not (folder / marker).is_file())
    ):
        raise RagbenchError(
            f"{folder} exists and holds no {marker}, so it is left alone. Choose another --out."
        )


@contextmanager
def whole_folder(folder: Path, marker: str) -> Iterator[Path]:
    """Yield a hidden folder to fill. It takes the place of `folder` only if the block completes."""
    folder = folder.resolve()
    check_replaceable(folder, marker)
    partial = _hidden_sibling(folder, "partial")
    partial.mkdir(parents=True)
    try:
        yield partial
        check_replaceable(folder, marker)
        earlier = _hidden_sibling(folder, "replaced")
        if folder.exists():
            folder.rename(earlier)
        partial.rename(folder)
        shutil.rmtree(earlier, ignore_errors=True)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
