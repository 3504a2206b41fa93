"""Finished settings in the cache. Runs are large, so a config keeps only its latest."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ragbench.api.sweep_job import FILES, is_self_contained, read_files, write_files
from ragbench.cache import Cache, digest
from ragbench.pipeline.experiment import Experiment
from ragbench.pipeline.sweep_search import SharedSearch
from ragbench.retrieval.reuse import code_version

_CONTENT = "content"
_MOST_BYTES = 50_000_000


@dataclass(frozen=True, slots=True)
class Slot:
    """A config's place in the cache. `content` is a hash of all that its run comes from."""

    cache: Cache
    prefix: str
    content: bytes

    def restore(self, folder: Path) -> bool:
        found = self.cache.get_many(self.prefix + name for name in (*FILES, _CONTENT))
        is_whole = found.pop(self.prefix + _CONTENT, None) == self.content and len(found) == len(FILES)
        if is_whole:
            write_files(folder, {name: found[self.prefix + name] for name in FILES})
        return is_whole

    def keep(self, folder: Path) -> None:
        if sum((folder / name).stat().st_size for name in FILES) <= _MOST_BYTES:
            entries = read_files(folder) | {_CONTENT: self.content}
            self.cache.put_many({self.prefix + name: entry for name, entry in entries.items()})


def slot_of(experiment: Experiment, search: SharedSearch | None, context: Any) -> Slot | None:
    """None where the run depends on more than content: on the user's code, or on model calls."""
    searched = search and search.searcher.content
    if not is_self_contained(experiment) or (search and not searched):
        return None
    config, inputs, workspace = experiment.config, experiment.inputs, experiment.workspace
    data = workspace.once(("data", id(inputs)), lambda: digest(inputs.corpus_hash, inputs.cases))
    content = digest(
        code_version(),
        data,
        experiment.subset,
        experiment.calibrations,
        config.as_written(),
        searched,
        context,
    )
    return Slot(workspace.cache, f"setting:{digest(config.as_json(), config.base)}:", content.encode())
