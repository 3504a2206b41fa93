"""What the benchmarks share: where things are, timing a whole process, and printing a table."""

import compileall
import os
import subprocess
import sys
import tempfile
import venv
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("RAGBENCH_DATA", ROOT.parent / "shared" / "data")).absolute()
WORK = ROOT / "benchmarks" / ".work"
RAGBENCH = [sys.executable, "-m", "ragbench"]

# A longer time-out overflows the sockets of the hub's client, which the peers call themselves.
os.environ["HF_HUB_ETAG_TIMEOUT"] = "600"

# pip compiles what it installs, as it did the peers. An editable install may not be.
compileall.compile_dir(ROOT / "ragbench", quiet=1)


@dataclass
class Timing:
    seconds: float
    megabytes: float  # peak resident memory of the largest process
    stdout: str


def data_set(name):
    if not (DATA / name).exists():
        print(f"Skipped: there is no {DATA / name}; set RAGBENCH_DATA.")
        sys.exit()
    return DATA / name


def timed(command, *, repeats=1, env=None, cwd=None, exit_codes=(0,)):
    """The median run of a whole process. Each has an empty cache, unless `env` names one."""
    runs = [_run_once(command, env or {}, cwd, exit_codes) for _ in range(repeats)]
    return sorted(runs, key=lambda run: run.seconds)[repeats // 2]


# A child's peak memory starts from its parent's, so a small process stands between the two.
_LAUNCHER = """
import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as file:
    print(time.perf_counter() - began, usage.ru_maxrss / 1024, file=file)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def _run_once(command, env, cwd, exit_codes):
    with tempfile.TemporaryDirectory() as scratch:
        usage = Path(scratch, ".usage")
        done = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCHER, usage, *map(str, command)],
            env={**os.environ, "RAGBENCH_CACHE": f"{scratch}/cache", **env},
            cwd=cwd or scratch,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        if done.returncode not in exit_codes:
            raise RuntimeError(f"{command} exited with {done.returncode}:\n{done.stderr[-2000:]}")
        return Timing(*map(float, usage.read_text().split()), done.stdout)


def peer_python(name, *requirements):
    """The interpreter of a virtual environment that holds one peer, made at first use."""
    folder = WORK / "peers" / name
    python = folder / "bin" / "python"
    if not (folder / "ready").exists():
        venv.create(folder, with_pip=True, clear=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
        (folder / "ready").touch()
    return python


def print_table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    print()
