import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragbench.text.sentences import sentence_spans
from ragbench.text.words import content_words, words


@pytest.mark.parametrize(
    "parts",
    [
        ["商店九点开门。", "周日休息！"],
        ["Dr. Smith paid 4.5 euros, e.g. in cash. ", "It is No. 5."],
        ["He left. [2] ", "She stayed.[1][3] ", "It rained [4]."],
        ["# Hours\n", "Two things:\n", "1. We open at nine\n", "- we close at five"],
        ["| day | opens |\n", "| monday | 9 |"],
        ["A line that was wrapped by an editor at a width of seventy or so in\nParis goes on.\n\n", "Next"],
        ["가게는 9시에 엽니다. ", "일요일은 쉽니다."],
        ["यह घर है। ", "वह दुकान है।"],
        ["It is 😀 fine.\r\n", "So is this."],
    ],
)
def test_sentences(parts):
    text = "".join(parts)
    assert [text[start:end] for start, end in sentence_spans(text)] == [part.strip() for part in parts]


@given(
    st.lists(st.sampled_from([*'Aa1.!。 \n"([]-#😀', "[1]", "Dr. ", "word " * 1200]), max_size=25).map(
        "".join
    )
    | st.text()
)
def test_sentences_hold_all_the_text_once_and_in_order(text):
    sentences = [text[start:end] for start, end in sentence_spans(text)]
    assert all(sentence and sentence == sentence.strip() for sentence in sentences)
    assert "".join("".join(sentences).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Łódź", "LODZ"),
        ("Straße", "STRASSE"),
        ("ＡＢＣ", "abc"),
        ("cafe\u0301", "café"),
        ("The shops opened", "a shop opens"),
        ("bought two", "buys 2"),
        ("서울에서는", "서울"),
    ],
)
def test_forms_of_the_same_words(one, other):
    assert content_words(one) == content_words(other) != []


def test_words_keep_negations_numbers_and_marks():
    assert words("It isn’t 4.5, can't be") == ["it", "is", "not", "4.5", "can", "not", "be"]
    assert words("商店开门") == ["商店", "店开", "开门"]
    assert words("किताब") == ["किताब"]
