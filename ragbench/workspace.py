"""What the parts of one command share."""

import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ragbench.cache import Cache
from ragbench.files import with_home
from ragbench.parallel import Pool, ray_cluster


@dataclass(slots=True)
class Workspace:
    """Lives in the driver only. `dataclasses.replace` gives a view that shares what was built."""

    # The config's folder, where its paths and Python modules are found.
    base: Path = field(default_factory=Path.cwd)
    cache: Cache = field(default_factory=Cache)
    cluster: Pool | None = None
    resume: bool = False
    dry_run: bool = False
    # Sentences for the reader of the report.
    notes: list[str] = field(default_factory=list)
    # By kind of work ("embeddings", "model calls"): how much came from the cache, and how much did not.
    reused: Counter[str] = field(default_factory=Counter)
    computed: Counter[str] = field(default_factory=Counter)
    # Run when the command has finished without an error.
    on_success: list[Callable[[], None]] = field(default_factory=list)
    # Run however it ends, to stop threads that would go on sending requests.
    on_close: list[Callable[[], object]] = field(default_factory=list)
    _built: dict[Hashable, Any] = field(default_factory=dict)
    _lock: threading.RLock = field(default_factory=threading.RLock)

    def path(self, name: str | Path) -> Path:
        return self.base / with_home(name)

    def note(self, sentence: str) -> None:
        with self._lock:
            if sentence not in self.notes:
                self.notes.append(sentence)

    def count(self, kind: str, *, reused: int = 0, computed: int = 0) -> None:
        with self._lock:
            self.reused[kind] += reused
            self.computed[kind] += computed

    def reuse(self) -> dict[str, dict[str, int]]:
        kinds = sorted({*self.reused, *self.computed})
        return {kind: {"reused": self.reused[kind], "computed": self.computed[kind]} for kind in kinds}

    def once[T](self, key: Hashable, build: Callable[[], T]) -> T:
        """Build something at most once in this command, however many settings need it."""
        with self._lock:
            if key in self._built:
                return self._built[key]
        # Built outside the lock, since building may start threads that count or take notes.
        built = build()
        with self._lock:
            return self._built.setdefault(key, built)


@contextmanager
def open_workspace(
    base: Path | None = None, *, ray: str | None = None, resume: bool = False, dry_run: bool = False
) -> Iterator[Workspace]:
    with closing(Cache()) as cache, ray_cluster(ray) if ray else nullcontext() as cluster:
        workspace = Workspace(base or Path.cwd(), cache, cluster, resume, dry_run)
        try:
            yield workspace
        finally:
            for stop in workspace.on_close:
                stop()
        for action in workspace.on_success:
            action()
