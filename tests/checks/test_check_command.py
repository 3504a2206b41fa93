"""`ragbench check`, from Python and from the command line."""

import json
from xml.etree import ElementTree

import pytest
from support import cli, write_jsonl

import ragbench
from ragbench.render.junit import junit_xml

CONTEXTS = [{"id": "fees", "text": "The fee is 40 euros."}, {"id": "post", "text": "It takes 30 days."}]


def rows(*answers, contexts=CONTEXTS):
    return [
        {"id": f"q{number}", "question": "What?", "contexts": contexts, "answer": answer}
        for number, answer in enumerate(answers)
    ]


SOUND, FAULTY = "The fee is 40 euros [1].", "The fee is 45 euros [3]."


def test_each_fault_has_its_place_and_the_nearest_thing():
    result = ragbench.check(rows(SOUND, FAULTY))
    keys = ("id", "check", "text", "start", "end", "nearest")
    assert [tuple(fault[key] for key in keys) for fault in result.faults] == [
        ("q1", "figures_in_context", "45 euros", 11, 19, "40 euros"),
        ("q1", "citations_resolve", "[3]", 20, 23, "[2]"),
    ]
    assert (result.exit_code, result.fault_rate["value"], result.metrics["citations_resolve"]["n"]) == (
        1,
        0.5,
        2,
    )


@pytest.mark.parametrize(("max_rate", "exit_code"), [(None, 1), (0, 1), (0.09, 1), (0.1, 0), (1, 0)])
def test_max_rate_is_a_share_of_answers(max_rate, exit_code):
    result = ragbench.check(rows(FAULTY, *[SOUND] * 9), max_rate=max_rate)
    assert (result.exit_code, len(result.faults)) == (exit_code, 2)


def test_the_command_line():
    write_jsonl("rows.jsonl", [{"id": "a", "reply": "\x1b[m " + FAULTY, "contexts": CONTEXTS}])
    shown = cli("check", "rows.jsonl", "--map", "answer=reply", "--junit", "out/junit.xml")
    assert shown.returncode == 1
    assert (
        "rows.jsonl line 1" in shown.stdout
        and "nearest: 40 euros" in shown.stdout
        and "\x1b" not in shown.stdout
    )
    failure = ElementTree.parse("out/junit.xml").find(".//testcase[@name='a']/failure")
    assert "45 euros" in failure.text and "[3]" in failure.text
    as_json = cli("check", "rows.jsonl", "--map", "answer=reply", "--max-rate", "1", "--json")
    assert (as_json.returncode, len(json.loads(as_json.stdout)["faults"])) == (0, 2)


def test_junit_fails_exactly_when_the_check_does():
    for max_rate, failures in ((None, "1"), (0.5, "0")):
        ragbench.check(rows(SOUND, FAULTY), max_rate=max_rate, junit="junit.xml")
        assert ElementTree.parse("junit.xml").getroot().attrib == {
            "tests": "2",
            "failures": failures,
            "errors": "0",
        }
    ragbench.check(rows(SOUND, contexts=None), junit="junit.xml")
    assert ElementTree.parse("junit.xml").getroot().get("failures") == "1"


def test_junit_keeps_text_as_text():
    name = '<a href="x">&\'\x00]]>'
    case = ElementTree.fromstring(junit_xml("s", [(name, name + "\nmore")])).find(".//testcase")
    assert case.get("name") == case[0].get("message") == name.replace("\x00", "\ufffd")


def test_zero_based_data_gets_a_message():
    data = rows("It is 40 euros [0].", "It takes long [1].")
    assert "--base 0" in ragbench.check(data).notes[0]
    assert (ragbench.check(data, base=0).exit_code, ragbench.check(data, base=0).notes) == (0, [])
    assert ragbench.check(rows("So [0].", "So [5].", "So [6].")).notes == []


def test_settings_come_from_the_config_and_flags_win():
    config = {"citations": {"required": True}, "graders": {"abstention_phrases": ["ask at the desk"]}}
    data = rows("It is cheap.", "Ask at the desk.", "I don't know.")
    assert [(fault["id"], fault["kind"]) for fault in ragbench.check(data, config=config).faults] == [
        ("q0", "uncited")
    ]
    assert ragbench.check(data, config=config, required=False).faults == []


def test_k_sets_the_window_of_rows_that_state_none():
    data = rows("So [2].", "So [2].")
    data[1]["window"] = 2
    assert [fault["id"] for fault in ragbench.check(data, k=1).faults] == ["q0"]


@pytest.mark.parametrize("contexts", [[{"id": "fees"}], ["fees"]])
def test_a_corpus_gives_ids_their_text(contexts):
    result = ragbench.check(rows(SOUND, "It is 45 euros [fees].", contexts=contexts), corpus=CONTEXTS)
    assert [fault["text"] for fault in result.faults] == ["45 euros"]


def test_what_could_not_be_checked_does_not_pass_silently():
    ids_only = ragbench.check(rows(SOUND, contexts=[{"id": "fees"}]))
    assert ids_only.exit_code == 3 and "--corpus" in ids_only.notes[0]
    assert ragbench.check(rows(SOUND, contexts=None)).exit_code == 3
    assert ragbench.check(rows("It is cheap.", contexts=None)).exit_code == 3
    assert "Nothing was checked" in str(ragbench.check(rows("It is cheap.")))
    assert (
        "1 row could not be checked, as there is no answer: q1" in ragbench.check(rows(SOUND, None)).notes[0]
    )


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (rows(None), {}, "--map answer=COLUMN"),
        ([], {}, "nothing to check"),
        (rows(SOUND), {"max_rate": 2}, "share from 0 to 1"),
        (rows(SOUND), {"max_rate": float("nan")}, "share from 0 to 1"),
        (rows(SOUND), {"base": 2}, "citations.base"),
        (rows(SOUND), {"pattern": "("}, "not a regular expression"),
        (rows(SOUND), {"pattern": "a*"}, "matches empty text"),
    ],
)
def test_bad_input_is_refused(data, options, message):
    with pytest.raises(ragbench.RagbenchError, match=message):
        ragbench.check(data, **options)


def test_it_agrees_with_score_and_reads_a_saved_run():
    data = rows("It is 40 euros [0].", "It is 45 euros [2].", "It takes 30 days [0].", "No idea.")
    run = ragbench.score(data, config={"citations": {"base": 0}}, out="run")
    checked = ragbench.check("run")
    assert checked.kinds == {"missing": 1, "dangling": 1, "misplaced": 1}
    assert all(
        estimate == {key: run.metrics[name][key] for key in estimate}
        for name, estimate in checked.metrics.items()
    )


def test_many_rows_go_to_worker_processes_and_keep_their_order():
    result = ragbench.check(iter(rows(*["So [1].", "So [3]."] * 1600)))
    assert [fault["id"] for fault in result.faults] == [f"q{number}" for number in range(1, 3200, 2)]
