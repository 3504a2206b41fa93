import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from fake_endpoint import refusal
from judging import judge_at, row
from support import cli, read_jsonl, write_jsonl

import ragbench
from ragbench import RagbenchError
from ragbench.stats.preferences import PRIOR, bradley_terry


def answers(name, qualities):
    rows = [
        row(str(n), f"Answer {n} has quality {'+' * quality}", model=f"{name}-model")
        for n, quality in enumerate(qualities)
    ]
    return write_jsonl(f"{name}.jsonl", rows)


def by_quality(request):
    lead = request.material["first"].count("+") - request.material["second"].count("+")
    return {"reason": "So.", "winner": "first" if lead > 0 else "second" if lead else "tie"}


def preferred(endpoint, *runs, respond=by_quality, **options):
    endpoint.respond = respond
    return ragbench.pairwise(*runs, config={"judge": judge_at(endpoint, retries=0)}, **options)


def test_the_published_verdicts(data):
    done = cli("pairwise", data / "pairwise" / "llm_verdicts.jsonl", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["pairs"], result["consistent"]) == (0, 377, 313)
    assert (result["position_bias"]["first"], result["position_bias"]["second"]) == (47, 16)
    assert result["position_bias"]["p"] < 0.05
    assert result["tie_rate"]["value"] == pytest.approx(64 / 377)
    assert "313 of 377" in str(ragbench.pairwise(data / "pairwise" / "llm_verdicts.jsonl"))


def test_runs_are_judged_blind_and_in_both_orders(endpoint):
    ragbench.score(answers("old", [2] * 20), out="base")
    ragbench.score(answers("new", [3] * 15 + [1] * 3 + [2] * 2), out="candidate")
    result = preferred(endpoint, "base", "candidate", criterion="Is precise", save="verdicts.jsonl")
    best = result.systems[0]
    assert (best["name"], best["wins"], best["ties"], best["losses"]) == ("candidate", 15, 2, 3)
    assert best["win_rate"]["low"] < best["win_rate"]["value"] == 0.8 < best["win_rate"]["high"]
    assert result.comparisons[0]["p"] == pytest.approx(0.007538, abs=1e-6)  # the exact sign test of 15 to 3
    assert (result.length_bias["longer"], result.length_bias["shorter"]) == (18, 0)
    assert str(result).startswith("candidate is preferred to base")

    shown = {(request.material["first"], request.material["second"]) for request in endpoint.requests}
    assert len(shown) == len(endpoint.requests) == 36  # the two equal answers need no call
    assert all((second, first) in shown for first, second in shown)
    assert {tuple(request.material) for request in endpoint.requests} == {
        ("question", "criterion", "first", "second")
    }

    replayed = ragbench.pairwise("verdicts.jsonl")
    assert all(replayed[key] == result[key] for key in ("systems", "consistency", "length_bias"))
    preferred(endpoint, "candidate", "base", criterion="Is precise")
    assert len(endpoint.requests) == 36


def test_a_judge_that_always_picks_the_first_gives_only_ties(endpoint):
    result = preferred(
        endpoint, answers("a", [1] * 12), answers("b", [2] * 12), respond=lambda r: {"winner": "first"}
    )
    assert [system["win_rate"]["value"] for system in result.systems] == [0.5, 0.5]
    assert (result.consistent, result.tie_rate["value"], result.position_bias["first"]) == (0, 1, 12)
    assert "leans to the first position" in result.notes[0]


def test_a_system_that_failed_loses_and_a_judge_that_failed_decides_nothing(endpoint):
    def respond(request):
        return refusal(500) if request.material["first"] == "Answer 1 has quality +" else by_quality(request)

    broken = [*read_jsonl(answers("b", [2, 2])), row("2", "", error="timed out")]
    result = preferred(endpoint, answers("a", [1, 1, 1, 1]), broken, respond=respond)
    assert {(system["wins"], system["losses"]) for system in result.systems} == {(1, 1)}
    assert ([error["id"] for error in result.grader_errors], result.exit_code) == (["1"], 3)
    assert any("only one run has: 3" in note for note in result.notes)


def test_three_or_more_runs_are_ranked_on_incomplete_comparisons(endpoint):
    runs = [answers(name, [quality] * 24) for name, quality in {"b": 2, "d": 4, "a": 1, "c": 3}.items()]
    planned = preferred(endpoint, *runs, pairs_per_case=2, dry_run=True)
    assert (planned.usage["calls"], endpoint.requests) == (96, [])
    result = preferred(endpoint, *runs, pairs_per_case=2)
    assert len(endpoint.requests) == 96
    assert [system["name"] for system in result.systems] == ["d", "c", "b", "a"]
    assert {comparison["win_rate"]["n"] for comparison in result.comparisons} == {8}
    assert "Bradley-Terry" in str(result)


def recorded(first, second, wins, losses):
    winners = [first] * wins + [second] * losses
    return [{"id": n, "first": first, "second": second, "winner": winner} for n, winner in enumerate(winners)]


def test_strengths_allow_for_the_rivals_met_and_stay_within_a_league():
    result = ragbench.pairwise(
        recorded("top", "good", 12, 8) + recorded("good", "poor", 40, 2) + recorded("x", "y", 1, 0)
    )
    assert [(s["name"], s["league"]) for s in result.systems] == [
        ("top", 1),
        ("good", 1),
        ("poor", 1),
        ("x", 2),
        ("y", 2),
    ]
    assert result.systems[0]["win_rate"]["value"] < result.systems[1]["win_rate"]["value"]
    assert [note for note in result.notes if "2 leagues" in note or "one order only" in note] == result.notes[
        -2:
    ]


def simulated_matches(random, truth, questions):
    pairs, scores, groups = [], [], []
    for question in range(questions):
        form = truth + random.normal(0, 0.5, len(truth))
        for one, other in combinations(range(len(truth)), 2):
            if random.random() < 0.6:
                pairs.append((one, other))
                scores.append(float(random.random() < 1 / (1 + np.exp(form[other] - form[one]))))
                groups.append(question)
    return pairs, scores, groups


def test_strengths_match_choix():
    choix = pytest.importorskip("choix")
    pairs, scores, _ = simulated_matches(np.random.default_rng(0), np.linspace(-2, 2, 6), 30)
    fit = bradley_terry(pairs, scores)
    won = [pair if score else pair[::-1] for pair, score in zip(pairs, scores, strict=True)]
    assert [fit[n].value for n in range(6)] == pytest.approx(
        choix.opt_pairwise(6, won, alpha=PRIOR / 2), abs=1e-4
    )


def test_the_intervals_of_strengths_cover_the_truth():
    random, truth = np.random.default_rng(1), np.array([-0.6, -0.2, 0.2, 0.6])
    pairs, scores, _ = simulated_matches(random, truth, 10_000)
    limit = bradley_terry(pairs, scores)
    covered = []
    for _ in range(200):
        pairs, scores, groups = simulated_matches(random, truth, 40)
        fit = bradley_terry(pairs, scores, groups=groups)
        covered += [fit[n].low <= limit[n].value <= fit[n].high for n in range(4)]
    assert 0.92 <= np.mean(covered) <= 0.99


@pytest.mark.parametrize(
    "drifted_judge",
    [lambda r: {"winner": "tie"}, lambda r: by_quality(r) if "+++" in r.text else {"winner": "first"}],
)
def test_the_anchor_is_judged_afresh_and_shows_drift(endpoint, drifted_judge):
    runs = answers("a", [1] * 5), answers("b", [5] * 5)
    anchor = {"anchor": (answers("x", [2] * 24), answers("y", [1, 3] * 12)), "anchor_file": "anchor.json"}
    assert preferred(endpoint, *runs, **anchor).anchor["drifted"] is None
    steady = preferred(endpoint, *runs, **anchor)
    assert (steady.anchor["drifted"], steady.anchor["changed"], steady.exit_code) == (False, 0, 0)
    assert len(endpoint.requests) == 10 + 48 * 2

    moved = preferred(endpoint, *runs, respond=drifted_judge, **anchor)
    assert (moved.anchor["drifted"], moved.exit_code) == (True, 1)
    assert "DRIFTED" in str(moved)
    assert preferred(endpoint, *runs, respond=lambda r: refusal(500), **anchor).exit_code == 3

    answers("y", [4] * 24)
    with pytest.raises(RagbenchError, match="frozen on other answers"):
        preferred(endpoint, *runs, **anchor)


def test_the_command_takes_an_anchor(endpoint):
    endpoint.respond = by_quality
    Path("judge.yaml").write_text(json.dumps({"judge": judge_at(endpoint)}), encoding="utf-8")
    runs = answers("a", [1, 1]), answers("b", [2, 2])
    done = cli("pairwise", *runs, "--config", "judge.yaml", "--anchor", *runs)
    assert done.returncode == 0
    assert "No clear preference" in done.stdout
    assert "verdicts frozen" in done.stdout


@pytest.mark.parametrize(
    ("runs", "named"),
    [
        ([[row()]], "two or more runs"),
        ([[row()], recorded("a", "b", 1, 0)], "two or more runs"),
        ([[row("a")], [row("b")]], "share no case id"),
        ([[row()], [row(question="Why?")]], "different questions"),
        ([[row()], [{"id": "a", "question": "When does it open?"}]], "holds no answers"),
        ([[row()], [row(model="judge")]], "model under test"),
        ([recorded("a", "a", 1, 0)], "row 1: first and second"),
        ([[{"id": 1, "first": "a", "winner": "first"}]], "row 1: second: missing"),
        ([[{"id": 1, "first": "a", "second": "b", "winner": "c"}]], "row 1: winner"),
    ],
)
def test_bad_input_is_refused_before_any_call(endpoint, runs, named):
    with pytest.raises(RagbenchError, match=named):
        preferred(endpoint, *runs)
    assert not endpoint.requests


def test_the_command_takes_set_and_map(endpoint):
    endpoint.respond = by_quality
    old = write_jsonl("old.jsonl", [{"id": "a", "said": "Poor"}])
    new = write_jsonl("new.jsonl", [{"id": "a", "question": "Which?", "said": "Good +"}])
    judge = f"judge={json.dumps(judge_at(endpoint))}"
    result = json.loads(cli("pairwise", old, new, "--map", "answer=said", "--set", judge, "--json").stdout)
    assert (result["systems"][0]["name"], result["systems"][0]["wins"]) == ("new", 1)
    assert [request.material["question"] for request in endpoint.requests] == ["Which?"] * 2


def test_recorded_verdicts_may_have_other_columns_and_another_encoding():
    Path("votes.csv").write_text("item,a,b,best\n1,été,hiver,été\n", encoding="cp1252")
    columns = {"id": "item", "first": "a", "second": "b", "winner": "best"}
    assert ragbench.pairwise("votes.csv", map=columns, encoding="cp1252")["systems"][0]["name"] == "été"


@pytest.mark.parametrize(
    ("winners", "win_rate"),
    [("a tie tie", 0.5), ("a a tie", 1), ("a b b tie tie tie", 0.5), ("a b b", 0), ("a a b b tie", 0.5)],
)
def test_the_most_frequent_verdict_of_one_order_holds(winners, win_rate):
    votes = [{"id": 1, "first": "b", "second": "a", "winner": winner} for winner in winners.split()]
    assert ragbench.pairwise(votes)["comparisons"][0]["win_rate"]["value"] == win_rate


def test_no_pair_with_a_result_is_inconclusive():
    assert (
        ragbench.pairwise([{"id": 1, "first": "a", "second": "b", "winner": "a", "weight": 0}]).exit_code == 3
    )


def test_answers_that_were_judged_without_their_question_are_pointed_out(endpoint):
    old, new = ([{"id": 1, "frage": "Wann?", "answer": answer}] for answer in ("Poor", "Good +"))
    assert "--map question=" in str(preferred(endpoint, old, new)["notes"])
    assert "--map question=" not in str(preferred(endpoint, old, new, map={"question": "frage"})["notes"])
