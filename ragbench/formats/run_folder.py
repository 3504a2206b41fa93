"""The run folder: `run.json`, `cases.jsonl` and `report.html`."""

import errno
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO, Any

import orjson

from ragbench.errors import RagbenchError
from ragbench.files import to_json, whole_folder
from ragbench.model import Json, Row

FORMAT = 1
SUMMARY, CASES, REPORT = "run.json", "cases.jsonl", "report.html"

# What grading adds to a row. The first group depends on the ranking alone.
RETRIEVAL_KEYS = (
    "gold_present",
    "hits",
    "gold_rank",
    "gold_marks",
    "gold_fate",
    "label_error",
    "coarse",
    "as_miss",
)
GRADED_KEYS = frozenset(
    (
        *RETRIEVAL_KEYS,
        *("outcome", "passed", "scores", "reasons", "errors", "faults", "details", "failed_on"),
        *("controls", "missing_output", "pass_share", "repeats"),
    )
)
_SUMMARY_SHAPE: dict[Any, tuple[str, ...]] = {
    dict: ("manifest", "metrics", "operations", "pass_rate", "outcomes", "gold_fates", "reuse"),
    dict | None: ("ceiling", "usage"),
    list: ("notes", "slices", "recall_by_k", "by_position", "pass_rests_on", "label_errors", "missing"),
    int: ("cases", "grader_errors", "unconditioned"),
    str: ("name", "finding"),
}
_MANIFEST_SHAPE: dict[Any, tuple[str, ...]] = {
    dict: ("settings", "written", "graders", "system", "data", "versions"),
    list: ("models",),
    int | None: ("subset", "k", "budget"),
    str: ("base", "created", "cases_sha256"),
}
_CASES_HELD_IN_MEMORY = 20_000


def _folder(source: Any) -> Path | None:
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "path", None)
    if not isinstance(path, str | os.PathLike):
        return None
    return Path(path).parent if Path(path).name == SUMMARY else Path(path)


def is_run(source: Any) -> bool:
    """Whether this is a run folder, its `run.json`, or the result of `run` or `score`."""
    folder = _folder(source)
    return folder is not None and (folder / SUMMARY).is_file()


def row_of(case: Json, where: str) -> Row:
    """A saved case without its grades."""
    from ragbench.formats.rows import parse_row

    return parse_row({key: value for key, value in case.items() if key not in GRADED_KEYS}, where)


@dataclass(frozen=True, slots=True)
class SavedRun:
    path: Path
    summary: Json

    def cases(self) -> Iterator[Json]:
        """The saved cases, streamed, once the whole file is known to be sound."""
        if not (self.path / CASES).is_file():
            raise _damaged(self.path, f"{CASES} is missing")
        checksum, count = hashlib.sha256(), 0
        with (self.path / CASES).open("rb", buffering=1 << 20) as lines:
            for line in lines:
                # Git may have changed the line ends.
                checksum.update(line.rstrip())
                count += 1
            if count != self.summary["cases"]:
                raise _damaged(self.path, f"{CASES} holds {count:,} of its {self.summary['cases']:,} cases")
            if checksum.hexdigest() != self.summary["manifest"]["cases_sha256"]:
                raise _damaged(self.path, f"{CASES} was changed after the run")
            lines.seek(0)
            yield from map(orjson.loads, lines)

    def located_cases(self) -> Iterator[tuple[Json, str]]:
        for number, case in enumerate(self.cases(), 1):
            yield case, f"{self.path / CASES} line {number}"

    def rows(self) -> Iterator[Row]:
        return (row_of(case, where) for case, where in self.located_cases())


def _damaged(folder: Path, how: str) -> RagbenchError:
    return RagbenchError(f"{folder}: the run folder is damaged: {how}. Restore it, or run it again.")


def open_run(source: Any) -> SavedRun:
    folder = _folder(source)
    if folder is None or not (folder / SUMMARY).is_file():
        found = f"it has no {SUMMARY}" if folder and folder.exists() else "it does not exist"
        raise RagbenchError(
            f"{folder or source!s:.200}: not a run folder: {found}. `run` and `score` write one."
        )
    try:
        summary = orjson.loads((folder / SUMMARY).read_bytes())
    except orjson.JSONDecodeError:
        raise _damaged(folder, f"{SUMMARY} is not JSON") from None
    if not isinstance(summary, dict) or not isinstance(summary.get("format"), int):
        raise _damaged(folder, f'{SUMMARY} has no "format"')
    if summary["format"] > FORMAT:
        raise RagbenchError(
            f"{folder}: the run is in format {summary['format']}, newer than the format {FORMAT} "
            "that this version reads. Upgrade ragbench."
        )
    for block, shape in ((summary, _SUMMARY_SHAPE), (summary.get("manifest", {}), _MANIFEST_SHAPE)):
        for kind, keys in shape.items():
            for key in keys:
                if key not in block or not isinstance(block[key], kind):
                    raise _damaged(folder, f'{SUMMARY} has no sound "{key}"')
    return SavedRun(folder, summary)


def default_folder(name: str) -> Path:
    safe = re.sub(r"[^\w.-]+", "-", name).strip(".-")[:80] or "run"
    return Path("reports") / f"{safe}-{datetime.now():%Y%m%d-%H%M%S-%f}"[:-3]


class RunWriter:
    """Collects cases in a file that has no name, so that even a killed process leaves nothing behind."""

    def __init__(self, folder: Path, lines: IO[bytes]) -> None:
        self.folder = folder
        self._lines = lines
        self._checksum = hashlib.sha256()
        self._held: list[Json] | None = []

    def add(self, case: Json) -> None:
        line = to_json(case)
        self._lines.write(line)
        self._checksum.update(line[:-1])
        if self._held is not None:
            self._held.append(case)
            if len(self._held) > _CASES_HELD_IN_MEMORY:
                self._held = None

    @property
    def checksum(self) -> str:
        return self._checksum.hexdigest()

    def cases(self) -> Iterator[Json]:
        self._lines.seek(0)
        return map(orjson.loads, self._lines) if self._held is None else iter(self._held)

    def commit(self, summary: Json, page: str) -> None:
        with whole_folder(self.folder, SUMMARY) as partial:
            if self.folder.exists():
                # The user's own files in an earlier run's folder stay.
                ours = shutil.ignore_patterns(SUMMARY, CASES, REPORT)
                shutil.copytree(
                    self.folder,
                    partial,
                    symlinks=True,
                    ignore=lambda where, names: ours(where, names) if Path(where) == self.folder else [],
                    dirs_exist_ok=True,
                )
            self._lines.seek(0)
            with (partial / CASES).open("wb") as file:
                shutil.copyfileobj(self._lines, file, 1 << 20)
            (partial / REPORT).write_text(page, encoding="utf-8")
            (partial / SUMMARY).write_bytes(to_json(summary, indent=True))


@contextmanager
def writing_run(folder: Path) -> Iterator[RunWriter]:
    """Refuses, before any work, a folder that holds something other than a run."""
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        try:
            open_run(folder)
        except RagbenchError:
            raise RagbenchError(
                f"{folder} exists and is not a run folder, so it is left alone. Choose another --out."
            ) from None
    same_disk = next(parent for parent in folder.resolve().parents if parent.exists())
    if not (same_disk.is_dir() and os.access(same_disk, os.W_OK)):
        raise RagbenchError(
            f"{folder}: {same_disk} is not a folder that can be written to. Choose another --out."
        )
    try:
        with tempfile.TemporaryFile(dir=same_disk) as lines:
            yield RunWriter(folder, lines)
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        raise RagbenchError(
            f"{folder}: the disk is full. Free some space, or choose another --out."
        ) from None
