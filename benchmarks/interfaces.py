"""Every command and its Python function, on a small and a large input, and start-up beside DeepEval's.

Most commands have no peer, so their baseline is a floor: a Python process that only parses the same JSON.
"""

import json
import os
import shutil
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from harness import RAGBENCH, ROOT, peer_python, print_table, timed
from judge_speed import NO_TELEMETRY, PEERS
from workloads import corpus_and_cases, logged_answers

import ragbench

sys.path.insert(0, str(ROOT / "tests"))
from fake_endpoint import FakeEndpoint

FLOOR = "import json, sys\nfor path in sys.argv[1:]:\n    for line in open(path, 'rb'): json.loads(line)"


def written(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def drafter(request):
    words = request.material["passage"].split()
    quote = " ".join(words[:10])
    return {"question": f"What follows {' '.join(words[:4])}?", "reference": quote, "quote": quote}


def jobs(size, folder, endpoint):
    """Each command's name, arguments, options, and the files that it reads."""
    log, later = logged_answers(size), logged_answers(size, seed=1)
    corpus, cases = corpus_and_cases(size, questions=size)
    settings = {"corpus": str(corpus), "cases": str(cases), "retrieval": {}}
    config = written(folder / "run.yaml", [settings | {"generation": {}}])
    sweep = written(folder / "sweep.yaml", [settings | {"sweep": {"retrieval.k": [1, 3, 5]}}])
    runs = [ragbench.run(settings, set={"retrieval.k": k}, out=folder / f"k{k}").path for k in (5, 1)]
    saved = [run / "cases.jsonl" for run in runs]
    labelled = written(
        folder / "labelled.jsonl",
        (
            {"id": n, "labels": {"helpfulness": n % 2}, "scores": {"helpfulness": n % 9 % 2}}
            for n in range(size)
        ),
    )
    verdicts = written(
        folder / "verdicts.jsonl",
        (
            {
                "id": n // 2,
                "first": "ab"[n % 2],
                "second": "ba"[n % 2],
                "winner": ["first", "second"][n % 3 % 2],
            }
            for n in range(size)
        ),
    )
    drafting = {"size": size // 20, "unanswerable": 0, "model": "writer", "base_url": endpoint.url}
    return [
        ("run", [config], {}, [corpus, cases]),
        ("score", [log], {}, [log]),
        ("check", [log], {}, [log]),
        ("sweep", [sweep], {}, [corpus, cases]),
        ("compare", runs, {}, saved),
        ("gate", runs, {}, saved),
        ("report", runs[:1], {}, saved[:1]),
        ("validate", [config], {}, [corpus, cases]),
        ("export", runs[:1], {"out": "run.csv"}, saved[:1]),
        ("calibrate", [labelled], {}, [labelled]),
        ("pairwise", [verdicts], {}, [verdicts]),
        ("draft", [corpus], drafting, [corpus]),
        ("sample", [log], {"size": 50, "out": "set"}, [log]),
        ("label", [log], {"size": 50, "out": "sheets"}, [log]),
        ("drift", [log, later], {}, [log, later]),
        ("canary", [log], {}, [log]),
    ]


FIXED_JOBS = [("demo", [], {}, []), ("init", ["example"], {}, []), ("schema", [], {}, [])]


def measure(name, arguments, options, files):
    flags = [part for key, value in options.items() for part in (f"--{key.replace('_', '-')}", value)]
    command = timed([*RAGBENCH, name, *arguments, *flags], exit_codes=(0, 1, 3)).seconds
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        began = time.perf_counter()
        getattr(ragbench, name)(*arguments, **options)
        function = time.perf_counter() - began
    floor = timed([sys.executable, "-c", FLOOR, *files]).seconds
    return [f"{seconds:.2f}" for seconds in (command, function, floor)]


def commands(sizes):
    rows = {}
    for size in sizes:
        folder = Path(tempfile.mkdtemp())
        with FakeEndpoint(drafter) as endpoint, chdir(folder):
            for job in jobs(size, folder, endpoint) + (FIXED_JOBS if size == sizes[0] else []):
                rows.setdefault(job[0], [f"`{job[0]}`"]).extend(measure(*job))
        shutil.rmtree(folder)
    header = [f"{size:,} rows: {kind}" for size in sizes for kind in ("command", "Python", "floor")]
    print_table(["Seconds", *header], [row + [""] * (len(header) + 1 - len(row)) for row in rows.values()])


def start_up():
    python = peer_python(*PEERS["DeepEval 4.3.7"])
    peer = timed([python, "-c", "import deepeval"], repeats=5, env=NO_TELEMETRY).seconds
    ours = timed([*RAGBENCH, "--help"], repeats=5).seconds
    print_table(
        ["`import deepeval`", "`ragbench --help`", "Speed"],
        [[f"{peer:.2f} s", f"{ours:.2f} s", f"{peer / ours:.1f}×"]],
    )


if __name__ == "__main__":
    os.environ.pop("RAGBENCH_CACHE", None)
    start_up()
    commands([200] if "--quick" in sys.argv else [200, 10_000])
