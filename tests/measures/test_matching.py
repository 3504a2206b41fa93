"""Which passages hold which gold."""

import tempfile
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ragbench

TEXT = (
    "Returns are free. The refund takes fourteen days after the parcel arrives.\n\nShipping costs four euros."
)
CORPUS = [
    {"id": "faq", "text": TEXT},
    {"id": "other", "text": "The refund takes a while. Delivery is in France."},
]
QUOTE = "The refund takes fourteen days after the parcel arrives."
SPAN = {"id": "faq", "start": TEXT.index(QUOTE), "end": TEXT.index(QUOTE) + len(QUOTE)}


def scored(gold, contexts, corpus=None, metrics=None, **fields):
    row = {"id": "c", "question": "q", "gold": gold, "contexts": contexts, **fields}
    (case,) = ragbench.score([row], corpus=corpus, metrics=metrics, out=tempfile.mkdtemp(dir=".")).rows()
    return case


def chunk(start, end):
    return {"id": f"faq#{start}", "doc": "faq", "start": start, "end": end, "text": TEXT[start:end]}


@pytest.mark.parametrize("contexts", [["p", "p"], ["p"]])
def test_a_repeat_earns_nothing_and_the_ideal_comes_from_the_labels(contexts):
    scores = scored(["p", "q"], contexts)["scores"]
    assert (scores["recall@10"], scores["ndcg@10"]) == (0.5, pytest.approx(0.613, abs=5e-4))
    assert scores["context_precision"] == 1 / len(contexts)


def test_padding_lowers_context_precision_but_not_its_ranked_form():
    scores = scored(["p"], ["p", "x", "y", "z"])["scores"]
    assert (scores["context_precision"], scores["context_precision_ranked"]) == (0.25, 1)


def test_a_case_without_output_scores_zero_and_is_named():
    cases = [{"id": name, "question": name, "gold": ["p"]} for name in "abcd"]
    run = ragbench.score([{"id": name, "contexts": ["p"]} for name in "cbae"], cases=cases)
    assert (run.metrics["recall@5"]["value"], run.metrics["recall@5"]["n"]) == (0.75, 4)
    assert (run.missing, run.extra) == (["d"], ["e"])
    assert [case["id"] for case in run.rows()] == list("abcd")


def test_a_case_without_gold_is_left_out_and_one_with_only_grade_zero_scores_zero():
    rows = [
        {"id": "a", "gold": ["p"], "contexts": ["p"]},
        {"id": "b", "contexts": ["p"]},
        {"id": "c", "gold": [{"id": "p", "grade": 0}], "contexts": ["p"]},
    ]
    run = ragbench.score(rows)
    assert [case["scores"]["mrr"] for case in run.rows()] == [1, None, 0]
    assert (run.cases, run.metrics["mrr"]["n"]) == (3, 2)


def test_ids_that_never_meet_are_an_error_that_shows_both_sides():
    with pytest.raises(ragbench.RagbenchError, match=r'Retrieved: "faq_17".*Labelled: "faq-17"'):
        scored(["faq-17"], [{"id": "faq_17"}])


def test_a_miss_is_a_zero_when_the_corpus_knows_the_retrieved_ids():
    assert scored(["faq"], ["other"], CORPUS)["scores"]["mrr"] == 0


@pytest.mark.parametrize("gold", [SPAN, {"quote": QUOTE}])
def test_spans_and_quotes_cannot_be_matched_by_id_alone(gold):
    with pytest.raises(ragbench.RagbenchError, match="--corpus"):
        scored([gold], [{"id": "faq"}])
    assert scored([gold], [{"id": "faq", "text": "Returns are free."}], CORPUS)["gold_present"] is False


@pytest.mark.parametrize("gold", [SPAN, {"quote": QUOTE}, {"id": "faq", "quote": QUOTE.replace(" ", "\n ")}])
@pytest.mark.parametrize("keys", [("doc", "start", "end"), ("text",), ("id", "text"), ("doc", "text")])
def test_two_passages_hold_a_split_item_together(gold, keys):
    halves = [chunk(44, 74), chunk(76, 102), chunk(0, 43)]
    case = scored([gold], [{key: half[key] for key in keys} for half in halves], CORPUS)
    assert (case["hits"]["found"], case["hits"]["relevant"]) == ([3], [1, 3])


def test_half_a_quote_is_relevant_but_not_found():
    case = scored([{"quote": QUOTE}], [chunk(0, 48)])
    assert (case["scores"]["recall@5"], case["scores"]["context_precision"]) == (0, 1)
    assert case["gold_fate"] == "split_by_chunking"


def test_the_same_words_elsewhere_do_not_hold_a_span():
    span = {"id": "faq", "start": 22, "end": 28}
    assert scored([span], ["The refund takes a while."], CORPUS)["gold_present"] is False
    assert scored([span], [f"Help page\n{TEXT}"], CORPUS)["gold_present"] is True


def test_decomposed_accents_match_and_the_mark_points_into_the_passage():
    passage = unicodedata.normalize("NFD", "Écrit à Łódź: le café coûte trois euros, dit-on.")
    (mark,) = scored([{"quote": "le café coûte trois euros"}], [passage])["gold_marks"]
    assert unicodedata.normalize("NFC", passage[mark["start"] : mark["end"]]) == "le café coûte trois euros"


def test_one_passage_with_two_items_does_not_beat_the_ideal():
    gold = [{"quote": "Returns are free."}, {"quote": QUOTE}]
    scores = scored(gold, [TEXT, "x"], metrics=["ndcg@10", "map", "precision@2", "recall@1"])["scores"]
    assert scores == {"ndcg@10": 1, "map": 1, "precision@2": 0.5, "recall@1": 1}


@pytest.mark.parametrize(("needs", "present"), [("all", False), ("any", True)])
def test_gold_present_follows_needs_and_the_window(needs, present):
    assert scored(["p", "q"], ["p", "x", "q"], needs=needs, window=2)["gold_present"] is present


def test_a_chunk_of_the_right_document_must_hold_the_reference():
    assert scored(["faq"], [chunk(0, 17)], CORPUS, reference="fourteen days")["gold_present"] is False
    assert scored(["faq"], [chunk(18, 74)], CORPUS, reference="fourteen days")["gold_present"] is True
    untold = scored(["faq"], [chunk(0, 17)], CORPUS)
    assert (untold["gold_present"], untold["coarse"]) == (True, True)


@pytest.mark.parametrize(
    "gold", ["faq-", {"quote": "Refunds never happen."}, {"id": "faq", "start": 90, "end": 900}]
)
def test_gold_that_the_corpus_lacks_is_a_label_error_not_a_miss(gold):
    rows = [
        {"id": "a", "gold": ["faq"], "contexts": ["faq"]},
        {"id": "b", "gold": [gold], "contexts": ["faq"]},
    ]
    run = ragbench.score(rows, corpus=CORPUS)
    assert (run.metrics["mrr"]["value"], run.metrics["mrr"]["n"], run.label_errors) == (1, 1, ["b"])
    with pytest.raises(ragbench.RagbenchError, match="gold"):
        ragbench.score(rows[1:], corpus=CORPUS)


offsets = st.integers(0, len(TEXT))
stretches = st.tuples(offsets, offsets).map(sorted).filter(lambda pair: TEXT[pair[0] : pair[1]].strip())


@given(stretches, st.lists(stretches, min_size=1, max_size=6, unique_by=tuple))
def test_a_span_is_found_where_a_count_of_characters_says(span, passages):
    needed = {at for at in range(*span) if not TEXT[at].isspace()}
    expected = None
    for rank, (start, end) in enumerate(passages, 1):
        needed -= set(range(start, end))
        expected = expected or (None if needed else rank)
    gold = [{"id": "faq", "start": span[0], "end": span[1]}]
    assert scored(gold, [chunk(*stretch) for stretch in passages], CORPUS)["hits"]["found"] == [expected]


def quote_scores(contexts, **options):
    (case,) = ragbench.score(
        [{"id": "q", "gold": [{"quote": "40 euros"}], "contexts": contexts}], **options
    ).rows()
    return case["scores"]["recall@5"], case["scores"]["context_precision"]


def test_halves_from_two_documents_do_not_make_a_quote():
    assert quote_scores([{"doc": "a", "text": "He is 40"}, {"doc": "b", "text": "euros are money"}]) == (0, 0)


def test_the_corpus_tells_a_short_overlap_from_chance():
    corpus = [{"id": "fees", "text": "For members, the annual fee is 40 euros, due in May."}]
    assert quote_scores(["He is 40", "euros are money"], corpus=corpus) == (0, 0)
    assert quote_scores(["Fees: For members, the annual fee is 40", "He is 40"], corpus=corpus) == (0, 0.5)
    assert quote_scores(["Fees: For members, the annual fee is 40", "euros, due in May."], corpus=corpus) == (
        1,
        1,
    )
