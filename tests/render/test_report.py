"""The `report` verb, the terminal summary and the limits of the page."""

import json
import re
from io import StringIO
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, cli

import ragbench
from ragbench.api.result import plain_console
from ragbench.render.highlight import Mark, pieces
from ragbench.render.numbers import number, percent
from ragbench.render.run_page import run_page

ANSWERS = ROOT / "fixtures" / "answers.jsonl"


def listed(page):
    return json.loads(re.search(r'id="case-data">(.*?)</script>', page, re.DOTALL)[1])


def saved_case(index, passed, **fields):
    return {"id": str(index), "gold_present": None, "outcome": None, "passed": passed, "scores": {}, **fields}


@pytest.fixture
def summary():
    return ragbench.score(ANSWERS, out="run")


def test_report_writes_the_same_page_again(summary):
    page = Path("run/report.html")
    first = page.read_bytes()
    page.unlink()
    finished = cli("report", "run")
    assert finished.returncode == 0, finished.stderr
    assert page.read_bytes() == first
    assert Path(ragbench.report("run", out="elsewhere/a.html")["page"]).read_bytes() == first


def test_report_leaves_the_page_of_a_damaged_run_alone(summary):
    first = Path("run/report.html").read_bytes()
    Path("run/cases.jsonl").write_text("{", encoding="utf-8")
    with pytest.raises(ragbench.RagbenchError, match="damaged"):
        ragbench.report("run")
    assert Path("run/report.html").read_bytes() == first


@pytest.mark.parametrize(
    ("runs", "out", "message"),
    [
        ([], None, "needs a run"),
        (["run", "typo"], None, "does not exist"),
        (["run"], "run/run.json", "left alone"),
    ],
)
def test_report_refuses_bad_input(summary, runs, out, message):
    with pytest.raises(ragbench.RagbenchError, match=message):
        ragbench.report(*runs, out=out)


def test_a_trend_warns_where_the_labels_changed_and_can_be_drawn_again_from_a_pattern():
    for name, reference in (("a", "nine"), ("b", "nine"), ("c", "ten")):
        ragbench.score([{"id": "1", "answer": "At nine.", "reference": reference}], out=f"reports/{name}")
    for _ in range(2):
        trend = ragbench.report(sorted(Path("reports").iterdir()))
    assert trend.to_frame()["pass_rate"].to_list() == [1, 1, 0]
    assert [note.split(",")[0] for note in trend["notes"]] == ["Run 3 has other cases or labels than run 2"]


def test_a_trend_does_not_present_lost_documents_as_better_retrieval():
    corpus = [{"id": "a", "text": "Boats sail daily."}, {"id": "b", "text": "Fares are low."}]
    cases = [{"question": "boats", "gold": ["a"]}, {"question": "prices", "gold": ["b"]}]
    runs = [ragbench.run({"corpus": corpus[:n], "cases": cases, "retrieval": {}}, out=f"{n}") for n in (2, 1)]
    trend = ragbench.report(runs)
    assert "gold in the window" not in trend["finding"]
    assert "lacks the gold of 1 case in run 2" in trend["notes"][0]


@pytest.mark.parametrize(
    ("grader", "status"),
    [
        ({"kind": "judge"}, "judge, uncalibrated"),
        ({"kind": "judge", "calibration": {"kappa": 0.716, "fit_to_gate": True}}, "judge, kappa 0.72"),
        ({"calibration": {"kappa": 0.41, "fit_to_gate": False}}, "offline, kappa 0.41, too low"),
    ],
)
def test_each_graders_calibration_stands_beside_its_scores(summary, grader, status):
    summary["manifest"]["graders"]["faithfulness"] |= grader
    assert f"faithfulness ({status})" in " ".join(str(summary).split())
    assert re.search(rf">faithfulness\s*<small>[^/]*>{status}<", run_page(summary, []))


def test_a_large_run_lists_its_failures_first_and_says_so(summary):
    page = run_page(summary, (saved_case(index, index % 100 != 99) for index in range(100_000)))
    assert [case["passed"] for case in listed(page)] == [False] * 1000 + [True] * 9000
    assert "10,000 of 100,000 cases are listed: 1,000 of the 1,000 failures" in page


def test_the_page_stays_under_20_mb_however_long_the_cases_are(summary):
    def cases():
        yield saved_case("huge", False, metadata={"dump": "x" * 30_000_000})
        for index in range(3000):
            yield saved_case(
                index, index % 2 == 0, contexts=[{"text": f"{index} {rank}" + "<" * 900} for rank in range(5)]
            )

    page = run_page(summary, cases())
    assert 10_000_000 < len(page.encode()) < 20_000_000
    assert listed(page)[0]["id"] == "huge"


@pytest.mark.parametrize(("width", "most"), [(80, 28), (100, 26)])
def test_the_terminal_summary_fits_one_screen(width, most):
    run, screen = ragbench.run(ROOT / "fixtures" / "config.yaml", out="run"), StringIO()
    run.show(plain_console(file=screen, width=width))
    lines = screen.getvalue().splitlines()
    assert len(lines) <= most
    assert max(len(line) for line in lines if not line.startswith("Report")) <= width
    for name in ("recall@5", "correctness"):
        assert f"{name} {run['metrics'][name]['value']:.3f}" in " ".join(screen.getvalue().split())


@given(
    st.text(max_size=30), st.lists(st.tuples(st.integers(0, 35), st.integers(0, 35), st.sampled_from("abc")))
)
def test_each_character_carries_exactly_the_marks_that_cover_it(text, spans):
    cut = pieces(text, [Mark(*span) for span in spans])
    assert "".join(piece for piece, _, _ in cut) == text
    assert [set(kinds.split()) for piece, kinds, _ in cut for _ in piece] == [
        {kind for start, end, kind in spans if start <= index < end} for index in range(len(text))
    ]


def test_a_long_text_is_shortened_around_its_marks():
    cut = pieces("a" * 50_000 + "gold" + "b" * 50_000, [Mark(50_000, 50_004, "gold")])
    assert ("gold", "gold", "") in cut
    assert sum(len(piece) for piece, _, _ in cut) < 8000


def test_only_none_reads_as_zero_and_only_all_as_a_hundred():
    shares = (None, 0, 0.0001, 0.642, 0.9999, 1)
    assert list(map(percent, shares)) == ["n/a", "0%", "<0.1%", "64.2%", ">99.9%", "100%"]
    assert list(map(number, shares)) == ["n/a", "0.000", "0.0001", "0.642", "0.9999", "1.000"]
