import csv
from pathlib import Path

import ir_measures
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ir_measures import AP, RR, R, nDCG
from row_files import read
from support import cli, write_jsonl

import ragbench
from ragbench import RagbenchError

MEASURES = {"mrr": RR, "ndcg@10": nDCG @ 10, "recall@5": R @ 5, "map": AP}
documents = st.sampled_from(["a", "b c", "#d", "é", *"efgh"])


def row(number, grades, ranking):
    chunks = [{"id": f"{name}#{rank}", "doc": name, "score": rank} for rank, name in enumerate(ranking)]
    return {
        "id": f"q {number}",
        "gold": [{"id": n, "grade": g} for n, g in grades.items()],
        "contexts": chunks,
    }


def trec_eval_on_export(source):
    qrels = ir_measures.read_trec_qrels(ragbench.export(source, out="labels.qrels").path)
    run = ir_measures.read_trec_run(ragbench.export(source, out="system.trec").path)
    found = ir_measures.pytrec_eval.calc_aggregate(list(MEASURES.values()), qrels, run)
    return {ours: found[theirs] for ours, theirs in MEASURES.items()}


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.dictionaries(documents, st.integers(1, 3), min_size=1), st.lists(documents, min_size=1)),
        min_size=1,
        max_size=3,
    )
)
def test_trec_eval_gives_our_measures_on_the_exported_files(cases):
    rows = [row(number, *case) for number, case in enumerate(cases)]
    rows.append(row("found", {"a": 1}, ["a"]))
    run = ragbench.score(rows, metrics=list(MEASURES), out="run")
    assert trec_eval_on_export(rows) == pytest.approx({name: run.metrics[name]["value"] for name in MEASURES})


def test_gold_deep_in_a_saved_ranking_keeps_its_rank():
    run = ragbench.score([row(1, {"d79": 1}, [f"d{n}" for n in range(200)])], k=5, out="run")
    assert trec_eval_on_export(run)["mrr"] == pytest.approx(1 / 80)
    assert "filler" in " ".join(ragbench.export("run", out="again.trec").notes)


def test_chunks_by_request_and_labels_that_qrels_cannot_hold():
    gold = [{"id": "a", "start": 0, "end": 3}, {"quote": "x"}]
    rows = [{"id": "1", "gold": gold, "contexts": [{"id": "a#0", "doc": "a"}]}]
    ragbench.export(rows, out="run.txt", format="trec", passages=True)
    assert Path("run.txt").read_text(encoding="utf-8") == "1 Q0 a#0 1 1 ragbench\n"
    assert len(ragbench.export(rows, out="labels.qrels").notes) == 2
    assert Path("labels.qrels").read_text(encoding="utf-8") == "1 0 a 1\n"


def test_a_runs_csv_has_a_column_for_each_score_and_no_formula():
    attack = '=HYPERLINK("x")'
    rows = [
        {
            "id": "-1",
            "question": "@Fee?",
            "answer": attack,
            "gold": ["a"],
            "contexts": [{"id": "a", "text": "T"}],
            "=n": -2,
        }
    ]
    ragbench.score(rows, out="run")
    assert cli("export", "run", "--out", "cases.csv").stdout == "Wrote 1 row to cases.csv\n"
    with Path("cases.csv").open(encoding="utf-8-sig", newline="") as file:
        [cells] = csv.DictReader(file)
    assert (cells["id"], cells["question"], cells["answer"]) == ("'-1", "'@Fee?", f"'{attack}")
    assert (cells["scores.mrr"], cells["gold_present"], cells["metadata.=n"]) == ("1.0", "true", "-2")
    [again] = read("cases.csv")
    assert (again["id"], again["answer"], again["recorded_scores"]["mrr"]) == ("-1", attack, 1)


@pytest.mark.parametrize(
    ("out", "words"),
    [
        ("rows.jsonl", "is the file being read"),
        ("x.txt", "--format"),
        ("x.qrels", "no gold"),
        ("x.trec", "text but no id"),
    ],
)
def test_refusals_write_nothing(out, words):
    source = write_jsonl("rows.jsonl", [{"id": "1", "contexts": ["The fee is 40 euros."]}])
    before = source.read_bytes()
    with pytest.raises(RagbenchError, match=words):
        ragbench.export(source, out=out)
    assert ([path.name for path in Path().iterdir()], source.read_bytes()) == (["rows.jsonl"], before)
