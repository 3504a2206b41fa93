import json
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import nchypergeom_fisher
from support import cli, write_jsonl
from traffic_logs import canary_requests

import ragbench
from ragbench import RagbenchError
from ragbench.stats.sequential import anytime_p

LEVEL = 0.05 / 4


def rollout(count=600, seed=0, names=("control", "canary"), **canary):
    rng = random.Random(seed)
    return canary_requests(rng, names[0], count) + canary_requests(rng, names[1], count, **canary)


@given(st.integers(1, 300), st.integers(1, 300), st.floats(0, 1), st.floats(0, 1))
def test_the_likelihood_ratio_agrees_with_scipy(base_n, n, base_rate, rate):
    base_events, events = round(base_n * base_rate), round(n * rate)
    odds = 1.1 * np.array([1, 1.15, 1.3, 1.5, 1.75, 2, 2.5, 3, 4, 6, 10, 30, 100])
    chances = nchypergeom_fisher.pmf(events, base_n + n, n, base_events + events, odds)
    if chances.min() > 1e-200:
        expected = min(1, chances[0] / chances[1:].mean())
        assert anytime_p(base_events, base_n, events, n, 0.1) == pytest.approx(expected, rel=1e-4)


def ever_alarms(rng, base_rate, rate, base_step, step):
    base, canary = rng.binomial(base_step, base_rate, 50).cumsum(), rng.binomial(step, rate, 50).cumsum()
    polls = zip(base, canary, range(1, 51), strict=True)
    return any(anytime_p(a, poll * base_step, b, poll * step, 0.1) <= LEVEL for a, b, poll in polls)


@pytest.mark.parametrize(("rate", "base_step"), [(0.1, 20), (0.01, 180)])
def test_fifty_polls_of_a_healthy_rate_seldom_raise_an_alarm(rate, base_step):
    rng = np.random.default_rng(0)
    assert np.mean([ever_alarms(rng, rate, rate, base_step, 20) for _ in range(200)]) <= LEVEL


def test_a_doubled_rate_is_caught_within_1000_requests():
    rng = np.random.default_rng(0)
    assert np.mean([ever_alarms(rng, 0.1, 0.2, 20, 20) for _ in range(200)]) >= 0.9


@pytest.mark.parametrize(
    ("harm", "check"),
    [
        ({"abstain": 0.25}, "abstention_rate"),
        ({"tool_error": 0.15}, "tool_error_rate"),
        ({"slowdown": 1.7}, "latency_p95"),
        ({"error": "HTTP 500", "answer": None}, "error_rate"),
    ],
)
def test_each_harm_rolls_back_and_is_named(harm, check):
    result = ragbench.canary(rollout(**harm))
    assert (result.verdict, result.worse, result.exit_code) == ("roll back", [check], 1)


def test_a_healthy_or_better_canary_continues():
    for changes in ({}, {"abstain": 0.01, "tool_error": 0, "slowdown": 0.3}):
        assert ragbench.canary(rollout(**changes)).exit_code == 0


def test_the_figures_are_those_of_the_log():
    log = rollout()
    checks, arm = ragbench.canary(log).metrics, log[600:]
    assert checks["abstention_rate"]["canary"]["value"] == np.mean(["know" in row["answer"] for row in arm])
    assert checks["latency_p95"]["canary"]["value"] == pytest.approx(
        np.percentile([r["latency_ms"] for r in arm], 95)
    )


def test_a_slowdown_within_the_tolerance_is_accepted_however_sure():
    log = [
        {"id": f"{arm}{n}", "arm": arm, "latency_ms": ms}
        for arm, ms in (("a", 100), ("b", 105))
        for n in range(500)
    ]
    assert ragbench.canary(log).verdict == "continue"
    assert ragbench.canary(log, tolerance=0.01).worse == ["latency_p95"]


@pytest.mark.parametrize(
    "call", [{"status": "error"}, {"ok": False}, {"success": False}, {"is_error": True}, {"status": 503}]
)
def test_tool_errors_are_known_in_their_usual_forms(call):
    fine = [
        {"status": "ok", "error": None},
        {"ok": True, "error": False},
        {"status": 200, "error": ""},
        "search",
    ]
    log = rollout(40, tool_calls=[*fine, call])[40:] + canary_requests(
        random.Random(0), "control", 40, tool_calls=fine
    )
    check = ragbench.canary(log).metrics["tool_error_rate"]
    assert (check["baseline"]["value"], check["canary"]["value"]) == (0, 1)


def test_a_flat_log_may_record_the_verdicts_themselves():
    lines = [
        f"{n},{arm},{n % 2 if arm == 'new' else 0},FALSE" for n, arm in enumerate(["old"] * 60 + ["new"] * 60)
    ]
    Path("log.csv").write_text("\n".join(["id,arm,abstained,tool_error", *lines]), encoding="utf-8")
    result = ragbench.canary("log.csv")
    assert result.worse == ["abstention_rate"] and result.metrics["tool_error_rate"]["canary"]["value"] == 0


def test_one_unlucky_conversation_is_not_many():
    log = rollout(300)
    burst = canary_requests(random.Random(0), "canary", 80, abstain=1)
    assert ragbench.canary(log + burst).worse == ["abstention_rate"]
    assert not ragbench.canary(log + [{**row, "group": "one user"} for row in burst]).worse


def test_an_earlier_outage_of_the_baseline_does_not_excuse_the_canary():
    outage = canary_requests(random.Random(1), "control", 600, abstain=0.6, time="2026-03-01")
    today = [{**row, "time": "2026-03-02"} for row in rollout(abstain=0.25)]
    assert ragbench.canary(outage + today).worse == ["abstention_rate"]


def test_the_system_s_own_refusals_count():
    log = rollout(60, answer="Ask your branch.")
    assert not ragbench.canary(log).worse
    assert ragbench.canary(log, config={"graders": {"abstention_phrases": ["ask your branch"]}}).worse


def test_arms_with_other_names_must_be_named():
    log = rollout(200, names=("v41", "v42"), abstain=0.5)
    with pytest.raises(RagbenchError, match="which of the arms v41, v42 is the canary"):
        ragbench.canary(log)
    with pytest.raises(RagbenchError, match='no arm "v43"'):
        ragbench.canary(log, canary="v43")
    assert ragbench.canary(log, canary="v42").exit_code == 1
    assert ragbench.canary(log, baseline="v42").exit_code == 0


@pytest.mark.parametrize("log", [rollout(5), rollout(100)[:100], rollout(100, group="one user")])
def test_a_log_that_is_too_small_is_inconclusive(log):
    result = ragbench.canary(log)
    assert result.exit_code == 3 and "too small" in str(result)


def test_a_log_with_nothing_to_compare_does_not_pass():
    with pytest.raises(RagbenchError, match="nothing to compare"):
        ragbench.canary([{"question": "Hi", "arm": arm} for arm in ("control", "canary") * 50])


def test_the_command_reads_a_log_that_is_being_written():
    with write_jsonl("log.jsonl", rollout(abstain=0.3)).open("a", encoding="utf-8") as log:
        log.write('{"question": "Wh')
    process = cli("canary", "log.jsonl", "--json")
    assert process.returncode == 1 and json.loads(process.stdout)["verdict"] == "roll back"
    assert "line 1201" in process.stderr


@pytest.mark.parametrize(
    "failure", [{"tool_calls": [{"result": {"error": "down"}}]}, {"tool_calls": [{}], "tool_error": True}]
)
def test_a_tool_error_counts_in_a_result_or_beside_the_calls(failure):
    fine = [{"arm": "control", "tool_calls": [{"result": {"error": None}}]}] * 50
    assert ragbench.canary(fine + [{"arm": "canary", **failure}] * 50)["worse"] == ["tool_error_rate"]
