"""`ragbench validate`."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ragbench.api.result import Exit, Result
from ragbench.config import Config, load_config, reading_overrides
from ragbench.errors import RagbenchError, counted
from ragbench.files import PathLike
from ragbench.formats.datasets import is_dataset, read_dataset
from ragbench.model import Corpus, Json, Row
from ragbench.pipeline.experiment import window_rule
from ragbench.pipeline.inputs import as_path, load_corpus, read_cases
from ragbench.pipeline.survey import survey_rows
from ragbench.retrieval.evidence import Locator
from ragbench.retrieval.label_checks import Problem, Window, label_problems
from ragbench.retrieval.settings import RetrievalSettings
from ragbench.retrieval.source import Source
from ragbench.workspace import Workspace, open_workspace

if TYPE_CHECKING:
    from rich.console import Console

_LISTED_OF_A_KIND = 20


class Validation(Result):
    """`problems`, each with `id`, `where`, `severity`, `kind` and `message`; `valid` without errors."""

    @property
    def exit_code(self) -> Exit:
        return Exit.FINE if self["valid"] else Exit.FAILED

    def records(self) -> Iterable[Json]:
        problems: list[Json] = self["problems"]
        return problems

    def show(self, console: Console) -> None:
        seen: Counter[str] = Counter()
        for problem in self["problems"]:
            seen[problem["kind"]] += 1
            if seen[problem["kind"]] <= _LISTED_OF_A_KIND:
                line = '{where}: {severity}: case "{id}": {message}.'.format_map(problem)
                console.print(line.replace("\n", " "), soft_wrap=True)
        for kind, count in seen.items():
            if count > _LISTED_OF_A_KIND:
                console.print(f"{count - _LISTED_OF_A_KIND:,} more of kind {kind}: --json lists them all.")
        for note in self["notes"]:
            console.print(f"Note: {note}", style="yellow")
        corpus = "" if self["documents"] is None else f" and {counted(self['documents'], 'document')}"
        found = f"{counted(self['errors'], 'error')}, {counted(self['warnings'], 'warning')}"
        style = "bold green" if self["valid"] else "bold red"
        console.print(f"Checked {counted(self['cases'], 'case')}{corpus}: {found}.", style=style)


def validate(
    source: Any,
    *,
    corpus: Any = None,
    config: PathLike | Mapping[str, Any] | None = None,
    k: int | None = None,
    map: Mapping[str, str] | None = None,
    encoding: str | None = None,
    set: Mapping[str, Any] | None = None,
) -> Validation:
    """Find label errors before a run.

    `source` is a config, a data set's folder, or cases as a path, a list of dicts or a frame. With cases,
    `corpus` and `k`, or else `config`, give the documents and the window that the labels are held against.
    """
    if _is_config(source):
        source, config = None, source
    window_size = {} if k is None else {"retrieval.k": k}
    settings = load_config(config, window_size | reading_overrides(map, encoding) | dict(set or {}))
    with open_workspace(settings.base) as workspace:
        documents, cases = _inputs(source, corpus, settings, workspace)
        survey_rows(cases, settings.judge)  # refuses malformed assertions
        if documents is None and any(case.gold for case in cases):
            workspace.note("No corpus was given, so the gold was not looked for in one. Add --corpus PATH.")
        window = _window(settings, documents, workspace)
        problems = list(label_problems(cases, Locator(documents, cases), window))
    if source is None:  # a run needs questions, where recorded outputs do not
        message = "the case has no question. Add one, or name its column with --map question=COLUMN"
        problems += [
            Problem(one.id, one.where, "error", "no_question", message) for one in cases if not one.question
        ]
    errors = sum(problem.severity == "error" for problem in problems)
    return Validation(
        valid=not errors,
        cases=len(cases),
        documents=None if documents is None else len(documents),
        errors=errors,
        warnings=len(problems) - errors,
        problems=[asdict(problem) for problem in problems],
        notes=workspace.notes,
    )


def _is_config(source: Any) -> bool:
    if isinstance(source, Mapping):
        return isinstance(source.get("cases", source.get("dataset")), str | os.PathLike | list)
    path = as_path(source)
    return isinstance(source, Config) or (path is not None and path.suffix.lower() in (".yaml", ".yml"))


def _inputs(
    source: Any, corpus: Any, config: Config, workspace: Workspace
) -> tuple[Corpus | None, list[Row]]:
    """The arguments, or else what the config names."""
    documents, cases, path = None, None, as_path(source)
    dataset: Path | None = (
        path if path and is_dataset(path, config.input) else as_path(config.dataset, config.base)
    )
    if dataset:
        documents, cases = read_dataset(dataset, config.split, config.input, note=workspace.note)
    if source is not None and (path is None or path != dataset):
        cases = read_cases(source, config.input)
    elif cases is None and config.cases is not None:
        cases = read_cases(as_path(config.cases, config.base) or config.cases, config.input)
    if not cases:
        raise RagbenchError(f'{config.where}: name the cases, with "cases: FILE" or "dataset: FOLDER".')
    if corpus is not None:
        return load_corpus(corpus, config, workspace), cases
    return documents or load_corpus(config.corpus, config, workspace, config.base), cases


def _window(config: Config, corpus: Corpus | None, workspace: Workspace) -> Window:
    retrieval = config.retrieval or RetrievalSettings.model_validate({})
    rule = window_rule(retrieval, own_retriever=config.system is None)

    source = Source(workspace, corpus, retrieval.chunker, retrieval.titles, "full")
    return Window(rule.k, rule.budget, lambda doc: source.chunks.spans(doc) if retrieval.chunker else None)
