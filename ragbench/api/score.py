"""`ragbench score`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ragbench.api.run_result import DryRun, Run, dry_run_of, save_run
from ragbench.api.score_saved import EarlierRun
from ragbench.config import Config, load_config, reading_overrides, source_name
from ragbench.decisions.calibrations import load_calibrations
from ragbench.errors import RagbenchError
from ragbench.files import PathLike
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
from ragbench.retrieval.measures import Measure
from ragbench.traffic.holdout import guard_holdout
from ragbench.workspace import Workspace, open_workspace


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
    earlier = EarlierRun.of(rows)
    default = earlier.default_config() if earlier else {"name": _name_of(rows)}
    overrides = {**reading_overrides(map, encoding), **(set or {})}
    settings = load_config(default if config is None else config, overrides)
    window = WindowRule(k) if k else window_rule(settings.retrieval, own_retriever=False)
    names = [metrics] if isinstance(metrics, str) else metrics
    names = names or (settings.retrieval.metrics if settings.retrieval else None)
    with open_workspace(settings.base, ray=ray, dry_run=dry_run) as workspace:
        if earlier:
            if config is None:
                earlier.note_unused_graders(workspace)
            job = _of_saved_run(earlier, cases, corpus, window, names, settings, workspace)
        else:
            job = _of_outputs(rows, cases, corpus, window, names, settings, workspace)
        recorded = job.recorded
        evaluation = _evaluation(job, settings, workspace)
        survey = evaluation.survey
        graded = evaluation.cases(
            unanswered_as_errors(recorded) if survey.has_answers else recorded, survey.rows
        )
        if dry_run:
            return dry_run_of(evaluation, graded)
        path, as_json = as_path(rows if cases is None else cases), settings.as_json()
        for note in guard_holdout(path, recorded.rows(), release=release, config=as_json, base=settings.base):
            workspace.note(note)

        def describe() -> Json:
            data = {} if job.corpus is None else {"data": {"corpus": hash_corpus(job.corpus)}}
            sources = {"rows": recorded.name, "cases": source_name(cases), "corpus": source_name(corpus)}
            return {"command": "score", **job.origin, **data, "scored": sources, "extra": recorded.extra}

        return save_run(evaluation, lambda: graded, out, describe)


@dataclass(slots=True)
class _Job:
    recorded: Recorded
    corpus: Corpus | None
    window: WindowRule
    measures: list[Measure]
    # What a saved run passes on: entries of its manifest, and whether its system was meant to answer.
    origin: Json = field(default_factory=dict)
    has_answers: bool = False


def _name_of(rows: Any) -> str:
    path = as_path(rows)
    return (path and path.name.partition(".")[0]) or "score"


def _of_saved_run(
    earlier: EarlierRun,
    cases: Any,
    corpus: Any,
    asked: WindowRule,
    names: Sequence[str] | None,
    config: Config,
    workspace: Workspace,
) -> _Job:
    # The saved hits need no corpus, but new labels do.
    needs_own_corpus = corpus is None and cases is not None
    documents = (
        earlier.corpus(config, workspace) if needs_own_corpus else load_corpus(corpus, config, workspace)
    )
    labelled = None if cases is None else earlier.cases(cases, config)
    k = None if asked.budget else asked.k
    window, origin = earlier.window(k, workspace), earlier.origin(config)
    if window is None:
        window = WindowRule()
        origin |= {key: earlier.manifest[key] for key in ("k", "budget")}
    measures = measures_for(config, window, names or earlier.measure_names(k))
    recorded = Recorded(earlier.saved, labelled, config.input, window)
    return _Job(recorded, documents, window, measures, origin, earlier.has_answers)


def _of_outputs(
    rows: Any,
    cases: Any,
    corpus: Any,
    window: WindowRule,
    names: Sequence[str] | None,
    config: Config,
    workspace: Workspace,
) -> _Job:
    rows = list(rows) if isinstance(rows, Iterator) else rows
    documents, labelled = _corpus_and_cases(corpus, cases, config, workspace)
    if labelled and cases is None and not shares_an_id(rows, labelled, config.input):
        workspace.note("No row has the id of one of the config's cases, so those were not used.")
        documents, labelled = documents if corpus is not None else None, None
    measures = measures_for(config, window, names)
    return _Job(Recorded(rows, labelled, config.input, window), documents, window, measures)


def _corpus_and_cases(
    corpus: Any, cases: Any, config: Config, workspace: Workspace
) -> tuple[Corpus | None, list[Row] | None]:
    """The arguments, or else what the config names."""
    documents: Corpus | None = None
    labelled: list[Row] | None = None
    if (folder := as_path(config.dataset, config.base)) and (corpus is None or cases is None):
        from ragbench.formats.datasets import read_dataset

        documents, labelled = read_dataset(folder, config.split, config.input, note=workspace.note)
    if corpus is not None:
        documents = load_corpus(corpus, config, workspace)
    elif config.corpus is not None:
        documents = load_corpus(config.corpus, config, workspace, config.base)
    if cases is not None:
        labelled = read_cases(cases, config.input)
    elif config.cases is not None:
        labelled = read_cases(as_path(config.cases, config.base) or config.cases, config.input)
    return documents, labelled


def _evaluation(job: _Job, config: Config, workspace: Workspace) -> Evaluation:
    survey = survey_rows(job.recorded.rows(), config.judge)
    # A log of nothing but errors is an outage, which scores 0.
    outage = survey.has_errors and not survey.has_contexts and not job.recorded.any_missing
    survey.has_answers |= job.has_answers or outage
    if not (survey.has_answers or survey.has_contexts):
        raise RagbenchError(
            f'{job.recorded.name}: no row has an "answer" or "contexts", so there is nothing to score. '
            "Name their columns with --map answer=COLUMN, or produce outputs with `ragbench run`."
        )
    locator = Locator(job.corpus, job.recorded.rows())
    scorer = RetrievalScorer(locator, job.measures, job.window, survey.ids_name_documents)
    return Evaluation(config, workspace, survey, scorer, load_calibrations())
