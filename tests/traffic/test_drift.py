import csv
import json
import math
import random

import numpy as np
import pytest
from support import cli, read_jsonl, write_jsonl
from traffic_logs import USUAL, VOCABULARY, traffic

import ragbench

WITH_GARDEN = {**{topic: 0.85 * share for topic, share in USUAL.items()}, "garden": 0.15}


def january(first, last):
    return lambda row, rng: f"2026-01-{rng.randint(first, last):02}T12:00:00Z"


def test_psi_is_the_textbook_sum_over_the_bins_shown():
    result = ragbench.drift(traffic(500), traffic(400, 1, WITH_GARDEN))
    bins = len(result.clusters)
    shares = [
        ((c["base"] + 0.5) / (500 + bins / 2), (c["new"] + 0.5) / (400 + bins / 2)) for c in result.clusters
    ]
    assert result.psi == pytest.approx(sum((new - base) * math.log(new / base) for base, new in shares))
    top = result.clusters[0]
    assert top["unlike"] and top["change"] == "grew" and top["new_share"] > 0.1
    assert set(result.arrivals[0]["name"].split(", ")) <= set(VOCABULARY["garden"].split())


def test_a_log_has_not_drifted_from_itself():
    result = ragbench.drift(traffic(200), traffic(200))
    assert (result.psi, result.drifted, result.exit_code) == (0, False, 0)


def test_false_alarms_are_rare_on_small_logs():
    results = [ragbench.drift(traffic(100, seed), traffic(100, 1000 + seed)) for seed in range(100)]
    assert np.mean([result.drifted for result in results]) <= 0.08
    assert np.mean([result.p for result in results]) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    "mix", [WITH_GARDEN, {"billing": 0.47, "login": 0.25, "shipping": 0.11, "printer": 0.17}]
)
def test_a_shift_of_15_percent_is_caught_from_200_questions(mix):
    caught = [
        ragbench.drift(traffic(200, seed), traffic(200, 1000 + seed, mix)).drifted for seed in range(20)
    ]
    assert np.mean(caught) >= 0.9


def test_a_slight_shift_in_a_large_log_is_no_drift():
    result = ragbench.drift(traffic(4000), traffic(4000, 1, {**USUAL, "billing": 0.48, "login": 0.37}))
    assert result.p < 0.01 and result.psi < 0.1 and not result.drifted


def test_a_shift_shows_between_questions_that_share_a_long_template():
    def log(**counts):
        template = "Dear support team, please check the current status of my recent {} request, number {}"
        return [
            {"question": template.format(word, n)} for word, count in counts.items() for n in range(count)
        ]

    assert ragbench.drift(log(refund=200, delivery=200), log(refund=320, delivery=80)).drifted


def test_logs_of_one_repeated_question():
    hours, price = [{"question": "Opening hours?"}] * 50, [{"question": "價格是多少"}] * 50
    assert not ragbench.drift(hours, hours).drifted
    assert ragbench.drift(hours, price).drifted


def test_a_tenth_of_foreign_questions_is_caught(data):
    with (data / "banking77/test.csv").open(encoding="utf-8") as file:
        banking = [{"question": row["text"]} for row in csv.DictReader(file)]
    foreign = [{"question": case["question"]} for case in read_jsonl(data / "squad2/cases.jsonl")]
    for seed in range(2):
        rng = random.Random(seed)
        rng.shuffle(banking)
        result = ragbench.drift(banking[:1000], banking[1000:1900] + rng.sample(foreign, 100))
        assert result.drifted and result.clusters[0]["unlike"]


def test_the_topics_of_late_january_show_and_halves_of_one_week_are_silent(data):
    with (data / "bing-queries/2020-01.tsv").open(encoding="utf-8") as file:
        table = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        rows = [{"question": row["Query"], "time": row["Date"]} for row in table]
    result = ragbench.drift(rows, since="2020-01-24")
    names = " ".join(topic["name"] for topic in result.arrivals)
    assert result.drifted and "update" in names and "map" in names
    week = [row for row in rows if "2020-01-18" <= row["time"] <= "2020-01-24"]
    random.Random(0).shuffle(week)
    assert not ragbench.drift(week[::2], week[1::2]).drifted


def test_a_log_that_is_too_small_is_inconclusive():
    result = ragbench.drift(traffic(500), traffic(12), out="drift")
    assert (result.psi, result.drifted, result.exit_code) == (None, False, 3)
    assert "too small: it has 12 rows" in str(result)


def test_the_command_exits_1_and_charts_the_topics_over_time(browser, tmp_path):
    hostile = "<img src=x onerror=alert(1)> \x1b[2J tulip"
    write_jsonl("base.jsonl", traffic(700, time=january(1, 7)))
    later = traffic(700, 1, WITH_GARDEN, time=january(8, 14))
    write_jsonl("new.jsonl", later + [{"question": hostile, "time": "2026-01-09"}] * 90)
    process = cli("drift", "base.jsonl", "new.jsonl", "--out", "drift")
    assert process.returncode == 1 and "The traffic has drifted" in process.stdout
    assert "<img" in process.stdout and "\x1b" not in process.stdout

    result = json.loads((tmp_path / "drift/drift.json").read_bytes())
    assert [step["start"][:10] for step in result["timeline"]] == [
        f"2026-01-{day:02}" for day in range(1, 15)
    ]
    assert sum(step["rows"] for step in result["timeline"]) == 1490
    arrived = result["arrivals"][0]["over_time"]
    assert sum(arrived[:7]) < 5 and sum(arrived[7:]) > 80

    page = browser.new_page()
    page.goto((tmp_path / "drift/drift.html").as_uri())
    assert "drifted" in page.inner_text("h1") and "<img src=x" in page.inner_text("main")
    assert page.locator("img").count() == 0
    assert page.locator("figure.chart .series-0 circle").count() >= 28
