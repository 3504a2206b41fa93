"""`figures_in_context` in both directions: sound answers pass, and changed figures are named."""

import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragbench.grading.checks import CitationSettings, check_answer
from ragbench.model import Passage, Row

TABLE = "Revenue (in thousands)\n| | 2019 | 2018 |\n| Sales | $1,496 | $1,202 |\n| Other | (44) | 56 |"
SALES = "Sales were $50 million in 2019 and $40 million in 2018."


def grade(window, answer, question=""):
    row = Row("a", question, contexts=[Passage(text=window)], answer=answer)
    return check_answer(row, CitationSettings(), abstained=False)["figures_in_context"]


def read_cases():
    for line in Path(__file__).with_name("figure_cases.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            window, *rest = line.replace("⏎", "\n").split(" :: ")
            yield {"TABLE": TABLE, "SALES": SALES}.get(window, window), *rest


CASES = list(read_cases())


@pytest.mark.parametrize(("window", "sound", "changed", "at_fault"), CASES)
def test_sound_answer_passes_and_changed_figure_is_named(window, sound, changed, at_fault):
    passed, failed = grade(window, sound), grade(window, changed)
    assert (passed.value, passed.faults) == (1, [])
    assert (failed.value, [fault.text for fault in failed.faults]) == (0, [at_fault])
    assert changed[failed.faults[0].start : failed.faults[0].end] == at_fault


@pytest.mark.parametrize(("window", "sound", "changed", "at_fault"), [p for p in CASES if not p[2].isascii()])
def test_decomposed_accents_read_the_same(window, sound, changed, at_fault):
    sound, changed, at_fault = (unicodedata.normalize("NFD", text) for text in (sound, changed, at_fault))
    assert grade(window, sound).value == 1
    assert [fault.text for fault in grade(window, changed).faults] == [at_fault]


@pytest.mark.parametrize(
    "answer",
    [
        "1. Wash it.\n2. Dry it.\n3) Fold it.",
        "### 1. Wash\nWell.\n### 2. Dry\n**3.** Fold",
        "Step 1: wash. Step 2: dry, then repeat steps 1-2.",
        "Option 1: wash\nOption 2: dry",
        "You should (1) wash it and (2) dry it.",
        "1.1 Washing\n1.2 Drying",
        "| # | Task |\n|---|---|\n| 1 | Wash |\n| 2 | Dry |",
        "1、清洗\n2、晾干",
        "Wash it [1], as passage 1 and Source 1 say.",
        "Here is a summary in 80 words: wash it.",
        "Wash it. (Word count: 2)",
        "I am not 100% sure, but see Source 1, page 14.",
        "One of the two ways is to wash it. No one minds thousands of washes.",
        "Run `sleep(30)`, or:\n```sh\nwash --turns 12\n```",
        "Write to help24@example.org about COVID-19, H2O or B12. We answer 24/7.",
        "Wash it [1].\n\nSources:\n[1] Smith (2019). Washing, 12(3), 45-67.",
        "这一点十分重要，万一有一些问题，千万不要一起洗。",
        "Es ist ein guter Weg, und man muss auf die Farbe acht geben.",
        "이 일은 만약 사이가 좋으면 오늘 세탁합니다.",
    ],
)
def test_these_state_no_figure(answer):
    assert grade("Wash it well.", answer).value is None


@pytest.mark.parametrize(
    "answer", ["42.", "42. That is the fee.", "`42`", "- 42", "It is [1] 42", "Plan 42: yes"]
)
def test_a_lone_number_is_not_taken_for_numbering(answer):
    assert [fault.text for fault in grade("The fee is 40.", answer).faults] == ["42"]


def test_each_figure_has_a_status():
    answer = "Sales were $1,496, about $1.5 million; 1,496 - 1,202 = 294, in 77 shops."
    found = [(answer[item["start"] : item["end"]], item["status"]) for item in grade(TABLE, answer).details]
    assert found == [
        *[("$1,496", "found"), ("$1.5 million", "rounded"), ("1,496", "found")],
        *[("1,202", "found"), ("294", "derived"), ("77", "missing")],
    ]


def test_an_invented_operand_derives_nothing():
    assert [fault.text for fault in grade(TABLE, "1,496 - 1,300 = 196").faults] == ["1,300", "196"]


def test_the_question_and_the_history_count_as_sources():
    assert (
        grade("Tickets are $40.", "3 tickets × $40 = $120", question="How much for three tickets?").value == 1
    )
    row = Row("a", history=[{"role": "user", "content": "I am 67."}], contexts=[], answer="At 67, yes.")
    assert check_answer(row, CitationSettings(), abstained=False)["figures_in_context"].value == 1


def test_the_nearest_figure_is_about_the_same_thing():
    window = "Since 2019, parking is 44 euros for 45 days. The entry fee is 40 euros."
    assert grade(window, "The entry fee is 45 euros.").faults[0].nearest == "40 euros"


@given(
    st.integers(1, 10**12),
    st.integers(1, 10**12),
    st.sampled_from(["{}", "{:,}"]),
    st.sampled_from(["{}", "{:,}"]),
)
def test_whole_numbers_match_by_value(held, stated, one_form, other_form):
    stated += stated % 10 == 0  # Trailing zeros may be a rounding.
    window = f"The town has {one_form.format(held)} houses."
    assert grade(window, f"It has {other_form.format(held)} houses.").value == 1
    assert grade(window, f"It has {other_form.format(stated)} houses.").value == (held == stated)


PIECES = [
    *"0123456789" * 2,
    *" .,-/:%$€()[]+=×^\n万년월",
    " million",
    " km",
    " March ",
    " pm",
    "two ",
    " to ",
    "**",
    "e",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_text_is_always_borne_out_by_itself(text):
    assert grade(f"It is {text} now.", f"It is {text} now.").faults == []
    for fault in grade("Nothing.", text).faults:
        assert fault.text == text[fault.start : fault.end] != ""


def test_a_long_answer_against_a_long_window():
    window = " ".join(f"Item {chr(97 + n % 26)} weighs {3 * n + 1001} kg." for n in range(3000))
    answer = " ".join(f"It weighs {3 * n + 1001} kg." for n in range(0, 3000, 3)) + " It weighs 5,556 kg."
    assert [fault.text for fault in grade(window, answer).faults] == ["5,556 kg"]
