"""`label`: sheets for people to label, and their verdicts back into the cases."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ragbench.api.result import Result
from ragbench.errors import RagbenchError, counted, nearest
from ragbench.files import PathLike, write_file
from ragbench.formats.options import InputSettings, input_settings
from ragbench.formats.rows import read_rows
from ragbench.formats.run_folder import CASES, is_run, open_run, row_of
from ragbench.model import Json, Row, row_to_json
from ragbench.traffic import lock
from ragbench.traffic.case_files import Line, joined
from ragbench.traffic.limits import MOST_CASES, require_within
from ragbench.traffic.merge import Merger
from ragbench.traffic.rounds import LABELLED, ROUND, SHEETS, Round, collect, open_round, start_round
from ragbench.traffic.sheets import ASKS, Item
from ragbench.traffic.to_label import NOT_GOLD, in_order, is_label_gap, items_of

if TYPE_CHECKING:
    from rich.console import Console

_FROM_CASES = ("question", "history", "reference", "gold", "needs", "answerable", "group")


class LabelResult(Result):
    def show(self, console: Console) -> None:
        from ragbench.render.eval_sets import show_label

        show_label(self, console)

    def records(self) -> Iterable[Json]:
        return [{"asks": name, **counts} for name, counts in self.get("progress", {}).items()]


def label(
    rows: Any,
    *,
    out: PathLike | None = None,
    cases: PathLike | None = None,
    size: int | None = None,
    metric: str | Sequence[str] = (),
    accept_edits: bool = False,
    map: dict[str, str] | None = None,
    encoding: str | None = None,
    set: Json | None = None,
) -> LabelResult:
    """The first call writes blind sheets for two labellers to the folder `out`. Each later call reads them.

    It puts disagreements on a sheet for a third, and adds what is decided to `cases`: by default the file
    `rows`, or the cases of a saved run. `accept_edits` instead locks again a holdout that was edited by hand.
    """
    source = _path_of(rows)
    if accept_edits:
        if source is None or not lock.is_holdout(source):
            raise RagbenchError(f"--accept-edits takes a {lock.HOLDOUT} that has its {lock.LOCK} beside it.")
        return LabelResult(status="locked", edits=lock.accept_edits(source.resolve().parent), notes=[])
    wanted = list(dict.fromkeys([metric] if isinstance(metric, str) else metric))
    for name in wanted:
        if name not in ASKS:
            raise RagbenchError(
                f'--metric: people cannot label "{name}"{nearest(name, ASKS)}; use {", ".join(ASKS)}.'
            )
    require_within("--size", size, 1, MOST_CASES)
    options = input_settings(map, encoding, set)
    folder = Path(out or (source.with_name(f"{source.stem}-labelling") if source else "labelling"))
    if (folder / ROUND).exists():
        return _read_back(folder, source, cases, options)

    target = _mergeable(Path(cases) if cases else _own_cases(source))
    if target and lock.is_holdout(target):
        lock.verified_holdout(target.resolve().parent)
    candidates = _graded(source) if source and is_run(source) else _joined(rows, cases, options)
    chosen, items, gaps = _choose(candidates, wanted, size)
    asked = Round(
        source=_relative(source, folder),
        cases=_relative(target, folder),
        items=items,
        records=[row_to_json(row) for row in chosen],
    )
    start_round(folder, asked)
    return LabelResult(
        status="sent",
        out=str(folder),
        sheets=[str(folder / name) for name in SHEETS],
        cases=len(chosen),
        label_gaps=gaps,
        items=len(items),
        merges_into=target and str(target),
        notes=[],
    )


def _path_of(rows: Any) -> Path | None:
    if is_run(rows):
        return open_run(rows).path.resolve()
    if not isinstance(rows, str | os.PathLike):
        return None
    path = Path(rows)
    return path.parent.resolve() if _in_run(path) else path


def _relative(path: Path | None, folder: Path) -> str | None:
    return os.path.relpath(path.resolve(), folder.resolve()) if path else None


def _own_cases(source: Path | None) -> Path | None:
    if source is None or not is_run(source):
        return source
    manifest = open_run(source).summary["manifest"]
    scored, configured = manifest.get("scored", {}), manifest["settings"].get("cases")
    name = scored.get("cases") or (Path(manifest["base"], configured) if configured else scored.get("rows"))
    return Path(name) if name else None


def _mergeable(path: Path | None) -> Path | None:
    """Only JSON Lines can take labels and keep all else as it is. A run folder is never changed."""
    if path is None or path.suffix not in (".jsonl", ".ndjson") or _in_run(path) or not path.is_file():
        return None
    return path


def _in_run(path: Path) -> bool:
    return path.name == CASES and is_run(path.parent)


def _graded(run: Path) -> Iterator[tuple[Row, bool]]:
    for case, where in open_run(run).located_cases():
        yield row_of(case, where), case.get("outcome") == "label_gap"


def _joined(rows: Any, cases: PathLike | None, options: InputSettings) -> Iterator[tuple[Row, bool]]:
    known = {case.id: case for case in read_rows(cases, options, joined=True)} if cases else {}
    for row in read_rows(rows, options, joined=bool(cases)):
        if case := known.get(row.id):
            row = replace(row, **{name: getattr(case, name) for name in _FROM_CASES})
            row.metadata[NOT_GOLD] = case.metadata.get(NOT_GOLD, [])
            row.labels |= case.labels if case.answer == row.answer else {}
        yield row, is_label_gap(row)


def _choose(
    candidates: Iterable[tuple[Row, bool]], wanted: list[str], size: int | None
) -> tuple[list[Row], list[Item], int]:
    open_ones = ((row, gap) for row, gap in candidates if any(items_of(row, gap, wanted)))
    chosen = in_order(open_ones, size or MOST_CASES + 1)
    if not chosen:
        raise RagbenchError(
            "There is nothing to label: no row has an answer, or a passage with text, that lacks a label. "
            "For cases with neither, run them first and label the run."
        )
    if len(chosen) > MOST_CASES:
        raise RagbenchError(
            f"A round holds at most {MOST_CASES:,} cases. Pass --size, or sample the log first."
        )
    items = [item for row, gap in chosen for item in items_of(row, gap, wanted)]
    return [row for row, _ in chosen], items, sum(gap for _, gap in chosen)


def _read_back(
    folder: Path, source: Path | None, cases: PathLike | None, options: InputSettings
) -> LabelResult:
    asked = open_round(folder)
    if source and asked.source and _relative(source, folder) not in (asked.source, asked.cases):
        other = os.path.normpath(folder / asked.source)
        raise RagbenchError(f"{folder} holds the sheets of {other}, not of {source}. Choose another --out.")
    if cases is None and asked.cases:
        cases = os.path.relpath(folder.resolve() / asked.cases)
    decisions = collect(folder, asked)
    merger = Merger(asked, decisions)
    if labelled := merger.labelled_rows():
        write_file(folder / LABELLED, joined(Line.of(row) for row in labelled))
    merged, notes = (
        0,
        [f"The labels go only to {folder / LABELLED}. --cases names a JSON Lines file for them."],
    )
    if target := _mergeable(Path(cases) if cases else None):
        merged, notes = merger.into_file(target, options)
    if bare := sum(not row.gold and bool(row.metadata.get(NOT_GOLD)) for row in labelled):
        notes.append(
            f"In {counted(bare, 'case')} no logged passage is gold. Retrieval scores leave those out, "
            "and so flatter the logged retriever, until each gets its gold or `answerable: false`."
        )
    progress = decisions.progress(asked.items)
    open_states = [
        state for state in ("waiting", "disputed") if any(each[state] for each in progress.values())
    ]
    return LabelResult(
        status=open_states[0] if open_states else "done",
        out=str(folder),
        sheets=[str(folder / name) for name in SHEETS],
        third_sheets=[str(path) for path in decisions.third_sheets],
        progress=progress,
        labelled=str(folder / LABELLED) if labelled else None,
        merges_into=target and str(target),
        merged=merged,
        notes=notes,
    )
