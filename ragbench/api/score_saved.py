"""What `score` takes over from a saved run that it grades again."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ragbench.config import IN_MEMORY, Config
from ragbench.errors import RagbenchError
from ragbench.formats.run_folder import CASES, SavedRun, is_run, open_run
from ragbench.metrics import METRICS
from ragbench.model import Corpus, Json, Row
from ragbench.pipeline.inputs import as_path, load_corpus, read_cases
from ragbench.pipeline.window import WindowRule
from ragbench.retrieval.documents import hash_corpus
from ragbench.workspace import Workspace

# The keys that say how to grade. A saved run passes on only the offline ones: the others can call out.
_OFFLINE_KEYS = ("citations", "graders")
_GRADING_KEYS = (*_OFFLINE_KEYS, "judge", "assert", "threshold", "max_cost")


@dataclass(frozen=True, slots=True)
class EarlierRun:
    saved: SavedRun

    @classmethod
    def of(cls, source: Any) -> EarlierRun | None:
        """A run's own `cases.jsonl` stands for the run, unless it was edited: then it is a file of rows."""
        if is_run(source):
            return cls(open_run(source))
        path = as_path(source)
        if path is None or path.name != CASES:
            return None
        try:
            saved = open_run(path.parent)
            next(saved.cases())
        except RagbenchError:
            return None
        return cls(saved)

    @property
    def manifest(self) -> Json:
        return self.saved.summary["manifest"]

    @property
    def has_answers(self) -> bool:
        """Also where every answer failed, which the rows alone do not show."""
        return bool(self.manifest["graders"])

    def default_config(self) -> Json:
        written = self.manifest["written"]
        return {"name": self.saved.summary["name"]} | {k: written[k] for k in _OFFLINE_KEYS if k in written}

    def window(self, k: int | None, workspace: Workspace) -> WindowRule | None:
        """The new window, or None where the run keeps its own."""
        if k is None or k == self.manifest["k"]:
            return None
        if self.has_answers and (self.manifest["k"] or self.manifest["budget"]):
            workspace.note(
                f"The answers were given from the saved windows, so those stay in place of k = {k}."
            )
            return None
        return WindowRule(k)

    def measure_names(self, k: int | None) -> list[str]:
        names = [name for name in self.saved.summary["metrics"] if name not in METRICS]
        return [*names, f"recall@{k}"] if names and k else names

    def cases(self, cases: Any, config: Config) -> list[Row]:
        """Another run lends its labels only, and a subset stays one."""
        labelled = read_cases(cases, config.input)
        if not is_run(cases) and self.manifest["subset"] is None:
            return labelled
        by_id = {case.id: case for case in labelled}
        return [by_id.get(row.id, row) for row in self.saved.rows()]

    def corpus(self, config: Config, workspace: Workspace) -> Corpus | None:
        """The run's own corpus, if it is still there unchanged."""
        source = self.manifest["settings"]["corpus"]
        if source in (None, IN_MEMORY) or not (path := Path(self.manifest["base"]) / source).exists():
            return None
        documents = load_corpus(path, config, workspace)
        return documents if hash_corpus(documents) == self.manifest["data"]["corpus"] else None

    def note_unused_graders(self, workspace: Workspace) -> None:
        if any(self.manifest["settings"][key] for key in ("judge", "assert")):
            workspace.note(
                "The saved run's judge and assertions were not used. "
                f"To use them, add --config {self.saved.path}."
            )

    def origin(self, config: Config) -> Json:
        """For the manifest: the run's account of its system, with this command's way of grading."""
        origin: Json = {key: self.manifest.get(key) for key in ("base", "subset", "depth", "system", "data")}
        for block, grading in (("settings", config.as_json()), ("written", config.as_written())):
            origin[block] = {k: value for k, value in self.manifest[block].items() if k not in _GRADING_KEYS}
            origin[block] |= {key: grading[key] for key in _GRADING_KEYS if key in grading}
        return origin
