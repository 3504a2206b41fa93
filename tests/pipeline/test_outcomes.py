"""Outcomes, the ceiling, `passed`, and the population of each mean."""

import json

import pytest
from fake_endpoint import FakeEndpoint
from judging import judge_at
from support import cli, write_jsonl

import ragbench

GOLD = {"id": "fees", "text": "The annual fee is 40 euros."}
TWIN = {"id": "prices", "text": "Members pay an annual fee of 40 euros."}
NOISE = {"id": "hours", "text": "The shop opens on weekdays."}
RIGHT, WRONG, DECLINED = "The annual fee is 40 euros.", "The shop opens on weekdays.", "I don't know."


def row(name, contexts, answer, **fields):
    labels = {"question": "What is the annual fee?", "reference": "40 euros", "gold": ["fees"]}
    return {"id": name, **labels, "contexts": contexts, "answer": answer, **fields}


def unanswerable(name, answer):
    return {
        "id": name,
        "question": "Is there parking?",
        "answerable": False,
        "contexts": [NOISE],
        "answer": answer,
    }


EVERY_OUTCOME = [
    row("answered", [GOLD], RIGHT),
    row("generation_failure", [GOLD, NOISE], WRONG),
    row("label_gap", [TWIN], RIGHT),
    row("from_memory", [NOISE], RIGHT),
    row("retrieval_failure", [NOISE], DECLINED),
    unanswerable("rightly_abstained", DECLINED),
    unanswerable("answered_unanswerable", WRONG),
    row("error", [GOLD], None, error="timeout"),
]


def by_id(run):
    return {case["id"]: case for case in run.rows()}


def test_each_outcome_and_which_of_them_pass():
    cases = by_id(ragbench.score(EVERY_OUTCOME))
    assert [case["outcome"] for case in cases.values()] == list(cases)
    assert [name for name, case in cases.items() if case["passed"]] == [
        "answered",
        "label_gap",
        "rightly_abstained",
    ]


def test_each_mean_covers_its_own_population():
    metrics = ragbench.score(EVERY_OUTCOME).metrics
    expected = {
        "gold_present": (3 / 6, 6),
        "correctness": (1 / 3, 3),
        "helpfulness": (1 / 3, 3),
        "faithfulness": (1, 2),
        "figures_in_context": (2 / 3, 3),
        "citation_rate": (0, 5),
        "citations_resolve": (None, 0),
        "abstention": (2 / 7, 7),
        "abstention_gold_present": (0, 2),
        "abstention_gold_absent": (1 / 3, 3),
        "abstention_unanswerable": (1 / 2, 2),
    }
    for name, (value, n) in expected.items():
        assert (metrics[name]["value"], metrics[name]["n"]) == (pytest.approx(value), n), name


def test_a_system_error_keeps_its_retrieval_scores():
    scores = by_id(ragbench.score(EVERY_OUTCOME))["error"]["scores"]
    assert (scores["mrr"], scores["correctness"], scores["helpfulness"], scores["faithfulness"]) == (
        1,
        0,
        0,
        None,
    )


def test_a_masked_flag_still_names_the_cases_from_memory():
    ceiling = ragbench.score(EVERY_OUTCOME).ceiling
    assert (ceiling["value"], ceiling["end_to_end"], ceiling["n"]) == (0.5, pytest.approx(1 / 3), 6)
    assert (ceiling["flagged"], ceiling["from_memory"], ceiling["label_gap"]) == (
        False,
        ["from_memory"],
        ["label_gap"],
    )


def test_a_score_above_the_ceiling_is_flagged_and_exits_0():
    done = cli("score", write_jsonl("rows.jsonl", [EVERY_OUTCOME[0], EVERY_OUTCOME[3]]), "--json")
    run = json.loads(done.stdout)
    assert (done.returncode, run["ceiling"]["flagged"]) == (0, True)
    assert "above the retrieval ceiling" in run["finding"]


def test_a_high_gold_present_mean_is_no_violation():
    run = ragbench.score([EVERY_OUTCOME[0], EVERY_OUTCOME[4]])
    assert (run.metrics["correctness"]["value"], run.ceiling["value"], run.ceiling["flagged"]) == (
        1,
        0.5,
        False,
    )
    assert run.finding == "Gold reached the window for 50% of cases; fix retrieval first."


@pytest.mark.parametrize(("other", "advice"), [(1, "fix generation first"), (6, "fix abstention first")])
def test_the_finding_names_the_largest_loss(other, advice):
    assert advice in ragbench.score([EVERY_OUTCOME[0], EVERY_OUTCOME[other]]).finding


def test_without_gold_generation_is_unconditioned_and_has_no_ceiling():
    run = ragbench.score([{**case, "gold": None} for case in EVERY_OUTCOME[:2]])
    assert (run.unconditioned, run.ceiling, run.metrics["correctness"]["n"]) == (True, None, 2)
    assert [(case["outcome"], case["passed"]) for case in run.rows()] == [(None, True), (None, False)]


def test_nothing_to_decide_on_is_neither_pass_nor_fail():
    run = ragbench.score([{"question": "When?", "contexts": [NOISE], "answer": "Bananas are purple."}])
    assert run.pass_rate == {"value": None, "low": None, "high": None, "n": 0}
    assert run.metrics["faithfulness"]["value"] < 0.5


def test_a_right_answer_with_a_dangling_citation_fails():
    (case,) = ragbench.score([row("a", [GOLD], RIGHT + " [4]")]).rows()
    assert (case["outcome"], case["passed"], case["failed_on"]) == ("answered", False, ["citations_resolve"])


def test_a_failed_grader_leaves_a_case_undecided_but_excuses_none(tmp_path):
    (tmp_path / "broken.py").write_text("def check(*arguments):\n    raise KeyError('oops')\n")
    run = ragbench.score(EVERY_OUTCOME[:2], config={"assert": [{"type": "python", "value": "broken:check"}]})
    assert [case["passed"] for case in run.rows()] == [None, False]
    assert (run.exit_code, run.metrics["assertions"]["errors"]) == (3, 2)


def test_weights_undo_oversampling():
    run = ragbench.score([{**EVERY_OUTCOME[0], "weight": 9}, EVERY_OUTCOME[4]])
    assert run.pass_rate["value"] == run.ceiling["value"] == pytest.approx(0.9)


def test_cases_win_on_labels_and_verdicts_stay_with_their_answer():
    cases = [row("a", [NOISE], WRONG, labels={"correctness": 0}, slice="fees")]
    (case,) = ragbench.score(
        [row("a", [GOLD], RIGHT, reference="9 euros", scores={"x": 1})], cases=cases
    ).rows()
    assert (case["outcome"], case["slice"], case["recorded_scores"]) == ("answered", "fees", {"x": 1})
    assert "labels" not in case


def test_worker_processes_give_the_serial_results(monkeypatch):
    rows = [{**case, "id": f"{case['id']}{n}"} for n in range(60) for case in EVERY_OUTCOME]
    serial = list(ragbench.score(rows).rows())
    monkeypatch.setattr("ragbench.pipeline.grade._WORTH_PROCESSES", 1)
    monkeypatch.setattr("ragbench.pipeline.recorded._HELD_IN_MEMORY", 5)
    assert list(ragbench.score(rows).rows()) == serial


def test_a_busy_judge_gives_the_results_of_one_call_at_a_time():
    rows = [{**case, "id": f"{case['id']}{n}"} for n in range(70) for case in EVERY_OUTCOME]
    seen = []  # in a worker process, the function would fill a copy
    check = {"type": "python", "value": lambda answer: seen.append(answer) is None}
    with FakeEndpoint() as endpoint:

        def cases(concurrency):
            judge = judge_at(endpoint, "faithfulness", "helpfulness", concurrency=concurrency)
            return list(ragbench.score(rows, config={"judge": judge, "assert": [check]}).rows())

        busy, checked = cases(64), len(seen)
        assert len(rows) >= 512 and busy == cases(1)
    assert len(seen) == 2 * checked > 0
    assert {"faithfulness", "helpfulness", "figures_in_context", "assertions"} <= busy[0]["scores"].keys()


def test_the_finding_blames_missing_outputs_on_the_system():
    cases = [row(str(number), None, None) for number in range(10)]
    run = ragbench.score([row(str(number), [GOLD], RIGHT) for number in range(7)], cases=cases)
    assert run.finding.endswith("failed or gave no output on 3 cases; fix that first.")


def test_the_finding_weighs_each_loss():
    rows = [EVERY_OUTCOME[0], EVERY_OUTCOME[4], {**EVERY_OUTCOME[6], "weight": 9}]
    assert "fix abstention first" in ragbench.score(rows).finding


def test_the_finding_says_when_few_cases_have_a_reference():
    run = ragbench.score([EVERY_OUTCOME[0], row("b", [NOISE], WRONG, reference=None)])
    assert "100% of the 1 case with a reference" in run.finding


def test_labels_without_a_gain_do_not_empty_the_generation_means():
    run = ragbench.score([row("a", [GOLD], RIGHT, gold=[{"id": "fees", "grade": 0}])])
    assert (run.unconditioned, run.metrics["correctness"]["value"]) == (True, 1)


def test_a_case_without_labels_leaves_an_output_unanswerable():
    run = ragbench.score([unanswerable("a", DECLINED)], cases=[{"id": "a", "slice": "parking"}])
    assert run.outcomes["rightly_abstained"] == 1


def test_documents_named_in_another_way_are_pointed_out():
    passage = {"doc": "/data/fees", "text": GOLD["text"]}
    run = ragbench.score([row("a", [passage], None, gold=[{"id": "fees", "quote": "40 euros"}])])
    assert "No gold was found at any rank" in run.notes[0]


def test_a_label_error_ends_no_run_that_asks_for_no_retrieval_measure():
    rows = [EVERY_OUTCOME[0], row("b", [GOLD], RIGHT, gold=["gone"])]
    assert ragbench.score(rows, corpus=[GOLD], metrics=["correctness"]).label_errors == ["b"]


def test_a_log_of_nothing_but_errors_scores_zero():
    run = ragbench.score([{"question": "What is the fee?", "error": "timeout"}])
    assert (run.outcomes["error"], run.pass_rate["value"]) == (1, 0)
