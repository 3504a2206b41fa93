"""Time and memory as the input grows tenfold: `score`, `check` and BM25 retrieval, whole process."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from harness import RAGBENCH, WORK, print_table, timed
from workloads import corpus_and_cases, logged_answers


def score(size, out):
    return ["score", logged_answers(size, sentences=1), "--out", out]


def check(size, _):
    return ["check", logged_answers(size, sentences=1)]


def retrieval(size, out):
    corpus, cases = corpus_and_cases(size)
    config = out.with_suffix(".yaml")
    config.write_text(
        json.dumps({"corpus": str(corpus), "cases": str(cases), "retrieval": {}}), encoding="utf-8"
    )
    return ["run", config, "--out", out]


def growth(work, sizes):
    previous = None
    for size in sizes:
        with tempfile.TemporaryDirectory(dir=WORK) as scratch:
            out = Path(scratch) / "run"
            run = timed([*RAGBENCH, *work(size, out)], exit_codes=(0, 1))
            report = f"{(out / 'report.html').stat().st_size / 1e6:.1f} MB" if out.exists() else ""
            if out.exists():
                shutil.copy(out / "report.html", WORK / f"{work.__name__}-{size}.html")
        factor = f"{run.seconds / previous:.1f}×" if previous else ""
        previous = run.seconds
        yield [work.__name__, f"{size:,}", f"{run.seconds:.1f} s", factor, f"{run.megabytes:,.0f} MB", report]


if __name__ == "__main__":
    WORK.mkdir(exist_ok=True)
    sizes = [1000, 10_000] if "--quick" in sys.argv else [10_000, 100_000, 1_000_000]
    chosen = [work for work in (score, check, retrieval) if work.__name__ in sys.argv] or (
        score,
        check,
        retrieval,
    )
    header = ["Work", "Answers or chunks", "Time", "Growth", "Largest process", "Report"]
    print_table(header, (row for work in chosen for row in growth(work, sizes)))
