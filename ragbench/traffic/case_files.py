"""Changing a JSON Lines file of cases, with every other line kept byte for byte."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ragbench.errors import RagbenchError
from ragbench.files import to_json, write_file
from ragbench.formats.options import InputSettings
from ragbench.formats.rows import read_rows
from ragbench.model import Row, row_to_json
from ragbench.traffic.lock import is_holdout, verified_holdout, write_holdout


@dataclass(frozen=True, slots=True)
class Line:
    row: Row
    text: bytes

    @classmethod
    def of(cls, row: Row) -> Line:
        return cls(row, to_json(row_to_json(row)))


def read_lines(path: Path, options: InputSettings | None = None) -> list[Line]:
    """Refuses an edited holdout, since writing it again would hide the edit."""
    if is_holdout(path):
        verified_holdout(path.resolve().parent)
    rows = list(read_rows(path, options, joined=True))
    texts = [
        text + b"\n" for text in path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines() if text.strip()
    ]
    if len(rows) != len(texts):
        raise RagbenchError(f"{path} does not hold one case a line. Save it as JSON Lines.")
    return list(map(Line, rows, texts, strict=True))


def joined(lines: Iterable[Line]) -> bytes:
    return b"".join(line.text for line in lines)


def write_lines(path: Path, lines: Iterable[Line], event: str, **details: object) -> None:
    """The lock of a holdout follows the change, and records it as `event`."""
    if is_holdout(path):
        write_holdout(path.resolve().parent, joined(lines), event, **details)
    else:
        write_file(path.resolve(), joined(lines))
