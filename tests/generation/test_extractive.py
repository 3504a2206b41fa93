import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ragbench
from ragbench.generation.extractive import ABSTENTION, Extractive
from ragbench.grading.abstention import abstains
from ragbench.model import Passage, Query


def answer(question, *texts, **settings):
    return Extractive(**settings).answer(Query("q", question), [Passage(text=text) for text in texts]).answer


@pytest.mark.parametrize(
    ("question", "passage", "quote"),
    [
        (
            "How long do refunds take?",
            "We sell boats. Refunds arrive in 5 days.",
            "Refunds arrive in 5 days.",
        ),
        (
            "What is the adult fare to Hesk?",
            "| Route | Adult fare |\n|---|---|\n| Orrin | £6 |\n| Hesk | £11 |",
            "Hesk | £11",
        ),
        ("商店几点开门？", "周日休息！商店九点开门。", "商店九点开门。"),
        (
            "Когда открывается музей?",
            "Вход свободный. Музей открывается в девять.",
            "Музей открывается в девять.",
        ),
        (
            "Wann öffnet das Museum?",
            "Der Eintritt ist frei. Das Museum öffnet früh.",
            "Das Museum öffnet früh.",
        ),
        ("Can I change my booking?", "**Can I change my booking?**\nChanges are free.", "Changes are free."),
        ("What is the refund window?", "# Refund window\n\nYou have 30 days.", "You have 30 days."),
        (
            "When was the pier built?",
            "The pier was built of oak. The pier was built in 1904.",
            "The pier was built in 1904.",
        ),
    ],
)
def test_it_quotes_the_sentence_that_answers_and_cites_its_passage(question, passage, quote):
    assert answer(question, "Seals pup in autumn.", passage) == f"{quote} [2]"


@pytest.mark.parametrize(
    ("question", "window"),
    [
        ("When does the shop open?", []),
        ("When does the shop open?", [None, ""]),
        ("", ["The shop opens at nine."]),
        ("Who painted the ceiling of the chapel shop?", ["The shop opens at nine."]),
        ("Which day is the shop not open?", ["The shop is open on Monday."]),
    ],
)
def test_it_abstains_when_nothing_fits(question, window):
    assert answer(question, *window) == ABSTENTION


def test_its_abstention_is_graded_as_one():
    assert abstains(ABSTENTION)


def test_a_negation_outside_the_question_proper_does_not_make_it_abstain():
    assert answer("What do I do if I can't reset my password?", "Reset a password by phone.").endswith("[1]")


def test_min_overlap_sets_how_readily_it_abstains():
    question, passage = "When does the harbour shop open?", "The shop opens at nine."
    assert answer(question, passage) == f"{passage} [1]"
    assert answer(question, passage, min_overlap=0.9) == ABSTENTION


def test_a_footnote_in_the_source_is_not_taken_for_a_citation():
    corpus = [{"id": "pier", "text": "The pier was built in 1904.[17] It burned down.[18]"}]
    cases = [{"question": "When was the pier built?", "reference": "1904", "gold": ["pier"]}]
    run = ragbench.run({"corpus": corpus, "cases": cases, "retrieval": {}, "generation": {}}, out="run")
    assert run["pass_rate"]["value"] == run["metrics"]["citations_resolve"]["value"] == 1


texts = st.lists(
    st.sampled_from(["pier ", "Boat ", "nine ", "商店", "😀", "é ", ". ", "? ", "\n", "# ", "| "])
).map("".join)


@given(texts, st.lists(texts, max_size=4))
def test_an_answer_is_verbatim_text_of_the_passage_that_it_cites(question, window):
    text = answer(question, *window)
    if text != ABSTENTION:
        quote, number = re.fullmatch(r"(.+) \[(\d)\]", text, re.DOTALL).groups()
        assert quote in window[int(number) - 1]


def test_on_squad_it_answers_most_cases_and_none_from_memory(data):
    retrieval = {"chunker": {"type": "recursive", "size": 800}}
    run = ragbench.run(
        {"dataset": str(data / "squad2"), "retrieval": retrieval, "generation": {}}, subset=400, out="run"
    )
    assert run["ceiling"]["from_memory"] == []
    assert run["metrics"]["correctness"]["value"] > 0.7
    assert run["metrics"]["citations_resolve"]["value"] == run["metrics"]["figures_in_context"]["value"] == 1
