"""Fields: their names, their values, and what is refused."""

import datetime
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from row_files import read, refusal, saved
from support import write_jsonl

from ragbench import RagbenchError
from ragbench.formats.options import InputSettings, input_settings
from ragbench.formats.rows import parse_passages, read_rows
from ragbench.model import Passage


def one(**fields):
    [row] = read([{"id": "a", **fields}])
    del row["id"]
    return row


def test_ids_are_text_and_keep_their_zeros():
    rows = read([{"id": 42}, {"id": "0042"}, {"id": 7.0}, {"id": " cafe\u0301 "}, {"id": 10**30}])
    assert [row["id"] for row in rows] == ["42", "0042", "7", "café", str(10**30)]


def test_an_id_too_long_for_a_json_number_is_not_rounded():
    assert "quotation marks" in refusal(saved("rows.jsonl", '{"id": 123456789012345678901234567890}'))


def test_derived_ids_follow_the_question_and_its_history():
    asked, earlier = {"question": "Café?"}, [{"role": "user", "content": "Hi"}]
    first, other, again, follow_up = read([asked, {"question": "Tea?"}, asked, asked | {"history": earlier}])
    assert again["id"] == first["id"] + "-2"
    assert len({first["id"], other["id"], follow_up["id"]}) == 3
    assert read([{"question": " Cafe\u0301?", "answer": "Yes"}])[0]["id"] == first["id"]


def test_a_repeated_id_names_both_lines():
    path = write_jsonl("rows.jsonl", [{"id": "b"}, {"id": 1}, {"id": "c"}, {"id": "1"}])
    assert refusal(path).startswith("rows.jsonl line 4: duplicate id '1', first used at line 2.")


def test_text_that_offsets_point_into_is_not_touched():
    text = " cafe\u0301\r\n"
    assert one(answer=text, contexts=[text]) == {"answer": text, "contexts": [{"text": text}]}


def test_no_retrieval_differs_from_an_empty_one():
    assert (one(contexts=[]), one(contexts=None), one(answer="")) == ({"contexts": []}, {}, {"answer": ""})


def test_unknown_fields_are_kept_and_scores_are_set_apart():
    row = one(topic="x", metadata={"by": "me"}, scores={"f": 0.5, "g": None}, labels={"Correctness": True})
    assert row == {
        "metadata": {"topic": "x", "by": "me"},
        "recorded_scores": {"f": 0.5, "g": None},
        "labels": {"correctness": 1},
    }


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("a, b", [{"id": "a, b"}]),
        ([7, "7", {"id": "7"}], [{"id": "7"}]),
        ({"a": 2, "b": 0}, [{"id": "a", "grade": 2}, {"id": "b", "grade": 0}]),
        ([{"doc_id": "a", "relevance": 3, "note": "x"}], [{"id": "a", "grade": 3}]),
        ([{"id": "a", "grade": -1}], [{"id": "a", "grade": 0}]),
        ([{"id": "a", "start": 0.0, "end": "4"}], [{"id": "a", "start": 0, "end": 4}]),
        ({"text": "the fee"}, [{"quote": "the fee"}]),
    ],
)
def test_forms_of_gold(given, expected):
    assert one(gold=given) == {"gold": expected}


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"gold": [{"id": "d", "start": 5}]}, 'gold: a span needs both "start" and "end"'),
        ({"gold": [{"id": "d", "start": 9, "end": 4}]}, "an offset, not a length"),
        ({"gold": [{"id": "d", "start": 4, "end": 4}]}, "is empty"),
        ({"gold": [{"id": "d", "start": -1, "end": 4}]}, "0 or more"),
        ({"gold": [{"id": "d", "start": 1.5, "end": 4}]}, "a whole number"),
        ({"gold": [{"start": 1, "end": 4}]}, 'the "id" of its document'),
        ({"gold": [{"id": "d", "qoute": "x"}]}, '"quote"'),
        ({"gold": [{"quote": " "}]}, "a quote is empty"),
        ({"gold": [{"id": "d", "grade": 0.5}]}, "a whole number"),
        ({"gold": ["d", {"id": "d", "grade": 2}]}, "two grades"),
        ({"gold": [None]}, "expected an id"),
        ({"gold": [["a", "b"]]}, "expected an id"),
        ({"gold": [{}]}, 'needs an "id" or a "quote"'),
        ({"contexts": [{"words": "x"}]}, 'needs an "id" or a "text"'),
        ({"contexts": [{"id": "a", "txet": "x"}]}, '"text"'),
        ({"contexts": [["a", 0.9]]}, "expected a passage"),
        ({"contexts": ["a", {"id": "b", "rank": 9}], "retrieved": 3}, '"retrieved" is 3'),
        ({"retrieved_contexts": ["x"], "retrieved_context_ids": [1, 2]}, "2 ids for 1 passages"),
        ({"weight": 0}, "weight: expected a number above 0"),
        ({"weight": True}, "weight: expected a number"),
        ({"weight": float("inf")}, "weight: expected a number"),
        ({"window": 2.5}, "window: expected a whole number"),
        ({"window": -1}, "window: expected a whole number of 0 or more"),
        ({"threshold": 70}, "from 0 to 1"),
        ({"latency_ms": "fast"}, "latency_ms: expected a number"),
        ({"answerable": "partly"}, "answerable: expected true or false"),
        ({"needs": "most"}, '"all" or "any"'),
        ({"labels": {"faithfulness": 4}}, "0 or 1"),
        ({"labels": ["bug"]}, "--map metadata=labels"),
        ({"history": ["hello"]}, "expected a turn"),
        ({"assert": ["contains"]}, "expected an assertion"),
        ({"answer": {"text": "x"}}, "answer: expected text"),
        ({"answer": "cut \ud83d"}, "lone surrogate"),
        ({"refrence": "x"}, "--map reference=refrence"),
        ({"glod": ["x"]}, "--map gold=glod"),
        ({"answerble": False}, "--map answerable=answerble"),
        ({"question": "q", "context": ["x"]}, "--map contexts=context or --map gold_quotes=context"),
        ({"input": "x", "query": "y"}, "--map question=input or --map question=query"),
        ({"question": "q", "answers": ["x"]}, "--map reference=answers or --map answer=answers"),
        ({"question": "x", "Question": "y"}, "both give the question"),
    ],
)
def test_a_bad_value_is_refused_with_its_file_line_and_fix(fields, words):
    message = refusal(saved("rows.jsonl", '{"id": "fine"}\n\n' + json.dumps({"id": "a", **fields})))
    assert message.startswith("rows.jsonl line 3: ")
    assert words in message


@pytest.mark.parametrize("name", ["height", "preference", "content", "goal", "answer2", "label", "index"])
def test_other_words_are_not_taken_for_slips(name):
    assert one(**{name: "x"}) == {"metadata": {name: "x"}}


CASE = {"question": "Q", "reference": "R", "gold": [{"id": "d"}]}
OUTPUT = {"question": "Q", "contexts": [{"text": "T"}], "answer": "A"}


@pytest.mark.parametrize(
    ("own", "extra"),
    [
        (CASE, {"context": "The fee is 40 euros.", "answers": ["x"], "gold_id": "e", "ground_truth": "S"}),
        (CASE, {"query": "q", "input": {"k": 1}, "response": {"status": 200}, "expected_output": "S"}),
        (CASE, {"cost": "high", "retrieved": ["a"], "date": {"day": 1}, "span_id": "s", "attributes": {}}),
        (OUTPUT, {"response": "B", "actual_output": "C", "context": ["U"], "output": "D", "answers": ["x"]}),
        (OUTPUT, {"references": [{"url": "u"}], "retrieved": 0, "answr": "B", "retrieved_contexts": ["U"]}),
        ({"question": "Q", "answer": "A"}, {"context": "web", "context_id": "7", "refrence": ""}),
        ({"question": "Q", "answer": "A"}, {"context": {"locale": "fr"}}),
        (OUTPUT, {"references": ["https://example.org/fees"]}),
        ({"question": "Q", "reference": "R"}, {"context": "The fee is 40 euros."}),
    ],
)
def test_beside_our_own_fields_other_columns_are_metadata(own, extra):
    assert one(**extra, **own) == one(**own, **extra) == {**own, "metadata": extra}


def test_one_reference_agrees_with_a_list_of_it():
    assert one(ground_truth="x", ground_truths=["x"]) == {"reference": "x"}


def test_a_log_keeps_columns_that_are_close_to_a_field():
    [row] = read_rows([{"question": "Q", "context": ["T"]}], on_bad_line=pytest.fail)
    assert row.metadata == {"context": ["T"]}


def test_a_passage_is_any_subset_of_its_keys():
    given = [{"title": "T"}, {"text": "abc", "start": 4, "scope": "x"}, {"id": "a", "end": 9, "stars": 5}]
    assert one(contexts=given)["contexts"] == [
        {"title": "T"},
        {"text": "abc", "start": 4, "end": 7},
        {"id": "a"},
    ]


def test_a_blank_answer_cell_among_answers_is_an_empty_answer():
    rows = read(saved("rows.csv", "id,answer,error\na,,\nb,Yes,\nc,,timeout\n"))
    assert [row.get("answer") for row in rows] == ["", "Yes", None]
    assert read(saved("cases.csv", "id,answer\na,\n")) == [{"id": "a"}]


def test_missing_values_of_pandas_and_python_are_absent():
    frame = pd.DataFrame(
        {"id": [1, np.nan], "question": ["a", "b"], "answer": ["x", np.nan], "answerable": [False, pd.NA]}
        | {"time": [datetime.datetime(2025, 1, 2), pd.NaT], "contexts": [np.array(["p", "q"]), None]}
    )
    first, second = read(frame)
    assert first == {"id": "1", "question": "a", "answer": "x", "answerable": False} | {
        "time": "2025-01-02T00:00:00",
        "contexts": [{"text": "p"}, {"text": "q"}],
    }
    assert list(second) == ["id", "question"]
    line = '{"id": "a", "answer": NaN, "scores": {"f": NaN}}'
    assert read(saved("rows.jsonl", line)) == [{"id": "a", "recorded_scores": {"f": None}}]


def test_a_passages_own_rank_counts_only_in_a_partial_ranking():
    contexts = [{"id": "a"}, {"id": "b", "rank": 40}]
    assert one(contexts=contexts)["contexts"] == [{"id": "a"}, {"id": "b"}]
    assert one(contexts=contexts, retrieved=100)["contexts"] == contexts


def test_passages_from_a_retriever():
    returned = (
        "bare",
        np.int64(7),
        {"id": 3, "content": "x", "score": np.float32(0.5), "rank": 9},
        {"page_content": "y", "metadata": {"source": "a.md"}, "score": -np.inf},
    )
    assert parse_passages(returned, "f") == [
        Passage(text="bare"),
        Passage("7"),
        Passage("3", "x", score=0.5),
        Passage(text="y", doc="a.md"),
    ]
    with pytest.raises(RagbenchError, match=r"^f: expected a list of passages"):
        parse_passages(None, "f")


def test_ragchecker():
    result = {"query_id": "0", "query": "Q", "gt_answer": "R", "response": "A"}
    result["retrieved_context"] = [{"doc_id": "d", "text": "T"}, {"doc_id": None, "text": "U"}]
    assert read(saved("in.json", json.dumps({"results": [result], "metrics": {}}))) == [
        {"id": "0", "question": "Q", "reference": "R", "answer": "A"}
        | {"contexts": [{"id": "d", "text": "T", "doc": "d"}, {"text": "U"}]}
    ]


def test_ragas_ids_are_used_where_passages_have_them():
    labels = {
        "reference_contexts": ["<1-hop>\n\nT"],
        "reference_context_ids": [1],
        "retrieved_contexts": ["T"],
    }
    assert one(**labels)["gold"] == [{"quote": "T"}]
    assert one(**labels, retrieved_context_ids=[1]) == {
        "gold": [{"id": "1"}],
        "contexts": [{"id": "1", "text": "T"}],
    }
    assert one(ground_truths="['x', 'y']") == {"reference": ["x", "y"]}


def test_a_ragas_conversation_is_its_last_exchange():
    turns = [{"content": text, "type": kind} for text, kind in zip("abcd", ["human", "ai"] * 2, strict=True)]
    history = [{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}]
    assert one(user_input=turns) == {"question": "c", "history": history, "answer": "d"}


def test_map_reads_columns_paths_and_single_scores():
    record = {"n": 1, "request": {"messages": ["hi", "Q"]}, "answer": "right", "Bot Said": "A", "f": "0.5"}
    columns = {"id": "n", "question": "request.messages.-1", "reference": "answer", "answer": "bot said"}
    [row] = read([record], map=columns | {"scores.faithfulness": "f"})
    assert (row["id"], row["question"], row["reference"], row["answer"]) == ("1", "Q", "right", "A")
    assert row["recorded_scores"] == {"faithfulness": 0.5}


def test_a_row_without_the_mapped_column_does_not_fall_back_on_another():
    records = [{"id": "a", "answer": "the key"}, {"id": "b", "answer": "the key", "response": "said"}]
    assert [row.get("answer") for row in read(records, map={"answer": "response"})] == [None, "said"]


def test_map_sets_columns_aside():
    [row] = read([{"id": "a", "weight": "70 kg", "refrence": "x"}], map={"metadata": "weight,refrence"})
    assert row == {"id": "a", "metadata": {"weight": "70 kg", "refrence": "x"}}


def test_a_mapped_column_that_no_row_has_is_refused_unless_another_file_may_hold_it():
    records, options = [{"id": "a", "reply": "x"}], InputSettings(map={"answer": "repyl"})
    assert 'no row has (nearest: "reply")' in refusal(records, map=options.map)
    assert len(list(read_rows(records, options, joined=True))) == 1


def test_options_are_checked():
    with pytest.raises(RagbenchError, match='unknown field "my_column"'):
        input_settings({"my_column": "question"})
    with pytest.raises(RagbenchError, match='unknown encoding "rot13"'):
        input_settings(encoding="rot13")


def test_a_question_under_another_name_is_pointed_to():
    message = refusal([{"user": "u1", "asked": "How much is the fee?", "answer": "40"}])
    assert "--map question=asked" in message


def test_a_log_loses_only_its_broken_lines():
    lines = [
        b'{"id": 1}',
        b'{"id": 2',
        b"7",
        b'{"id": 1}',
        b'{"id": "\xe9"}',
        b'{"weight": 0}',
        b'{"arm": "a"}',
    ]
    broken = []
    rows = list(read_rows(saved("log.jsonl", b"\n".join(lines)), on_bad_line=broken.append))
    assert [row.where for row in rows] == ["log.jsonl line 1", "log.jsonl line 7"]
    assert sorted(message.partition(":")[0] for message in broken) == [
        f"log.jsonl line {n}" for n in range(2, 7)
    ]


def test_json_lines_stream_without_heavy_imports():
    saved("rows.jsonl", '{"id": 1}\n{"id": 2}\n{"id": 3}\nnot json')
    code = "import sys; from ragbench.formats.rows import read_rows; print(next(read_rows('rows.jsonl')).id,"
    code += "{'polars', 'numpy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["1", "set()"]


def test_public_logs_need_no_map(data):
    bing = list(read_rows(data / "bing-queries" / "2020-01.tsv"))
    assert len(bing) == 33_871
    assert all(row.question and row.time.startswith("2020-01") for row in bing)
    assert sum(bool(row.question) for row in read_rows(data / "banking77" / "test.csv")) == 3_080
