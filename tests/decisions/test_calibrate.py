import json
from pathlib import Path

import pytest
from fake_endpoint import FakeEndpoint, refusal
from sklearn.metrics import cohen_kappa_score
from support import cli, write_jsonl

import ragbench
from ragbench.decisions.calibrations import load_calibrations
from ragbench.errors import RagbenchError

WINDOW = ["The museum opens at nine. Dogs must wait outside."]
FAITHFUL, INVENTED = "The museum opens at nine.", "Dolphins guard the vault."


def answers(count=40, wrong_labels=0):
    """Every other answer is invented. The labels say so, but for the first few."""
    return [
        {
            "id": f"a{index}",
            "question": f"Question {index}?",
            "contexts": WINDOW,
            "answer": INVENTED if index % 2 else FAITHFUL,
            "labels": {"faithfulness": int((index % 2 == 0) != (index < wrong_labels))},
        }
        for index in range(count)
    ]


def recorded(pairs):
    return [
        {"id": str(index), "labels": {"tone": label}, "scores": {"tone": score}}
        for index, (label, score) in enumerate(pairs)
    ]


def faithfulness_of(run):
    return run["manifest"]["graders"]["faithfulness"]


def test_recorded_verdicts_on_nq301(data):
    measured = ragbench.calibrate(data / "nq301" / "verdicts.jsonl").metrics["correctness"]
    assert (round(measured["kappa"], 4), measured["n"], measured["fit_to_gate"]) == (0.6913, 715, True)
    assert load_calibrations() == {}


def test_kappa_the_table_and_the_disagreements():
    pairs = [(1, 0.9)] * 9 + [(0, 0.1)] * 6 + [(1, 0.4), (0, 0.5), (0, 1.0)]
    result = ragbench.calibrate(recorded([*pairs, (1, None)]))
    measured = result.metrics["tone"]
    expected = cohen_kappa_score([label for label, _ in pairs], [int(score >= 0.5) for _, score in pairs])
    assert measured["kappa"] == pytest.approx(expected)
    assert measured["confusion"] == {"both_yes": 9, "both_no": 6, "only_grader_yes": 2, "only_people_yes": 1}
    assert [row["id"] for row in measured["disagreements"]] == ["17", "15", "16"]
    assert (measured["n"], measured["not_applicable"], measured["label_more"]) == (18, 1, True)
    assert "label more" in str(result)


def test_a_calibrated_grader_may_fail_cases_until_it_changes():
    assert not faithfulness_of(ragbench.score(answers()))["may_decide"]
    assert ragbench.calibrate(answers(wrong_labels=2)).metrics["faithfulness"]["kappa"] == pytest.approx(0.9)
    run = ragbench.score(answers())
    assert faithfulness_of(run)["calibration"]["kappa"] == pytest.approx(0.9)
    assert run["pass_rate"]["value"] == 0.5
    changed = faithfulness_of(ragbench.score(answers(), config={"graders": {"faithfulness_threshold": 0.6}}))
    assert (changed["calibration"], changed["may_decide"]) == (None, False)


def test_a_saved_run_calibrates_the_grader_that_it_used():
    run = ragbench.score(answers(), config={"graders": {"faithfulness_threshold": 0.6}})
    ragbench.calibrate(run)
    assert list(load_calibrations()) == [faithfulness_of(run)["fingerprint"]]
    with pytest.raises(RagbenchError, match="different graders"):
        ragbench.calibrate(run, ragbench.score(answers()))


def test_a_judge_that_passes_everything_loses_its_say():
    def agreeable(request):
        claims = request.material.get("claims")
        return claims and {"verdicts": [{"claim": 1, "passages": [1], "verdict": "supported"}]}

    with FakeEndpoint(agreeable) as endpoint:
        config = {"judge": {"type": "openai", "base_url": endpoint.url, "model": "judge"}}
        assert ragbench.calibrate(answers(20), config=config, dry_run=True).usage["calls"] > 0
        assert not endpoint.requests
        measured = ragbench.calibrate(answers(20), config=config).metrics["faithfulness"]
        assert all("claims" in request.material for request in endpoint.requests)
        assert (measured["kappa"], measured["fit_to_gate"]) == (0, False)
        assert not faithfulness_of(ragbench.score(answers(4), config=config))["may_decide"]


def test_a_judge_that_fails_is_not_measured():
    with FakeEndpoint(
        lambda request: refusal(400, "too long") if "Dolphins" in request.text else None
    ) as endpoint:
        config = {"judge": {"type": "openai", "base_url": endpoint.url, "model": "judge"}}
        result = ragbench.calibrate(answers(24), config=config)
    assert (result.exit_code, len(result.metrics["faithfulness"]["errors"])) == (3, 12)
    assert load_calibrations() == {}


@pytest.mark.parametrize("rows", [answers(6), answers(40)[::2]], ids=["few", "one verdict"])
def test_labels_that_cannot_tell_are_not_saved(rows):
    result = ragbench.calibrate(rows)
    assert (result.exit_code, result.metrics["faithfulness"]["fit_to_gate"]) == (3, False)
    assert load_calibrations() == {}


def test_a_labelled_slice_corrects_a_lenient_mean():
    pattern = [(1, 1)] * 5 + [(0, 1)] * 2 + [(0, 0)] * 3
    rows = recorded(pattern * 10 + [(None, score) for _, score in pattern] * 90)
    measured = ragbench.calibrate(rows).metrics["tone"]
    assert measured["mean"]["value"] == pytest.approx(0.7)
    assert measured["corrected_mean"]["value"] == pytest.approx(0.5)
    assert measured["corrected_mean"]["high"] < 0.7
    assert ragbench.calibrate(rows, labelled_only=True).metrics["tone"]["corrected_mean"] is None


def test_people_against_each_other_with_their_unsettled_rows():
    both = [[1, 1], [0, 0]] * 8 + [[1, 0], [0, 1]] * 2
    rows = [row | {"labellers": {"faithfulness": pair}} for row, pair in zip(answers(20), both, strict=True)]
    del rows[-1]["labels"]
    result = ragbench.calibrate(rows)
    assert result.metrics["faithfulness"]["n"] == 19
    assert result.metrics["faithfulness"]["people"]["value"] == pytest.approx(0.6)
    assert "People with each other: kappa 0.6000" in str(result)


def test_the_checks_and_abstention_can_be_measured():
    texts = [
        ("The museum opens at nine [1].", 1, 0),
        ("It opens at nine [7].", 0, 0),
        ("I don't know.", None, 1),
    ]
    rows = [
        {
            "id": str(index),
            "contexts": WINDOW,
            "answer": text,
            "labels": {"citations_resolve": resolves, "abstention": abstains},
        }
        for index, (text, resolves, abstains) in enumerate(texts * 5)
    ]
    assert [(one["kappa"], one["n"]) for one in ragbench.calibrate(rows).metrics.values()] == [
        (1, 10),
        (1, 15),
    ]


def test_scores_on_another_scale_need_a_threshold():
    rows = recorded([(1, 5), (0, 2)] * 10)
    with pytest.raises(RagbenchError, match="--threshold"):
        ragbench.calibrate(rows)
    assert ragbench.calibrate(rows, threshold=4).metrics["tone"]["kappa"] == 1


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([{"answer": "x"}], {}, 'No row has "labels"'),
        ([{"answer": "x", "labels": {"faithfullness": 1}}], {}, 'nearest: "faithfulness"'),
        (answers(2), {"metrics": ["correctness"]}, "There are labels for faithfulness"),
        (answers(2), {"recorded": True}, "No row has a recorded"),
        (answers(2), {"threshold": 0.7}, "is for recorded scores"),
        ([answers(1)[0] | {"labellers": {"faithfulness": [1]}}], {}, "two verdicts"),
    ],
)
def test_bad_input(rows, options, message):
    with pytest.raises(RagbenchError, match=message):
        ragbench.calibrate(rows, **options)


@pytest.mark.parametrize(
    ("content", "message"), [("{", "damaged"), ("[]", "damaged"), ('{"format": 2}', "newer")]
)
def test_a_bad_calibration_file_is_refused(content, message):
    Path(ragbench.calibrate(answers()).metrics["faithfulness"]["saved"]).write_text(content, encoding="utf-8")
    with pytest.raises(RagbenchError, match=message):
        ragbench.score(answers())


def test_the_command_joins_files():
    files = [write_jsonl(f"{name}.jsonl", answers(10)) for name in "ab"]
    done = cli("calibrate", *files, "--json", "--no-save")
    assert (done.returncode, json.loads(done.stdout)["metrics"]["faithfulness"]["n"]) == (0, 20)
    assert load_calibrations() == {}
