"""`ragbench score`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ragbench.api.run_result import DryRun, Run, dry_run_of, save_run
from ragbench.config import IN_MEMORY, Config, load_config, reading_overrides, source_name
from ragbench.decisions.calibrations import load_calibrations
from ragbench.errors import RagbenchError
from ragbench.files import PathLike
from ragbench.formats.run_folder import SavedRun, is_run, open_run
from ragbench.model import Corpus, Json, Row
from ragbench.pipeline.evaluation import Evaluation
from ragbench.pipeline.experiment import measures_for, window_rule
from ragbench.pipeline.inputs import as_path, load_corpus, read_cases
from ragbench.pipeline.recorded import Recorded, shares_an_id, unanswered_as_errors
from ragbench.pipeline.score_retrieval import RetrievalScorer
from ragbench.pipeline.survey import survey_rows
from ragbench.pipeline.window import WindowRule
from ragbench.retrieval.documents import hash_corpus
from ragbench.retrieval.evidence import Locator
from ragbench.traffic.holdout import guard_holdout
from ragbench.workspace import Workspace, open_workspace

# The keys that say how to grade. A saved run passes on the first two alone: the others can call out.
_GRADING_KEYS = ("citations", "graders", "judge", "assert", "threshold", "max_cost")


def score(
    rows: Any,
    *,
    cases: Any = None,
    corpus: Any = None,
    config: PathLike | Mapping[str, Any] | None = None,
    k: int | None = None,
    metrics: Sequence[str] | None = None,
    out: PathLike | None = None,
    map: Mapping[str, str] | None = None,
    encoding: str | None = None,
    set: Mapping[str, Any] | None = None,
    release: bool = False,
    dry_run: bool = False,
    ray: str | None = None,
) -> Run | DryRun:
    """Grade recorded outputs, and write a run folder.

    `rows`, `cases` and `corpus` are paths, lists of dicts or frames. `rows` may also be a saved run, or a
    TREC run with its qrels as `cases`. `k` is the window of the rows that do not state their own.
    """
    if k is not None and k < 1:
        raise RagbenchError(f"--k must be 1 or more, but found {k}.")
    saved = open_run(rows) if is_run(rows) else None
    overrides = {**reading_overrides(map, encoding), **(set or {})}
    settings = load_config(_default_config(rows, saved) if config is None else config, overrides)
    with open_workspace(settings.base, ray=ray, dry_run=dry_run) as workspace:
        if saved:
            window = WindowRule(k)
            documents = _saved_corpus(saved, corpus, settings, workspace, relabelled=cases is not None)
            labelled = None if cases is None else _cases_for_saved(saved, cases, settings)
        else:
            window = WindowRule(k) if k else window_rule(settings.retrieval, own_retriever=False)
            rows = list(rows) if isinstance(rows, Iterator) else rows
            documents, labelled = _corpus_and_cases(corpus, cases, settings, workspace)
            if labelled and cases is None and not shares_an_id(rows, labelled, settings.input):
                workspace.note("No row has the id of one of the config's cases, so those were not used.")
                documents, labelled = documents if corpus is not None else None, None
        shown = saved.summary["manifest"] if saved and not k else {"k": window.k, "budget": window.budget}
        names = [metrics] if isinstance(metrics, str) else metrics
        measures = measures_for(settings, replace(window, k=shown["k"], budget=shown["budget"]), names)
        recorded = Recorded(rows, labelled, settings.input, window.k)
        survey = survey_rows(recorded.rows(), settings.judge)
        if not (survey.has_answers or survey.has_contexts):
            raise RagbenchError(
                f'{recorded.name}: no row has an "answer" or "contexts", so there is nothing to score. '
                "Name their columns with --map answer=COLUMN, or produce outputs with `ragbench run`."
            )
        scorer = RetrievalScorer(
            Locator(documents, recorded.rows()), measures, window, survey.ids_name_documents
        )
        evaluation = Evaluation(settings, workspace, survey, scorer, load_calibrations())
        graded = evaluation.cases(
            unanswered_as_errors(recorded) if survey.has_answers else recorded, survey.rows
        )
        if dry_run:
            return dry_run_of(evaluation, graded)
        path, as_json = as_path(rows if cases is None else cases), settings.as_json()
        for note in guard_holdout(path, recorded.rows(), release=release, config=as_json, base=settings.base):
            workspace.note(note)

        def describe() -> Json:
            origin = _carried_over(saved, settings, workspace, config is None) if saved else {}
            if documents is not None:
                origin["data"] = {"corpus": hash_corpus(documents)}
            sources = {"rows": recorded.name, "cases": source_name(cases), "corpus": source_name(corpus)}
            window_size = {"k": shown["k"], "budget": shown["budget"]}
            return {"command": "score", **origin, **window_size, "scored": sources, "extra": recorded.extra}

        return save_run(evaluation, lambda: graded, out, describe)


def _default_config(rows: Any, saved: SavedRun | None) -> Json:
    if saved is None:
        path = as_path(rows)
        return {"name": path.name.partition(".")[0] or "score" if path else "score"}
    written = saved.summary["manifest"]["written"]
    kept = {key: written[key] for key in _GRADING_KEYS[:2] if key in written}
    metrics = (written.get("retrieval") or {}).get("metrics")
    return {"name": saved.summary["name"], **kept, "retrieval": {"metrics": metrics}}


def _corpus_and_cases(
    corpus: Any, cases: Any, config: Config, workspace: Workspace
) -> tuple[Corpus | None, list[Row] | None]:
    """The arguments, or else what the config names."""
    documents: Corpus | None
    labelled: list[Row] | None
    if config.dataset and (corpus is None or cases is None):
        from ragbench.formats.datasets import read_dataset

        folder = config.base / config.dataset
        documents, labelled = read_dataset(folder, config.split, config.input, note=workspace.note)
    else:
        documents = load_corpus(config.corpus, config, workspace, config.base) if corpus is None else None
        own = config.cases is not None and cases is None
        labelled = (
            read_cases(as_path(config.cases, config.base) or config.cases, config.input) if own else None
        )
    if corpus is not None:
        documents = load_corpus(corpus, config, workspace)
    return documents, labelled if cases is None else read_cases(cases, config.input)


def _cases_for_saved(saved: SavedRun, cases: Any, config: Config) -> list[Row]:
    """Another run lends its labels only, and a subset stays one."""
    labelled = read_cases(cases, config.input)
    if not is_run(cases) and saved.summary["manifest"]["subset"] is None:
        return labelled
    by_id = {case.id: case for case in labelled}
    return [by_id.get(row.id, row) for row in saved.rows()]


def _saved_corpus(
    saved: SavedRun, corpus: Any, config: Config, workspace: Workspace, *, relabelled: bool
) -> Corpus | None:
    """New labels are matched against the run's own corpus, if that is still there unchanged."""
    if corpus is not None or not relabelled:
        return load_corpus(corpus, config, workspace)
    manifest = saved.summary["manifest"]
    source = manifest["settings"]["corpus"]
    if source in (None, IN_MEMORY) or not (path := Path(manifest["base"]) / source).exists():
        return None
    documents = load_corpus(path, config, workspace)
    return documents if hash_corpus(documents) == manifest["data"]["corpus"] else None


def _carried_over(saved: SavedRun, config: Config, workspace: Workspace, default_graders: bool) -> Json:
    """The saved run's account of its system, with this command's way of grading."""
    manifest = saved.summary["manifest"]
    if default_graders and any(manifest["settings"][key] for key in ("judge", "assert")):
        workspace.note(
            f"The saved run's judge and assertions were not used. To use them, add --config {saved.path}."
        )
    origin = {key: manifest[key] for key in ("base", "subset", "system", "data")}
    for block, grading in (("settings", config.as_json()), ("written", config.as_written())):
        origin[block] = {key: value for key, value in manifest[block].items() if key not in _GRADING_KEYS}
        origin[block] |= {key: grading[key] for key in _GRADING_KEYS if key in grading}
    return origin
