import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import read_jsonl

from ragbench.grading.correctness import grade_correctness, holds_reference, quotes_reference
from ragbench.grading.helpfulness import grade_helpfulness
from ragbench.model import Row
from ragbench.text.sentences import sentence_spans

CAPITAL = "What is the capital of France?"
MILLIONS = "What was capital spending in 2018, in USD millions?"
POLICY = "Customers may return unopened goods to any branch and receive store credit."

FREE = "Is it free?"

RIGHT = [
    ("Which city?", "St. Petersburg", "Saint Petersburg"),
    ("Which colour?", "grey", "It is gray."),
    ("Which body?", "Labour organisation", "the labor organization"),
    ("Which war?", "World War II", "the Second World War"),
    ("Who ruled?", "Henry VIII", "Henry the Eighth"),
    (FREE, "Yes", "Absolutely, it costs nothing."),
    (FREE, "Yes", "That's correct."),
    (FREE, "Yes", "Yes it is."),
    (FREE, "Yes", "Based on the context, yes."),
    (FREE, "No", "Nope."),
    ("Which film?", "Nope", "The film is Nope."),
    (FREE, "No", "No it isn't."),
    (FREE, "No", "Unfortunately not."),
    ("How many?", "more than 40", "More than 40."),
    (CAPITAL, "Paris", "Many people think it is Lyon, but it is actually Paris."),
    (CAPITAL, "Paris", "The capital is **Paris** [1]."),
    (CAPITAL, "The capital of France is Paris.", "paris"),
    (CAPITAL, "Paris", "It is not Lyon but Paris."),
    (CAPITAL, "Paris", "Paris, not Lyon."),
    (CAPITAL, "Paris", "No, it is Paris."),
    (CAPITAL, "Paris", "Paris is not only the capital but the largest city."),
    (CAPITAL, "Paris", "I am not certain, but it is probably Paris."),
    (CAPITAL, "Paris", "Paris, Île-de-France, France"),
    ("Where is the world cup held?", "The FIFA World Cup is being held in Russia.", "Russia"),
    ("In what year did it come out?", "March 1996", "1996"),
    ("What kind of jihad does it avoid?", "armed", "It does not engage in armed jihad."),
    ("", "Natural killer cells", "Natural killer cells, or NK cells, attack tumours."),
    ("", "running shoes", "A shoe for running."),
    ("What does a week cost?", "£22", "It costs £4.50 a day or £22 a week."),
    ("", "Gangway", "Boats sail whether or not Gangway, the booking system, is working."),
    ("Does the Hesk ship have a lift?", "Yes, the Fulmar has a lift", "The Fulmar has a lift."),
    ("", ["NYC", "New York"], "She lives in New York."),
    ("", "Łódź", "It is in Lodz."),
    ("", "Nikola Tesla", "It was invented by Tesla."),
    ("", "John F. Kennedy", "John Fitzgerald Kennedy"),
    ("", "World Health Organization (WHO)", "The WHO."),
    ("", "United Kingdom", "In the U.K."),
    ("", "NATO", "The North Atlantic Treaty Organization"),
    ("", "Spider-Man", "Spiderman"),
    ("", "The Who", "It was the Who."),
    ("", "vitamin A", "Carrots hold vitamin A."),
    ("", "red, green and blue", "Blue is one; the others are the well-known colours green and red."),
    ("", "not allowed", "Pets aren't allowed."),
    ("", "C++", "It is written in C++."),
    ("", "?", "?"),
    ("", "[1, 2]", "[1, 2]"),
    ("", "北京", "首都是北京。"),
    ("", "水", "答案是水。"),
    ("", "서울", "수도는 서울입니다."),
    ("", "Москва", "В Москве."),
    ("", "4.3 million", "About 4,300,000 people."),
    ("", "4,312,000", "4.3 million"),
    ("", "1.9%", "It is 1.93%."),
    ("", "24.26", "The ratio is 24.3."),
    ("", "0.25", "25%"),
    ("", "12.5", "12.5 percent"),
    ("", "four", "There are 4 of them."),
    ("", "12 players", "Twelve."),
    ("", "-12.6", "It decreased by 12.6."),
    ("", "1,5 Millionen", "Es sind 1.500.000 Einwohner."),
    ("", "5 January 1999", "On January 5, 1999."),
    ("", "1999", "On January 5, 1999."),
    ("", "30 days", "It must not exceed 30 days."),
    ("", "30 days", "No later than 30 days after delivery."),
    ("", "$5 million", "It rose by $5 million, or 3%."),
    ("", "2 km", "2,000 metres"),
    ("", "$1577.00", "Spending was $1,577 million."),
    (MILLIONS, "$1577.00", "It was $1.58 billion."),
    (MILLIONS, "$1,577 million", "1577"),
    ("What was it, in USD billions?", "$8.70", "It was $8,738 million."),
    ("Is parking free?", "Yes", "Yes, it is."),
    ("Is parking free?", "No", "Parking is not free."),
    ("Is parking free?", "No. Guests pay at the machine by the gate.", "No, there is a charge."),
    ("Which is older, Rome or Paris?", "Rome", "Rome is older."),
    ("Which city is not in France?", "Rome", "Rome is not in France."),
    (
        "How long is the refund window?",
        "The refund window is 30 days from the date on which the parcel is delivered.",
        "30 days.",
    ),
    ("", POLICY, "Unopened goods can be returned at a branch for store credit."),
]

WRONG = [
    ("Which war?", "World War II", "World War 1"),
    ("Who ruled?", "Henry VIII", "Henry the Seventh had 8 children."),
    ("How many?", "40", "Somewhere between 30 and 40."),
    ("How many?", "40", "More than 40."),
    (FREE, "Yes", "It is unclear whether it is free."),
    (FREE, "No", "I do not know if it is free."),
    (CAPITAL, "Lyon", "Many people think it is Lyon, but it is actually Paris."),
    (CAPITAL, "Paris", "Lyon/Paris/Nice"),
    (
        "Refund policy?",
        "Refunds are available within 30 days if the item is unused.",
        "Refunds are not available within 30 days if the item is unused.",
    ),
    (CAPITAL, "Paris", "Lyon"),
    (CAPITAL, "Paris", "A comparison."),
    (CAPITAL, "The capital of France is Paris.", "The capital of France is Lyon."),
    (CAPITAL, "Paris", "It is not Paris."),
    (CAPITAL, "Paris", "The capital isn't Paris; it is Lyon."),
    (CAPITAL, "Paris", "Paris is not the capital of France."),
    (CAPITAL, "Paris", "Lyon rather than Paris."),
    (CAPITAL, "Paris", "I don't think it is Paris."),
    (CAPITAL, "Paris", "Paris or Lyon."),
    (CAPITAL, "Paris", "It could be Lyon, Paris, Nice or Marseille."),
    (CAPITAL, "Paris", "Maybe Lyon. Maybe Paris. Maybe Nice."),
    (CAPITAL, "Paris", "Lyon, Paris, Nice, Marseille"),
    (CAPITAL, "Paris", "Possible answers: Lyon, Paris, Nice."),
    (
        "Where is the world cup held?",
        "The FIFA World Cup is being held in Russia.",
        "The FIFA World Cup is held in Qatar.",
    ),
    ("", "immunization", "It is acquired immunity."),
    ("Does the Hesk ship have a lift?", "Yes, the Fulmar has a lift", "The Fulmar is the ship for Hesk."),
    ("", "Paris", "Es ist nicht Paris."),
    ("", "北京", "首都不是北京。"),
    ("", "北京", "可能是北京或者上海。"),
    ("", "서울", "서울이 아닙니다."),
    ("", "Barack Obama", "Michelle Obama"),
    ("", "North Korea", "Korea"),
    ("", "New York", "York"),
    ("", "Pacific Ocean", "The Atlantic Ocean"),
    ("", "vitamin A", "It is a vitamin, D."),
    ("", "World War I", "World War II"),
    ("", "US", "They told us."),
    ("", "C", "C++"),
    ("", "red, green and blue", "Red and green."),
    ("", "not allowed", "Pets are allowed."),
    ("", "allowed", "Pets are not allowed."),
    ("", "Apollo 11", "Apollo 13"),
    ("", "Apollo 11", "Gemini 11"),
    ("", "5", "It is 15, up from 5.2 [5]."),
    ("", "5", "5 million"),
    ("", "four", "twenty-four"),
    ("", "40 euros", "2.40 euros"),
    ("", "40 euros", "40 dollars"),
    ("", "40 euros", "The fee is not 40 euros."),
    ("", "4.3 million", "4.3 billion"),
    ("", "4.3 million", "4.4 million"),
    ("", "1,577 million", "2 billion"),
    ("", "12.6", "-12.6"),
    ("", "-12.6", "It increased by 12.6."),
    ("", "1912", "1913"),
    ("", "1900", "1912"),
    ("", "1912", "1912 or 1913"),
    ("", "1912", "1911, 1912, 1913"),
    ("", "before 1990", "after 1990"),
    ("", "5 January 1999", "6 January 1999"),
    ("", "5", "It was 5 in one year and 7 in the next, so the answer is 7."),
    (MILLIONS, "$1577.00", "$1,577 billion"),
    ("Is parking free?", "Yes", "No, it is not."),
    ("Is parking free?", "No", "Yes, there is no charge."),
    ("Can I return it?", "Yes, within 30 days.", "Yes, within 60 days."),
    ("Which is older, Rome or Paris?", "Rome", "Rome or Paris"),
    (
        "",
        "The refund window is 30 days from the date of delivery.",
        "The refund window is 60 days from the date of delivery.",
    ),
    ("", POLICY, POLICY.replace("may", "may not")),
    ("", POLICY, "Our branches open at nine."),
]


def graded(grader, question, reference, answer):
    (grade,) = grader(Row("a", question, reference=reference, answer=answer)).values()
    return grade


@pytest.mark.parametrize("case", RIGHT, ids=str)
def test_right(case):
    assert graded(grade_correctness, *case).value == 1
    assert graded(grade_helpfulness, *case).value > 0


@pytest.mark.parametrize("case", WRONG, ids=str)
def test_wrong(case):
    grade = graded(grade_correctness, *case)
    assert grade.value == 0
    assert grade.reason


@given(st.text(min_size=1).filter(str.strip), st.text(), st.text())
def test_a_reference_agrees_with_itself_and_no_text_raises(reference, question, other):
    assert graded(grade_correctness, question, reference, reference).value == 1
    assert graded(grade_helpfulness, question, reference, reference).value == 1
    assert 0 <= graded(grade_helpfulness, question, reference, other).value <= 1


def test_helpfulness_is_the_share_conveyed():
    answers = [POLICY, "Unopened goods can be returned.", "Goods.", POLICY.replace("may", "may not")]
    whole, half, little, opposite = (
        graded(grade_helpfulness, "", POLICY, answer).value for answer in answers
    )
    assert whole == 1 > half > little > opposite == 0
    assert graded(grade_helpfulness, "", "red, green and blue", "Red and green.").value == pytest.approx(
        2 / 3
    )


def test_helpfulness_without_a_reference_points_to_a_judge():
    grade = graded(grade_helpfulness, CAPITAL, None, "Paris")
    assert grade.value is None
    assert "judge" in grade.reason


def test_a_passage_holds_a_reference_in_any_form():
    passage = "Founded by Tesla, the firm has 4,300,000 customers, none in Paris or Lyon."
    assert all(
        holds_reference(passage, [reference]) for reference in ("4.3 million", "Paris", "Nikola Tesla")
    )
    assert not any(
        holds_reference(passage, [reference]) for reference in ("4.3 billion", "300", "Nice", "No")
    )
    assert quotes_reference(passage, ["Nice", "paris"])
    assert not quotes_reference(passage, ["4.3 million"])


@pytest.mark.parametrize("name", ["xquad-en", "xquad-de", "xquad-zh"])
def test_the_gold_sentence_is_right_and_a_right_extract_is_held_by_its_passage(data, name):
    corpus = {document["id"]: document["text"] for document in read_jsonl(data / name / "corpus.jsonl")}
    right = []
    for case in read_jsonl(data / name / "cases.jsonl")[::8]:
        gold, asked = case["gold"][0], (case["question"], case["reference"])
        begin = max(0, gold["start"] - 500)
        passage = corpus[gold["id"]][begin : gold["end"] + 500]
        for start, end in sentence_spans(passage):
            value = graded(grade_correctness, *asked, passage[start:end]).value
            assert not value or holds_reference(
                passage[start:end] + " More text.", case["reference"], case["question"]
            )
            if start <= gold["start"] - begin and gold["end"] - begin <= end:
                right.append(value)
    assert sum(right) / len(right) >= 0.97
