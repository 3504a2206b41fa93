"""Long commands that are killed, run out of space or share a cache: nothing finished is damaged."""

import json
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import RAGBENCH, cli, read_jsonl, write_jsonl

import ragbench
from ragbench.cache import Cache
from ragbench.formats.run_folder import open_run

resource = pytest.importorskip("resource")

SWEEP = ["--set", "sweep={retrieval.chunker.size: [300, 600]}", "--set", "generation=null"]
COMMANDS = {
    "run": ["run", "config.yaml"],
    "score": ["score", "answers.jsonl"],
    "sweep": ["sweep", "config.yaml", *SWEEP],
}


@pytest.fixture(autouse=True)
def example(scratch_folder):
    ragbench.init(".")


def finished_runs(folder="runs"):
    """The metrics of each run that can be seen, having read all of it."""
    paths = [path for path in sorted(Path(folder).rglob("run.json")) if "/." not in str(path)]
    runs = [open_run(path) for path in paths if (path.parent / "cases.jsonl").exists()]
    assert all(
        list(run.cases()) and (run.path / "report.html").read_text().strip().endswith("</html>")
        for run in runs
    )
    return [run.summary["metrics"] for run in runs]


def start(command, out="runs/out"):
    return subprocess.Popen(
        [*RAGBENCH, *command, "--out", out], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )


@pytest.mark.parametrize("name", COMMANDS)
def test_killed_at_random_points(name):
    began = time.monotonic()
    assert start(COMMANDS[name]).wait() == 0
    seconds, clean, chance = time.monotonic() - began, finished_runs(), random.Random(name)
    assert clean
    for how in (signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT):
        process = start(COMMANDS[name])
        time.sleep(chance.uniform(0.4, 1) * seconds)
        process.send_signal(how)
        process.communicate()
        assert finished_runs() == clean
    assert start(COMMANDS[name]).wait() == 0
    assert finished_runs() == clean


@pytest.mark.parametrize("name", COMMANDS)
def test_no_room_to_write(name):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    assert cli(*COMMANDS[name], "--out", "runs/out").returncode == 0
    clean = finished_runs()
    refused = cli(*COMMANDS[name], "--out", "runs/out", preexec_fn=limit_files)
    assert (refused.returncode, "Traceback" in refused.stderr) == (2, False)
    assert [path.name for path in Path("runs").iterdir()] == ["out"]
    assert cli(*COMMANDS[name], "--out", "runs/out").returncode == 0
    assert finished_runs() == clean


def test_two_at_once_on_one_cache():
    processes = [start(COMMANDS["sweep"], f"{name}/out") for name in "ab"]
    assert [(process.communicate()[1], process.returncode) for process in processes] == [(b"", 0)] * 2
    assert finished_runs("a") == finished_runs("b") != []


@pytest.mark.parametrize(
    "damage", [lambda raw: b"not a database" * 100, lambda raw: raw.replace(b"value-1", b"value-2")]
)
def test_a_damaged_cache_reads_as_empty(damage):
    cache = Cache()
    cache.put("key", b"value-1")
    cache.close()
    cache.path.write_bytes(damage(cache.path.read_bytes()))
    assert cache.get("key") is None
    cache.put("key", b"value-3")
    assert cache.get("key") == b"value-3"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (
            lambda: write_jsonl("out/cases.jsonl", read_jsonl("out/cases.jsonl")[:-1]),
            "holds 4 of its 5 cases",
        ),
        (lambda: Path("out/cases.jsonl").unlink(), "cases.jsonl is missing"),
        (lambda: Path("out/run.json").write_text("{"), "run.json is not JSON"),
        (lambda: Path("out/run.json").write_text(json.dumps({"format": 2})), "newer"),
    ],
)
def test_a_damaged_run_is_refused_by_cause(damage, message):
    ragbench.run("config.yaml", subset=5, out="out")
    damage()
    with pytest.raises(ragbench.RagbenchError, match=message):
        ragbench.score("out")


def test_workers_end_with_a_driver_that_is_killed():
    script = (
        "import os, signal; from ragbench.parallel import ordered_map, processes\n"
        "for _ in ordered_map(abs, range(100), processes()): os.kill(os.getpid(), signal.SIGKILL)"
    )
    # A worker that lived on would hold the pipes open.
    killed = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=30)
    assert killed.returncode == -signal.SIGKILL
