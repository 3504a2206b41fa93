"""Reruns and swapped runs, against a real app in a folder."""

import re
import shutil
from pathlib import Path

import pytest
from fake_endpoint import FakeEndpoint
from support import write_jsonl
from two_runs import app_folder, case, document, run_app, stages

import ragbench

FIVE = list(range(5))
FIVE_AT = {stage: {f"q{n}": stage for n in FIVE} for stage in ("retrieval", "generation", "context")}


def calls_made(action, folder="app"):
    log = Path(folder, "calls.log")
    log.write_text("", encoding="utf-8")
    result = action()
    return result, len(log.read_text(encoding="utf-8").split())


def notes(result):
    return " ".join(result.notes)


@pytest.mark.parametrize(
    ("base", "candidate", "stage", "reason"),
    [
        ({"reads": 1}, {"reads": 1, "buried": FIVE}, "retrieval", "both generators fail on the new window"),
        ({}, {"broken": FIVE, "buried": FIVE}, "generation", "both windows fail with the new generator"),
        ({"reads": 1}, {"broken": FIVE, "buried": FIVE}, "context", "each make it fail alone"),
        ({}, {"reads": 1, "buried": FIVE}, "context", "together make it fail"),
    ],
)
def test_swapped_runs_settle_changed_windows(base, candidate, stage, reason):
    config = app_folder(count=8)
    runs = run_app(config, "a", **base), run_app(config, "b", **candidate)
    result = ragbench.compare(*runs)
    assert stages(result.regressions) == FIVE_AT[stage]
    assert reason in result.regressions[0]["reason"]


def test_swapped_runs_settle_fixes_too():
    config = app_folder(count=8)
    runs = run_app(config, "a", reads=1, buried=FIVE), run_app(config, "b", reads=1)
    assert stages(ragbench.compare(*runs).fixes) == FIVE_AT["retrieval"]


def test_calls_can_be_turned_off():
    config = app_folder(count=8)
    runs = run_app(config, "a", reads=1), run_app(config, "b", reads=1, buried=FIVE)
    result, calls = calls_made(lambda: ragbench.gate(*runs, calls=False))
    assert (calls, result.verdict, stages(result.regressions)) == (0, "fail", FIVE_AT["context"])
    assert "calls are turned off" in notes(result)


def test_a_deterministic_regression_is_confirmed_by_five_reruns_of_each_run():
    config = app_folder(count=8)
    runs = run_app(config, "a"), run_app(config, "b", broken=FIVE)
    result, calls = calls_made(lambda: ragbench.gate(*runs))
    assert (calls, result.verdict, stages(result.regressions)) == (5 * 5 * 2, "fail", FIVE_AT["generation"])


def test_reruns_set_flaky_cases_apart():
    config = app_folder(count=10)
    result = ragbench.compare(run_app(config, "a"), run_app(config, "b", broken=[0], flaky=[7, 8, 9]))
    assert (stages(result.regressions), result.flaky) == ({"q0": "generation"}, ["q7", "q8", "q9"])


def test_saved_repeats_set_flaky_cases_apart_without_a_call():
    config = app_folder(count=10)
    runs = run_app(config, "a", repeats=3), run_app(config, "b", repeats=3, flaky=[7, 8, 9])
    result, calls = calls_made(lambda: ragbench.gate(*runs))
    assert (calls, result.regressions, result.flaky) == (0, [], ["q7", "q8", "q9"])
    assert (result.pass_rate["value"], result.pass_rate["n"]) == (pytest.approx(8 / 10), 10)
    assert result.headline == "no stage changed on the 10 paired cases, apart from 3 flaky"


def test_many_cases_that_turn_flaky_fail_the_gate():
    config = app_folder(count=21)
    runs = (
        run_app(config, "a", repeats=3),
        run_app(config, "b", repeats=3, flaky=list(range(12)), broken=[20]),
    )
    result = ragbench.gate(*runs, set={"gate.min_pass_rate": 0.1})
    assert (result.verdict, stages(result.regressions)) == ("fail", {"q20": "generation"})
    assert result.headline.startswith("generation regressed: 13 cases pass less often")


def test_reruns_stop_once_enough_are_confirmed():
    config = app_folder(count=24)
    runs = run_app(config, "a"), run_app(config, "b", broken=list(range(24)))
    result, calls = calls_made(lambda: ragbench.compare(*runs))
    assert (calls, len(result.regressions)) == (20 * 5 * 2, 24)


def break_the_code(folder):
    app = Path(folder, "app.py")
    app.write_text(app.read_text(encoding="utf-8").replace("broken=()", "broken=range(5)"), encoding="utf-8")


def test_a_base_whose_code_was_edited_is_not_called():
    config = app_folder(count=8)
    base = run_app(config, "a")
    break_the_code("app")
    candidate = run_app(config, "b", buried=[0])
    result = ragbench.gate(base, candidate)
    assert (result.verdict, len(result.regressions), result.flaky) == ("fail", 5, [])
    assert stages(result.regressions)["q0"] == "context"
    assert "The base could not be called for reruns: its generator has changed since" in notes(result)
    assert "identity.generator.source" in [entry["key"] for entry in result.differences]


def test_two_checkouts_are_each_called_as_they_were():
    base = run_app(app_folder("main", 8), "a")
    config = app_folder("branch", 8)
    break_the_code("branch")
    result = ragbench.compare(base, run_app(config, "b", buried=FIVE))
    assert stages(result.regressions) == FIVE_AT["generation"]
    assert "could not" not in notes(result)


@pytest.mark.parametrize("state_at_the_gate", ["broken", "mended", "down"])
def test_a_system_that_changed_unseen_cannot_hide_a_regression(monkeypatch, state_at_the_gate):
    config = app_folder(count=8)
    base = run_app(config, "a")
    monkeypatch.setenv("APP", "broken")
    candidate = run_app(config, "b", buried=FIVE)
    monkeypatch.setenv("APP", state_at_the_gate)
    result = ragbench.gate(base, candidate)
    assert (result.verdict, stages(result.regressions), result.flaky) == ("fail", FIVE_AT["context"], [])
    assert "saved verdicts stand" in notes(result)


def test_failures_that_no_rerun_repeats_are_flaky(monkeypatch):
    config = app_folder(count=4)
    base = run_app(config, "a")
    monkeypatch.setenv("APP", "down")
    candidate = run_app(config, "b")
    monkeypatch.delenv("APP")
    result = ragbench.compare(base, candidate)
    assert (result.regressions, result.flaky) == ([], ["q0", "q1", "q2", "q3"])
    assert "put down to chance" in notes(result)


@pytest.mark.parametrize("changes", ["regressions", "fixes"])
def test_a_base_that_the_candidate_has_replaced_hides_no_change(monkeypatch, changes):
    config = app_folder(count=3)
    for out, broken in (("a", changes == "fixes"), ("b", changes == "regressions")):
        monkeypatch.setenv("APP", "broken" if broken else "sound")
        run_app(config, out)
    result = ragbench.compare("a", "b")
    assert (len(result[changes]), result.flaky) == (3, [])


def test_runs_whose_folder_is_gone_are_decided_from_what_was_saved():
    config = app_folder(count=8)
    runs = run_app(config, "a"), run_app(config, "b", broken=FIVE)
    shutil.rmtree("app")
    result = ragbench.gate(*runs)
    assert (result.verdict, stages(result.regressions)) == ("fail", FIVE_AT["generation"])
    assert "could not be called" in notes(result)


def test_a_declared_subset_pairs_with_a_whole_run():
    config = app_folder()
    result = ragbench.gate(run_app(config, "a"), run_app(config, "b", subset=40))
    assert (result.verdict, result.paired, len(result.only_in_base)) == ("pass", 40, 20)


def test_functions_and_rows_from_python_are_called_again():
    def run(out, answer):
        corpus, cases = list(map(document, range(8))), list(map(case, range(8)))
        config = {"corpus": corpus, "cases": cases, "retrieval": {}, "generation": {"generator": answer}}
        return ragbench.run(config, out=out)

    asked = []

    def stumbles_at_times(question, passages):
        asked.append(question)
        return "Marmalade." if "room3" in question and asked.count(question) % 2 else passages[0].text

    runs = run("a", lambda question, passages: passages[0].text), run("b", stumbles_at_times)
    assert ragbench.compare(*runs).flaky == ["q3"]
    assert stages(ragbench.compare("a", "b").regressions) == {"q3": "generation"}


def test_each_rerun_of_a_model_is_a_new_call_and_a_second_comparison_makes_none():
    def respond(request):
        number = int(re.search(r"room(\d+)\?", request.text)[1])
        return "Marmalade." if request.body["model"] == "small" and number < 2 else f"word{number}x"

    config = app_folder(count=8)
    with FakeEndpoint(respond) as endpoint:
        for model in ("large", "small"):
            generator = {"type": "openai", "base_url": endpoint.url, "model": model}
            ragbench.run(config, out=model, set={"generation.generator": generator})
        for _ in range(2):
            assert stages(ragbench.compare("large", "small").regressions) == {
                "q0": "generation",
                "q1": "generation",
            }
            assert len(endpoint.requests) == 2 * 8 + 2 * 5 * 2


def test_a_subset_larger_than_the_eval_set_does_not_excuse_deleted_cases():
    base = run_app(app_folder("main", 40), "a")
    assert ragbench.gate(base, run_app(app_folder("branch", 37), "b", subset=150)).verdict == "fail"


def test_a_lost_document_is_never_put_down_to_flakiness():
    base = run_app(app_folder("main", 8), "a")
    config = app_folder("branch", 8)
    write_jsonl("branch/corpus.jsonl", map(document, range(1, 9)))
    result, calls = calls_made(lambda: ragbench.compare(base, run_app(config, "b")), "main")
    assert (calls, stages(result.regressions)) == (0, {"q0": "retrieval"})
    assert "No rerun" not in notes(result)
