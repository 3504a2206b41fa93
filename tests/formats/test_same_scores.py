"""The same rows give the same scores, whichever program saved them."""

import gzip
import json
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from row_files import as_grid, read, save_csv, save_workbook, saved
from support import write_jsonl

import ragbench

FEE, HOURS = "The fee is 40 euros, “paid” in Łódź.", 'The shop opens at 9.\nIt says "open".'
TABLE = "Fares:\n| Route | Fare |\n|---|---|\n| North | 12 |"
ROWS = [
    {
        "id": "0042",
        "question": "What is the fee?",
        "reference": ["40 euros", "€40"],
        "gold": [{"id": "fees", "grade": 2}],
        "contexts": [{"id": "hours", "text": HOURS}, {"id": "fees", "text": FEE}],
        "answer": "The fee is 40 euros [2].",
        "weight": 2.5,
        "slice": ["money"],
    },
    {
        "id": "42",
        "question": "When does the shop open?",
        "reference": ["9"],
        "gold": [{"quote": "opens at 9"}],
        "contexts": [{"id": "fees", "text": FEE}, {"id": "hours", "text": HOURS}],
        "window": 1,
        "answer": "=At 11 [3].",
    },
    {
        "id": "south",
        "question": "What is the fare south?",
        "answerable": False,
        "contexts": [{"id": "fares", "text": TABLE}],
        "answer": "I don't know.",
    },
]


def frame(rows):
    return pl.DataFrame(rows, infer_schema_length=None)


def parquet(rows):
    path = Path("rows[1].parquet")  # not a pattern
    frame(rows).write_parquet(path)
    return path


def exported(rows):
    return ragbench.export(rows, out="exported.csv").path


def gzipped(path):
    return saved(f"{path}.gz", gzip.compress(path.read_bytes()))


FORMATS = {
    "json lines": lambda rows: write_jsonl("rows.jsonl", rows),
    "json lines, gzipped": lambda rows: gzipped(write_jsonl("rows.jsonl", rows)),
    "json lines named .json": lambda rows: write_jsonl("rows.json", rows),
    "json lines with no suffix": lambda rows: write_jsonl("rows", rows),
    "json": lambda rows: saved("rows.json", json.dumps(rows)),
    "json named .jsonl": lambda rows: saved("rows.jsonl", json.dumps(rows, indent=2)),
    "json in a wrapper": lambda rows: saved("rows.json", json.dumps({"version": 2, "examples": rows})),
    "json by id": lambda rows: saved("rows.json", json.dumps({row["id"]: row for row in rows})),
    "json from jq": lambda rows: saved("rows.json", "\n".join(json.dumps(row, indent=2) for row in rows)),
    "json from pandas": lambda rows: saved("rows.json", pd.DataFrame(rows).to_json()),
    "json from pandas, split": lambda rows: saved("rows.json", pd.DataFrame(rows).to_json(orient="split")),
    "csv": lambda rows: save_csv("rows.csv", as_grid(rows)),
    "csv, gzipped": lambda rows: gzipped(save_csv("ROWS.CSV", as_grid(rows))),
    "csv from pandas": lambda rows: saved("rows.csv", pd.DataFrame(rows).to_csv()),
    "csv with semicolons": lambda rows: save_csv("rows.csv", as_grid(rows, repr), delimiter=";"),
    "csv from export": exported,
    "tsv": lambda rows: save_csv("rows.tsv", as_grid(rows), delimiter="\t"),
    "tsv named .txt": lambda rows: save_csv("rows.txt", as_grid(rows), delimiter="\t"),
    "parquet": parquet,
    "parquet, gzipped": lambda rows: gzipped(parquet(rows)),
    "excel": lambda rows: save_workbook("rows.xlsx", Rows=as_grid(rows)),
    "excel, gzipped": lambda rows: gzipped(save_workbook("rows.xlsx", Rows=as_grid(rows))),
    "dicts, once only": iter,
    "columns": lambda rows: pd.DataFrame(rows).to_dict("list"),
    "pandas": pd.DataFrame,
    "pandas with an index": lambda rows: pd.DataFrame(rows).set_index("id").convert_dtypes(),
    "polars": frame,
    "polars, lazy": lambda rows: frame(rows).lazy(),
}


@pytest.mark.parametrize("save", FORMATS.values(), ids=FORMATS)
def test_each_format_gives_the_same_rows_and_scores(save):
    assert read(save(ROWS)) == ROWS
    run = ragbench.score(save(ROWS), out="run")
    assert run.metrics == ragbench.score(ROWS, out="expected").metrics
    assert run.metrics["mrr"]["value"] == 0.5
    assert run.metrics["gold_present"]["value"] == pytest.approx(2.5 / 3.5)
    assert {name: count for name, count in run.outcomes.items() if count} == dict.fromkeys(
        ("answered", "retrieval_failure", "rightly_abstained"), 1
    )


OURS = [
    {"question": "What is the fee?", "answer": "It is 40 euros.", "reference": "40 euros"}
    | {"contexts": [TABLE, HOURS, FEE], "gold": [{"quote": FEE}]},
    {"question": "When does it open?", "answer": "At 11.", "reference": "9"}
    | {"contexts": [FEE, TABLE], "gold": [{"quote": HOURS}]},
]


def renamed(question, answer, reference, contexts, gold, spell=list):
    return [
        {question: row["question"], answer: row["answer"], reference: row["reference"]}
        | {contexts: spell(row["contexts"]), gold: spell([row["gold"][0]["quote"]])}
        for row in OURS
    ]


RAGAS = ("user_input", "response", "reference", "retrieved_contexts", "reference_contexts")
OLD_RAGAS = ("question", "answer", "ground_truth", "contexts", "ground_truth_contexts")
DEEPEVAL = ("input", "actual_output", "expected_output", "retrieval_context", "context")
DEEPEVAL_RUN = ("input", "actualOutput", "expectedOutput", "retrievalContext", "context")
TOOLS = {
    "ragas": lambda: write_jsonl("rows.jsonl", renamed(*RAGAS)),
    "ragas csv": lambda: save_csv("rows.csv", as_grid(renamed(*RAGAS), repr)),
    "old ragas": lambda: saved("rows.json", json.dumps(pd.DataFrame(renamed(*OLD_RAGAS)).to_dict("list"))),
    "deepeval json": lambda: saved("rows.json", json.dumps(renamed(*DEEPEVAL), indent=4)),
    "deepeval json lines": lambda: write_jsonl("rows.jsonl", renamed(*DEEPEVAL, "|".join)),
    "deepeval csv": lambda: save_csv("rows.csv", as_grid(renamed(*DEEPEVAL, "|".join))),
    "deepeval test run": lambda: saved("run.txt", json.dumps({"testCases": renamed(*DEEPEVAL_RUN)})),
}


@pytest.mark.parametrize("save", TOOLS.values(), ids=TOOLS)
def test_other_tools_files_give_the_same_rows_and_scores(save):
    assert read(save()) == read(OURS)
    metrics = ragbench.score(save(), out="run").metrics
    assert metrics == ragbench.score(OURS, out="expected").metrics
    assert metrics["mrr"]["value"] == pytest.approx(1 / 6)
