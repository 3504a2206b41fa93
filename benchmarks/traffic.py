"""How well `sample`, `drift` and `canary` decide, over many seeds; with --speed, how their time grows."""

import csv
import json
import random
import sys
import tempfile
from pathlib import Path
from statistics import mean

from harness import RAGBENCH, ROOT, data_set, print_table, timed

import ragbench
from ragbench.formats.rows import parse_row
from ragbench.traffic.canary import compare_arms, request_reader

sys.path.insert(0, str(ROOT / "tests"))
from traffic_logs import USUAL, canary_requests, traffic

QUICK = "--quick" in sys.argv


def seeds(count):
    return map(random.Random, range(max(2, count // 20) if QUICK else count))


def table(name, **dialect):
    with data_set(name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file, **dialect))


def lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def banking():
    return [{"question": row["text"], "intent": row["category"]} for row in table("banking77/test.csv")]


def bing(first="01", last="31"):
    rows = table("bing-queries/2020-01.tsv", delimiter="\t", quoting=csv.QUOTE_NONE)
    return [
        {"question": row["Query"], "time": row["Date"]} for row in rows if first <= row["Date"][-2:] <= last
    ]


def questions(name):
    return [
        {"question": case["question"], "intent": case["gold"][0]["id"]}
        for case in lines(data_set(name) / "cases.jsonl")
        if case.get("gold")
    ]


def sampled(log, rng):
    with tempfile.TemporaryDirectory() as folder:
        ragbench.sample(log, size=150, out=folder, seed=rng.randrange(2**32))
        return lines(f"{folder}/dev.jsonl") + lines(f"{folder}/holdout.jsonl")


def sampling():
    for name, log in (
        ("banking77, intents of 77", banking()),
        ("XQuAD Chinese, articles of 48", questions("xquad-zh")),
    ):
        ours = [len({case["metadata"]["intent"] for case in sampled(log, rng)}) for rng in seeds(20)]
        chance = [len({row["intent"] for row in rng.sample(log, 150)}) for rng in seeds(2000)]
        yield (
            f"150 cases cover: {name}",
            f"{mean(ours):.1f} (least {min(ours)})",
            f"random: {mean(chance):.1f}",
        )

    def good(row, rng):
        return rng.random() < (
            0.3 if row["signal"] == "retry" else 0.5 if row["truth"] == "printer" else 0.98
        )

    log = traffic(1500, signal=lambda row, rng: "retry" if rng.random() < 0.05 else "copy", good=good)
    weighted, plain = [], []
    for rng in seeds(100):
        cases = sampled(log, rng)
        weighted.append(mean(case.get("weight", 1) * case["metadata"]["good"] for case in cases))
        plain.append(mean(case["metadata"]["good"] for case in cases))
    truth = mean(row["good"] for row in log)
    yield (
        f"bias of a weighted mean of {truth:.3f}",
        f"{mean(weighted) - truth:+.4f}",
        f"unweighted: {mean(plain) - truth:+.4f}",
    )


def flagged(pair, count):
    verdicts = [ragbench.drift(*pair(rng)).drifted for rng in seeds(count)]
    return f"{mean(verdicts):.1%} of {len(verdicts)}"


def halves(log, size):
    def pair(rng):
        rows = rng.sample(log, 2 * size)
        return rows[:size], rows[size:]

    return pair


def with_foreign(log, size, foreign, count):
    def pair(rng):
        base, new = halves(log, size)(rng)
        return base, new[count:] + rng.sample(foreign, count)

    return pair


def drifting():
    bank, squad, week = banking(), questions("squad2"), bing("18", "24")
    intents = sorted({row["intent"] for row in bank})

    def new_intent(rng):
        intent = rng.choice(intents)
        usual = [row for row in bank if row["intent"] != intent]
        return with_foreign(usual, 200, [row for row in bank if row["intent"] == intent], 30)(rng)

    def growing(rng):
        mix = {topic: 0.85 * share + 0.15 * (topic == "printer") for topic, share in USUAL.items()}
        return traffic(200, rng.random()), traffic(200, rng.random(), mix)

    for name, log in (
        ("banking77", bank),
        ("Bing, 18 to 24 January", week),
        ("XQuAD Chinese", questions("xquad-zh")),
    ):
        yield f"no drift, 100 against 100: {name}", flagged(halves(log, 100), 200), "at most 8%"
    yield "no drift, halves of Bing's 18 to 24 January", flagged(halves(week, len(week) // 2), 20), "silent"
    yield "15% of 200 from a new intent of banking77", flagged(new_intent, 100), "at least 90%"
    yield "15% of 200 move to a made-up topic of 2%", flagged(growing, 100), "at least 90%"
    yield "10% of 1,000 from SQuAD, in banking77", flagged(with_foreign(bank, 1000, squad, 100), 20), "caught"
    late = ragbench.drift(bing(), since="2020-01-24")
    yield "Bing from 24 January", f"PSI {late.psi:.2f}", "; ".join(topic["name"] for topic in late.arrivals)


def rolled_back(count, **canary):
    """Each of 50 polls sees 20 more requests of each arm. To save time, the rows are read only once."""
    read = request_reader(())

    def rollout(rng):
        arms = canary_requests(rng, "control", 1000), canary_requests(rng, "canary", 1000, **canary)
        base, new = ([read(parse_row(row, "")) for row in arm] for arm in arms)
        polls = (compare_arms(base[:size], new[:size], tolerance=0.1) for size in range(20, 1001, 20))
        return any(check["worse"] for checks in polls for check in checks.values())

    verdicts = [rollout(rng) for rng in seeds(count)]
    return f"{mean(verdicts):.1%} of {len(verdicts)}"


def canaries():
    yield "healthy canary rolled back, in 50 polls", rolled_back(200), "at most 5%"
    yield "abstention from 10% to 20%, by 1,000 requests", rolled_back(200, abstain=0.2), "at least 90%"
    yield "latency up by half, by 1,000 requests", rolled_back(40, slowdown=1.5), ""


def write_log(path, size):
    """Nearly every question is distinct, which is the slow case."""
    rng, bank = random.Random(0), banking()
    with path.open("w", encoding="utf-8") as file:
        for number in range(size):
            row = canary_requests(rng, rng.choice(("control", "canary")), 1)[0]
            row |= {"id": number, "time": 1767225600 + number * 30 * 86400 // size}
            row["question"] = f"{rng.choice(bank)['question']} Order {rng.randrange(10**6)}"
            row["answer"] += f" Your reference is {number}."
            file.write(json.dumps(row) + "\n")


def speed():
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log.jsonl"
        for size in (2_000, 20_000) if QUICK else (10_000, 100_000, 1_000_000):
            write_log(log, size)
            commands = (["sample", log], ["drift", log, "--since", "14d"], ["canary", log])
            runs = [timed([*RAGBENCH, *command], exit_codes=(0, 1)) for command in commands]
            yield f"{size:,}", *(f"{run.seconds:.1f} s, {run.megabytes:,.0f} MB" for run in runs)


if __name__ == "__main__":
    if "--speed" in sys.argv:
        print_table(("Logged requests", "sample", "drift", "canary"), speed())
    else:
        for part in (sampling, drifting, canaries):
            print_table((part.__name__.capitalize(), "ragbench", "Baseline or target"), part())
