"""A config's corpus and cases, read once however many settings use them."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ragbench.config import IN_MEMORY, Config
from ragbench.errors import RagbenchError
from ragbench.files import with_home
from ragbench.formats.options import InputSettings
from ragbench.formats.rows import read_rows
from ragbench.formats.run_folder import is_run, open_run
from ragbench.formats.trec import is_qrels, is_trec_run, read_qrels
from ragbench.model import Corpus, Row, changed
from ragbench.retrieval.documents import hash_corpus
from ragbench.retrieval.evidence import Locator
from ragbench.workspace import Workspace


@dataclass
class Inputs:
    corpus: Corpus | None
    cases: list[Row]
    cases_path: Path | None

    @cached_property
    def locator(self) -> Locator:
        return Locator(self.corpus, self.cases)

    @cached_property
    def corpus_hash(self) -> str | None:
        return hash_corpus(self.corpus)


def as_path(source: Any, base: Path | None = None) -> Path | None:
    """None for rows that were passed from Python. A path under the working folder stays short."""
    if not isinstance(source, str | os.PathLike):
        return None
    path = (base or Path()) / with_home(source)
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def read_cases(source: Any, options: InputSettings) -> list[Row]:
    """From rows in any format, qrels or a saved run."""
    if is_run(source):
        cases = list(open_run(source).rows())
    elif (path := as_path(source)) and is_qrels(path, options.encoding):
        cases = read_qrels(path, options.encoding)
    elif path and is_trec_run(path, options.encoding):
        raise RagbenchError(
            f"{path}: this is a TREC run, which holds no labels. Give its qrels as the cases."
        )
    else:
        cases = list(read_rows(source, options, joined=True))
    if not cases:
        raise RagbenchError(f"{as_path(source) or 'the cases'}: there are no cases in it.")
    return cases


def load_inputs(config: Config, workspace: Workspace) -> Inputs:
    sources = [as_path(source, config.base) or id(source) for source in (config.corpus, config.cases)]
    key = ("inputs", *sources, config.dataset, config.split, config.input.model_dump_json())
    return workspace.once(key, lambda: _load(config, workspace))


def _load(config: Config, workspace: Workspace) -> Inputs:
    for key, source in (("corpus", config.corpus), ("cases", config.cases)):
        if isinstance(source, str) and source == IN_MEMORY:
            raise RagbenchError(
                f'{config.where}: "{key}" was passed from Python. Name its file with --set {key}=FILE.'
            )
    if folder := as_path(config.dataset, config.base):
        from ragbench.formats.datasets import read_dataset

        corpus, cases = read_dataset(folder, config.split, config.input, note=workspace.note)
        inputs = Inputs(corpus, cases, None)
    elif config.cases is None:
        raise RagbenchError(f'{config.where}: name the cases, with "cases: FILE" or "dataset: FOLDER".')
    else:
        path = as_path(config.cases, config.base)
        cases = read_cases(path or config.cases, config.input)
        inputs = Inputs(load_corpus(config.corpus, config, workspace, config.base), cases, path)
    if unasked := next((case for case in inputs.cases if not case.question.strip()), None):
        raise RagbenchError(
            f'{unasked.where}: the case has no question. Add one, or name its column under "input.map".'
        )
    return inputs


def load_corpus(source: Any, config: Config, workspace: Workspace, base: Path | None = None) -> Corpus | None:
    if source is None:
        return None
    from ragbench.formats.corpus import read_corpus

    return read_corpus(as_path(source, base) or source, config.input, note=workspace.note)


def without_outputs(case: Row, *, keep_window: bool = False) -> Row:
    """The question and its labels. A logged answer goes, and with it the verdicts that were about it."""
    blank = Row(case.id)
    dropped = [*OUTPUT_FIELDS, *(() if keep_window else RANKING_FIELDS)]
    metadata = {key: value for key, value in case.metadata.items() if key != "labellers"}
    return changed(case, {name: getattr(blank, name) for name in dropped} | {"metadata": metadata})


RANKING_FIELDS = ("contexts", "retrieved", "window")
OUTPUT_FIELDS = (
    *("answer", "citations", "model", "latency_ms", "usage", "cost", "error"),
    *("prompt", "tool_calls", "signal", "arm", "labels", "recorded_scores"),
)
