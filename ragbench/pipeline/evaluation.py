"""Grading a stream of outputs, however they came to be, and summing it up as run.json."""

import platform
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain, groupby, islice
from typing import TYPE_CHECKING

import ragbench
from ragbench.config import Config
from ragbench.errors import RagbenchError, counted, some_of
from ragbench.formats.run_folder import FORMAT, RunWriter
from ragbench.llm.ledger import ledger_of
from ragbench.model import Json
from ragbench.pipeline.attempt import Attempt
from ragbench.pipeline.finding import finding, notes
from ragbench.pipeline.grade import grade_answers
from ragbench.pipeline.panel import Panel, build_panel
from ragbench.pipeline.record import case_record
from ragbench.pipeline.score_retrieval import RetrievalScorer
from ragbench.pipeline.survey import Survey
from ragbench.progress import track
from ragbench.retrieval.measures import EVERY_RANK
from ragbench.workspace import Workspace

if TYPE_CHECKING:
    from ragbench.pipeline.summary import Summary

Stage = Callable[[Iterator[Attempt]], Iterator[Attempt]]


@dataclass
class Evaluation:
    config: Config
    workspace: Workspace
    survey: Survey
    scorer: RetrievalScorer
    calibrations: Mapping[str, Json]
    _rests_on: dict[str, None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        ledger_of(self.workspace).max_cost = self.config.max_cost
        if self.panel and not self.survey.has_questions:
            problem = "No row has a question. Name its column with --map question=COLUMN"
            if self.config.judge:
                raise RagbenchError(f"{problem}: a judge needs it.")
            self.workspace.note(f"{problem}.")
        if self.panel and self.config.judge:
            from ragbench.grading.judges.settings import check_judge

            check_judge(self.config.judge, self.survey.models, self.workspace)

    @cached_property
    def panel(self) -> Panel | None:
        if not self.survey.has_answers:
            return None
        own = self.survey.has_assertions
        return build_panel(self.config, self.workspace, self.calibrations, case_assertions=own)

    def cases(
        self, attempts: Iterable[Attempt], count: int, *, answer: Stage = iter, whole_run: bool = True
    ) -> Iterator[Json]:
        """Score each ranking, let `answer` generate from its window, and grade. `count` sizes the job."""
        stream = iter(attempts)
        if self.survey.has_contexts:
            stream = self.scorer.score(stream, whole_run=whole_run)
        stream = answer(stream)
        if self.panel:
            conditioned, cluster = self.survey.conditioned, self.workspace.cluster
            stream = grade_answers(stream, self.panel, conditioned=conditioned, count=count, cluster=cluster)
        for _, same_case in groupby(stream, key=lambda attempt: attempt.row.id):
            yield case_record(list(same_case), self.panel, self._rests_on)

    def summarise(self, cases: Iterable[Json], writer: RunWriter, describe: Callable[[], Json]) -> Json:
        """Write the cases and return run.json. `describe` gives the manifest's origin, once all is done."""
        survey, workspace = self.survey, self.workspace
        cases = track(cases, "Scoring", survey.cases)
        # Any calls to a service start here, so that numpy loads while they are waited for.
        first = list(islice(cases, 1))
        from ragbench.pipeline.summary import Summary

        summary = Summary(
            [measure.name for measure in self.scorer.measures],
            has_retrieval=survey.has_contexts,
            has_answers=survey.has_answers,
            conditioned=survey.conditioned,
        )
        for case in chain(first, cases):
            summary.add(case)
            writer.add(case)
        manifest = self._manifest(describe(), summary, writer)
        run = {
            "format": FORMAT,
            "name": manifest["settings"]["name"],
            "finding": "",
            "extra": manifest.pop("extra", []),
            **summary.figures(manifest["k"], self.scorer.unknowable),
            "unconditioned": survey.has_answers and not survey.conditioned,
            "pass_rests_on": list(self._rests_on),
            "usage": ledger_of(workspace).summary(),
            "reuse": workspace.reuse(),
            "manifest": manifest,
        }
        run["finding"] = finding(run, summary)
        run["notes"] = [*notes(run, summary), *self._own_notes(manifest["depth"]), *workspace.notes]
        return run

    def _manifest(self, origin: Json, summary: Summary, writer: RunWriter) -> Json:
        window, usage = self.scorer.window, ledger_of(self.workspace).summary() or {}
        hashes = {"cases": self.survey.cases_hash, "labels": self.survey.labels_hash}
        return {
            "created": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "settings": self.config.as_json(),
            "written": self.config.as_written(),
            "base": str(self.config.base),
            "k": None if window.budget else window.k,
            "budget": window.budget,
            "depth": None,
            "subset": None,
            "system": {},
            **origin,
            "data": {"corpus": origin.get("data", {}).get("corpus"), **hashes},
            "versions": {"ragbench": ragbench.__version__, "python": platform.python_version()},
            "graders": self.panel.manifest() if self.panel else {},
            "models": sorted(summary.models),
            "called_models": usage.get("models", []),
            "dropped_parameters": usage.get("dropped_parameters", {}),
            "cases_sha256": writer.checksum,
        }

    def _own_notes(self, depth: int | None) -> Iterator[str]:
        survey = self.survey
        if self.scorer.unknowable:
            yield (
                f"Left out: {some_of(sorted(self.scorer.unknowable), 10)}. The labels changed, and the saved "
                "run keeps too little of its rankings to match new ones. Score the original outputs, or pass "
                "--corpus or a smaller --k."
            )
        if depth and (short := [m.name for m in self.scorer.measures if depth < m.cutoff < EVERY_RANK]):
            yield (
                f"The retriever was asked for {counted(depth, 'passage')}, so {some_of(short)} can count no "
                "more than those. Run it with a larger retrieval.depth."
            )
        if (self.config.assertions or survey.has_assertions) and not survey.has_answers:
            yield "There are no answers, so the assertions were not checked."
        if survey.has_gold and not survey.has_contexts:
            yield "The cases have gold, but no passages were recorded, so retrieval is not measured."
        if survey.model_labelled:
            yield f"{survey.model_labelled:,} of {counted(survey.cases, 'case')} are model-labelled."
