import json

import pytest
from row_files import saved
from support import cli, write_jsonl

import ragbench

SENTENCES = [f"Rule {number} is about thing {number}." for number in range(6)]
CORPUS = [
    {"id": "faq_17", "text": "The fee is 40 euros. Pay\nat the desk."},
    {"id": "hours", "text": "We open at 9. Pay at the desk."},
    {"id": "rules", "text": "\n\n".join(SENTENCES)},
]
CHUNKED = {"retrieval": {"chunker": {"size": 30}, "k": 2}}


def kinds(*cases, **options):
    rows = [{"question": f"Q{number}", **case} for number, case in enumerate(cases)]
    return [problem["kind"] for problem in ragbench.validate(rows, corpus=CORPUS, **options).problems]


def quotes(*texts):
    return [{"quote": text} for text in texts]


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ({"gold": ["faq_17", {"quote": "open at 9"}, {"id": "hours", "start": 0, "end": 7}]}, []),
        ({"gold": ["faq-17"]}, ["gold_not_in_corpus"]),
        ({"gold": quotes("50 euros")}, ["quote_not_found"]),
        ({"gold": [{"id": "hours", "quote": "40 euros"}]}, ["quote_not_found"]),
        ({"gold": quotes("Pay at the desk")}, ["quote_found_twice"]),
        ({"gold": [{"id": "hours", "quote": "Pay at the desk"}]}, []),
        ({"gold": [{"id": "rules", "quote": "about"}]}, ["quote_found_twice"]),
        ({"gold": [{"id": "hours", "start": 20, "end": 99}]}, ["span_outside_document"]),
        ({"gold": [{"id": "hours", "start": 0, "end": 7, "quote": "We open"}]}, []),
        ({"gold": [{"id": "hours", "start": 1, "end": 8, "quote": "We open"}]}, ["span_differs_from_quote"]),
        ({"gold": ["hours"], "answerable": False}, ["unanswerable_with_gold"]),
        ({"gold": [{"id": "hours", "grade": 0}]}, ["no_relevant_gold"]),
    ],
)
def test_label_errors(case, expected):
    assert kinds(case) == expected


def test_a_question_asked_twice_unless_in_another_conversation_or_in_one_group():
    first = {"question": "What is the fee?"}
    assert kinds(first, {"question": "what is  the fee"}) == ["duplicate_question"]
    assert kinds(first, first | {"history": [{"role": "user", "content": "Ferries"}]}) == []
    assert kinds(first | {"group": "g"}, first | {"group": "g"}) == []


@pytest.mark.parametrize(
    ("case", "config", "too_much"),
    [
        ({"gold": ["faq_17", "hours", "rules"]}, {"retrieval": {"k": 2}}, True),
        ({"gold": ["faq_17", "hours", "rules"]}, {"retrieval": {"k": 3}}, False),
        ({"gold": ["faq_17", "hours", "rules"], "needs": "any"}, {"retrieval": {"k": 1}}, False),
        ({"gold": ["faq_17", {"id": "hours", "grade": 0}]}, {"retrieval": {"k": 1}}, False),
        ({"gold": quotes(*SENTENCES[:3])}, {"retrieval": {"k": 1}}, False),
        ({"gold": quotes(*SENTENCES[:3])}, CHUNKED, True),
        ({"gold": quotes(" ".join(SENTENCES[:3]))}, CHUNKED, True),
        ({"gold": quotes("Rule 1", "thing 1", "Rule 2")}, CHUNKED, False),
        ({"gold": quotes(*SENTENCES[:3])}, {"retrieval": {"budget": 50}}, True),
        ({"gold": quotes(SENTENCES[0], "about thing 0")}, {"retrieval": {"budget": 24}}, False),
    ],
)
def test_more_gold_than_the_window_can_hold(case, config, too_much):
    assert kinds(case, config=config) == ["gold_exceeds_window"] * too_much


def test_warnings_alone_pass_and_a_missing_corpus_is_noted():
    result = ragbench.validate([{"question": "A?", "gold": ["x"]}, {"question": "B?"}])
    assert (result.valid, result.exit_code, result.to_frame()["kind"].to_list()) == (True, 0, ["unlabelled"])
    assert "--corpus" in result.notes[0]


def test_the_command_reads_a_config_and_names_file_line_and_fix():
    write_jsonl("set/corpus.jsonl", CORPUS)
    write_jsonl(
        "set/cases.jsonl", [{"id": "a", "question": "Q", "gold": ["faq-17"]}, {"id": "b", "gold": ["hours"]}]
    )
    finished = cli("validate", saved("set/config.yaml", "corpus: corpus.jsonl\ncases: cases.jsonl"))
    assert finished.returncode == 1
    assert (
        'cases.jsonl line 1: error: case "a": gold id "faq-17" is not in the corpus (nearest: "faq_17")'
        in finished.stdout
    )
    assert 'line 2: error: case "b": the case has no question' in finished.stdout
    result = json.loads(cli("validate", "set", "--json").stdout)
    assert (result["valid"], result["cases"], result["documents"]) == (False, 2, 3)
