"""A sweep of 24 settings on the chunking data set, whole process, against a careful script."""

import json
import sys
import tempfile
from pathlib import Path

from harness import RAGBENCH, ROOT, data_set, print_table, timed
from retrieval_peers import read

SIZES, CUTOFFS = [400, 1600], [1, 3, 5, 10]


def smallest_document(folder, scratch):
    document = min(read(folder / "corpus.jsonl"), key=lambda each: len(each["text"]))
    cases = [case for case in read(folder / "cases.jsonl") if case["gold"][0]["id"] == document["id"]]
    for name, rows in (("corpus", [document]), ("cases", cases)):
        Path(scratch, f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    return scratch


with tempfile.TemporaryDirectory() as scratch:
    folder = (
        smallest_document(data_set("chunking"), scratch) if "--quick" in sys.argv else data_set("chunking")
    )
    grid = {
        "retrieval.chunker.size": SIZES,
        "retrieval.retriever.type": ["bm25", "dense", "hybrid"],
        "retrieval.k": CUTOFFS,
    }
    config = Path(scratch, "sweep.yaml")
    config.write_text(json.dumps({"dataset": str(folder), "sweep": grid}), encoding="utf-8")
    script = timed(
        [sys.executable, ROOT / "benchmarks" / "retrieval_peers.py", "sweep", folder, SIZES, CUTOFFS]
    )
    command, cache = [*RAGBENCH, "sweep", config, "--json"], {"RAGBENCH_CACHE": f"{scratch}/cache"}
    cold, repeated = timed(command, env=cache), timed(command, env=cache, repeats=3)

precision = json.loads(cold.stdout)["precision"]
runs = {
    "bm25s and sentence-transformers": script,
    f"ragbench, cold, {precision}": cold,
    "ragbench, repeated": repeated,
}
print_table(
    [f"{len(json.loads(cold.stdout)['results'])} settings", "Seconds", "Speed", "MB"],
    [
        [name, f"{run.seconds:.1f}", f"{script.seconds / run.seconds:.1f}×", f"{run.megabytes:.0f}"]
        for name, run in runs.items()
    ],
)
