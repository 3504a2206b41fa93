"""Runs and qrels as people write them."""

from pathlib import Path

import pytest

import ragbench

RUN = "1 Q0 b 1 2.0 t\n1 Q0 a 2 1.0 t\n2 Q0 c 1 3 t\n"
QRELS = "1 0 a 1\n2 0 c 2\n"


def score(run=RUN, qrels=QRELS, name="qrels.txt", **options):
    Path("run.txt").write_bytes(run.encode())
    Path(name).write_bytes(qrels.encode())
    return ragbench.score("run.txt", cases=name, **options)


@pytest.mark.parametrize(
    ("qrels", "name"),
    [
        ("1\ta\t1\n2\tc\t2\n", "qrels.tsv"),
        ("1 a 1\n2 c 2\n", "qrels.txt"),
        ("1 0\ta\t1\n2 0\tc\t2\n", "qrels.txt"),
        ("1\t0 a\t1\n2\t0 c\t2\n", "qrels.txt"),
        ("1\t0\ta\t1\n2 0 c 2\n", "qrels.txt"),
        ("qid iter docno rel\n" + QRELS, "qrels.txt"),
        ('"query-id","corpus-id","score"\r\n"1","a",1\r\n2,c,2\r\n', "qrels.csv"),
        ("query_id;doc_id;relevance\n1;a;1\n2;c;2\n", "qrels.csv"),
    ],
)
def test_each_form_of_qrels_gives_the_same_score(qrels, name):
    assert score(qrels=qrels, name=name).metrics["mrr"]["value"] == 0.75


@pytest.mark.parametrize(("ranked", "judged"), [("\u00e9", "e\u0301"), ("e\u0301", "\u00e9")])
def test_accents_match_however_they_are_composed(ranked, judged):
    assert score(RUN.replace("c", ranked), QRELS.replace("c", judged)).metrics["mrr"]["value"] == 0.75


def test_lines_may_end_in_a_carriage_return_alone():
    assert score(RUN.replace("\n", "\r"), QRELS.replace("\n", "\r")).metrics["mrr"]["value"] == 0.75


@pytest.mark.parametrize("qrels", ["1\t0\tmy page\t1\n", "1\tmy page\t1\n"])
def test_between_tabs_an_id_may_hold_spaces(qrels):
    run = "1\tQ0\tyour page\t1\t2.0\tt\n1\tQ0\tmy page\t2\t1.0\tt\n"
    assert score(run, qrels).metrics["mrr"]["value"] == 0.5


@pytest.mark.parametrize(
    ("run", "qrels", "message"),
    [
        (QRELS, RUN, "this is a TREC run"),
        (QRELS, QRELS, "look like qrels"),
        (RUN, "1 0 a 0.5\n", "line 1: .* whole-number grade"),
        (RUN, "1 0 a 1\n2 0 2\n", 'line 2: expected "query 0 document grade"'),
    ],
)
def test_the_wrong_file_or_line_is_named(run, qrels, message):
    with pytest.raises(ragbench.RagbenchError, match=message):
        score(run, qrels)


def deep_run():
    Path("run.txt").write_text("".join(f"1 Q0 d{n} {n} {-n} t\n" for n in range(1, 31)))
    return "run.txt"


CORPUS = [{"id": f"d{n}", "text": f"Page {n:02}."} for n in range(1, 31)]


def test_a_quote_is_found_below_the_top_of_a_run():
    run = ragbench.score(deep_run(), cases=[{"id": "1", "gold": [{"quote": "Page 20."}]}], corpus=CORPUS)
    assert run.metrics["mrr"]["value"] == 1 / 20


@pytest.mark.parametrize(("pages", "present"), [(19, 0), (20, 1)])
def test_a_budget_counts_the_unjudged_lines_too(pages, present):
    config = {"retrieval": {"budget": 8 * pages}}
    run = ragbench.score(deep_run(), cases=[{"id": "1", "gold": ["d20"]}], corpus=CORPUS, config=config)
    assert run.metrics["gold_present"]["value"] == present


def test_what_new_labels_cannot_know_stays_unknown():
    first = ragbench.score(deep_run(), cases=[{"id": "1", "gold": ["d2"]}])
    relabelled = ragbench.score(first, cases=[{"id": "1", "gold": ["d20"]}])
    for run in (relabelled, ragbench.score(relabelled, metrics=["mrr", "recall@10"])):
        (case,) = run.rows()
        assert (case["gold_present"], case["passed"], case["scores"]["mrr"]) == (None, None, None)
        assert set(run.metrics) <= {"recall@1", "recall@5", "recall@10", "ndcg@10"}
        assert run.metrics["recall@10"]["value"] == 0


def test_a_saved_run_keeps_its_measures():
    assert list(ragbench.score(score(metrics=["map", "Rprec"])).metrics) == ["map", "Rprec", "gold_present"]
