"""Files as people save them read as clean ones do, or are refused with the cause and the option."""

import datetime
import gzip
import os
import unicodedata

import pytest
from row_files import read, refusal, save_csv, save_workbook, saved
from support import cli, read_jsonl

from ragbench.formats.rows import read_rows

HEADER = "id,question,gold,answerable,weight\n"
FIRST, SECOND = '0042,Où est Łódź?,"[""a"", ""b""]",true,1.5\n', '7,"Fee, tax?",c,false,2\n'
CLEAN = HEADER + FIRST + SECOND
ROWS = [
    {"id": "0042", "question": "Où est Łódź?", "gold": [{"id": "a"}, {"id": "b"}], "weight": 1.5},
    {"id": "7", "question": "Fee, tax?", "gold": [{"id": "c"}], "answerable": False, "weight": 2},
]
GERMAN = "id;question;gold;answerable;weight\n0042;Où est Łódź?;a|b;TRUE;1,5\n7;Fee, tax?;c;FALSE;2\n"
VARIANTS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons and decimal commas": GERMAN,
    "sep line": "sep=;\n" + GERMAN,
    "header case and spaces": " ID , Question,GOLD ,Answerable,weight\n" + FIRST + SECOND,
    "spaces after commas": HEADER.replace(",", ", ")
    + '0042, Où est Łódź?, a; b, yes, 1.5\n7, "Fee, tax?", c, No, 2',
    "title": "Support questions, March\nModel,big-1,,,\n,,,,\n" + CLEAN,
    "title with commas over semicolons": "Questions, answers, and more\n" + GERMAN,
    "empty rows": "\n" + HEADER + ",,,,\n" + FIRST + "  \n" + SECOND + "\n\n",
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "total": CLEAN + "Total,,,,3.5\n",
    "two files joined": HEADER + FIRST + HEADER + SECOND,
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
}


@pytest.mark.parametrize("content", VARIANTS.values(), ids=VARIANTS)
def test_csv_as_people_save_it(content):
    assert read(saved("rows.csv", content)) == ROWS


def test_json_lines_as_people_save_them():
    content = '\ufeff{"id": 1, "answerable": "FALSE"}\r\n\r\n  \r\n\ufeff{"ID": "2", "answer": "a\u2028b"}'
    assert read(saved("rows.jsonl", content)) == [
        {"id": "1", "answerable": False},
        {"id": "2", "answer": "a\u2028b"},
    ]


def test_a_byte_order_mark_and_other_scripts_under_an_ascii_locale():
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    finished = cli("export", saved("rows.csv", "\ufeff" + CLEAN), "--out", "rows.jsonl", env=ascii_only)
    assert finished.returncode == 0, finished.stderr
    assert read_jsonl("rows.jsonl") == ROWS


def contexts_of(cell, column="contexts", **options):
    [row] = read(save_csv("rows.csv", [["id", column], ["a", cell]]), **options)
    return [passage["text"] for passage in row["contexts"]]


@pytest.mark.parametrize(
    "cell", ["['red, ripe', 'green']", '["red, ripe", "green"]', "['red, ripe'\n 'green']"]
)
def test_a_list_in_a_cell_is_two_passages(cell):
    assert contexts_of(cell) == ["red, ripe", "green"]


TABLE = "| a | b |\n|---|:-:|\n|1|2|"


@pytest.mark.parametrize("column", ["contexts", "retrieval_context"])
@pytest.mark.parametrize("cell", [TABLE, f"Fares\n{TABLE}\nNotes.", "[1] Fees; tax, too.", "Home | About us"])
def test_a_markdown_table_or_prose_is_one_passage(cell, column):
    assert contexts_of(cell, column) == [cell]


def test_deepeval_joins_are_undone_around_tables():
    passages = ["one", TABLE, "two", f"{TABLE}\n", "three"]
    assert contexts_of("|".join(passages), "retrieval_context") == passages
    assert contexts_of(f"{TABLE}|{TABLE}", "retrieval_context") == [TABLE, TABLE]


def test_rows_of_ids_in_a_cell():
    assert contexts_of("d1|d2; d3") == ["d1", "d2", "d3"]
    assert contexts_of("d1, d2", list_separator=",") == ["d1", "d2"]


def test_text_that_only_looks_like_something_else_stays_text():
    grid = [["id", "reference", "answer", "error", "window"], ["a", "[0, 1]", " None", "FALSE", "N/A"]]
    assert read(save_csv("rows.csv", grid)) == [{"id": "a", "reference": "[0, 1]", "answer": " None"}]


def test_quotation_marks_in_a_tsv_that_quotes_nothing():
    questions = ['"corona" virus', '"unclosed', "plain", '5" nail']
    path = saved("log.tsv", "query\tdate\n" + "".join(f"{question}\t2020\n" for question in questions))
    assert [row["question"] for row in read(path, quotes=False)] == questions
    assert [row["question"] for row in read(path)] == questions


def test_an_unclosed_quotation_mark_costs_a_log_one_line():
    broken = []
    rows = read_rows(
        saved("log.csv", b'id,query\n1,"open\n2,b\n3,\xe9\n4,d,e\n5,f\n'), on_bad_line=broken.append
    )
    assert [row.id for row in rows] == ["2", "5"]
    assert [message.partition(":")[0] for message in broken] == [f"log.csv line {n}" for n in (2, 4, 5)]


@pytest.mark.parametrize(
    ("content", "words", "options", "expected"),
    [
        (
            'id,gold\na,"x, y"',
            "input.list_separator",
            {"list_separator": ","},
            {"gold": [{"id": "x"}, {"id": "y"}]},
        ),
        ('id,cost\na,"1,234"', "input.decimal", {"decimal": "."}, {"cost": 1234}),
        ("id;cost\na;1,234", "input.decimal", {"decimal": ","}, {"cost": 1.234}),
        ("id;cost\na;12.000\nb;0,5", "both 0,5 and 12.000", {"decimal": ","}, {"cost": 12000}),
        ("id,answer\na,é".encode("cp1252"), "line 2: not UTF-8", {"encoding": "cp1252"}, {"answer": "é"}),
        ("id\tanswer\r\na\té".encode("utf-16"), "--encoding", {"encoding": "utf-16"}, {"answer": "é"}),
        ("id,answer\na,b".encode("utf-16-le"), "--encoding", {"encoding": "utf-16-le"}, {"answer": "b"}),
        ("id~answer\na~b", "no question and no id", {"delimiter": "~"}, {"answer": "b"}),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(content, words, options, expected):
    path = saved("rows.csv", content)
    assert words in refusal(path)
    assert read(path, **options)[0] == {"id": "a", **expected}


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("rows.csv", 'id,question\na,"one\ntwo"\nb,Fee, tax?', "line 4: 3 cells, but the header has 2"),
        ("rows.csv", 'id,question\na,"open\nb,c', "line 2: a quotation mark opens a cell"),
        ("rows.csv", "id,answer,answer\na,b,c", "two columns are named 'answer'"),
        ("rows.csv", "id,contexts\na,\"['one', 'tw\"", "line 2: contexts: "),
        ("rows.csv", "id,contexts\na,['a' 'b' ... 'z']", "cannot be read"),
        ("rows.csv", "id\n1.23457E+17", "a spreadsheet has rounded the id"),
        ("rows.jsonl", '{"id": 1}\n{"id": 2,}', "line 2: not valid JSON near"),
        ("rows.json", '[\n{"id": 1}\n{"id": 2}]', "line 3: not valid JSON near"),
        ("rows.json", '[{"id": 1}, {"id": "\\ud800"}]', "item 2: 'id': holds half of a character"),
        ("rows.json", '["a question"]', "item 1: expected an object"),
        ("rows.jsonl.gz", gzip.compress(b'{"id": 1}\n', mtime=0)[:-6], "not a whole gzip file"),
        ("rows.parquet", b"PAR1 cut off", "not a whole Parquet file"),
        ("rows.xlsx", b"PK cut off", "cannot be read as a workbook"),
        ("rows.yaml", "- id: 1", "not read from .yaml files"),
    ],
)
def test_a_broken_file_is_refused_with_its_place(name, content, words):
    message = refusal(saved(name, content))
    assert message.startswith(name)
    assert words in message


def test_a_path_that_is_no_file():
    saved("cases.jsonl", "")
    assert refusal("case.jsonl") == 'case.jsonl: no such file or folder (nearest: "cases.jsonl").'
    assert "is a folder" in refusal(".")


def test_a_workbook_with_a_title_typed_cells_and_a_sheet_of_notes():
    grid = [[], [None, "Results"], [], [None, "ID", "Answer", "Answerable", "Date"]]
    grid += [[None, 42, 40, False, datetime.date(2025, 2, 1)], [], [None, "0042", "N/A", "true"]]
    path = save_workbook("rows.xlsx", Notes=[["Read me"], ["By the support team"]], Rows=grid)
    assert read(path) == [
        {"id": "42", "answer": "40", "answerable": False, "time": "2025-02-01 00:00:00"},
        {"id": "0042", "answer": "N/A"},
    ]
    assert [row.where for row in read_rows(path)] == [f'rows.xlsx sheet "Rows" row {n}' for n in (5, 7)]


def test_two_sheets_of_rows_need_a_choice():
    path = save_workbook("rows.xlsx", May=[["id", "answer"], ["a", "x"]], June=[["id", "answer"], ["b", "y"]])
    assert '"May", "June" could each hold the rows' in refusal(path)
    assert read(path, sheet="June") == [{"id": "b", "answer": "y"}]
    assert 'nearest: "June"' in refusal(path, sheet="Jnue")
