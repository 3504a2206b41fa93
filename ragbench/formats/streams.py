"""Opening files: gzip, decoding, and lines within the size limit."""

import codecs
import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from ragbench.errors import RagbenchError, nearest
from ragbench.formats.limits import MAX_ROW_CHARACTERS, MAX_WHOLE_BYTES, MEGABYTE, max_expanded, megabytes
from ragbench.model import Json

OnBadLine = Callable[[str], None] | None
# Each record with its place: "cases.jsonl line 41".
Records = Iterator[tuple[str, Json]]

_GZIP_MARK = b"\x1f\x8b"


def refuse(message: str, on_bad_line: OnBadLine) -> None:
    """Raise, unless the caller would rather skip broken lines."""
    if on_bad_line is None:
        raise RagbenchError(message)
    on_bad_line(message)


def suffix_of(path: Path) -> str:
    """`.csv` for `Rows.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def require_path(path: Path) -> None:
    if not path.exists():
        beside = [item.name for item in path.parent.iterdir()] if path.parent.is_dir() else []
        raise RagbenchError(f"{path}: no such file or folder{nearest(path.name, beside)}.")


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    require_path(path)
    try:
        with path.open("rb") as file:
            if not file.peek(2).startswith(_GZIP_MARK):
                yield file
                return
            with gzip.open(file) as expanded:
                _check_expansion(expanded, file, path)
                yield cast(IO[bytes], expanded)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise RagbenchError(f"{path}: not a whole gzip file ({error}). Copy or compress it again.") from None
    except OSError as error:
        raise RagbenchError(f"{path}: {error.strerror}.") from None


def _check_expansion(expanded: gzip.GzipFile, file: IO[bytes], path: Path) -> None:
    """A pass of its own, so that an oversized or cut-off file is refused before any row is paid for."""
    while expanded.read(MEGABYTE):
        if expanded.tell() > (limit := max_expanded(file.tell())):
            raise expands_too_far(path, limit)
    expanded.rewind()


def expands_too_far(path: Path, limit: int) -> RagbenchError:
    return RagbenchError(
        f"{path}: expands past the limit of {megabytes(limit)} for a compressed file of its size. "
        "If that is meant, save it as plain JSON Lines or CSV."
    )


def read_bytes(path: Path) -> bytes:
    with open_bytes(path) as file:
        content = bytearray()
        while block := file.read(MEGABYTE):
            content += block
            if len(content) > MAX_WHOLE_BYTES:
                raise too_large(path)
    return bytes(content)


def too_large(path: Path) -> RagbenchError:
    return RagbenchError(
        f"{path}: past the limit of {megabytes(MAX_WHOLE_BYTES)} for a file that is read whole. "
        "Split it, or save it as JSON Lines, which may have any size."
    )


def codec_of(encoding: str | None) -> str:
    return encoding if encoding and codecs.lookup(encoding).name != "utf-8" else "utf-8-sig"


@contextmanager
def open_text(path: Path, encoding: str | None, newline: str | None = "") -> Iterator[IO[str]]:
    """Bytes that do not decode arrive as surrogates, so that `decoding_problem` can name their line."""
    with (
        open_bytes(path) as file,
        io.TextIOWrapper(file, codec_of(encoding), "surrogateescape", newline) as text,
    ):
        try:
            yield text
        except UnicodeError:
            raise RagbenchError(f"{path}: {_not_text(encoding)}") from None


def decoding_problem(text: str, encoding: str | None) -> str | None:
    if text[:8].count("\0") > 2:  # UTF-16 without its mark is valid UTF-8
        return _not_text(encoding)
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return _not_text(encoding)
    return None


def _not_text(encoding: str | None) -> str:
    return (
        f"not {encoding or 'UTF-8'} text. Save it as UTF-8, or name its encoding with --encoding "
        "(input.encoding in a config): on Windows it is often cp1252 or utf-16."
    )


def bounded_lines(text: IO[str], path: Path, first_number: int = 1) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: text.readline(MAX_ROW_CHARACTERS + 1), ""), first_number):
        if len(line) > MAX_ROW_CHARACTERS:
            raise RagbenchError(f"{path} line {number}: {row_too_long()}")
        yield line


def row_too_long() -> str:
    return f"longer than the limit of {MAX_ROW_CHARACTERS:,} characters for one row. Split it."


def read_text(path: Path, encoding: str | None) -> str:
    """A whole file with Unix line ends, so that offsets are the same on every checkout."""
    with open_text(path, encoding, newline=None) as file:
        return rest_of(file, path, encoding)


def rest_of(file: IO[str], path: Path, encoding: str | None, start: str = "") -> str:
    blocks, size = [start], len(start)
    while block := file.read(MEGABYTE):
        blocks.append(block)
        if (size := size + len(block)) > MAX_WHOLE_BYTES:
            raise too_large(path)
    text = "".join(blocks)
    if problem := decoding_problem(text, encoding):
        raise RagbenchError(f"{path}: {problem}")
    return text
