import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from support import ROOT, cli
from two_runs import missed, right, scored, stages, wrong

import ragbench
from ragbench import RagbenchError


def gate(base, candidate, **settings):
    return ragbench.gate(base, candidate, config={"gate": settings})


def verdicts(result):
    return {condition["name"]: condition["verdict"] for condition in result.conditions}


@pytest.mark.parametrize(
    ("cases", "failing", "verdict"),
    [(150, 7, "pass"), (150, 8, "inconclusive"), (150, 30, "fail"), (35, 0, "pass"), (34, 0, "inconclusive")],
)
def test_the_pass_rate_is_judged_by_its_bounds(cases, failing, verdict):
    run = scored("a", cases, map(wrong, range(failing)))
    result = gate(run, run)
    assert (result.verdict, bool(result.problems)) == (verdict, verdict != "pass")
    assert result.pass_rate.items() <= run.pass_rate.items()


def test_an_inconclusive_gate_says_how_many_cases_would_settle_it():
    run = scored("a", 20)
    assert "about 35 cases would settle it" in gate(run, run).problems[0]


def test_a_handful_of_cases_is_not_said_to_detect_a_drop():
    run = scored("a", 4)
    result = gate(run, run)
    assert result.detectable is None
    assert "too few independent cases" in str(result)


@pytest.mark.parametrize(("broken", "verdict"), [(2, "pass"), (3, "fail")])
def test_two_regressions_are_allowed(broken, verdict):
    result = gate(scored("a", 5), scored("b", 5, map(wrong, range(broken))), min_pass_rate=0, min_not_worse=0)
    assert result.verdict == verdict


def test_the_strict_margin_blocks_one_fix_and_one_break():
    runs = scored("a", 150, [wrong(0)]), scored("b", 150, [wrong(1)])
    default = gate(*runs)
    assert (default.verdict, default.margin) == ("pass", 5 / 150)
    strict = gate(*runs, margin=0)
    assert (strict.verdict, strict.not_worse) == ("inconclusive", pytest.approx(0.65, abs=0.015))


@pytest.mark.parametrize(("broken", "verdict"), [(5, "inconclusive"), (6, "fail")])
def test_a_drop_fails_only_with_the_sign_test(broken, verdict):
    runs = scored("a", 10), scored("b", 10, map(wrong, range(broken)))
    assert gate(*runs, max_regressions=50, min_pass_rate=0).verdict == verdict


def test_deleting_cases_is_no_way_through():
    result = gate(scored("a", 10, [wrong(9)]), scored("b", 7))
    assert (result.verdict, set(stages(result.regressions).values())) == ("fail", {"missing"})


def test_cases_that_lose_their_verdict_block_without_failing():
    def log(name, vague):
        rows = [
            {"id": n, "question": "Fee?", "contexts": ["It is 40."], "answer": "It is 40."} for n in range(60)
        ]
        return ragbench.score(
            [row | {"answer": "It is cheap."} for row in rows[:vague]] + rows[vague:], out=name
        )

    result = gate(log("a", 0), log("b", 5))
    assert (result.verdict, result.undecided, result.regressions) == ("inconclusive", list("01234"), [])
    assert "as failures they would break" in result.problems[0]


def test_too_many_grader_errors_never_pass():
    Path("grader.py").write_text(
        "def check(answer, *rest):\n    if 'odd' in answer:\n        raise OSError\n    return True\n",
        encoding="utf-8",
    )
    config = {"assert": [{"type": "python", "value": "grader:check"}]}
    run = scored("a", 100, [right(n, answer=f"word{n}x, odd") for n in range(6)], config=config)
    result = gate(run, run)
    assert (result.verdict, result.exit_code, ragbench.compare(run, run).exit_code) == ("inconclusive", 3, 3)
    assert "too many grader errors: 6 of the base's 100 cases" in result.problems[0]


def test_runs_that_share_no_case_are_refused():
    with pytest.raises(RagbenchError, match=r"share no case.*q0.*q70"):
        gate(scored("a", 3), scored("b", 0, [right(70)]))


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("cases.jsonl", lambda text: text[: len(text) // 2], "damaged"),
        (
            "cases.jsonl",
            lambda text: text.replace('"passed":false', '"passed":true'),
            "changed after the run",
        ),
        ("cases.jsonl", lambda text: text.replace('"scores":{', '"scores":7,"x":{'), "damaged"),
        ("cases.jsonl", lambda text: text.replace('"contexts":[', '"contexts":[1,'), "damaged"),
        ("run.json", lambda text: text[:100], "damaged"),
        ("run.json", lambda text: text.replace('"graders"', '"other"'), "damaged"),
        ("run.json", lambda text: text.replace('"grader_errors"', '"other"'), "damaged"),
        ("run.json", lambda text: text.replace('"format": 1', '"format": 2'), "newer"),
    ],
)
def test_a_damaged_or_newer_run_is_refused(file, damage, message):
    runs = scored("a", 5), scored("b", 5, [wrong(0)])
    path = Path("b", file)
    path.write_text(damage(path.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(RagbenchError, match=message):
        ragbench.gate(*(run.path for run in runs))


def test_limits_hold_for_means_percentiles_and_changes():
    def timed(name, slow):
        rows = [right(n, latency_ms=slow if n < 6 else 100, cost=0.002) for n in range(60)]
        return scored(name, changed=rows)

    limits = {
        "latency_p50": {"max": 100},
        "latency_p95": {"max": 800, "max_rise": 900},
        "cost_p99": {"max": 0.001},
        "abstention": {"max": 0},
        "nDCG@10": {"min": 1, "max_drop": 0},
        "citations_resolve": {"min": 1},
    }
    found = verdicts(gate(timed("a", 100), timed("b", 900), limits=limits))
    assert {name: verdict for name, verdict in found.items() if verdict != "pass"} == {
        "limits.latency_p95.max": "fail",
        "limits.cost_p99.max": "fail",
        "limits.citations_resolve.min": "inconclusive",
    }
    assert len(found) == 3 + 8


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"limits": {"abstension": {"max": 0.1}}}, 'nearest: "abstention"'),
        ({"limits": {"mrr": {}}}, "needs min, max"),
        ({"slices": ["biling"]}, 'nearest: "billing"'),
        ({"min_pass_rate": 90}, "gate.min_pass_rate"),
    ],
)
def test_a_mistyped_condition_is_refused(settings, message):
    run = scored("a", 5, [right(0, slice="billing")])
    with pytest.raises(RagbenchError, match=message):
        gate(run, run, **settings)


def test_only_a_named_slice_blocks():
    base = [(right if n < 8 else wrong)(n, slice="legal" if n < 8 else "other") for n in range(20)]
    candidate = [(wrong if n < 8 else right)(n, slice="legal" if n < 8 else "other") for n in range(20)]
    runs = scored("a", 150, base), scored("b", 150, candidate)
    lenient = {"max_regressions": 10, "min_pass_rate": 0.5}
    assert gate(*runs, **lenient).verdict == gate(*runs, **lenient, slices=["other"]).verdict == "pass"
    assert verdicts(gate(*runs, **lenient, slices=["legal", "other"]))["slices.legal"] == "fail"


def test_the_conditions_default_to_those_that_the_candidate_was_run_with():
    run = scored("a", 10, config={"gate": {"min_pass_rate": 0.5, "limits": {"mrr": {"min": 1}}}})
    assert ragbench.gate(run, run).verdict == "pass"
    assert ragbench.gate(run, run, set={"gate.min_pass_rate": 0.9}).verdict == "inconclusive"


def test_the_command_exits_by_its_verdict_and_writes_files_for_ci():
    base, _, few = scored("a"), scored("b", changed=map(missed, range(3))), scored("few", 10)
    Path("gate.yaml").write_text("gate: {min_pass_rate: 0.8}", encoding="utf-8")
    assert [ragbench.gate(run, run).exit_code for run in (base, few)] == [0, 3]
    failed = cli(
        "gate", "a", "b", "--config", "gate.yaml", "--junit", "ci/j.xml", "--markdown", "m.md", "--json"
    )
    assert (failed.returncode, json.loads(failed.stdout)["verdict"]) == (1, "fail")
    tests = {
        test.get("name"): test.find("failure") for test in ElementTree.parse("ci/j.xml").iter("testcase")
    }
    assert tests["min_pass_rate"] is None
    assert "q2: retrieval: the gold is not retrieved" in tests["max_regressions"].text
    summary = Path("m.md").read_text(encoding="utf-8")
    assert summary.startswith("### Gate: fail. Retrieval regressed: 3 cases lost their gold")
    assert "With 60 cases, a drop of 13.1 points" in summary


def test_users_text_stays_text_in_markdown_and_junit():
    odd = "a|b `c` <img src=x> [d](http://e.example) **f** _g_ ~~h~~ &amp; \\ www.i.example @team #12"
    base = scored("a", 5, [right(0, id=odd, slice=odd)])
    candidate = scored("b", 5, [wrong(0, id=odd, slice=odd, error=f"{odd}\n# heading\x00\x1b[2J")])
    ragbench.gate(base, candidate, markdown="m.md", junit="j.xml", set={"gate.max_regressions": 0})
    source = Path("m.md").read_text(encoding="utf-8")
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(source)
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "strong_open", "strong_close"}
    assert odd in [child.content.replace("\u2060", "") for child in inline]
    assert not re.search(r"@team|#12|http://|www\.|[\x00\x1b]", source)
    assert odd in "".join(ElementTree.parse("j.xml").getroot().itertext())


def test_markdown_fits_a_pull_request_comment():
    def rows(make):
        return [make(n, id=f"{n}{'|' * 500}", slice=f"{n}{'*' * 500}") for n in range(70)]

    ragbench.gate(scored("a", 0, rows(right)), scored("b", 0, rows(wrong)), markdown="m.md")
    assert len(Path("m.md").read_text(encoding="utf-8")) < 65_536


def test_assert_gate_fails_a_test_with_the_whole_report():
    base = scored("a")
    assert ragbench.assert_gate(base, base).verdict == "pass"
    with pytest.raises(
        AssertionError, match=r"(?s)^Gate: fail\. Generation regressed.*3 cases regressed.*q2"
    ):
        ragbench.assert_gate(base, scored("b", changed=map(wrong, range(3))))
    with pytest.raises(AssertionError, match="Gate: inconclusive"):
        ragbench.assert_gate(base, base, set={"gate.min_pass_rate": 0.99})


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_the_example_workflow_passes_actionlint():
    subprocess.run(["actionlint", ROOT / "configs" / "github-actions.yml"], check=True)
