"""`ragbench check`."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ragbench.api.inputs import rows_of
from ragbench.api.result import Exit, Result
from ragbench.config import load_config, reading_overrides
from ragbench.errors import RagbenchError
from ragbench.files import PathLike, write_file
from ragbench.formats.run_folder import is_run, open_run
from ragbench.model import Corpus, Json, Row
from ragbench.pipeline.checking import CheckSummary, check_rows
from ragbench.pipeline.experiment import window_rule
from ragbench.pipeline.inputs import as_path, load_corpus
from ragbench.pipeline.window import WindowRule
from ragbench.progress import track
from ragbench.render.check import fault_text, show_check
from ragbench.render.junit import junit_xml
from ragbench.retrieval.documents import with_text
from ragbench.workspace import open_workspace

if TYPE_CHECKING:
    from rich.console import Console


class Check(Result):
    """`faults`, `fault_rate`, `metrics` and the `verdict`: pass, fail or inconclusive."""

    @property
    def exit_code(self) -> Exit:
        return {"pass": Exit.FINE, "fail": Exit.FAILED, "inconclusive": Exit.INCONCLUSIVE}[self["verdict"]]

    def show(self, console: Console) -> None:
        show_check(self, console)

    def records(self) -> Iterable[Json]:
        faults: list[Json] = self["faults"]
        return faults


def check(
    rows: Any,
    *,
    max_rate: float | None = None,
    corpus: Any = None,
    config: PathLike | Mapping[str, Any] | None = None,
    k: int | None = None,
    base: int | None = None,
    required: bool | None = None,
    pattern: str | None = None,
    junit: PathLike | None = None,
    map: Mapping[str, str] | None = None,
    encoding: str | None = None,
    set: Mapping[str, Any] | None = None,
    ray: str | None = None,
) -> Check:
    """Check the citations and figures of recorded answers against their windows, with no model.

    `rows` is a path, a list of dicts, a frame or a saved run. Any fault fails the check, unless at most
    the share `max_rate` of the answers has one. `corpus` gives the text of contexts that are only ids.
    """
    if max_rate is not None and not 0 <= max_rate <= 1:
        raise RagbenchError(f"--max-rate is a share from 0 to 1, such as 0.02, but found {max_rate}.")
    if k is not None and k < 1:
        raise RagbenchError(f"--k must be 1 or more, but found {k}.")
    flags = {"citations.base": base, "citations.required": required, "citations.pattern": pattern}
    overrides = {key: value for key, value in flags.items() if value is not None}
    overrides = {**overrides, **reading_overrides(map, encoding), **(set or {})}
    settings = load_config(_saved_settings(rows) if config is None else config, overrides)
    name = str(as_path(getattr(rows, "path", rows)) or "the rows")
    with open_workspace(settings.base, ray=ray) as workspace:
        source, folder = (settings.corpus, settings.base) if corpus is None else (corpus, None)
        documents = load_corpus(source, settings, workspace, folder)
        window = WindowRule(k) if k or is_run(rows) else window_rule(settings.retrieval, own_retriever=False)
        windowed = _windowed(rows_of(rows, settings.input), window, documents)
        summary = CheckSummary(keep_ids=junit is not None)
        phrases = settings.graders.abstention_phrases
        for checked in track(
            check_rows(windowed, settings.citations, phrases, workspace.cluster), "Checking"
        ):
            summary.add(checked)
    if not summary.answers:
        raise RagbenchError(
            f'{name}: no row has an "answer", so there is nothing to check. '
            "Name its column with --map answer=COLUMN."
        )
    result = Check(source=name, **summary.as_json(max_rate))
    result["notes"] = [*workspace.notes, *result["notes"]]
    if junit is not None:
        write_file(junit, junit_xml("ragbench check", _tests(result, summary.ids)))
    return result


def _saved_settings(rows: Any) -> Json:
    """A saved run is checked the way that it was graded."""
    written = open_run(rows).summary["manifest"]["written"] if is_run(rows) else {}
    return {key: written[key] for key in ("citations", "graders") if key in written}


def _windowed(rows: Iterable[Row], window: WindowRule, corpus: Corpus | None) -> Iterator[Row]:
    """Each row with only its window, since that alone has to reach a worker."""
    for row in rows:
        row = replace(row)
        if corpus is not None and row.contexts:
            row.contexts = [with_text(passage, corpus) for passage in row.contexts]
        cut = window.apply(row) if row.window is None else None
        if row.contexts:
            row.contexts = [*row.shown[:-1], cut] if cut else row.shown
        yield row


def _tests(result: Check, ids: list[str]) -> Iterator[tuple[str, str | None]]:
    """One for each answer. Faults that --max-rate allows fail no test, as they fail no build."""
    failed = result["verdict"] != "pass"
    if result["verdict"] == "inconclusive":
        yield "the answers can be checked", result["finding"]
    failures: dict[str, list[str]] = {}
    for fault in result["faults"] if failed else ():
        failures.setdefault(fault["id"], []).append(fault_text(fault))
    for id_ in ids:
        yield id_, "\n".join(failures[id_]) if id_ in failures else None
