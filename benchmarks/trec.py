"""Score a TREC run of 7,000 x 1,000 lines, whole process, beside pytrec_eval."""

import json
import sys

import numpy as np
from harness import RAGBENCH, WORK, print_table, timed

PEER = """
import json, sys, pytrec_eval
with open(sys.argv[1]) as run, open(sys.argv[2]) as qrels:
    run, qrels = pytrec_eval.parse_run(run), pytrec_eval.parse_qrel(qrels)
scores = pytrec_eval.RelevanceEvaluator(qrels, {"recall.1,5,10", "ndcg_cut.10", "recip_rank"}).evaluate(run)
rows = list(scores.values())
print(json.dumps({name: sum(row[name] for row in rows) / len(rows) for name in rows[0]}))
"""
SAME = {"recall@1": "recall_1", "recall@10": "recall_10", "ndcg@10": "ndcg_cut_10", "mrr": "recip_rank"}


def write_files(queries, depth, *, shuffled=False):
    """Shaped like MS MARCO dev: up to three relevant passages a query, mostly near the top; some ties."""
    folder = WORK / f"trec-{queries}x{depth}{'-shuffled' * shuffled}"
    run, qrels = folder / "run.txt", folder / "qrels.txt"
    if not qrels.exists():
        folder.mkdir(parents=True, exist_ok=True)
        random, labels = np.random.default_rng(0), []
        with run.open("w", encoding="utf-8") as file:
            for query in random.choice(1_100_000, queries, replace=False).tolist():
                docs = random.choice(8_800_000, depth + 1, replace=False).tolist()
                scores = np.sort(random.gamma(4, 2, depth))[::-1].round(4).tolist()
                order = random.permutation(depth).tolist() if shuffled else range(depth)
                file.writelines(f"{query} Q0 {docs[i]} {i + 1} {scores[i]:.4f} bm25\n" for i in order)
                ranks = {min(depth, int(random.lognormal(2.5, 2.5))) for _ in range(random.integers(1, 4))}
                labels += [f"{query} 0 {docs[rank]} 1\n" for rank in sorted(ranks)]
        qrels.write_text("".join(labels), encoding="utf-8")
    return run, qrels


def side_by_side(queries, depth, shuffled, repeats):
    run, qrels = write_files(queries, depth, shuffled=shuffled)
    peer = timed([sys.executable, "-c", PEER, run, qrels], repeats=repeats)
    ours = timed([*RAGBENCH, "score", run, "--cases", qrels, "--json"], repeats=repeats)
    expected, metrics = json.loads(peer.stdout), json.loads(ours.stdout)["metrics"]
    for name, peers_name in SAME.items():
        assert abs(metrics[name]["value"] - expected[peers_name]) < 1e-9, name
    return [
        f"{queries:,} × {depth:,} lines{', not in rank order' * shuffled}",
        f"{peer.seconds:.2f} s, {peer.megabytes:,.0f} MB",
        f"{ours.seconds:.2f} s, {ours.megabytes:,.0f} MB",
        f"{peer.seconds / ours.seconds:.1f}×",
    ]


if __name__ == "__main__":
    sizes = [(7000, 1000, False, 3), (7000, 1000, True, 1), (50, 1000, False, 3)]
    rows = [side_by_side(*size) for size in (sizes[-1:] if "--quick" in sys.argv else sizes)]
    print_table(["TREC run", "pytrec_eval", "ragbench score", "Speed"], rows)
