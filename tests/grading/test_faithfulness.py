import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import read_jsonl

from ragbench.errors import RagbenchError
from ragbench.grading.checks import CitationSettings
from ragbench.grading.faithfulness.vocabulary import synonyms
from ragbench.grading.offline import GraderSettings, offline_graders
from ragbench.model import Passage, Row
from ragbench.text.polarity import opposites
from ragbench.text.sentences import sentence_spans
from ragbench.workspace import Workspace

WINDOW = [
    "The museum opens at nine and closes at five. Photography is not allowed in the galleries.",
    "Maria Keller founded the company in Zurich in 1998. Peter Brandt later moved the factory to Hamburg. "
    "Revenue increased by 12% in 2020, and costs reached 40 million euros. "
    "The battery is removable. The plan covers three devices. Members are billed monthly. "
    "Staff must wear badges. The warranty covers factory defects, but not accidental damage.",
]


def graders(citations=None, **settings):
    return offline_graders(GraderSettings(**settings), Workspace(), citations)


def graded(answer, window=WINDOW, question="", grader=None):
    row = Row("a", question, answer=answer, contexts=[Passage(text=text) for text in window])
    return (grader or graders()["faithfulness"]).grade(row)["faithfulness"]


def test_each_sentence_has_its_passage_and_its_unsupported_words():
    answer = (
        "The company was founded by Maria Keller [2]. The museum opens at nine. Dolphins guard the vault."
    )
    grade = graded(answer)
    assert [answer[one["start"] : one["end"]][:10] for one in grade.details] == [
        "The compan",
        "The museum",
        "Dolphins g",
    ]
    assert [one["supported"] for one in grade.details] == [True, True, False]
    assert [one["passage"] for one in grade.details] == [1, 0, None]
    assert grade.details[2]["unsupported"] == ["Dolphins", "guard", "vault"]
    assert grade.value < 0.5
    assert "Dolphins" in grade.reason


@pytest.mark.parametrize(
    ("sentence", "word", "other"),
    [
        ("Photography is not allowed in the galleries.", " not", ""),
        ("You are not allowed to take photographs in the galleries.", " not", ""),
        ("The battery is removable.", "is", "isn't"),
        ("The company was founded in Zurich in 1998.", "was", "was never"),
        ("The company was founded in Zurich.", "Zurich", "Hamburg"),
        ("The company was founded in Zurich.", "Zurich", "Geneva"),
        ("Maria Keller founded the company.", "Keller", "Brandt"),
        ("Maria Keller founded the company.", "Maria Keller", "Peter Brandt"),
        ("In 2020, revenue rose by 12%.", "rose", "fell"),
        ("In 2020, revenue rose by 12%.", "12", "21"),
        ("Revenue increased by 12% in 2020.", "2020", "1998"),
        ("Costs reached 40 million euros.", "million", "billion"),
        ("Costs reached 40 million euros.", "euros", "dollars"),
        ("The plan covers 3 devices.", "3", "five"),
        ("Members are billed monthly.", "monthly", "yearly"),
        ("The battery is removable.", "removable", "irremovable"),
        ("The battery is removable.", "removable", "glued"),
        ("Badges must be worn by staff.", "must", "may"),
        ("Factory defects are covered by the warranty.", "are", "are not"),
        ("The museum opens at nine.", "opens", "closes"),
    ],
)
def test_one_word_turns_a_faithful_sentence_around(sentence, word, other):
    faithful, changed = graded(sentence), graded(sentence.replace(word, other))
    assert faithful.value >= 0.75
    assert changed.value <= faithful.value - 0.25
    assert changed.details[0]["unsupported"]


@pytest.mark.parametrize(
    ("window", "word", "other"),
    [
        ("Die Rückgabe ist innerhalb von 14 Tagen nicht möglich.", "nicht ", ""),
        ("La tienda abre los domingos por la mañana.", "abre", "no abre"),
        ("Le magasin est ouvert le dimanche matin.", "est", "n'est pas"),
        ("这家商店周日不营业，顾客可以在网上订购。", "不", ""),
        ("公司的总部位于北京，成立于1998年。", "北京", "上海"),
        ("회사의 본사는 서울에 있으며 직원은 많습니다.", "서울", "부산"),
        ("Компания была основана в Москве.", "Москве", "Казани"),
    ],
)
def test_other_languages(window, word, other):
    assert graded(window, [window]).value == 1
    assert graded(window.replace(word, other), [window]).value <= 0.75


@pytest.mark.parametrize("answer", ["refunds are given after delivery.", "5 euros is the fee."])
def test_a_piece_that_drops_a_negation_or_a_digit_is_no_extract(answer):
    assert graded(answer, ["No refunds are given after delivery. 15 euros is the fee."]).value < 0.5


@pytest.mark.parametrize("answer", ["Lyon", "It is lyon.", "The capital of France is Lyon."])
def test_a_short_invention_fails(answer):
    assert graded(answer, ["Paris is the capital of France."], "What is the capital of France?").value < 0.5


def test_the_question_is_no_evidence():
    assert graded("Yes, the battery is waterproof.", question="Is the battery waterproof?").value < 0.5
    assert graded("Yes, the battery is removable.", question="Is the battery removable?").value == 1
    assert graded("Yes.", question="Is the battery waterproof?").value is None
    assert graded("The service is excellent.").value < 0.5


def test_no_word_is_both_a_synonym_and_an_opposite_of_another():
    assert {word: both for word, same in synonyms().items() if (both := same & opposites(word))} == {}


def test_markers_hedges_and_courtesies_are_not_claims():
    answer = "Sure! Here is what I found:\n\n1. The battery is removable (passage 2).\n\n"
    answer += "I don't know the price. Let me know if that helps."
    assert graded(answer).value == 1
    assert (
        graded("I can't confirm the date, but the fee is 55 euros.").details[0]["unsupported"][-1]
        == "55 euros"
    )
    own = graders(CitationSettings(pattern=r"<ref>(\d+)</ref>"))["faithfulness"]
    assert graded("The battery is removable <ref>2</ref>.", grader=own).value == 1


@pytest.mark.parametrize(
    "lead", ["According to the documents, ", "The passage states that ", "On the other hand, "]
)
def test_a_lead_in_claims_nothing_and_excuses_nothing(lead):
    assert graded(f"{lead}photography is not allowed in the galleries.").value == 1
    assert graded(f"{lead}photography is allowed in the galleries.").value < 0.5


@pytest.mark.parametrize(
    ("window", "answer"),
    [
        (
            "Cramps get worse after meals and better after rest.",
            "Cramps worsen after meals and improve after rest.",
        ),
        ("She sings in Las Vegas on Superbowl weekend.", "She sings in Las Vegas on Super Bowl weekend."),
        (
            "The charges against Sen. Robert Hale were dropped.",
            "The charges against Senator Robert Hale were dropped.",
        ),
    ],
)
def test_another_form_of_a_word_is_no_swap(window, answer):
    assert graded(answer, [window]).value >= 0.5


def test_a_negation_dropped_from_a_common_word_is_noticed():
    assert graded("Parking is available for guests.", ["Parking is not available for guests."]).value < 0.5


def test_the_end_of_a_long_window_is_read():
    filler = [f"Crate {number} left the depot on time." for number in range(3000)]
    grade = graded("The company was founded by Maria Keller.", [" ".join(filler), *WINDOW])
    assert (grade.value, grade.details[0]["passage"]) == (1, 2)


def test_fields_of_a_json_passage():
    hours = {"Monday": "9:00-17:00", "Tuesday": "9:00-17:00", "Wednesday": "9:00-13:00"}
    record = [
        json.dumps(
            {"name": "Cafe Uno", "OutdoorSeating": False, "wifi": True, "parking": None, "open": hours}
        )
    ]
    assert graded("Cafe Uno has wifi, but no outdoor seating.", record).value > 0.9
    assert graded("Cafe Uno is open Monday to Tuesday from 9 am to 5 pm.", record).value > 0.9
    for claim in (
        "has outdoor seating",
        "has no wifi",
        "has parking",
        "is open Monday to Wednesday from 9 am to 5 pm",
    ):
        assert graded(f"Cafe Uno {claim}.", record).value < 0.5


def test_an_unknown_window_is_not_applicable_and_an_empty_one_supports_nothing():
    grade = graders()["faithfulness"].grade
    for contexts in (None, [Passage(id="p")]):
        assert grade(Row("a", answer="The fee is high.", contexts=contexts))["faithfulness"].value is None
    assert graded("The fee is 40 euros.", []).value == 0


@given(st.text(), st.text())
def test_any_text_scores_in_range_and_fully_against_itself(answer, other):
    grade = graded(answer, [other])
    assert grade.value is None or 0 <= grade.value <= 1
    assert all(0 <= one["start"] < one["end"] <= len(answer) for one in grade.details)
    assert graded(answer, [other, answer]).value in (None, 1)


@pytest.mark.parametrize("name", ["squad2", "xquad-de", "xquad-zh", "chunking"])
def test_every_extract_is_fully_faithful_and_no_abstention(data, name):
    panel = graders()
    for document in read_jsonl(data / name / "corpus.jsonl")[:8]:
        passage = document["text"][:6000]
        for start, end in sentence_spans(passage):
            if sum(map(str.isalpha, passage[start:end])) > 20:
                row = Row("a", answer=f"{passage[start:end]} [1]", contexts=[Passage(text=passage)])
                assert panel["faithfulness"].grade(row)["faithfulness"].value == 1, row.answer
                assert panel["abstention"].grade(row)["abstention"].value == 0, row.answer


def test_graders_pickle_and_a_changed_setting_changes_only_its_own_fingerprint():
    usual, changed = graders(), graders(faithfulness_threshold=0.7, abstention_phrases=["pass"])
    assert [name for name in usual if usual[name].fingerprint != changed[name].fingerprint] == [
        "abstention",
        "faithfulness",
    ]
    assert (
        graded("The battery is removable.", grader=pickle.loads(pickle.dumps(usual["faithfulness"]))).value
        == 1
    )


def nli(model, **settings):
    pytest.importorskip("transformers")
    try:
        return graders(nli={"model": model, **settings})["faithfulness"]
    except RagbenchError as error:
        pytest.skip(str(error))


def test_an_nli_model_reads_paraphrase_and_the_whole_window():
    grader = nli("cross-encoder/nli-deberta-v3-small")
    window = [" ".join(f"Crate {number} left the depot on time." for number in range(60)), *WINDOW]
    grade = graded(
        "The firm was started by Maria Keller. Photography is allowed in the galleries.",
        window,
        grader=grader,
    )
    assert [one["supported"] for one in grade.details] == [True, False]
    assert grade.details[0]["passage"] == 2
    assert grade.value == grade.details[1]["score"] < 0.25
    assert grader.fingerprint != graders()["faithfulness"].fingerprint


def test_a_model_that_is_no_classifier_is_refused():
    with pytest.raises(RagbenchError, match="no trained classifier"):
        graded("The firm is Swiss.", grader=nli("sentence-transformers/all-MiniLM-L6-v2"))
