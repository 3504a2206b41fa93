"""What a comparison or a gate says, as the sentences and tables of the terminal, Markdown and the page."""

import json
from collections import Counter
from typing import Any, NamedTuple

from ragbench.decisions.stage import GOLD_FATES
from ragbench.errors import counted
from ragbench.metrics import metric
from ragbench.model import Json, as_list
from ragbench.render.numbers import number, signed
from ragbench.stats.significance import ALPHA

VERDICT_TONES = {"pass": "good", "fail": "bad", "inconclusive": "warn"}

_LONGEST_CELL = 160


class Line(NamedTuple):
    cells: list[str]
    tone: str = ""  # good, bad or warn


class Table(NamedTuple):
    title: str
    header: list[str]
    lines: list[Line]
    numeric: range = range(0)  # the columns that align right


def opening(result: Json) -> str:
    """The headline as a sentence, after the verdict if there is one."""
    headline = result["headline"]
    sentence = f"{headline[0].upper()}{headline[1:]}."
    return f"Gate: {result['verdict']}. {sentence}" if "verdict" in result else sentence


def subject(result: Json) -> str:
    paths = " → ".join(result[side]["path"] for side in ("base", "candidate"))
    return f"{paths}, {counted(result['paired'], 'paired case')}"


def closing(result: Json) -> list[str]:
    """What the eval set can detect, and the notes."""
    sentences = [] if "verdict" in result else [f"Inconclusive: {text}." for text in result["grader_errors"]]
    if power := result.get("detectable"):
        drop, smaller = (f"{100 * power[key]:.1f} points" for key in ("drop", "smaller_drop"))
        sentences.append(
            f"With {counted(power['cases'], 'case')}, a drop of {drop} in the pass rate is detected four "
            f"times in five. One of {smaller} would take about {power['cases_needed']:,} cases."
        )
    elif "detectable" in result and result["metrics"]["pass_rate"]["n"]:
        sentences.append("There are too few independent cases to detect a drop in the pass rate reliably.")
    return sentences + result["notes"]


def tables(result: Json, most: int) -> list[Table]:
    """Those that have something to say, each cut to `most` lines but for the metrics and conditions."""
    every = [
        conditions(result),
        cut(differences(result), most),
        stages(result),
        gold_fates(result),
        metrics(result),
        cut(slices(result), most),
        cut(regressions(result), most),
    ]
    return [table for table in every if table.lines]


def cut(table: Table, most: int) -> Table:
    if len(table.lines) <= most:
        return table
    return table._replace(
        title=f"{table.title} (first {most:,} of {len(table.lines):,})", lines=table.lines[:most]
    )


def conditions(result: Json) -> Table:
    lines = [
        Line(
            [condition["name"], condition["verdict"], condition["text"]], VERDICT_TONES[condition["verdict"]]
        )
        for condition in result.get("conditions", ())
    ]
    return Table("Conditions", ["Condition", "Verdict", "Evidence"], lines)


def differences(result: Json) -> Table:
    lines = [
        Line([entry["key"], _setting(entry["base"]), _setting(entry["candidate"])])
        for entry in result["differences"]
    ]
    return Table("What differs", ["Setting", "Base", "Candidate"], lines)


def stages(result: Json) -> Table:
    regressed, fixed = (
        Counter(change["stage"] for change in result[key]) for key in ("regressions", "fixes")
    )
    lines = [Line([stage, f"{regressed[stage]:,}", f"{fixed[stage]:,}"]) for stage in regressed + fixed]
    flaky = f", {len(result['flaky']):,} flaky ones aside" if result["flaky"] else ""
    return Table(f"Changed cases by stage{flaky}", ["Stage", "Regressed", "Fixed"], lines, range(1, 3))


def gold_fates(result: Json) -> Table:
    lines = [Line([GOLD_FATES[fate], f"{count:,}"]) for fate, count in result["gold_fates"].items()]
    return Table(
        "Where the lost gold went, whether or not the case regressed",
        ["The gold is", "Cases"],
        lines,
        range(1, 2),
    )


def metrics(result: Json) -> Table:
    lines = [
        Line(
            [
                name,
                *_change_cells(change, name),
                _p(change["p"]),
                f"{change['rose']:,}/{change['fell']:,}",
                f"{change['n']:,}",
            ],
            _tone(change["delta"], change["p"], metric(name).better),
        )
        for name, change in result["metrics"].items()
        if change["n"]
    ]
    header = ["Metric", "Base", "Candidate", "Delta", "95% interval", "p", "Rose/fell", "n"]
    return Table("Metrics", header, lines, range(1, 8))


def slices(result: Json) -> Table:
    lines = [
        Line(
            [
                _short(entry["slice"]),
                *_change_cells(entry),
                _p(entry["q"]),
                f"{entry['n']:,}",
                *(_by_stage(entry[key]) for key in ("regressions", "fixes")),
            ],
            _tone(entry["delta"], entry["q"], "higher"),
        )
        for entry in result["slices"]
        if entry["rose"] or entry["fell"]
    ]
    header = ["Slice", "Base", "Candidate", "Delta", "95% interval", "q", "n", "Regressed", "Fixed"]
    return Table("Pass rate in the slices that moved", header, lines, range(1, 7))


def regressions(result: Json) -> Table:
    lines = [
        Line([_short(text) for text in (change["id"], slice_text(change), change["stage"], change["reason"])])
        for change in result["regressions"]
    ]
    return Table("Regressed cases", ["Case", "Slice", "Stage", "Why"], lines)


def slice_text(change: Json) -> str:
    return ", ".join(as_list(change["slice"]))


def _change_cells(change: Json, name: str = "") -> list[str]:
    return [
        number(change["base"], name),
        number(change["candidate"], name),
        signed(change["delta"], name),
        f"{signed(change['low'], name)} to {signed(change['high'], name)}",
    ]


def _tone(delta: float, p: float, better: str) -> str:
    if p > ALPHA or not delta or better == "neither":
        return ""
    return "good" if (delta > 0) == (better == "higher") else "bad"


def _p(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _by_stage(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {stage}" for stage, count in counts.items())


def _setting(value: Any) -> str:
    if value is None:
        return "none"
    return _short(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_CELL else f"{text[: _LONGEST_CELL - 1]}…"
