"""Made-up traffic whose true topics are known, and people who fill sheets."""

import csv
import random
from pathlib import Path

VOCABULARY = {
    "billing": "invoice refund payment charge receipt discount subscription price coupon balance tax credit",
    "login": "password username locked reset token session verify profile email passkey captcha logout",
    "shipping": "parcel courier delivery tracking customs warehouse address label postage depot pallet van",
    "printer": "toner paper jam cartridge driver duplex scanner tray nozzle ink spool roller",
    "garden": "tulip compost mulch seedling prune aphid trellis orchid shovel hedge lawn fern",
}
USUAL = {"billing": 0.55, "login": 0.3, "shipping": 0.13, "printer": 0.02}


def question(topic, rng):
    return (
        f"{rng.choice(['Help:', 'My', 'About', 'Why'])} {' '.join(rng.sample(VOCABULARY[topic].split(), 3))}?"
    )


def traffic(count, seed=0, mix=USUAL, **fields):
    """A field's value may be a function of the row so far and a random generator."""
    rng, rows = random.Random(seed), []
    for number, topic in enumerate(rng.choices(list(mix), list(mix.values()), k=count)):
        row = {"id": f"r{number}", "question": question(topic, rng), "truth": topic}
        for name, value in fields.items():
            row[name] = value(row, rng) if callable(value) else value
        rows.append(row)
    return rows


def canary_requests(rng, arm, count, abstain=0.1, tool_error=0.03, slowdown=1.0, **fields):
    return [
        {
            "question": "When do you open?",
            "arm": arm,
            "answer": "I don't know." if rng.random() < abstain else "We open at nine.",
            "tool_calls": [{"name": "search", "error": "timeout" if rng.random() < tool_error else None}],
            "latency_ms": slowdown * rng.lognormvariate(6, 0.5),
            **fields,
        }
        for _ in range(count)
    ]


def read_sheet(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def fill_sheet(path, verdict, **dialect):
    """Fill each line that asks something with `verdict(line)`, as a spreadsheet program would save it."""
    lines = [{**line, "verdict": verdict(line) if line["item"] else ""} for line in read_sheet(path)]
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(lines[0]), **dialect)
        writer.writeheader()
        writer.writerows(lines)
