import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
RAGBENCH = [sys.executable, "-m", "ragbench"]


def cli(*arguments, **options):
    """Run the real program, and return the finished process."""
    command = [*RAGBENCH, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)


def write_jsonl(path, rows):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path


def read_jsonl(path):
    with Path(path).open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
