"""A TREC run, read by columns. Only the top of each ranking and its judged lines become objects."""

import codecs
from collections.abc import Iterator
from math import isfinite
from pathlib import Path

import numpy as np
import polars as pl

from ragbench.errors import RagbenchError
from ragbench.formats.streams import open_bytes, row_too_long
from ragbench.formats.trec import numbered_lines
from ragbench.model import Passage, Row
from ragbench.parallel import Pool, ordered_map, threads

_BLOCK = 8 << 20
_COLUMNS = {"query": pl.String, "q0": pl.String, "doc": pl.String, "rank": pl.String, "score": pl.Float64}
_SPACES = bytes.maketrans(b"\t\r\f\v", b"    ")
# Ties are ordered as trec_eval orders them.
_RANKING_ORDER = {"by": ["query", "score", "doc"], "descending": [False, True, True]}


def read_trec_run(path: Path, cases: list[Row], keep: int) -> list[Row]:
    """One row for each query, with its first `keep` passages and those that the cases judge."""
    names: dict[str, int] = {}
    try:
        pool = Pool(threads(2).start, ahead=3)
        blocks = [_numbered(block, names) for block in ordered_map(_parse, _blocks(path), pool)]
    except (pl.exceptions.PolarsError, ValueError):
        raise _first_bad_line(path) from None
    lines = pl.concat(blocks)
    del blocks
    pairs = _pair_hashes(lines)
    _refuse_repeats(lines, pairs, list(names), path)
    judged = pl.DataFrame(
        [(names[case.id], item.id) for case in cases if case.id in names for item in case.gold if item.id],
        schema={"query": pl.UInt32, "doc": pl.String},
        orient="row",
    )
    lines = lines.with_columns(judged=pairs.is_in(_pair_hashes(judged).implode()))
    del pairs
    rows = [Row(name, contexts=[], where=str(path)) for name in names]
    for query, doc, score, rank, length in _ranked(lines, keep).iter_rows():
        row = rows[query]
        assert row.contexts is not None
        row.contexts.append(Passage(doc, score=score, rank=rank if rank > keep else None))
        row.retrieved = length if length > len(row.contexts) else None
    return rows


def _blocks(path: Path) -> Iterator[bytes]:
    with open_bytes(path) as file:
        if file.read(3) != codecs.BOM_UTF8:
            file.seek(0)
        while block := file.read(_BLOCK):
            rest = file.readline(_BLOCK)
            if len(rest) == _BLOCK:
                raise RagbenchError(f"{path}: a line is {row_too_long()}")
            yield block + rest


def _parse(block: bytes) -> pl.DataFrame:
    """Lines with one kind of separator are read as they are. Others are first brought into that shape."""
    if not (b"\t" in block and b" " in block):
        try:
            return _columns(block, "\t" if b"\t" in block else " ")
        except (pl.exceptions.PolarsError, ValueError):
            pass
    block = b"\n" + block.translate(_SPACES)
    for untidy, tidy in ((b"  ", b" "), (b"\n ", b"\n"), (b"\n\n", b"\n")):
        while untidy in block:
            block = block.replace(untidy, tidy)
    return _columns(block[1:], " ")


def _columns(block: bytes, separator: str) -> pl.DataFrame:
    # The leading line gives the columns, whatever the block's own first line holds.
    header = separator.join(_COLUMNS).encode() + b"\n"
    lines = pl.read_csv(
        header + block,
        separator=separator,
        schema=_COLUMNS,
        quote_char=None,
        comment_prefix="#",
        truncate_ragged_lines=True,
    )
    if any(lines.null_count().row(0)) or not lines["score"].is_finite().all():
        raise ValueError
    return lines.select("query", "doc", "score")


def _numbered(block: pl.DataFrame, names: dict[str, int]) -> pl.DataFrame:
    """Each query as its number, in order of first appearance."""
    runs = block["query"].rle().struct.unnest()
    numbers = np.array([names.setdefault(name, len(names)) for name in runs["value"].to_list()], np.uint32)
    return block.with_columns(query=np.repeat(numbers, runs["len"].to_numpy()))


def _pair_hashes(lines: pl.DataFrame) -> pl.Series:
    return lines.select(pl.col("doc").hash() ^ pl.col("query").hash(1)).to_series()


def _refuse_repeats(lines: pl.DataFrame, pairs: pl.Series, names: list[str], path: Path) -> None:
    hashes = pairs.to_numpy(writable=True)
    hashes.sort()
    suspects = hashes[1:][hashes[1:] == hashes[:-1]]
    if len(suspects):
        alike = lines.filter(pairs.is_in(pl.Series(suspects).implode())).select("query", "doc")
        for query, doc in alike.filter(alike.is_duplicated()).head(1).iter_rows():
            places = (
                where for where, line in numbered_lines(path) if line.split()[:3:2] == [names[query], doc]
            )
            first, second = next(places), next(places)
            raise RagbenchError(
                f'{second}: query "{names[query]}" ranks "{doc}" again, after {first}. Keep one.'
            )


def _ranked(lines: pl.DataFrame, keep: int) -> pl.DataFrame:
    """The lines to keep, in order, each with its rank and its ranking's length."""
    query, score = lines["query"].to_numpy(), lines["score"].to_numpy()
    same_query = query[1:] == query[:-1]
    position = None
    if np.any(query[1:] < query[:-1]) or np.any(same_query & (score[1:] > score[:-1])):
        position = (
            lines.select(pl.arg_sort_by("query", "score", descending=[False, True])).to_series().to_numpy()
        )
        query, score = query[position], score[position]
        same_query = query[1:] == query[:-1]
    starts = np.flatnonzero(np.concatenate(([True], ~same_query, [True])))
    wanted = lines["judged"].to_numpy(writable=True)
    wanted = wanted if position is None else wanted[position]
    lengths = np.diff(starts)
    tops = np.minimum(lengths, keep)
    wanted[np.repeat(starts[:-1] - (np.cumsum(tops) - tops), tops) + np.arange(tops.sum())] = True
    # A line's rank also depends on the lines that tie with it, so those are sorted along with it.
    tie = np.cumsum(np.concatenate(([False], ~(same_query & (score[1:] == score[:-1])))), dtype=np.uint32)
    tie_wanted = np.zeros(int(tie[-1]) + 1, bool)
    tie_wanted[tie[wanted]] = True
    places = np.flatnonzero(tie_wanted[tie])
    chosen = lines[places if position is None else position[places]].sort(**_RANKING_ORDER)
    ranked = chosen.with_columns(rank=places - starts[query[places]] + 1, length=lengths[query[places]])
    return ranked.filter((pl.col("rank") <= keep) | pl.col("judged")).drop("judged")


def _first_bad_line(path: Path) -> RagbenchError:
    for where, line in numbered_lines(path):
        try:
            if isfinite(float(line.split()[4])):
                continue
        except (IndexError, ValueError):
            pass
        shape = "query Q0 document rank score tag"
        return RagbenchError(f'{where}: expected "{shape}" with a finite score, but found "{line[:80]}".')
    return RagbenchError(
        f"{path}: not a TREC run that can be read. Save it as UTF-8 with plain numbers as scores."
    )
