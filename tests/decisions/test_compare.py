import json
import shlex
from pathlib import Path

import pytest
from fake_endpoint import FakeEndpoint, completion, example
from judging import judge_at
from statsmodels.stats.multitest import multipletests
from support import cli, write_jsonl
from two_runs import case, document, missed, right, scored, stages, wrong
from typer.testing import CliRunner

import ragbench
from ragbench import RagbenchError
from ragbench.cli.main import build_app


def test_a_run_compared_with_itself_has_p_of_one_and_no_regression():
    run = scored("a", changed=[wrong(1, slice="x", latency_ms=5), missed(2, latency_ms=9)])
    result = ragbench.compare(run, run)
    assert result.headline == "no stage changed on the 60 paired cases"
    assert result.regressions == result.fixes == result.flaky == result.differences == []
    assert {(change["delta"], change["p"]) for change in result.metrics.values() if change["n"]} == {(0, 1)}
    assert result.metrics["pass_rate"]["base"] == pytest.approx(run.pass_rate["value"])


def test_lost_gold_is_laid_at_retrieval():
    result = ragbench.compare(scored("a"), scored("b", changed=map(missed, range(7))))
    assert result.headline == (
        "retrieval regressed: 7 cases lost their gold (not retrieved); "
        "generation is unchanged on the 53 that kept it"
    )
    assert result.metrics["recall@5"]["delta"] == pytest.approx(-7 / 60)
    assert result.metrics["recall@5"]["p"] == pytest.approx(2 / 2**7)
    assert (result.metrics["correctness"]["delta"], result.metrics["correctness"]["n"]) == (0, 53)


def test_each_changed_case_gets_the_first_stage_that_matches():
    padded = [document(3), document(40)]
    bad = [missed(0, error="timed out"), missed(1), wrong(2), wrong(3, contexts=padded)]
    good, broken = scored("a", 5), scored("b", 5, bad)
    expected = {"q0": "error", "q1": "retrieval", "q2": "generation", "q3": "context"}
    assert stages(ragbench.compare(good, broken).regressions) == expected
    assert stages(ragbench.compare(broken, good).fixes) == expected


def test_a_window_differs_by_its_text_and_order_and_not_by_what_lies_past_it():
    first, second = document(0), document(50)
    base = [right(n, contexts=[document(n), second], window=1 if n == 2 else 2) for n in range(4)]
    candidate = [
        wrong(0, contexts=[second, first]),
        wrong(1, contexts=[document(1), {**second, "text": "Edited."}]),
        wrong(2, contexts=[document(2), document(51)], window=1),
        wrong(3, contexts=[document(3), {**second, "id": "renamed", "score": 0.2}]),
    ]
    result = ragbench.compare(scored("a", 0, base), scored("b", 0, candidate))
    assert stages(result.regressions) == {
        "q0": "context",
        "q1": "context",
        "q2": "generation",
        "q3": "generation",
    }
    assert any("recorded elsewhere" in note and "swapped" in note for note in result.notes)


def test_windows_without_text_differ_by_their_offsets():
    def run(name, make, start):
        return scored(name, 0, [make(0, contexts=[{"doc": "d0", "start": start, "end": start + 50}])])

    assert stages(ragbench.compare(run("a", right, 0), run("b", wrong, 50)).regressions) == {"q0": "context"}


def test_new_errors_are_named_even_on_cases_that_failed_before():
    base = scored("a", 10, map(wrong, range(8)))
    result = ragbench.compare(base, scored("b", 10, [wrong(n, error="timed out") for n in range(8)]))
    assert result.regressions == []
    assert result.headline.startswith("reliability regressed: 8 cases now end in an error")


@pytest.mark.parametrize(
    ("contexts", "retrieval"),
    [
        ([document(50)], "retrieval regressed: 3 cases lost their gold"),
        ([], "retrieval is unchanged on the 7 that got that far"),
        (None, "retrieval is unchanged on the 7 that got that far"),
    ],
)
def test_an_error_does_not_hide_the_gold_that_its_window_lost(contexts, retrieval):
    failing = [missed(n, contexts=contexts, error="timed out") for n in range(3)]
    result = ragbench.compare(scored("a", 10), scored("b", 10, failing))
    assert set(stages(result.regressions).values()) == {"error"}
    assert result.headline.startswith(f"reliability regressed: 3 cases now end in an error; {retrieval}")


def test_a_reason_says_what_the_answer_does():
    def reason(name, **fields):
        runs = scored(name, 0, [right(0, **fields)]), scored(f"{name}2", 0, [wrong(0, **fields)])
        return ragbench.compare(*runs).regressions[0]["reason"]

    assert reason("a") == "the same window, and it now gives a wrong answer"
    assert reason("b", contexts=None).startswith("no window in either run")


def test_unsettled_cases_clear_neither_stage():
    padded = [wrong(n, contexts=[document(n), document(50)]) for n in range(3)]
    headline = ragbench.compare(scored("a", 5), scored("b", 5, padded)).headline
    assert headline.endswith("3 cases now fail; no case lost its gold")


def test_a_better_retriever_does_not_look_like_a_worse_generator():
    base = scored("a", changed=map(missed, range(20)))
    candidate = scored("b", changed=map(wrong, range(20)))
    assert candidate.metrics["correctness"]["value"] < base.metrics["correctness"]["value"]
    result = ragbench.compare(base, candidate)
    assert (result.metrics["correctness"]["delta"], result.metrics["correctness"]["n"]) == (0, 40)
    assert result.headline == "retrieval improved: 20 cases gained their gold; generation is unchanged"


def test_abstaining_everywhere_is_a_regression_although_it_passes_more_cases():
    unanswerable = {"answerable": False, "gold": [], "reference": None}
    base = scored("a", changed=[wrong(n, **unanswerable) for n in range(10, 60)])
    declines = [right(n, answer="I don't know.", **(unanswerable if n >= 10 else {})) for n in range(60)]
    result = ragbench.compare(base, scored("b", changed=declines))
    assert result.metrics["pass_rate"]["delta"] > 0
    assert result.headline.startswith("generation regressed: 10 cases now fail, against 50 that got better")


def test_scores_that_fall_without_failing_a_case_are_named():
    invents = [right(n, answer=f"word{n}x. Penguins painted the lighthouse overnight.") for n in range(30)]
    result = ragbench.compare(scored("a"), scored("b", changed=invents))
    assert result.regressions == []
    assert result.headline.startswith("generation regressed: faithfulness fell by")


def test_slices_are_corrected_together_and_count_their_cases_by_stage():
    def rows(make):
        return [make(n)(n, slice=["all", f"s{n // 20}"]) for n in range(60)]

    candidate = rows(lambda n: missed if n < 8 else wrong if n in (8, 20) else right)
    slices = ragbench.compare(
        scored("a", changed=rows(lambda n: right)), scored("b", changed=candidate)
    ).slices
    assert [entry["slice"] for entry in slices] == ["s0", "all", "s1", "s2"]
    assert (slices[0]["delta"], slices[0]["regressions"]) == (-9 / 20, {"retrieval": 8, "generation": 1})
    p_values = [entry["p"] for entry in slices]
    assert [entry["q"] for entry in slices] == pytest.approx(multipletests(p_values, method="fdr_bh")[1])


def test_weights_and_groups_reach_the_deltas():
    design = {"weight": 3, "group": "one conversation"}
    base = scored("a", changed=[right(n, **design) for n in range(10)])
    change = ragbench.compare(base, scored("b", changed=[wrong(n, **design) for n in range(10)])).metrics
    assert change["pass_rate"]["delta"] == pytest.approx(-30 / 80)
    assert change["pass_rate"]["p"] == 1


def test_added_and_removed_cases_leave_the_others_comparable():
    result = ragbench.compare(scored("a", 10), scored("b", 8, [wrong(70)]))
    assert (result.paired, result.only_in_base, result.only_in_candidate) == (8, ["q8", "q9"], ["q70"])
    assert result.headline.endswith("2 cases of the base are missing")


def test_a_changed_model_snapshot_is_a_change_to_the_system():
    base, candidate = (scored(name, 0, [right(0, model=name)]) for name in ("m-01", "m-02"))
    assert ragbench.compare(base, candidate).differences == [
        {"key": "models", "base": ["m-01"], "candidate": ["m-02"]}
    ]


def test_logs_without_labels_compare_by_their_checks():
    def log(name, fee):
        rows = [{"question": f"Fee {n}?", "contexts": ["It costs 40 euros."], "answer": fee} for n in "abc"]
        return ragbench.score(rows, out=name)

    result = ragbench.compare(log("a", "It costs 40 euros."), log("b", "It costs 45 euros."))
    assert result.headline == "generation regressed: 3 cases now fail; retrieval is unchanged"
    assert "figures_in_context" in result.regressions[0]["reason"]


def retrieval_run(out, lost=(), cases=None, **more):
    corpus = [document(n) for n in range(60) if n not in lost]
    config = {"corpus": corpus, "cases": cases or [case(n) for n in range(60)], "retrieval": {"k": 2}}
    return ragbench.run(config | more, out=out)


@pytest.mark.parametrize("more", [{}, {"generation": {}}])
def test_lost_documents_do_not_pass_by_shrinking_the_denominator(more):
    base, candidate = retrieval_run("a", **more), retrieval_run("b", lost=range(6), **more)
    result = ragbench.gate(base, candidate, config={"gate": {"limits": {"recall@5": {"min": 0.95}}}})
    assert result.headline.startswith(
        "retrieval regressed: 6 cases lost their gold (no longer in the corpus)"
    )
    assert [change["gold_fate"] for change in result.regressions] == ["not_in_corpus"] * 6
    assert (result.pass_rate["value"], result.pass_rate["n"]) == (0.9, 60)
    assert (result.metrics["recall@5"]["candidate"], result.metrics["recall@5"]["n"]) == (0.9, 60)
    assert result.verdict == "fail"
    assert ragbench.report(base, candidate).finding.endswith("the corpus lacks the gold of 6 more cases.")
    assert any("recall@5 is 0.9" in problem for problem in result.problems)
    assert stages(ragbench.compare(candidate, base).fixes) == {f"q{n}": "retrieval" for n in range(6)}


@pytest.mark.parametrize("needs", ["all", "any"])
def test_losing_one_of_two_gold_documents_halves_recall(needs):
    cases = [
        case(n, question=f"room{n} room{n + 30}", gold=[f"d{n}", f"d{n + 30}"], needs=needs)
        for n in range(10)
    ]
    result = ragbench.compare(retrieval_run("a", cases=cases), retrieval_run("b", range(4), cases))
    assert (result.metrics["recall@5"]["base"], result.metrics["recall@5"]["candidate"]) == (1, 0.8)


def test_a_label_error_in_both_runs_stays_out():
    result = ragbench.compare(retrieval_run("a", lost=[0]), retrieval_run("b", lost=[0, 1]))
    assert (stages(result.regressions), result.metrics["pass_rate"]["n"]) == ({"q1": "retrieval"}, 59)


def test_a_run_of_retrieval_alone_compares_with_a_full_run_but_cannot_gate_it():
    result = ragbench.gate(
        retrieval_run("a", generation={}), retrieval_run("b", lost=[0]), set={"gate.min_pass_rate": 0.5}
    )
    assert stages(result.regressions) == {"q0": "retrieval"}
    assert "correctness" not in result.metrics
    assert result.verdict == "inconclusive"
    assert "only one run has answers" in result.problems[-1]


@pytest.mark.parametrize(
    ("changed", "config", "named"),
    [
        ([right(0, reference="other")], {}, '"reference" differs in 1 case (q0)'),
        ([right(0, gold=["d1"]), right(99)], {}, '"gold" differs in 1 case (q0)'),
        ([right(0, gold=[])], {}, '"gold" differs'),
        ([right(0, question="Which word?")], {}, '"question" differs'),
        ([right(0, **{"assert": [{"type": "contains", "value": "code"}]})], {}, '"assert" differs'),
        ([], {"graders": {"abstention_phrases": ["pass"]}}, "another grader for abstention"),
        ([], {"assert": [{"type": "contains", "value": "code"}]}, "used only in the candidate"),
        ([], {"citations": {"base": 0}}, "base was 1 and is 0"),
    ],
)
def test_other_labels_or_graders_are_refused_with_commands_that_work(changed, config, named):
    assert_refused_until_rescored(scored("the base", 5), scored("b", 5, changed, config=config), named)


def test_another_judge_or_snapshot_of_it_is_refused_with_commands_that_work(monkeypatch):
    snapshot = "01"

    def respond(request):
        return completion(request, json.dumps(example(request.schema)), model=f"judge-{snapshot}")

    with FakeEndpoint(respond) as endpoint:
        judge = judge_at(endpoint, "helpfulness")
        base = scored("a", 5, config={"judge": judge})
        other = scored("b", 5, config={"judge": judge | {"model": "rival"}})
        assert_refused_until_rescored(base, other, "was 'judge' and is 'rival'")
        snapshot = "02"
        monkeypatch.setenv("RAGBENCH_CACHE", "another machine")
        assert_refused_until_rescored(base, scored("c", 5, config={"judge": judge}), "judge-01 in the base")


def assert_refused_until_rescored(base, candidate, named):
    with pytest.raises(RagbenchError, match="not comparable") as refusal:
        ragbench.compare(base, candidate)
    assert named in str(refusal.value)
    commands = [shlex.split(line) for line in str(refusal.value).splitlines()[1:]]
    for command in commands:
        assert CliRunner().invoke(build_app(), command[1:], catch_exceptions=False).exit_code == 0
    result = ragbench.compare(*(command[-1] for command in commands))
    assert (result.paired, result.regressions, result.fixes) == (5, [], [])


def test_labels_that_differ_only_in_form_are_the_same():
    base = scored("a", 2, [right(0, gold=["d0", "d1"], slice="old")])
    candidate = scored("b", 2, [right(0, gold=["d1", "d0"], reference=["word0x"], slice="new")])
    assert ragbench.compare(base, candidate).paired == 2


def test_an_output_that_the_base_never_recorded_is_no_fix():
    cases = write_jsonl("cases.jsonl", map(case, range(10)))
    result = ragbench.compare(scored("a", 5, cases=cases), scored("b", 10, cases=cases))
    assert (result.fixes, len(result.only_in_candidate)) == ([], 5)


def test_the_command_prints_the_headline_first_and_the_same_json_each_time():
    scored("a", 5), scored("b", 5, [missed(0)])
    assert cli("compare", "a", "b").stdout.startswith("Retrieval regressed: 1 case lost its gold")
    printed = cli("compare", "a", "b", "--json", "--no-calls", "--html", "page.html")
    assert (printed.returncode, json.loads(printed.stdout)) == (0, ragbench.compare("a", "b", calls=False))
    assert Path("page.html").exists()
