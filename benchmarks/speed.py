"""Run every speed benchmark, one after another: python benchmarks/speed.py [--quick] [NAME...]"""

import subprocess
import sys
from pathlib import Path

SCRIPTS = (
    "interfaces",
    "trec",
    "bm25_experiment",
    "compare",
    "faithfulness_speed",
    "judge_speed",
    "embedding",
    "sweep",
    "scale",
)

if __name__ == "__main__":
    flags = [argument for argument in sys.argv[1:] if argument.startswith("--")]
    for name in [argument for argument in sys.argv[1:] if argument not in flags] or SCRIPTS:
        print(f"## {name}\n", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py"), *flags], check=True)
