"""Calibration in the terminal."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ragbench.errors import counted
from ragbench.model import Json
from ragbench.render.numbers import estimate_text
from ragbench.render.usage import usage_sentence

if TYPE_CHECKING:
    from rich.console import Console

_MOST_DISAGREEMENTS = 5


def show_calibration(result: Json, console: Console) -> None:
    for name, measured in result["metrics"].items():
        verdict = (
            "inconclusive"
            if measured["inconclusive"]
            else "fit to gate"
            if measured["fit_to_gate"]
            else "not fit to gate"
        )
        agreement = _kappa({**measured, "value": measured["kappa"]})
        console.print(f"{name} ({measured['grader']}): {agreement}: {verdict}", style="bold", soft_wrap=True)
        for line in (*_confusion(measured), *_context(measured), *_disagreements(measured["disagreements"])):
            console.print(f"  {line}", soft_wrap=True)
        console.print()
    if result["usage"]:
        console.print(usage_sentence(result["usage"]), style="dim", soft_wrap=True)
    for note in result["notes"]:
        console.print(f"Note: {note}", soft_wrap=True)


def _kappa(found: Json) -> str:
    value = "undefined" if found["value"] is None else "{value:.4f} ({low:.3f} to {high:.3f})".format(**found)
    return f"kappa {value} on {counted(found['n'], 'row')}"


def _confusion(measured: Json) -> Iterator[str]:
    cells = measured["confusion"]
    yield f"{'':9}{'grader 1':>10}{'grader 0':>10}   (1 is a score of {measured['threshold']:g} or more)"
    yield f"{'people 1':9}{cells['both_yes']:>10,}{cells['only_people_yes']:>10,}"
    yield f"{'people 0':9}{cells['only_grader_yes']:>10,}{cells['both_no']:>10,}"


def _context(measured: Json) -> Iterator[str]:
    if measured["not_applicable"]:
        why = f" (the first: {measured['no_score_because']})" if measured["no_score_because"] else ""
        yield f"Left out: {counted(measured['not_applicable'], 'labelled row')} with no score{why}."
    if measured["errors"]:
        yield f"Left out: {counted(len(measured['errors']), 'labelled row')} on which the grader failed."
    if measured["people"]:
        yield f"People with each other: {_kappa(measured['people'])}. Expect no more of a grader."
    if measured["corrected_mean"]:
        yield f"The grader's mean: {estimate_text(measured['mean'])}."
        yield f"Corrected, if the labels are a random slice: {estimate_text(measured['corrected_mean'])}."
    if measured["saved"]:
        yield f"Saved in {measured['saved']}"


def _disagreements(rows: list[Json]) -> Iterator[str]:
    if rows:
        more = (
            f"; the {_MOST_DISAGREEMENTS} widest are below, and all under --json"
            if len(rows) > _MOST_DISAGREEMENTS
            else ""
        )
        yield f"{counted(len(rows), 'disagreement')}{more}:"
    for row in rows[:_MOST_DISAGREEMENTS]:
        yield f"  {row['id']}: people {row['label']}, score {row['score']:.2f}: {_opening(row['answer'], 70)}"
        if row["reason"]:
            yield f"    {_opening(row['reason'], 100)}"


def _opening(text: str | None, length: int) -> str:
    line = " ".join((text or "").split())
    return line if len(line) <= length else f"{line[: length - 1]}…"
