"""Rows from Parquet, a batch at a time."""

import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from ragbench.errors import RagbenchError
from ragbench.formats.limits import max_expanded
from ragbench.formats.streams import expands_too_far, open_bytes, read_bytes
from ragbench.model import Json

_BATCH_ROWS = 10_000
_BYTES_A_VALUE = 8

# Thrift's compact protocol, in which the footer is written: its types, and the footer's field numbers.
_TRUE, _FALSE, _BYTE, _INT16, _INT32, _INT64, _DOUBLE, _BINARY, _LIST, _SET, _STRUCT = (*range(1, 11), 12)
_ROW_GROUPS, _COLUMNS, _COLUMN_METADATA, _VALUE_COUNT, _UNCOMPRESSED_SIZE = 4, 1, 3, 5, 6


def parquet_rows(path: Path) -> Iterator[Json]:
    import polars

    with open_bytes(path) as file:
        limit, size = max_expanded(path.stat().st_size), 0
        if _declared_size(file, path) > limit:
            raise expands_too_far(path, limit)
        source = path if isinstance(file, io.BufferedReader) else read_bytes(path)
    try:
        table = polars.scan_parquet(source, glob=False, low_memory=True)
        batches = table.collect_batches(chunk_size=_BATCH_ROWS)
        for row in (row for batch in batches for row in batch.iter_rows(named=True, buffer_size=32)):
            # A value that repeats is stored, and declared, only once.
            if (size := size + len(str(row))) > limit:
                raise expands_too_far(path, limit)
            yield row
    except (polars.exceptions.PolarsError, polars.exceptions.PanicException, OSError) as error:
        raise _damaged(path, str(error).partition("\n")[0]) from None


def _damaged(path: Path, how: str) -> RagbenchError:
    return RagbenchError(f"{path}: not a whole Parquet file ({how}). Write or copy it again.")


def _declared_size(file: IO[bytes], path: Path) -> int:
    """Polars does not tell the sizes that the footer declares, and it aborts when memory runs out."""
    try:
        file.seek(-8, os.SEEK_END)
        length, mark = int.from_bytes(file.read(4), "little"), file.read(4)
        if mark != b"PAR1":
            raise ValueError
        file.seek(-8 - length, os.SEEK_END)
        footer = _struct(io.BytesIO(file.read(length)))
        chunks = [column[_COLUMN_METADATA] for group in footer[_ROW_GROUPS] for column in group[_COLUMNS]]
        return sum(max(chunk[_UNCOMPRESSED_SIZE], _BYTES_A_VALUE * chunk[_VALUE_COUNT]) for chunk in chunks)
    except ValueError, LookupError, TypeError, OSError, OverflowError, RecursionError:
        raise _damaged(path, "its footer cannot be read") from None


def _struct(stream: IO[bytes]) -> dict[int, Any]:
    fields, number = {}, 0
    while header := stream.read(1)[0]:
        step, kind = divmod(header, 16)
        number = number + step if step else _varint(stream) // 2
        fields[number] = kind == _TRUE if kind in (_TRUE, _FALSE) else _value(stream, kind)
    return fields


def _value(stream: IO[bytes], kind: int) -> Any:
    if kind in (_INT16, _INT32, _INT64):
        return _varint(stream) // 2  # no negative number matters here
    if kind in (_LIST, _SET):
        size, item_kind = divmod(stream.read(1)[0], 16)
        return [_value(stream, item_kind) for _ in range(_varint(stream) if size == 15 else size)]
    if kind == _STRUCT:
        return _struct(stream)
    size = _varint(stream) if kind == _BINARY else {_TRUE: 1, _FALSE: 1, _BYTE: 1, _DOUBLE: 8}[kind]
    if len(stream.read(size)) < size:
        raise ValueError
    return None


def _varint(stream: IO[bytes]) -> int:
    result = 0
    for shift in range(0, 70, 7):
        byte = stream.read(1)[0]
        result |= (byte & 0x7F) << shift
        if byte < 0x80:
            return result
    raise ValueError
