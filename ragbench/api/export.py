"""`ragbench export`."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ragbench.api.result import Result
from ragbench.errors import RagbenchError, counted
from ragbench.files import PathLike, to_json, write_file
from ragbench.formats.names import KEYED_FIELDS
from ragbench.formats.options import InputSettings, input_settings
from ragbench.formats.rows import read_rows
from ragbench.formats.run_folder import is_run, open_run, row_of
from ragbench.formats.spreadsheet import write_csv
from ragbench.formats.trec import is_qrels, read_qrels
from ragbench.model import Json, Row, row_to_json
from ragbench.retrieval.trec_export import CAVEATS, qrels_lines, run_lines

if TYPE_CHECKING:
    from rich.console import Console

_FORMATS = ("trec", "qrels", "csv", "jsonl")
_SUFFIXES = {".trec": "trec", ".run": "trec", ".qrels": "qrels", ".csv": "csv", ".jsonl": "jsonl"}
_VERDICTS = ("passed", "outcome", "gold_present", "failed_on", "scores", "reasons", "errors")
_SPREAD = (*KEYED_FIELDS, "recorded_scores", "reasons", "errors")
_LONGEST_EXCEL_CELL = 32_767


class Export(Result):
    """The `path` that was written, its `format`, and how many `lines` (for CSV, rows) it holds."""

    def show(self, console: Console) -> None:
        for note in self["notes"]:
            console.print(f"Note: {note}", style="yellow")
        unit = "row" if self["format"] in ("csv", "jsonl") else "line"
        console.print(f"Wrote {counted(self['lines'], unit)} to {self['path']}", soft_wrap=True)


def export(
    source: Any,
    *,
    out: PathLike,
    format: str | None = None,
    passages: bool = False,
    map: Mapping[str, str] | None = None,
    encoding: str | None = None,
    set: Mapping[str, Any] | None = None,
) -> Export:
    """Write a saved run, or rows from any source, as a TREC run, qrels, CSV or JSON Lines.

    The suffix of `out` gives the format, unless `format` does. A TREC run names documents; with `passages`
    it names their chunks. `set` holds further keys for reading, such as `input.sheet`.
    """
    target = Path(out)
    kind = format or _SUFFIXES.get(target.suffix.lower())
    if kind not in _FORMATS:
        raise RagbenchError(f"{target}: choose a format with --format: {', '.join(_FORMATS)}.")
    _refuse_to_overwrite(source, target)
    graded = _graded_rows(source, input_settings(map, encoding, set))
    if kind == "csv":
        table = [_spread(row_to_json(row) | verdicts) for row, verdicts in graded]
        write_csv(target, _at_least_one(table, "rows"))
        return Export(path=str(target), format=kind, lines=len(table), notes=_notes_for_excel(table))
    rows, caveats = (row for row, _ in graded), Counter[str]()
    if kind == "trec":
        tag = open_run(source).summary["name"] if is_run(source) else "ragbench"
        lines = _at_least_one(list(run_lines(rows, tag, passages, caveats)), "retrieved passages")
    elif kind == "qrels":
        lines = _at_least_one(list(qrels_lines(rows, caveats)), "gold that names a document")
    else:
        lines = _at_least_one([to_json(row_to_json(row)).decode() for row in rows], "rows")
    write_file(target, "".join(lines))
    notes = [f"{CAVEATS[key]} ({count:,} of them)." for key, count in caveats.items() if count]
    return Export(path=str(target), format=kind, lines=len(lines), notes=notes)


def _refuse_to_overwrite(source: Any, target: Path) -> None:
    path = open_run(source).path if is_run(source) else source
    if isinstance(path, str | Path) and target.exists():
        read = [Path(path, name) for name in ("run.json", "cases.jsonl")] if is_run(source) else [Path(path)]
        if any(file.exists() and target.samefile(file) for file in read):
            raise RagbenchError(f"{target} is the file being read. Choose another --out.")


def _graded_rows(source: Any, options: InputSettings) -> Iterator[tuple[Row, Json]]:
    """Each row, with what grading said of it if it comes from a run."""
    if is_run(source):
        for case, where in open_run(source).located_cases():
            yield row_of(case, where), {key: case[key] for key in _VERDICTS if key in case}
    elif isinstance(source, str | Path) and is_qrels(Path(source), options.encoding):
        yield from ((row, {}) for row in read_qrels(Path(source), options.encoding))
    else:
        yield from ((row, {}) for row in read_rows(source, options))


def _spread(record: Json) -> Json:
    """One column for each score, label and reason, so that a spreadsheet can sort by it."""
    columns = {name: value for name, value in record.items() if name not in _SPREAD}
    for name in _SPREAD:
        columns |= {f"{name}.{key}": value for key, value in record.get(name, {}).items()}
    return columns


def _at_least_one(lines: list[Any], what: str) -> list[Any]:
    if not lines:
        raise RagbenchError(f"Nothing to export: the source holds no {what}.")
    return lines


def _notes_for_excel(table: list[Json]) -> list[str]:
    long = sum(len(str(cell)) > _LONGEST_EXCEL_CELL for record in table for cell in record.values())
    return [f"Excel will cut {counted(long, 'cell')} at {_LONGEST_EXCEL_CELL:,} characters."] if long else []
