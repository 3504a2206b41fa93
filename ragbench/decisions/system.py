"""A saved run's system, called again only if it is still the one that was run."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from ragbench.apps.caller import Caller
from ragbench.config import Config, load_config
from ragbench.decisions.calibrations import load_calibrations
from ragbench.decisions.comparable import deciding_graders, texts_in
from ragbench.errors import RagbenchError
from ragbench.formats.run_folder import SavedRun
from ragbench.model import Corpus, Json, Row
from ragbench.pipeline.experiment import Experiment
from ragbench.pipeline.inputs import Inputs, load_corpus, load_inputs
from ragbench.retrieval.documents import hash_corpus
from ragbench.retrieval.searcher import Searcher
from ragbench.workspace import Workspace


class SavedSystem:
    """Its methods raise RagbenchError, with the reason, when the system cannot be called."""

    def __init__(self, run: SavedRun, live: Config | None, workspace: Workspace) -> None:
        self._run, self._live, self._workspace = run, live, workspace
        self._manifest = run.summary["manifest"]

    def rerun(self, ids: Sequence[str], number: int) -> list[Json]:
        """The cases, run and graded once more. Each `number` is a new call, past the saved repeats."""
        experiment = self._experiment
        if experiment.retrieves and experiment.inputs.corpus_hash != self._manifest["data"]["corpus"]:
            raise RagbenchError("its corpus has changed since, or is gone")
        self._check_identity(retriever=experiment.searcher, system=experiment.system)
        repeat = experiment.config.repeats + number
        return list(experiment.graded([self.rows[case_id] for case_id in ids], [repeat]))

    def answer(self, rows: Sequence[Row]) -> list[Json]:
        """The cases, answered by this run's generator from the windows that the rows hold."""
        if self._experiment.generator is None:
            raise RagbenchError("it retrieves and answers in one call")
        return list(
            self._experiment.answer([replace(row, contexts=row.shown, retrieved=None) for row in rows])
        )

    @cached_property
    def rows(self) -> dict[str, Row]:
        return {row.id: row for row in self._run.rows()}

    @cached_property
    def _experiment(self) -> Experiment:
        config = load_config(
            self._live if self._live and self._manifest["command"] == "run" else self._run.path
        )
        # Only the cache is shared: each run has its own folder, spending cap and notes.
        workspace = Workspace(config.base, self._workspace.cache, on_success=self._workspace.on_success)
        experiment = Experiment(config, workspace, calibrations=load_calibrations())
        experiment.inputs = Inputs(self._corpus(config, workspace), list(self.rows.values()), None)
        self._check_identity(generator=experiment.generator)
        panel = experiment.evaluation.panel
        if deciding_graders(panel.manifest() if panel else {}) != deciding_graders(self._manifest["graders"]):
            raise RagbenchError("its graders have changed since")
        return experiment

    def _corpus(self, config: Config, workspace: Workspace) -> Corpus | None:
        """None where it has changed or is gone, which a generator on saved windows can do without."""
        try:
            if config.dataset:
                corpus = load_inputs(config, workspace).corpus
            else:
                corpus = load_corpus(config.corpus, config, workspace, config.base)
        except RagbenchError, OSError:
            return None
        return corpus if hash_corpus(corpus) == self._manifest["data"]["corpus"] else None

    def _check_identity(self, **parts: Searcher | Caller | None) -> None:
        """Hashes and names say what a part is. Its counts say only how much it has searched."""
        for role, part in parts.items():
            if part and not set(texts_in(part.identity)) <= set(texts_in(self._manifest["system"].get(role))):
                raise RagbenchError(f"its {role} has changed since")
