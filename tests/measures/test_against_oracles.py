"""The measures against trec_eval's expected outputs and against ir-measures."""

import gzip
import random
import tempfile
from pathlib import Path

import ir_measures
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ragbench
from ragbench.formats import trec_run

TREC_EVAL_NAMES = {
    "map": "map",
    "recip_rank": "mrr",
    "ndcg": "ndcg",
    "Rprec": "Rprec",
    "bpref": "Bpref",
    "infAP": "infAP",
    **{f"P_{k}": f"precision@{k}" for k in (5, 10, 100, 1000)},
    **{f"recall_{k}": f"recall@{k}" for k in (5, 10, 100, 1000)},
    **{f"ndcg_cut_{k}": f"ndcg@{k}" for k in (5, 10, 1000)},
    **{f"map_cut_{k}": f"map@{k}" for k in (10, 100)},
    **{f"success_{k}": f"hit@{k}" for k in (1, 5, 10)},
}
AT_LEVEL_2 = {
    "map": "AP(rel=2)",
    "P_10": "P(rel=2)@10",
    "recip_rank": "RR(rel=2)",
    "ndcg": "ndcg",
    "ndcg_cut_10": "ndcg@10",
}


@pytest.mark.parametrize(
    ("expected", "qrels", "results", "names"),
    [
        ("out.test.aq", "qrels.test", "results.test", TREC_EVAL_NAMES),
        ("out.test.aq", "qrels.test.with-comments", "results.test", TREC_EVAL_NAMES),
        ("out.test.aqc", "qrels.test", "results.trunc", TREC_EVAL_NAMES),
        ("out.test.aql", "qrels.rel_level", "results.test", AT_LEVEL_2),
    ],
)
def test_equals_trec_eval_query_by_query(data, expected, qrels, results, names):
    folder = data / "trec-eval"
    run = ragbench.score(folder / results, cases=folder / qrels, metrics=list(names.values()))
    ours = {case["id"]: case["scores"] for case in run.rows()}
    ours["all"] = {name: estimate["value"] for name, estimate in run.metrics.items()}
    lines = [line.split() for line in (folder / expected).read_text().splitlines()]
    compared = [(ours[query][names[name]], float(value)) for name, query, value in lines if name in names]
    assert len(compared) >= 3 * len(names)
    assert [ours for ours, _ in compared] == pytest.approx([theirs for _, theirs in compared], abs=5.1e-5)


DOCS = [f"d{number}" for number in range(30)]
SPELLINGS = {
    ir_measures.R @ 3: "recall@3",
    ir_measures.R @ 20: "recall@20",
    ir_measures.P @ 4: "precision@4",
    ir_measures.Success @ 2: "hit@2",
    ir_measures.RR: "mrr",
    ir_measures.AP: "map",
    ir_measures.AP @ 5: "map@5",
    ir_measures.nDCG @ 5: "ndcg@5",
    ir_measures.nDCG: "ndcg",
    ir_measures.Bpref: "Bpref",
    ir_measures.IPrec @ 0.5: "IPrec@0.5",
    ir_measures.P(judged_only=True) @ 3: "P(judged_only=True)@3",
}
queries = st.lists(
    st.tuples(
        st.dictionaries(st.sampled_from(DOCS), st.integers(0, 3), min_size=1, max_size=8),
        st.dictionaries(st.sampled_from(DOCS), st.integers(-3, 6).map(lambda n: n / 2), min_size=1),
    ),
    min_size=1,
    max_size=4,
)


@given(queries, st.sampled_from([" ", "\t", "  ", " \t"]), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_equals_ir_measures_with_ties_in_any_order_and_spacing(queries, gap, line_end, scattered):
    qrels = {"anchor": {"d0": 1}} | {f"q{n}": labels for n, (labels, _) in enumerate(queries)}
    scores = {"anchor": {"d0": 1.0}} | {f"q{n}": ranking for n, (_, ranking) in enumerate(queries)}
    lines = [gap.join([q, "Q0", d, "0", str(s), "tag"]) for q in scores for d, s in scores[q].items()]
    if scattered:
        random.Random(0).shuffle(lines)
    folder = Path(tempfile.mkdtemp(dir="."))
    (folder / "run").write_bytes(line_end.join(lines).encode())
    (folder / "qrels").write_text("".join(f"{q} 0 {d} {g}\n" for q in qrels for d, g in qrels[q].items()))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trec_run, "_BLOCK", 200)
        run = ragbench.score(
            folder / "run", cases=folder / "qrels", metrics=list(map(str, SPELLINGS)), out=folder / "out"
        )
    ours = {case["id"]: case["scores"] for case in run.rows()}
    for result in ir_measures.pytrec_eval.iter_calc(list(SPELLINGS), qrels, scores):
        assert ours[result.query_id][SPELLINGS[result.measure]] == pytest.approx(result.value)


def score_trec(run_text, name="run.txt"):
    Path("qrels.txt").write_text("1 0 a 1\n")
    Path(name).write_bytes(run_text if isinstance(run_text, bytes) else run_text.encode())
    return ragbench.score(name, cases="qrels.txt")


TWO_LINES = "1 Q0 b 1 2.0 t\n1 Q0 a 2 1.0 t\n"


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("\ufeff" + TWO_LINES, "run.txt"),
        ("# made by hand\n\n" + TWO_LINES + "\n\n", "run.txt"),
        ("  1 Q0 b 1 2.0 t\n1 Q0 a  3 1.0 t\n", "run.txt"),
        ("1 Q0 b 2 2.0 t\n1 Q0 a 1 1e0 t", "run.tsv"),
        (gzip.compress(TWO_LINES.encode()), "run.gz"),
    ],
)
def test_untidy_runs_read_as_the_clean_one(content, name):
    assert score_trec(content, name).metrics["mrr"]["value"] == 0.5


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_trec_files_are_read_in_the_encoding_that_their_refusal_asks_for(encoding):
    Path("qrels.txt").write_text("1 0 café 1\n", encoding, newline="\r\n")
    Path("run.txt").write_text(TWO_LINES.replace(" a ", " café "), encoding, newline="\r\n")
    with pytest.raises(ragbench.RagbenchError, match="--encoding"):
        ragbench.score("run.txt", cases="qrels.txt")
    assert ragbench.score("run.txt", cases="qrels.txt", encoding=encoding).metrics["mrr"]["value"] == 0.5


@pytest.mark.parametrize(
    ("last_line", "message"),
    [
        ("1 Q0 a 3 0.5 t", 'line 3: query "1" ranks "a" again, after run.txt line 2'),
        ("1 Q0 c 3 nan t", "line 3: expected"),
        ("1 Q0 c 3 0,5 t", "line 3: expected"),
        ("1 Q0 c", "line 3: expected"),
    ],
)
def test_a_bad_line_is_named(last_line, message):
    with pytest.raises(ragbench.RagbenchError, match=message):
        score_trec(TWO_LINES + last_line)


def test_a_deep_ranking_is_saved_as_its_top_and_its_hits_and_scores_the_same_again():
    run = score_trec("".join(f"1 Q0 {'a' if n == 700 else n} {n} {-n} t\n" for n in range(1, 1001)))
    (case,) = run.rows()
    assert (len(case["contexts"]), case["retrieved"], case["contexts"][-1]["rank"]) == (11, 1000, 700)
    again = ragbench.score(run.path, metrics=["mrr", "recall@699", "recall@700"])
    assert [again.metrics[name]["value"] for name in ("mrr", "recall@699", "recall@700")] == [1 / 700, 0, 1]


def test_new_labels_on_a_thinned_ranking_drop_the_measures_that_cannot_be_known():
    run = score_trec("".join(f"1 Q0 {'a' if n == 2 else n} {n} {-n} t\n" for n in range(1, 101)))
    again = ragbench.score(run.path, cases=[{"id": "1", "gold": ["3", "50"]}])
    assert again.metrics["recall@10"]["value"] == 0.5
    assert "mrr" not in again.metrics
    assert any("Left out" in note for note in again.notes)
