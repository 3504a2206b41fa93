"""A TREC run, read by columns. Only the top of each ranking and its judged lines become objects."""

import codecs
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from math import isfinite
from pathlib import Path
from unicodedata import normalize

import numpy as np
import polars as pl

from ragbench.errors import RagbenchError
from ragbench.formats.streams import codec_of, open_bytes, read_text, row_too_long
from ragbench.formats.trec import numbered_lines
from ragbench.model import Passage, Row
from ragbench.parallel import Pool, ordered_map, threads

_BLOCK = 4 << 20
_COLUMNS = {"query": pl.String, "q0": pl.String, "doc": pl.String, "rank": pl.String, "score": pl.Float64}
_SPACES = bytes.maketrans(b"\t\r\f\v", b"    ")


class _BadLine(Exception):
    """Some line is wrong. Finding which is slow, so that waits until it is known."""

    def __init__(self, repeated: list[str] | None = None) -> None:
        self.repeated = repeated


def read_trec_run(path: Path, cases: list[Row], keep: int, encoding: str | None = None) -> list[Row]:
    """One row for each query, with its first `keep` passages and those that the cases judge."""
    judged = {case.id: [item.id for item in case.gold if item.id] for case in cases}
    rank = partial(_ranked, judged=judged, keep=keep)
    blocks = partial(_blocks, path, encoding)
    pool = Pool(threads(2).start, ahead=4)
    rows: dict[str, Row] = {}
    try:
        for ranked in ordered_map(lambda block: rank(_parse(block)), blocks(), pool):
            if not _add_rows(rows, ranked, keep, str(path)):
                # A query's lines are scattered over the file, so it must be ranked as a whole.
                rows.clear()
                _add_rows(rows, rank(pl.concat(ordered_map(_parse, blocks(), pool))), keep, str(path))
                break
    except _BadLine as bad:
        raise _locate(path, encoding, bad.repeated) from None
    return list(rows.values())


def _add_rows(rows: dict[str, Row], ranked: pl.DataFrame, keep: int, where: str) -> bool:
    """False when one of the queries was seen before."""
    previous, passages = None, list[Passage]()
    for query, doc, score, rank, length in ranked.iter_rows():
        if query != previous:
            if query in rows:
                return False
            previous, passages = query, []
            rows[query] = Row(
                query, contexts=passages, retrieved=length if length > keep else None, where=where
            )
        passages.append(
            Passage(doc, None, None, None, None, score, None, None, rank if rank > keep else None)
        )
    return True


def _blocks(path: Path, encoding: str | None) -> Iterator[bytes]:
    """Pieces of the file that end where a query does."""
    is_utf8 = codec_of(encoding) == codec_of(None)
    with open_bytes(path) if is_utf8 else BytesIO(read_text(path, encoding).encode()) as file:
        if file.read(3) != codecs.BOM_UTF8:
            file.seek(0)
        line = b""
        while parts := list(filter(None, [line, file.read(_BLOCK), file.readline(_BLOCK)])):
            query = None
            while line := file.readline(_BLOCK):
                if len(line) == _BLOCK:
                    raise RagbenchError(f"{path}: a line is {row_too_long()}")
                if (first := line.split(None, 1)[:1]) != (query := query or first):
                    break
                parts.append(line)
            yield b"".join(parts)


def _parse(block: bytes) -> pl.DataFrame:
    """Lines with single separators of one kind are read as they are. Others are first given that shape."""
    if not block.isascii():
        block = normalize("NFC", block.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    if block.find(b"\n", 0, -1) < 0:
        block = block.replace(b"\r", b"\n")
    separator = b"\t" if b"\t" in block else b" "
    if not (separator == b"\t" and _padded(block)) and not _doubles(block, separator):
        try:
            return _columns(block, separator)
        except _BadLine:
            pass
    block = b"\n" + block.translate(_SPACES)
    for untidy, tidy in ((b"  ", b" "), (b"\n ", b"\n"), (b"\n\n", b"\n")):
        while untidy in block:
            block = block.replace(untidy, tidy)
    return _columns(block[1:], b" ")


def _padded(block: bytes) -> bool:
    """Whether a space lies at the edge of a tab-separated field. One within it is part of an id."""
    return b" " in block and (
        block.startswith(b" ") or any(edge in block for edge in (b"\t ", b" \t", b"\n "))
    )


def _doubles(block: bytes, byte: bytes) -> bool:
    """`byte * 2 in block`, several times as fast where the byte is common."""
    pair = int.from_bytes(byte * 2)
    return any((np.frombuffer(block, np.uint16, (len(block) - at) // 2, at) == pair).any() for at in (0, 1))


def _columns(block: bytes, separator: bytes) -> pl.DataFrame:
    # With a header, polars passes over the tag and whatever follows it.
    header = separator.join(name.encode() for name in _COLUMNS) + b"\n"
    table = pl.scan_csv(
        header + block,
        separator=separator.decode(),
        schema=_COLUMNS,
        quote_char=None,
        comment_prefix="#",
        truncate_ragged_lines=True,
    )
    try:
        lines = table.select("query", "doc", "score").collect()
    except pl.exceptions.PolarsError:
        raise _BadLine from None
    if any(column.has_nulls() for column in lines) or not lines["score"].is_finite().all():
        raise _BadLine
    return lines


def _ranked(lines: pl.DataFrame, judged: dict[str, list[str]], keep: int) -> pl.DataFrame:
    """The lines to keep, in ranking order, each with its rank and its ranking's length."""
    if lines.is_empty():
        return lines
    runs = lines["query"].rle().struct.unnest()
    names: dict[str, int] = {}
    numbers = np.array([names.setdefault(name, len(names)) for name in runs["value"].to_list()], np.uint32)
    query, score = np.repeat(numbers, runs["len"].to_numpy()), lines["score"].to_numpy()
    pairs = _pair_hashes(query, lines["doc"])
    _refuse_repeats(lines, pairs)
    labels = [judged.get(name, []) for name in names]
    labelled = _pair_hashes(
        np.repeat(np.arange(len(names)), [len(docs) for docs in labels]),
        pl.Series([doc for docs in labels for doc in docs], dtype=pl.String),
    )
    is_judged = pl.Series(pairs).is_in(pl.Series(labelled).implode()).to_numpy()
    places, positions, starts = _contenders(query, score, is_judged, keep)
    query = query[positions]
    # Ties are ordered as trec_eval orders them.
    chosen = lines[positions].with_columns(number=query, judged=is_judged[positions])
    return (
        chosen.sort("number", "score", "doc", descending=[False, True, True])
        .with_columns(rank=places - starts[query] + 1, length=np.diff(starts)[query])
        .filter((pl.col("rank") <= keep) | pl.col("judged"))
        .drop("number", "judged")
    )


def _contenders(
    query: np.ndarray, score: np.ndarray, is_judged: np.ndarray, keep: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The top and judged lines and all that tie with them: their places in order of score, and in the file.

    Also the place at which each query starts.
    """
    order = None
    if np.any((query[1:] < query[:-1]) | ((query[1:] == query[:-1]) & (score[1:] > score[:-1]))):
        order = np.argsort(-score)
        order = order[np.argsort(query[order].astype(np.min_scalar_type(query.max())), kind="stable")]
        query, score, is_judged = query[order], score[order], is_judged[order]
    new_query = np.concatenate(([True], query[1:] != query[:-1], [True]))
    starts = np.flatnonzero(new_query)
    tops = _ranges(starts[:-1], np.minimum(starts[1:], starts[:-1] + keep))
    ties = np.flatnonzero(new_query | np.concatenate(([True], score[1:] != score[:-1], [True])))
    wanted = np.unique(np.searchsorted(ties, np.concatenate((tops, np.flatnonzero(is_judged))), "right"))
    places = _ranges(ties[wanted - 1], ties[wanted])
    return places, places if order is None else order[places], starts


def _ranges(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    sizes = ends - starts
    return np.repeat(ends - np.cumsum(sizes), sizes) + np.arange(sizes.sum())


def _pair_hashes(query: np.ndarray, docs: pl.Series) -> np.ndarray:
    return docs.hash().to_numpy() + query.astype(np.uint64)


def _refuse_repeats(lines: pl.DataFrame, pairs: np.ndarray) -> None:
    hashes = np.sort(pairs)
    if np.any(hashes[1:] == hashes[:-1]):
        named = lines.select("query", "doc")
        for repeated in named.filter(named.is_duplicated()).head(1).iter_rows():
            raise _BadLine(list(repeated))


def _locate(path: Path, encoding: str | None, repeated: list[str] | None) -> RagbenchError:
    first = None
    for where, line in numbered_lines(path, encoding):
        fields = line.split()
        if not _has_score(fields):
            shape = "query Q0 document rank score tag"
            return RagbenchError(f'{where}: expected "{shape}" with a finite score, but found "{line[:80]}".')
        if fields[:3:2] == repeated:
            if first:
                return RagbenchError(
                    f'{where}: query "{fields[0]}" ranks "{fields[2]}" again, after {first}. Keep one.'
                )
            first = where
    return RagbenchError(
        f"{path}: not a TREC run that can be read. Save it as UTF-8, with plain numbers as scores."
    )


def _has_score(fields: list[str]) -> bool:
    try:
        return isfinite(float(fields[4]))
    except IndexError, ValueError:
        return False
