"""How well a judge's faithfulness verdicts agree with RAGTruth's annotators. One call for each answer.

python benchmarks/judge_accuracy.py CONFIG [--rows N] [--dry-run]

CONFIG is a ragbench config with a `judge` block. Calls are cached, so a second run costs nothing.
"""

import argparse
import random
import sys

from grader_data import records
from harness import print_table

import ragbench


def line(name, measured):
    """Precision, recall and F1 are for finding the answers that hold a hallucination."""
    cells = measured["confusion"]
    found, missed, false_alarms = cells["both_no"], cells["only_grader_yes"], cells["only_people_yes"]

    def share(part, whole):
        return f"{part / whole:.3f}" if whole else "n/a"

    kappa = "n/a" if measured["low"] is None else "{kappa:.2f} ({low:.2f} to {high:.2f})".format(**measured)
    return [
        *(name, measured["n"], len(measured["errors"]), measured["not_applicable"], kappa),
        share(found, found + false_alarms),
        share(found, found + missed),
        share(2 * found, 2 * found + missed + false_alarms),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("config")
    parser.add_argument("--rows", type=int, help="measure on a seeded sample of this size")
    parser.add_argument("--dry-run", action="store_true", help="estimate the calls and tokens")
    options = parser.parse_args()

    rows = records("ragtruth", "rows.jsonl")
    random.Random(0).shuffle(rows)
    # The set's answers come from six models; the judge is measured on all of them, its own kin too.
    rows = [row | {"model": None} for row in rows[: options.rows]]
    # Not saved: agreement on another task's labels should not let a judge fail your cases, or stop it.
    settings = {"config": options.config, "metrics": ["faithfulness"], "save": False}
    result = ragbench.calibrate(rows, **settings, dry_run=options.dry_run)
    if options.dry_run:
        return print(result)
    if result.usage is None:
        sys.exit(f"{options.config} has no judge of faithfulness.")

    lines = [line("all", result.metrics["faithfulness"])]
    for name in sorted({row["slice"] for row in rows}):
        part = ragbench.calibrate([row for row in rows if row["slice"] == name], **settings)
        lines.append(line(name, part.metrics["faithfulness"]))
    print(f"Judge: {', '.join(result.usage['models'])}\n")
    return print_table(
        ["Task", "Scored", "Errors", "Not applicable", "Kappa", "Precision", "Recall", "F1"], lines
    )


if __name__ == "__main__":
    try:
        main()
    except ragbench.RagbenchError as error:
        sys.exit(f"Error: {error}")
