"""Comparing two runs on six metrics, whole process, against scipy's bootstrap of the same deltas.

The runs are synthetic, with ten ranked passages a case, of which five are saved with 500 characters of text.
scipy is handed the deltas as an array, so it reads no run and names no stage.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import RAGBENCH, print_table, timed

import ragbench

METRICS = ["recall@1", "recall@5", "ndcg@10", "mrr", "map", "context_precision"]

SCIPY = """
import json, sys
import numpy as np
from scipy.stats import bootstrap

options = {"n_resamples": 10_000, "method": "percentile", "batch": 500, "rng": 0}
results = [bootstrap([deltas], np.mean, **options) for deltas in np.load(sys.argv[1])]
print(json.dumps([list(result.confidence_interval) for result in results]))
"""


def recorded_run(folder, cases, noise):
    """Each case has two gold passages among 30, which a noisier ranker finds less often."""
    merit = np.random.default_rng(0).normal(size=(cases, 30)) + np.repeat([2.0, 0.0], [2, 28])
    rankings = np.argsort(-merit + np.random.default_rng(1).normal(0, noise, merit.shape))[:, :10]
    rows = [
        {
            "id": f"q{case}",
            "question": f"Question {case}?",
            "slice": f"slice {case % 12}",
            "gold": [f"d{case}-0", f"d{case}-1"],
            "contexts": [
                {"id": f"d{case}-{n}", "text": f"Passage {case}-{n}. ".ljust(500, "x")} for n in ranking
            ],
        }
        for case, ranking in enumerate(rankings.tolist())
    ]
    run = ragbench.score(rows, k=5, metrics=METRICS, out=folder)
    return np.array([[case["scores"][name] for name in METRICS] for case in run.rows()]).T


def main():
    cases, repeats = (500, 1) if "--quick" in sys.argv else (10_000, 3)
    with tempfile.TemporaryDirectory() as scratch:
        base, candidate, deltas = (Path(scratch, name) for name in ("base", "candidate", "deltas.npy"))
        np.save(deltas, recorded_run(candidate, cases, noise=0.4) - recorded_run(base, cases, noise=0))
        peer = timed([sys.executable, "-c", SCIPY, deltas], repeats=repeats)
        ours = timed([*RAGBENCH, "compare", base, candidate, "--json"], repeats=repeats)
    found = json.loads(ours.stdout)["metrics"]
    bounds = [[found[name]["low"], found[name]["high"]] for name in METRICS]
    gap = np.abs(np.subtract(bounds, json.loads(peer.stdout))).max()
    print_table(
        ["Work", "scipy.stats.bootstrap", "ragbench compare", "Speed-up", "Largest gap between their bounds"],
        [
            [
                f"{cases:,} cases, {len(METRICS)} metrics",
                *(f"{run.seconds:.2f} s, {run.megabytes:.0f} MB" for run in (peer, ours)),
                f"{peer.seconds / ours.seconds:.1f}×",
                f"{gap:.4f}",
            ]
        ],
    )


if __name__ == "__main__":
    main()
