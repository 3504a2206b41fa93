"""Judged faithfulness and helpfulness, beside Ragas and DeepEval, against a stand-in judge on loopback.

python benchmarks/judge_speed.py [--quick] [--no-peers]
"""

import json
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from harness import RAGBENCH, ROOT, data_set, peer_python, print_table, timed

sys.path.insert(0, str(ROOT / "tests"))
from fake_endpoint import FakeEndpoint

QUICK = "--quick" in sys.argv
LATENCY = 0.2
PEERS = {
    "Ragas 0.4.3": ("ragas", "ragas==0.4.3", "langchain-community<0.4.2"),
    "DeepEval 4.3.7": ("deepeval", "deepeval==4.3.7"),
}
NO_TELEMETRY = {"RAGAS_DO_NOT_TRACK": "true", "DEEPEVAL_TELEMETRY_OPT_OUT": "1"}
STATEMENTS = [f"This is statement {n} of the answer." for n in range(5)]


def reply_to_peer(request):
    """What Ragas or DeepEval asks for at each of its steps. Short statements keep their prompts small."""
    if request.path.endswith("/embeddings"):
        return None
    if "noncommittal" in request.text:
        return {"question": "What does the article say?", "noncommittal": 0}
    if "StatementFaithfulnessAnswer" in request.text:
        return {"statements": [{"statement": s, "reason": "It holds.", "verdict": 1} for s in STATEMENTS]}
    lists = dict.fromkeys(("statements", "claims", "truths"), STATEMENTS)
    return lists | {"verdicts": [{"verdict": "yes"}] * len(STATEMENTS), "reason": "It holds."}


def write_rows(folder, count):
    """RAGTruth's summaries. Past their number they come round again, with a question that differs."""
    with (data_set("ragtruth") / "rows.jsonl").open(encoding="utf-8") as lines:
        summaries = [row for row in map(json.loads, lines) if row["slice"] == "summary"]
    rows = [
        {
            "id": n,
            "question": f"{row['question']} ({n})",
            "contexts": row["contexts"],
            "answer": row["answer"],
        }
        for n, row in enumerate(islice(cycle(summaries), count))
    ]
    path = folder / f"rows-{count}.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    texts = (
        text
        for row in rows
        for text in (row["question"], row["answer"], *(p["text"] for p in row["contexts"]))
    )
    return path, sum(map(len, texts))


def run_ragbench(rows, endpoint, concurrency, cache):
    judge = {"type": "openai", "base_url": endpoint.url, "model": "judge", "concurrency": concurrency}
    config = rows.with_name("config.yaml")
    config.write_text(json.dumps({"judge": judge}), encoding="utf-8")
    timing = timed(
        [*RAGBENCH, "score", rows, "--config", config, "--json"], env={"RAGBENCH_CACHE": str(cache)}
    )
    metrics = json.loads(timing.stdout)["metrics"]
    return timing.seconds, metrics["faithfulness"]["n"] + metrics["helpfulness"]["n"]


def side_by_side(folder):
    answers = 16 if QUICK else 300
    rows, characters = write_rows(folder, answers)
    measured = {}
    with FakeEndpoint(latency=LATENCY) as endpoint:
        for name in ("ragbench", "ragbench, again"):
            measured[name] = (
                *run_ragbench(rows, endpoint, 16, folder / "cache"),
                endpoint.requests,
                endpoint.peak,
            )
            endpoint.requests, endpoint.peak = [], 0
    for name, (peer, *requirements) in () if "--no-peers" in sys.argv else PEERS.items():
        command = [peer_python(peer, *requirements), ROOT / "benchmarks" / "peers" / f"judge_with_{peer}.py"]
        with FakeEndpoint(reply_to_peer, latency=LATENCY) as endpoint:
            timing = timed([*command, rows, endpoint.url, 16], env=NO_TELEMETRY)
            measured[name] = (
                timing.seconds,
                int(timing.stdout.split()[-1]),
                endpoint.requests,
                endpoint.peak,
            )

    print(
        f"{answers} answers, {characters / answers:,.0f} characters a row, {LATENCY} s a call, 16 at once\n"
    )
    lines = []
    for name, (seconds, scores, requests, peak) in measured.items():
        chats = [request for request in requests if not request.path.endswith("/embeddings")]
        sent = sum(len(request.text) for request in chats)
        ratio = seconds / measured["ragbench"][0]
        calls, text = f"{len(chats) / answers:.1f}", f"{sent / characters:.2f}×"
        lines.append([name, f"{seconds:.1f} s", f"{ratio:.2f}×", calls, text, peak, scores])
    header = [
        "Tool",
        "Whole process",
        "Against ragbench",
        "Calls an answer",
        "Text sent",
        "Most in flight",
        "Scores",
    ]
    print_table(header, lines)


def share_of_limit(endpoint, concurrency):
    """The limit is `concurrency` calls in each latency, from the first request to the last reply."""
    seconds = endpoint.requests[-1].arrived + endpoint.latency - endpoint.requests[0].arrived
    return f"{len(endpoint.requests) / seconds * endpoint.latency / concurrency:.0%}"


def throughput(folder):
    lines = []
    for concurrency, latency in ((16, LATENCY), (256, 1.0), (256, 0.5), (256, LATENCY)):
        waves = 2 if QUICK else 40 if concurrency == 16 else 12
        rows, _ = write_rows(folder, concurrency * waves // 2)
        with FakeEndpoint(latency=latency) as endpoint:
            run_ragbench(rows, endpoint, concurrency, folder / f"cache-{concurrency}-{latency}")
        with FakeEndpoint(latency=latency) as bare:
            timed(
                [
                    sys.executable,
                    ROOT / "benchmarks" / "peers" / "bare_httpx.py",
                    bare.url,
                    concurrency,
                    waves,
                ]
            )
        shares = [share_of_limit(each, concurrency) for each in (endpoint, bare)]
        lines.append([concurrency, f"{latency} s", f"{len(endpoint.requests):,}", *shares])
    print_table(["Concurrency", "Latency", "Calls", "ragbench's share of the limit", "Bare httpx's"], lines)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        side_by_side(Path(scratch))
        throughput(Path(scratch))
