"""What users stored with a released version opens whole. Never regenerate tests/stored."""

import shutil
from pathlib import Path

import pytest
from support import ROOT

import ragbench
from ragbench.decisions.calibrations import load_calibrations


@pytest.fixture(autouse=True)
def stored(scratch_folder):
    shutil.copytree(ROOT / "tests" / "stored" / "format-1", ".", dirs_exist_ok=True)


def test_a_run_renders_exports_and_gates():
    ragbench.report("run", out="page.html")
    assert "Gold reached the window for 50% of cases" in Path("page.html").read_text(encoding="utf-8")
    ragbench.export("run", out="cases.csv")
    assert "What is the annual fee?" in Path("cases.csv").read_text(encoding="utf-8-sig")
    gated = ragbench.gate("run", "run")
    assert (gated.paired, gated.regressions, gated.pass_rate["value"]) == (3, [], pytest.approx(2 / 3))


def test_a_run_scores_again_with_its_repeats_and_controls():
    metrics = ragbench.score("run").metrics
    assert [metrics[name]["value"] for name in ("mrr", "correctness", "closed_book_correctness")] == [
        0.5,
        1,
        0,
    ]


def test_a_calibration_opens():
    shutil.copytree("calibrations", ".ragbench/calibrations")
    (calibration,) = load_calibrations().values()
    assert [calibration[key] for key in ("metric", "n", "fit_to_gate")] == ["correctness", 20, True]
    assert calibration["kappa"] == pytest.approx(0.9)


def test_a_holdout_stays_locked():
    config = {"cases": "holdout/holdout.jsonl", "system": lambda question: "Yes."}
    with pytest.raises(ragbench.RagbenchError, match="--release"):
        ragbench.run(config)
    assert ragbench.run(config, release=True).cases == 3
    holdout = Path("holdout/holdout.jsonl")
    holdout.write_bytes(holdout.read_bytes().split(b"\n", 1)[1])
    with pytest.raises(ragbench.RagbenchError, match="removed"):
        ragbench.run(config, release=True)
