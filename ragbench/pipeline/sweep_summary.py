"""From a sweep's finished settings to sweep.json."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from ragbench.apps.loading import call_name
from ragbench.errors import counted
from ragbench.model import Json, Row
from ragbench.pipeline.sweep_criterion import WINDOW_RECALL, Criterion
from ragbench.pipeline.sweep_ranking import standings
from ragbench.workspace import Workspace

SWEEP, PAGE, BEST = "sweep.json", "sweep.html", "best.yaml"

_SMALL_GAP = 0.01


@dataclass(frozen=True, slots=True)
class Finished:
    values: Json
    run: Json  # its run.json
    by_case: dict[str, float]
    window_characters: float


def summarise(
    name: str,
    finished: Sequence[Finished],
    cases: Sequence[Row],
    criterion: Criterion,
    workspace: Workspace,
    folder: Path,
) -> tuple[Json, list[int]]:
    """sweep.json, and the order of the settings in it."""
    ranked = standings(
        [each.by_case for each in finished], [each.window_characters for each in finished], cases, criterion
    )
    digits = max(2, len(str(len(finished))))
    results = [
        _result(finished[at], ranked.entries[at], criterion, folder / f"run-{rank:0{digits}}")
        for rank, at in enumerate(ranked.order, 1)
    ]
    precisions = sorted({name for each in finished for name in _precisions(each.run["manifest"]["system"])})
    notes = [*_window_notes(results, criterion), *_notes(finished, ranked.order)]
    if ranked.left_out:
        notes.insert(
            0, f"Left out of the ranking: {counted(ranked.left_out, 'case')} that not every setting scored."
        )
    summary = {
        "format": 1,
        "name": name,
        "rank_by": criterion.name,
        "rank_by_reason": criterion.reason,
        "budget": criterion.budget,
        "within_own_window": criterion.within_own_window,
        "cross_fitted": ranked.cross_fitted,
        "precision": ", ".join(precisions) or None,
        "winner": str(folder / BEST),
        "page": str(folder / PAGE),
        "results": results,
        "reuse": workspace.reuse(),
        "notes": notes,
    }
    return summary, ranked.order


def _result(setting: Finished, standing: Json, criterion: Criterion, folder: Path) -> Json:
    run = setting.run
    return {
        "settings": orjson.loads(
            orjson.dumps(setting.values, default=_name_of, option=orjson.OPT_NON_STR_KEYS)
        ),
        **standing,
        "metrics": run["metrics"] | ({criterion.name: standing["score"]} if criterion.budget else {}),
        **{key: run[key] for key in ("pass_rate", "cases", "grader_errors", "usage")},
        "window_characters": round(setting.window_characters, 1),
        "latency_ms": run["operations"].get("latency_ms", {}).get("value"),
        "run": str(folder),
    }


def _name_of(value: Any) -> str:
    return call_name(value) if callable(value) else str(value)


def _precisions(identity: Any) -> Iterator[str]:
    if isinstance(identity, dict) and "precision" in identity:
        yield identity["precision"]
    for part in (
        identity.values() if isinstance(identity, dict) else identity if isinstance(identity, list) else ()
    ):
        yield from _precisions(part)


def _window_notes(results: list[Json], criterion: Criterion) -> Iterator[str]:
    best, smallest = results[0], min(each["window_characters"] for each in results)
    # The user's own retriever, or a swept corpus, can vary the chunking unseen.
    ignores_size = criterion.is_measure and criterion.name != WINDOW_RECALL
    if ignores_size and 0 < 2 * smallest < best["window_characters"]:
        yield (
            f"The winner's window holds {best['window_characters'] / smallest:.1f} times the text of the "
            "smallest. Larger passages can win by size alone: rank_by: recall@4000chars compares at one size."
        )
    # A budget takes whole passages unless told to cut, so a winner of large chunks may hand over none.
    own, ranked = best["metrics"].get(WINDOW_RECALL, {}).get("value"), best["score"]["value"]
    if criterion.budget and own is not None and own < ranked - _SMALL_GAP:
        yield (
            f"The winner was ranked at {ranked:.3f}, but its own window recalls {own:.3f}. "
            f"{BEST} says how to get the window that was ranked."
        )


def _notes(finished: Sequence[Finished], order: list[int]) -> Iterator[str]:
    """The runs' notes, the best run's first."""
    for note, count in Counter(note for at in order for note in finished[at].run["notes"]).items():
        yield note if count == len(finished) else f"In {counted(count, 'setting')}: {note}"
