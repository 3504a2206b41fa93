"""Saved runs, scored again."""

from itertools import cycle

import pytest

import ragbench

FEE = "The annual fee is 40 euros."
CORPUS = [{"id": "hours", "text": "The shop opens at nine."}, {"id": "fees", "text": FEE}]
CASE = {"id": "fee", "question": "What is the fee?", "reference": "40 euros", "gold": [{"quote": "40 euros"}]}


def run(retriever=lambda question, k: ["hours", "fees"], k=1, **keys):
    return ragbench.run(
        {"corpus": CORPUS, "cases": [CASE], "retrieval": {"retriever": retriever, "k": k}, **keys}
    )


def test_answers_keep_the_window_that_they_came_from():
    again = ragbench.score(run(generation={}), k=2)
    assert (again.manifest["k"], again.metrics["gold_present"]["value"]) == (1, 0)
    assert again.metrics["recall@2"]["value"] == 1
    assert any("saved windows" in note for note in again.notes)


@pytest.mark.parametrize("options", [{"k": 2}, {"set": {"retrieval.k": 2}}])
def test_rankings_alone_take_a_new_window(options):
    assert ragbench.score(run(), **options).metrics["gold_present"]["value"] == 1


def test_the_saved_lines_stand_for_their_run():
    assert ragbench.score(run().path / "cases.jsonl").metrics["mrr"]["value"] == 0.5


def test_a_generator_that_always_failed_still_scores_zero():
    failed = run(k=2, generation={"generator": lambda question, passages: 1 / 0})
    assert ragbench.score(failed).metrics["correctness"] == failed.metrics["correctness"]


def test_a_measure_deeper_than_the_retriever_was_asked_is_pointed_out():
    assert "asked for 10 passages, so recall@100" in ragbench.score(run(), metrics=["recall@100"]).notes[0]


def test_every_repeat_counts_when_the_ranking_varies():
    rankings = cycle([["fees"], ["fees"], ["fees"], ["hours"]])
    first = run(lambda question, k: next(rankings), repeats=4, generation={"generator": lambda *_: FEE})
    for each in (first, ragbench.score(first)):
        assert each.metrics["gold_present"]["value"] == each.ceiling["value"] == 0.75
        assert (each.ceiling["flagged"], each.ceiling["from_memory"]) == (True, ["fee"])
