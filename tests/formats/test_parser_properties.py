"""Each parser reads back what an independent writer wrote, and meets anything else with a message."""

import csv
import html
import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from row_files import as_grid, read, save_csv, saved

from ragbench import RagbenchError
from ragbench.formats.corpus import read_corpus
from ragbench.formats.datasets import read_dataset
from ragbench.formats.names import GOLD_NAMES, PASSAGE_NAMES, ROW_NAMES
from ragbench.formats.rows import parse_row
from ragbench.formats.spreadsheet import write_csv
from ragbench.formats.tables import read_records
from ragbench.model import Gold, Passage, Row, row_to_json

texts = st.text(
    st.sampled_from("ab é\u0301商\"'\\,;|\t\r\n[]{}=+-@1") | st.characters(codec="utf-8"), max_size=12
)
filled = texts.filter(lambda text: text.strip() and "\0" not in text)
names = st.from_regex(r"[0-9a-fł]{1,5}", fullmatch=True)
passages = st.builds(Passage, id=names, text=st.none() | texts, score=st.none() | st.floats(-9, 9))
gold = st.builds(Gold, id=names, grade=st.integers(0, 3)) | st.builds(Gold, quote=filled)
rows = st.builds(
    Row,
    id=names,
    question=names,
    reference=st.none() | names | st.lists(names, min_size=1, max_size=2, unique=True),
    gold=st.lists(gold, max_size=2, unique_by=lambda item: (item.id, item.quote)),
    contexts=st.none() | st.lists(passages, max_size=3),
    answer=st.none() | filled.filter(lambda text: not text.startswith("'")),
    answerable=st.booleans(),
    weight=st.floats(1e-9, 1e9),
    window=st.none() | st.integers(0, 9),
    labels=st.dictionaries(names, st.integers(0, 1), max_size=2),
    metadata=st.dictionaries(names, texts, max_size=2),
)
tables = st.lists(rows, min_size=1, max_size=3, unique_by=lambda row: row.id)


@given(rows)
def test_a_row_survives_json(row):
    assert parse_row(json.loads(json.dumps(row_to_json(row))), "here") == row


@given(tables, st.sampled_from(",;\t|"), st.sampled_from([json.dumps, repr]))
def test_rows_survive_csv(table, delimiter, spell):
    # A table cannot tell an absent answer from an empty one.
    blank = {"answer": ""} if any(row.answer for row in table) else {}
    records = [blank | row_to_json(row) for row in table]
    assert read(save_csv("rows.csv", as_grid(records, spell), delimiter=delimiter)) == records


@given(st.lists(texts.filter(lambda text: "\0" not in text), max_size=4))
def test_lists_survive_numpys_notation(items):
    [row] = read([{"id": "a", "contexts": str(np.array(items, dtype=object))}])
    assert [passage["text"] for passage in row["contexts"]] == items


sentences = st.from_regex(r"[a-z][a-z ,\n]{0,8}\.", fullmatch=True)
markdown_tables = st.integers(1, 3).map(
    lambda n: "\n".join("|" + cell * n for cell in (" h |", "---|", "1|"))
)


@given(st.lists(sentences | markdown_tables, min_size=1, max_size=4))
def test_passages_survive_deepevals_join(items):
    [row] = read([{"id": "a", "retrieval_context": "|".join(items)}])
    assert [passage["text"] for passage in row["contexts"]] == items


@given(st.integers(0, 10**11), st.sampled_from([",.", ".,", " ,", "'.", "\xa0,"]))
def test_numbers_survive_grouping(cents, marks):
    written = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert read([{"id": "a", "cost": written}])[0]["cost"] == cents / 100


@given(st.lists(filled, min_size=1, max_size=3))
def test_exported_text_is_no_formula_and_reads_back(items):
    write_csv("safe.csv", [{"id": number, "text": text} for number, text in enumerate(items)])
    with Path("safe.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [record["text"] for record in csv.DictReader(file)]
    assert not any(cell.lstrip(" ").startswith(tuple("=+-@\t\r\n")) for cell in cells)
    assert [record["text"] for _, record in read_records("safe.csv")] == items


@given(st.lists(st.from_regex(r"[a-z<>&é\"]{1,5}( [a-z&;]{1,5})?", fullmatch=True), min_size=1, max_size=4))
def test_paragraphs_survive_html(paragraphs):
    page = "".join(
        f"<p> <b>{html.escape(one[:1])}</b>{html.escape(one[1:])}\n<script>x<y</script>" for one in paragraphs
    )
    assert read_corpus(saved("page.html", page), note=print)["page.html"].text == "\n\n".join(paragraphs)


@given(st.lists(st.tuples(texts, filled, texts), min_size=1, max_size=4))
def test_squad_spans_point_at_their_answers(parts):
    paragraphs = [
        {"context": before + answer + after}
        | {
            "qas": [
                {"id": str(n), "question": "Q", "answers": [{"text": answer, "answer_start": len(before)}]}
            ]
        }
        for n, (before, answer, after) in enumerate(parts)
    ]
    path = saved("dev.json", json.dumps({"data": [{"title": "T", "paragraphs": paragraphs}]}))
    corpus, cases = read_dataset(path, None, note=print)
    assert [corpus["T"].text[case.gold[0].start : case.gold[0].end] for case in cases] == [
        one[1] for one in parts
    ]


keys = st.sampled_from(
    [*ROW_NAMES, *PASSAGE_NAMES, *GOLD_NAMES, "role", "content", "context", "labels.x", "x"]
)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | texts
anything = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.parametrize("field", ROW_NAMES)
@settings(max_examples=20)
@given(value=anything)
def test_any_value_gives_a_row_that_can_be_saved_or_a_message(field, value):
    with suppress(RagbenchError):
        first = read([{"id": "a", field: value}])
        try:
            assert read(first) == first
        except RagbenchError as error:
            pytest.fail(f"cannot read its own row: {error}")


@given(st.sampled_from(["a.csv", "a.tsv", "a.json", "a.jsonl", "a.xlsx", "a"]), st.data())
def test_any_file_gives_rows_or_a_message_that_names_it(name, data):
    pieces = st.sampled_from(
        [b"id", b"gold", b'"id"', b"\n", b"\r", b"\xff", b"\0", *map(str.encode, ',;\t"{}[]:1')]
    )
    content = b"".join(data.draw(st.lists(pieces, max_size=14)))
    try:
        assert all(row["id"] for row in read(saved(name, content)))
    except RagbenchError as error:
        assert str(error).startswith(name)


@given(st.integers(9, 400), st.integers(0, 255))
def test_a_parquet_file_with_a_damaged_footer_gives_rows_or_a_message(offset, byte):
    pl.DataFrame({"id": ["a", "b"], "gold": [["x"], []]}).write_parquet("rows.parquet")
    content = bytearray(Path("rows.parquet").read_bytes())
    content[-offset] = byte
    try:
        assert len(read(saved("rows.parquet", bytes(content)))) <= 2
    except RagbenchError as error:
        assert str(error).startswith("rows.parquet")
