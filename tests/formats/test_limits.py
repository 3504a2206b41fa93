"""Past a limit comes a refusal, in a process whose memory could not hold the input."""

import gzip
import os
import zipfile
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from row_files import read, save_csv, save_workbook, saved
from support import cli

from ragbench import RagbenchError
from ragbench.formats.rows import read_rows

resource = pytest.importorskip("resource")
MB = 1_000_000


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (450 * MB, 450 * MB))


def endless(name, start):
    """A sparse file: 2 GB that take no room on disk."""
    os.truncate(saved(name, start), 2000 * MB)


def gzip_bomb(name):
    saved(name, gzip.compress(b"\n" * 10 * MB) * 1000)


def stray_cell(name):
    with xlsxwriter.Workbook(name) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("XFD1048576", "x")


def zip_bomb(name):
    book = zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    with book, book.open("xl/sharedStrings.xml", "w") as part:
        part.writelines([b" " * 10 * MB] * 52)


def parquet_bomb(name):
    pl.DataFrame({"id": ["a"] * 60, "answer": pl.repeat("x" * 10 * MB, 60, eager=True)}).write_parquet(
        name, row_group_size=1
    )


def alias_bomb(name):
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    saved(name, "\n".join(["a0: &a0 [x]", *levels]))


HOSTILE = {
    "long-line.jsonl": (
        lambda name: endless(name, '{"id": "a"}\n{"answer": "'),
        "line 2: longer than the limit",
    ),
    "long-line.csv": (lambda name: endless(name, "id,answer\na,"), "line 2: longer than the limit"),
    "long-cell.csv": (
        lambda name: saved(name, 'id,answer\na,"' + ("x" * 999 + "\n") * 33_000),
        "line 2: longer than",
    ),
    "large.json": (lambda name: endless(name, "[\n"), "limit of 256 MB"),
    "large.xlsx": (lambda name: endless(name, "PK"), "limit of 256 MB"),
    "deep.jsonl": (lambda name: saved(name, '{"id": "a", "x": ' + "[" * MB), "limit of 64 levels"),
    "deep.json": (lambda name: saved(name, '[{"x": ' + "[" * MB), "limit of 64 levels"),
    "deep-field.jsonl": (
        lambda name: saved(name, '{"id": "a", "x": ' + "[" * 70 + "]" * 70 + "}"),
        "64 levels",
    ),
    "literal.csv": (
        lambda name: save_csv(name, [["id", "gold"], ["a", "['a'," + "1," * 2 * MB + "]"]]),
        "write it as JSON",
    ),
    "bomb.jsonl.gz": (gzip_bomb, "expands past the limit"),
    "bomb.xlsx": (zip_bomb, "expands past the limit of 512 MB"),
    "stray.xlsx": (stray_cell, "column XFD and row 1,048,576"),
    "bomb.parquet": (parquet_bomb, "expands past the limit of 512 MB"),
    "bomb.yaml": (alias_bomb, "past the limit"),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_input_past_a_limit_is_refused_within_a_memory_cap(name):
    write, words = HOSTILE[name]
    write(name)
    command = ("validate", name) if name.endswith("yaml") else ("export", name, "--out", "out.csv")
    few_threads = os.environ | {"OMP_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}
    finished = cli(*command, preexec_fn=cap_memory, env=few_threads, timeout=120)
    Path(name).unlink()
    assert finished.returncode == 2, finished.stderr
    assert finished.stderr.startswith(f"Error: {name}")
    assert words in finished.stderr


def test_one_long_value_that_a_parquet_file_repeats():
    pl.select(answer=pl.repeat("x" * 60_000, 10_000)).write_parquet("rows.parquet")
    with pytest.raises(RagbenchError, match="expands past the limit"):
        sum(1 for _ in read_rows("rows.parquet"))


def test_one_long_text_that_a_workbook_repeats():
    save_workbook("rows.xlsx", rows=[["id", "answer"], *[["x" * 32_000] * 170] * 100])
    with pytest.raises(RagbenchError, match="expands past the limit"):
        read("rows.xlsx")


def test_input_below_the_limits_is_read():
    passages = ["It's " + "x" * 50_000] * 100
    [row] = read(save_csv("rows.csv", [["id", "contexts"], ["a", repr(passages)]]))
    assert [passage["text"] for passage in row["contexts"]] == passages
    [row] = read(saved("rows.jsonl", '{"id": "a", "x": ' + "[" * 60 + "]" * 60 + "}"))
    assert str(row["metadata"]["x"]) == "[" * 60 + "]" * 60
