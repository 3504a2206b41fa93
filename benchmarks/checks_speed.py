"""Time and memory of `ragbench check`, whole process, on RAGTruth's rows repeated. No peer has this check.

python benchmarks/checks_speed.py [--quick]
"""

import argparse
import json
import tempfile
from itertools import cycle, islice
from pathlib import Path

from harness import RAGBENCH, data_set, print_table, timed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="500 rows only")
    sizes = [500] if parser.parse_args().quick else [1_000, 10_000, 100_000]
    with (data_set("ragtruth") / "rows.jsonl").open(encoding="utf-8") as lines:
        records = [json.loads(line) for line in lines]
    table = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.jsonl"
        for size in sizes:
            with path.open("w", encoding="utf-8") as rows:
                for number, record in enumerate(islice(cycle(records), size)):
                    print(json.dumps({**record, "id": str(number)}), file=rows)
            run = timed([*RAGBENCH, "check", path, "--json"], exit_codes=(1,))
            megabytes = path.stat().st_size / 1e6
            table.append(
                [
                    f"{size:,}",
                    f"{megabytes:,.0f} MB",
                    f"{run.seconds:.1f} s",
                    f"{size / run.seconds:,.0f}",
                    f"{run.megabytes:,.0f} MB",
                ]
            )
    print_table(["Rows", "File", "`ragbench check`", "Rows a second", "Peak memory"], table)


if __name__ == "__main__":
    main()
