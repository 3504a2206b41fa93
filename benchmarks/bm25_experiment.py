"""BM25 on SciFact, whole process, with an empty cache, against rank-bm25 with ir-measures."""

import json
import sys
import tempfile
from pathlib import Path

from harness import RAGBENCH, ROOT, data_set, print_table, timed

scifact, repeats = data_set("scifact"), 1 if "--quick" in sys.argv else 5
peer = timed([sys.executable, ROOT / "benchmarks" / "retrieval_peers.py", "bm25", scifact], repeats=repeats)
with tempfile.TemporaryDirectory() as scratch:
    config = Path(scratch, "scifact.yaml")
    config.write_text(json.dumps({"dataset": str(scifact), "retrieval": {}}), encoding="utf-8")
    ours = timed([*RAGBENCH, "run", config, "--json"], repeats=repeats)

rows = [
    ("rank-bm25 with ir-measures", peer, json.loads(peer.stdout)["nDCG@10"]),
    ("ragbench run", ours, json.loads(ours.stdout)["metrics"]["ndcg@10"]["value"]),
]
print_table(
    ["BM25 on SciFact", "Seconds", "Speed", "MB", "nDCG@10"],
    [
        [
            name,
            f"{run.seconds:.2f}",
            f"{peer.seconds / run.seconds:.1f}×",
            f"{run.megabytes:.0f}",
            f"{ndcg:.4f}",
        ]
        for name, run, ndcg in rows
    ],
)
