import pytest
from searching import ANIMALS, Search
from support import write_jsonl

from ragbench import RagbenchError


def fixed(*passages):
    listed = [
        {"id": each} if isinstance(each, str) else {"id": each[0], "score": each[1]} for each in passages
    ]
    return {"type": "python", "call": lambda question, k: listed}


def hybrid(*retrievers, **settings):
    return {"type": "hybrid", "retrievers": list(retrievers), **settings}


def test_reciprocal_rank_fusion():
    found = Search(ANIMALS, "?", retriever=hybrid(fixed("cat", "dog", "cat"), fixed("fish", "dog")))
    assert found.ids == ["dog", "cat", "fish"]
    assert found.scores == pytest.approx([2 / 62, 1 / 61, 1 / 61])
    assert found.replies[0].contexts[0].text == ANIMALS["dog"]


def test_weighted_fusion_scales_each_ranking():
    parts = fixed(("cat", 30), ("dog", 20), ("cow", 10)), fixed(("dog", -0.1), ("fish", -0.5))
    found = Search(ANIMALS, "?", retriever=hybrid(*parts, fusion="weighted", weights=[0.8, 0.2]))
    assert dict(zip(found.ids, found.scores, strict=True)) == pytest.approx(
        {"cat": 0.8, "dog": 0.6, "cow": 0, "fish": 0}
    )


def test_a_users_passage_and_ours_fuse_when_they_are_the_same():
    assert Search(ANIMALS, "cat", retriever=hybrid("bm25", fixed("dog", "cat"))).ids == ["cat", "dog"]


def test_chunks_that_share_their_documents_id_stay_apart():
    parts = [{"id": "cat", "text": "The cat sleeps"}, {"id": "cat", "text": "all day."}]
    own = {"type": "python", "call": lambda question, k: parts}
    assert len(Search(ANIMALS, "?", retriever=hybrid(own, fixed("dog"))).ids) == 3


def test_a_failing_part_fails_that_query_alone():
    own = {"type": "python", "call": lambda question, k: [{"id": "dog"}] * (1 // len(question))}
    failed, fine = Search(ANIMALS, "", "x", retriever=hybrid("bm25", own)).replies
    assert "ZeroDivisionError" in failed.error and failed.contexts == []
    assert fine.error is None and fine.contexts[0].id == "dog"


def test_weighted_fusion_needs_scores():
    found = Search(ANIMALS, "cat", retriever=hybrid("bm25", fixed("dog"), fusion="weighted"))
    assert "needs a score on every passage" in found.replies[0].error


def test_weights_must_match_the_retrievers():
    with pytest.raises(RagbenchError, match="weights needs 2 numbers"):
        Search(ANIMALS, "cat", retriever=hybrid("bm25", "bm25-okapi", weights=[1]))


def test_recorded_rows_keep_their_order_and_missing_cases_are_named():
    write_jsonl(
        "out.jsonl", [{"id": "q0", "contexts": [{"id": "dog", "score": 1}, {"id": "cat", "score": 9}]}]
    )
    found = Search(ANIMALS, "a", "b", retriever={"type": "recorded", "path": "out.jsonl"})
    assert (found.ids, found.replies[1].contexts) == (["dog", "cat"], [])
    assert "no ranking for 1 case (q1" in found.notes[0]


def test_a_recorded_trec_run_is_ordered_by_score(tmp_path):
    (tmp_path / "run.txt").write_text("q0 Q0 dog 1 1.0 t\nq0 Q0 cat 2 9.0 t\n", encoding="utf-8")
    assert Search(ANIMALS, "a", retriever={"type": "recorded", "path": "run.txt"}).ids == ["cat", "dog"]


def test_a_recorded_ranking_with_gaps_is_refused():
    write_jsonl(
        "out.jsonl", [{"id": "q0", "retrieved": 100, "contexts": [{"id": "dog"}, {"id": "cat", "rank": 70}]}]
    )
    with pytest.raises(RagbenchError, match="line 1: this ranking has gaps"):
        Search(ANIMALS, "a", retriever={"type": "recorded", "path": "out.jsonl"})


def test_parts_take_the_short_forms_and_a_bare_string_is_the_passage_of_that_id():
    parts = [lambda question, k: ["x", "y"], {"call": lambda question, k: [{"id": "y"}, {"id": "z"}]}]
    found = Search({}, "cat", retriever={"type": "hybrid", "retrievers": parts})
    assert [passage.id or passage.text for passage in found.replies[0].contexts] == ["y", "x", "z"]
    assert found.scores[0] == pytest.approx(1 / 61 + 1 / 62)
