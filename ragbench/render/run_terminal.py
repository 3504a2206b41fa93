"""A run on one screen."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING

from ragbench.errors import counted, some_of
from ragbench.formats.run_folder import REPORT
from ragbench.model import Json
from ragbench.render import run_view
from ragbench.render.numbers import interval, number, percent
from ragbench.render.run_view import Measure
from ragbench.render.usage import usage_sentence

if TYPE_CHECKING:
    from rich.console import Console

_MOST_NOTES = 4
_LONGEST_NOTE = 400
_GUTTER = "  "


def show_run(summary: Json, console: Console, folder: Path | None = None) -> None:
    from rich.text import Text

    flagged = summary["ceiling"] and summary["ceiling"]["flagged"]
    console.print(f"{summary['name']}: {counted(summary['cases'], 'case')}", style="dim")
    console.print(summary["finding"], style="bold red" if flagged else "bold")
    console.print()
    if lines := _measure_lines(summary, console.width):
        console.print("\n".join(lines) + "\n", soft_wrap=True)
    for label, text in _facts(summary):
        console.print(Text.assemble((f"{label}: ", "bold"), text))
    for note in summary["notes"][:_MOST_NOTES]:
        console.print(f"Note: {shorten(note, _LONGEST_NOTE, placeholder='…')}", style="yellow")
    if (more := len(summary["notes"]) - _MOST_NOTES) > 0:
        console.print(f"The report has {counted(more, 'more note')}.", style="yellow")
    if folder:
        console.print(Text.assemble(("Report: ", "bold"), str(folder / REPORT)), soft_wrap=True)


def _measure_lines(summary: Json, width: int) -> list[str]:
    """Retrieval and generation side by side: in full if they fit, else in brief, else one above the other."""
    generation = "GENERATION (unconditioned)" if summary["unconditioned"] else "GENERATION"
    stages = {
        "RETRIEVAL": run_view.measures(summary, "retrieval"),
        generation: run_view.measures(summary, "generation", "checks", "controls"),
    }
    full, brief = (
        [_aligned(rows(heading, measures)) for heading, measures in stages.items() if measures]
        for rows in (_full_rows, _brief_rows)
    )
    for blocks in (full, brief):
        if len(_GUTTER.join(block[0] for block in blocks)) <= width:
            lines = zip_longest(*blocks, fillvalue="")
            return [_GUTTER.join(cell.ljust(len(blocks[0][0])) for cell in line).rstrip() for line in lines]
    return [line for block in full for line in block]


def _full_rows(heading: str, measures: list[Measure]) -> list[list[str]]:
    rows = [[heading, "mean", "95% CI", "n"]]
    for name, estimate, *_ in measures:
        rows.append([name, number(estimate["value"]), interval(estimate), f"{estimate['n']:,}"])
    return rows


def _brief_rows(heading: str, measures: list[Measure]) -> list[list[str]]:
    """Shorter names, intervals rounded outwards, and one n for all where they share it."""
    header, *rows = _full_rows(heading, measures)
    for row, (name, estimate, *_) in zip(rows, measures, strict=True):
        row[0] = name.removesuffix("_correctness")
        if estimate["low"] is not None and estimate["high"] is not None:
            ends = math.floor(100 * estimate["low"]), math.ceil(100 * estimate["high"])
            row[2] = "–".join(f"{end / 100:.2f}".removesuffix(".00").replace("0.", ".") for end in ends)
    if len({row[-1] for row in rows}) > 1:
        return [header, *rows]
    header[0] += f" (n={rows[0][-1]})"
    return [row[:-1] for row in (header, *rows)]


def _aligned(rows: list[list[str]]) -> list[str]:
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [" ".join([row[0].ljust(first), *map(str.rjust, row[1:], others, strict=True)]) for row in rows]


def _facts(summary: Json) -> Iterator[tuple[str, str]]:
    if summary["pass_rate"]["n"]:
        yield (
            "Pass rate",
            f"{run_view.rate_text(summary['pass_rate'])}; rests on {', '.join(summary['pass_rests_on'])}",
        )
    if ceiling := summary["ceiling"]:
        held = f"{percent(ceiling['value'])}, end to end {percent(ceiling['end_to_end'])}"
        yield (
            "Ceiling",
            f"{held}, of {counted(ceiling['n'], 'case')}{': FLAGGED' if ceiling['flagged'] else ''}",
        )
        if ceiling["from_memory"]:
            yield "From memory", some_of(ceiling["from_memory"], 6)
    if outcomes := run_view.outcome_shares(summary):
        yield "Outcomes", ", ".join(f"{name} {cases:,}" for name, cases, _ in outcomes)
    if fates := run_view.fate_shares(summary):
        yield "Lost gold", ", ".join(f"{cases:,} {run_view.FATES[name][0]}" for name, cases, _ in fates)
    if splits := [split for split in run_view.abstention_splits(summary) if split.estimate["n"]]:
        rates = (
            f"{percent(split.estimate['value'])} of {split.estimate['n']:,} {split.name}" for split in splits
        )
        yield "Abstained", ", ".join(rates)
    if graders := _graders(summary):
        yield "Graders", graders
    if summary.get("usage"):
        yield "Usage", usage_sentence(summary["usage"])
    if any(count["reused"] for count in summary["reuse"].values()):
        yield "Reused", run_view.reuse_text(summary)


def _graders(summary: Json) -> str:
    by_status = defaultdict(list)
    for measure in run_view.measures(summary, "generation"):
        if measure.calibration and (measure.estimate["n"] or measure.errors):
            errors = f" ({counted(measure.errors, 'error')})" if measure.errors else ""
            by_status[measure.calibration].append(measure.name + errors)
    return "; ".join(f"{', '.join(names)} ({status})" for status, names in by_status.items())
