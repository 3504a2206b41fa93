"""`drift`: has the traffic moved."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ragbench.api.result import Exit, Result
from ragbench.errors import RagbenchError, counted
from ragbench.files import PathLike, to_json, write_file
from ragbench.formats.options import input_settings
from ragbench.formats.tables import Source
from ragbench.model import Json
from ragbench.traffic.drift import FEWEST_ROWS, measure_drift
from ragbench.traffic.embedding import embedding_of
from ragbench.traffic.limits import require_within
from ragbench.traffic.logs import question_of, read_log
from ragbench.traffic.times import Clock
from ragbench.workspace import open_workspace

if TYPE_CHECKING:
    from rich.console import Console


class DriftResult(Result):
    @property
    def exit_code(self) -> Exit:
        return Exit.INCONCLUSIVE if self["psi"] is None else Exit.FAILED if self["drifted"] else Exit.FINE

    def show(self, console: Console) -> None:
        from ragbench.render.drift import show_drift

        show_drift(self, console)

    def records(self) -> Iterable[Json]:
        return self["clusters"]


def drift(
    base: Source,
    new: Source | None = None,
    *,
    since: object = None,
    threshold: float = 0.1,
    out: PathLike | None = None,
    model: str | Json | None = None,
    clusters: int | None = None,
    seed: int = 0,
    timezone: str | None = None,
    day_first: bool | None = None,
    map: dict[str, str] | None = None,
    encoding: str | None = None,
    set: Json | None = None,
) -> DriftResult:
    """Compare the questions of two logs, by PSI over the base's topics and a permutation test.

    `since` limits the new log. Given one log, it divides it in two. `out` is a folder for drift.html.
    """
    if new is None and since is None:
        raise RagbenchError("drift compares two periods. Give a second log, or divide this one with --since.")
    require_within("--threshold", threshold, 0, 10)
    require_within("--clusters", clusters, 1, 200)
    require_within("--seed", seed, 0, 2**32)
    options, clock = input_settings(map, encoding, set), Clock(timezone, day_first)
    before = read_log(base, question_of, options, clock)
    if new is None:
        after = before.since(since)
        before = replace(before.select(before.times < after.times.min()), broken=[])
    else:
        after = read_log(new, question_of, options, clock).since(since)

    result = DriftResult(psi=None, p=None, drifted=False, clusters=[], arrivals=[], timeline=[])
    notes = [*before.notes, *after.notes]
    for period, log in (("base", before), ("new", after)):
        if len(log) < FEWEST_ROWS:
            size = counted(len(log), "row")
            notes.append(
                f"The {period} period is too small: it has {size}, and needs at least {FEWEST_ROWS}."
            )
    if min(len(before), len(after)) >= FEWEST_ROWS:
        with open_workspace() as workspace:
            result.update(
                measure_drift(before, after, embedding_of(model, workspace), clusters, threshold, seed)
            )
        notes += workspace.notes
    result.update(
        threshold=threshold, base=before.summary(), new=after.summary(), notes=[*dict.fromkeys(notes)]
    )
    result["page"] = None if out is None else str(Path(out) / "drift.html")
    if out is not None:
        from ragbench.render.drift import drift_page

        write_file(result["page"], drift_page(result))
        write_file(Path(out) / "drift.json", to_json(result, indent=True))
    return result
