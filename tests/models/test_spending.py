import json
import random
import subprocess
import threading
import zlib
from pathlib import Path

import pytest
from fake_endpoint import Raw, completion, refusal
from judging import judge_at, row, scored
from support import RAGBENCH, cli, read_jsonl, write_jsonl

import ragbench
from ragbench import RagbenchError

# The stand-in reports 100 tokens in and 10 out, so that a call costs 0.02.
PRICE = {"input": 100, "output": 1000}
ROWS = [row(str(n)) for n in range(10)]


def test_usage_and_cost_are_counted_and_a_rerun_makes_no_call(endpoint):
    endpoint.respond = lambda request: completion(request, '{"score": 8}', model="judge-2026-01-01")
    judge = judge_at(endpoint, "helpfulness", price=PRICE)
    run, cases = scored(ROWS, judge=judge)
    usage = run.usage
    assert (usage["calls"], usage["input_tokens"], usage["output_tokens"], usage["cost"]) == (
        10,
        1000,
        100,
        0.2,
    )
    assert 0 < usage["latency_ms"]["p50"] <= usage["latency_ms"]["p99"]

    again, same_cases = scored(ROWS, judge=judge | {"concurrency": 1, "timeout": 9})
    assert len(endpoint.requests) == 10
    assert (again.usage["calls"], again.usage["cached"], again.usage["cost"]) == (0, 10, 0)
    assert same_cases == cases
    assert "judge-2026-01-01" in again.manifest["called_models"]


@pytest.mark.parametrize(
    "change", [{"model": "other"}, {"revision": 2}, {"temperature": 1}, {"params": {"seed": 1}}]
)
def test_whatever_changes_the_reply_misses_the_cache(endpoint, change):
    scored([row()], judge=judge_at(endpoint, "helpfulness"))
    scored([row()], judge=judge_at(endpoint, "helpfulness", **change))
    assert len(endpoint.requests) == 2


def test_equal_requests_in_flight_share_one_call(endpoint):
    endpoint.latency = 0.05
    scored([row(str(n), "At nine.") for n in range(8)], judge=judge_at(endpoint, "helpfulness"))
    assert len(endpoint.requests) == 1


def test_cost_is_unknown_without_a_price_or_without_usage(endpoint):
    usage = scored(ROWS, judge=judge_at(endpoint, "helpfulness"))[0].usage
    assert (usage["input_tokens"], usage["cost"]) == (1000, None)

    endpoint.respond = lambda r: completion(r, '{"score": 8}', usage=None) if "Shop 3" in r.text else None
    usage = scored(ROWS, judge=judge_at(endpoint, "helpfulness", price=PRICE, revision=2))[0].usage
    assert (usage["input_tokens"], usage["cost"]) == (None, None)


def test_anthropics_cached_tokens_are_counted_and_priced(endpoint):
    usage = {
        "input_tokens": 10,
        "cache_read_input_tokens": 100,
        "cache_creation_input_tokens": 20,
        "output_tokens": 5,
    }
    endpoint.respond = lambda request: completion(request, '{"score": 8}', usage=usage)
    price = {"input": 1000, "output": 2000, "cache_read": 100, "cache_write": 1500}
    run, _ = scored([row()], judge=judge_at(endpoint, "helpfulness", type="anthropic", price=price))
    assert (run.usage["input_tokens"], run.usage["cost"]) == (130, pytest.approx(0.01 + 0.01 + 0.03 + 0.01))


def test_replies_that_could_not_be_used_are_paid_for_too(endpoint):
    endpoint.respond = lambda request: "no JSON here"
    usage = scored([row()], judge=judge_at(endpoint, "helpfulness", price=PRICE))[0].usage
    assert (usage["calls"], usage["failed"], usage["cost"]) == (5, 1, 0.1)


def test_the_cap_is_never_passed_and_the_next_run_goes_on_from_there(endpoint):
    judge = judge_at(endpoint, "helpfulness", price=PRICE, concurrency=8, max_tokens=10)
    with pytest.raises(RagbenchError, match="spending cap"):
        scored(ROWS, judge=judge, max_cost=0.13)
    assert 5 <= len(endpoint.requests) <= 6
    assert not Path("out").exists()

    run, _ = scored(ROWS, judge=judge, max_cost=0.13)
    assert (len(endpoint.requests), run.metrics["helpfulness"]["n"]) == (10, 10)


def test_a_cap_that_could_not_be_kept_is_refused(endpoint):
    with pytest.raises(RagbenchError, match="has no price"):
        scored(ROWS, judge=judge_at(endpoint, "helpfulness"), max_cost=1)
    assert not endpoint.requests


def test_a_dry_run_needs_no_key_sends_nothing_and_foretells_the_calls(endpoint, monkeypatch):
    generator = {"type": "openai", "base_url": endpoint.url, "model": "writer", "api_key_env": "MY_KEY"}
    config = {
        "corpus": [{"id": str(n), "text": f"Shop {n} opens at nine. " * 20} for n in range(10)],
        "cases": [{"id": n, "question": f"When does shop {n} open?", "reference": "nine"} for n in range(10)],
        "retrieval": {"k": 3},
        "generation": {"generator": generator},
        "judge": judge_at(endpoint, "faithfulness", "helpfulness", "correctness", price=PRICE),
        "assert": [{"type": "g-eval", "value": ["Is polite", "Names the hour"]}],
    }
    planned = ragbench.run(config, dry_run=True).usage
    assert not endpoint.requests
    assert planned["by_model"]["judge"]["cost"] > 0
    assert planned["cost"] is None

    monkeypatch.setenv("MY_KEY", "secret")
    ragbench.run(config)
    assert planned["calls"] == len(endpoint.requests) == 10 + 10 * 3 + 2 + 10 * 2
    sent = sum(len(request.text) for request in endpoint.requests if request.body["model"] == "writer")
    assert planned["by_model"]["writer"]["input_tokens"] == pytest.approx(sent / 4, rel=0.1)
    assert ragbench.run(config, dry_run=True).usage["calls"] == 0


def score_command(rows, judge):
    Path("config.yaml").write_text(json.dumps({"judge": judge}), encoding="utf-8")
    return ["score", write_jsonl("rows.jsonl", rows), "--config", "config.yaml", "--out", "out"]


def kill_when(event, command):
    with subprocess.Popen([*RAGBENCH, *command]) as process:
        assert event.wait(120)
        process.kill()


def test_killed_after_7_of_10_calls_the_rerun_makes_3(endpoint):
    eighth, killed = threading.Event(), threading.Event()

    def respond(request):
        if request.number == 7:
            eighth.set()
            killed.wait(120)

    endpoint.respond = respond
    command = score_command(ROWS, judge_at(endpoint, "helpfulness", concurrency=1))
    kill_when(eighth, command)
    killed.set()
    assert cli(*command).returncode == 0
    assert len(endpoint.requests) - 8 == 3


def test_an_interrupted_run_sends_nothing_more(endpoint):
    asked = threading.Event()
    endpoint.respond = lambda request: asked.set() or Raw(429, "", {"retry-after": 100})
    with subprocess.Popen(
        [*RAGBENCH, *score_command(ROWS, judge_at(endpoint, "helpfulness", concurrency=2))]
    ) as process:
        assert asked.wait(120)
        process.terminate()
        try:
            assert process.wait(60) != 0
        finally:
            process.kill()
    assert len(endpoint.requests) <= 2


def varied_verdict(request):
    """The same for the same material, and unlike its neighbours'."""
    mark = zlib.crc32(request.body["messages"][-1]["content"].encode())
    if "claims" not in request.material:
        return {"reason": "So.", "score": mark % 11}
    verdicts = [("supported", "unsupported")[mark >> n & 1] for n in range(len(request.material["claims"]))]
    return {"verdicts": [{"claim": n, "passages": [1], "verdict": v} for n, v in enumerate(verdicts, 1)]}


def test_with_a_fifth_of_replies_faulty_and_a_kill_the_scores_are_the_clean_ones(endpoint):
    rows = [row(str(n), f"Shop {n} opens at nine. It is shut on Sundays. It sells tea.") for n in range(60)]
    judge = judge_at(endpoint, "faithfulness", "helpfulness", concurrency=8, timeout=1.5)
    endpoint.respond = varied_verdict
    _, clean = scored(rows, judge=judge | {"revision": "clean"})

    halfway, attempts, answered, faults = threading.Event(), {}, [], []

    def respond(request):
        content = request.body["messages"][-1]["content"]
        attempts[content] = attempts.get(content, 0) + 1
        dice, text = random.Random(f"{attempts[content]} {content}"), json.dumps(varied_verdict(request))
        if dice.random() >= 0.2:
            answered.append(content)
            if len(answered) == 60:
                halfway.set()
            return text
        faults.append(fault := dice.choice(["429", "500", "hang", "cut body", "cut JSON", "malformed"]))
        if fault == "hang":
            threading.Event().wait(2)
        cut_body = Raw(200, completion(request, text).body, cut=True)
        replies = {
            "429": refusal(429),
            "cut body": cut_body,
            "cut JSON": text[:-5],
            "malformed": text.replace(":", ""),
        }
        return replies.get(fault, refusal(500))

    endpoint.respond = respond
    command = score_command(rows, judge)
    kill_when(halfway, command)
    assert cli(*command).returncode == 0

    assert len(set(faults)) == 6
    assert [case["scores"] for case in read_jsonl("out/cases.jsonl")] == [case["scores"] for case in clean]
    assert len({case["scores"]["faithfulness"] for case in clean}) > 2
    assert 120 <= len(answered) <= 120 + 8


def test_reasoning_that_only_the_total_counts_is_paid_for(endpoint):
    counts = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 1100}
    endpoint.respond = lambda request: completion(request, '{"score": 8}', usage=counts)
    usage = scored([row()], judge=judge_at(endpoint, "helpfulness", price=PRICE))[0].usage
    assert (usage["output_tokens"], usage["cost"]) == (1000, 1.01)
