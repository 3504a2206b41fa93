from pathlib import Path

import pytest
from support import read_jsonl, write_jsonl
from traffic_logs import traffic

import ragbench
from ragbench import RagbenchError


def period(times, **options):
    """The log's summary and notes, as `drift` gives them."""
    rows = [{"question": "When do you open?", "time": time} for time in times]
    result = ragbench.drift(traffic(1), rows, **options)
    return result.new, " ".join(result.notes)


@pytest.mark.parametrize(
    "time",
    [
        "2026-03-14T09:30:00Z",
        "2026-03-14T18:30:00+09:00",
        "2026-03-14 04:30:00-0500",
        "2026-03-14 09:30:00 UTC",
        "2026-03-14 01:30:00 PST",
        "2026/03/14 09:30",
        "14/03/2026 09:30",
        "3/14/2026 9:30 AM",
        "14.03.2026 10:30 CET",
        "Sat, 14 Mar 2026 11:30:00 +0200",
        "Sat Mar 14 2026 11:30:00 GMT+0200 (Eastern European Standard Time)",
        "14/Mar/2026:02:30:00 -0700",
        "20260314093000",
        1773480600,
        1773480600.25,
        1773480600000,
        "1773480600000000000",
    ],
)
def test_one_moment_in_many_forms(time):
    assert period([time])[0]["from"] == "2026-03-14T09:30:00+00:00"


def test_since_compares_moments_and_not_text():
    times = ["2026-03-02T07:00:00+09:00", "2026-03-01T20:00:00-08:00", "2026-03-02T00:00:00Z"]
    log, _ = period(times, since="2026-03-02")
    assert (log["rows"], log["to"]) == (2, "2026-03-02T04:00:00+00:00")


def test_times_with_no_zone_are_noted_or_take_the_one_given():
    times = ["2026-07-01 12:00", "2026-07-01T11:00Z"]
    assert "--timezone" in period(times)[1]
    log, notes = period(times, timezone="Europe/Paris")
    assert log["from"] == "2026-07-01T12:00:00+02:00" and "--timezone" not in notes


def test_a_span_counts_back_from_the_latest_row():
    assert period([f"2020-01-{day:02}" for day in range(1, 31)], since="1w")[0]["rows"] == 8


@pytest.mark.parametrize(
    "times",
    [["03/04/2026", "04/04/2026"], ["25/03/2026", "03/25/2026", "03/04/2026"], ["2026-04-03 09:00 CST"]],
)
def test_an_ambiguous_time_is_refused_where_it_matters_and_noted_elsewhere(times):
    with pytest.raises(RagbenchError, match="ambiguous"):
        period(times, since="2026-01-01")
    assert "ambiguous" in period(times)[1]


def test_one_clear_date_or_an_option_settles_the_order():
    assert period(["03/04/2026", "25/04/2026"])[0]["from"].startswith("2026-04-03")
    assert period(["03/04/2026", "04/25/2026"])[0]["from"].startswith("2026-03-04")
    assert period(["03/04/2026", "2026/05/06"], day_first=True)[0]["to"].startswith("2026-05-06")


def test_unreadable_times_are_counted():
    log, notes = period(["2026-03-04", "yesterday", "5", None], since="2026-01-01")
    assert log["rows"] == 1 and '2 times could not be read, such as "yesterday"' in notes
    assert "leaves out 3 rows" in notes


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        (["2026-03-04"], {"since": "soon"}, '--since takes .* "soon"'),
        (["2026-03-04"], {"since": "05/06/2026"}, "--since: .* ambiguous"),
        (["2026-03-04"], {"since": "2027-01-01"}, "no rows since 2027-01-01: its latest is of 2026-03-04"),
        ([None], {"since": "2026-01-01"}, "--map time=COLUMN"),
        (["2026-03-04"], {"timezone": "Mars/Olympus"}, "--timezone"),
    ],
)
def test_a_period_that_cannot_be_found_gets_a_message(times, options, message):
    with pytest.raises(RagbenchError, match=message):
        period(times, **options)


def test_a_few_broken_lines_are_counted_named_and_left_out():
    lines = write_jsonl("log.jsonl", traffic(100)).read_bytes().splitlines()
    lines[0], lines[40], lines[60] = b'{"id": "cut', b"\xff\xfe\x00", b'{"id": "blank", "question": " "}'
    Path("log.jsonl").write_bytes(b"\n".join([*lines, b'{"question": "half a li']))
    result = ragbench.sample("log.jsonl", size=97, out="set")
    assert (result.log["rows"], result.log["broken_lines"]) == (97, 4)
    assert all(f"log.jsonl line {number}:" in result.notes[0] for number in (1, 41, 61, 101))
    ids = {case["id"] for name in ("dev", "holdout") for case in read_jsonl(f"set/{name}.jsonl")}
    assert ids == {f"r{number}" for number in range(100)} - {"r0", "r40", "r60"}


def test_a_log_that_is_mostly_broken_or_empty_is_refused():
    with write_jsonl("log.jsonl", traffic(40)).open("a", encoding="utf-8") as log:
        log.write("not json\n" * 60)
    with pytest.raises(RagbenchError, match=r"60 of 100 lines are broken.* line 41"):
        ragbench.sample("log.jsonl", size=10)
    with pytest.raises(RagbenchError, match=r"no rows|empty"):
        ragbench.sample(write_jsonl("empty.jsonl", []))
    with pytest.raises(RagbenchError, match="--map question="):
        ragbench.sample([{"id": "1", "utterance": "Hello?"}])
