"""A model's outputs for many inputs, each computed at most once."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import batched
from typing import Any, Protocol

import numpy as np

from ragbench.cache import digest
from ragbench.errors import RagbenchError
from ragbench.progress import progress
from ragbench.retrieval.models.output import Input, Output
from ragbench.workspace import Workspace

Compute = Callable[[Iterable[Input]], Iterable[Output]]

_SAVED_EVERY = 16


class Inputs(Protocol):
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Input]: ...


class Outputs:
    """One row for each input. The times are those of when each was computed."""

    def __init__(self, count: int) -> None:
        self.values = np.empty((count, 0), np.float32)
        self.cut = np.zeros(count, bool)
        self.milliseconds = np.zeros(count, np.float32)

    def fill(self, rows: list[int], output: Output) -> None:
        if not self.values.size:
            self.values = np.empty((len(self.cut), len(output.values)), np.float32)
        check_width(len(output.values), self.values)
        for row in rows:
            self.values[row], self.cut[row], self.milliseconds[row] = output


def check_width(width: int, vectors: np.ndarray) -> None:
    if width != vectors.shape[1]:
        raise RagbenchError("The model's vectors differ in length. If it was replaced, set a new `revision`.")


def cached_outputs(
    kind: str,
    model: Any,
    inputs: Inputs,
    compute: Compute,
    workspace: Workspace,
    *,
    placeholders: bool = False,
) -> Outputs:
    """`model` holds all that an output depends on, beside its input. Outputs are saved as they complete.

    With `placeholders`, `compute` only counts the work: nothing is saved, and each row is one number.
    """
    table, prefix = Outputs(len(inputs)), f"{kind}:{digest(model)}:"
    asked: deque[str] = deque()
    waiting: dict[str, list[int]] = {}
    unsaved: dict[str, bytes] = {}

    def fill(rows: list[int], output: Output) -> None:
        table.fill(rows, output._replace(values=output.values[:1]) if placeholders else output)
        advance(len(rows))

    def save() -> None:
        if unsaved and not placeholders:
            workspace.cache.put_many(unsaved)
        unsaved.clear()

    def missing() -> Iterator[Input]:
        for batch in batched(enumerate(inputs), 2000):
            keys = [prefix + digest(each) for _, each in batch]
            save()
            saved, fresh = workspace.cache.get_many(keys), []
            for (row, each), key in zip(batch, keys, strict=True):
                if key in saved:
                    fill([row], Output.unpack(saved[key]))
                elif key in waiting:
                    waiting[key].append(row)
                else:
                    waiting[key] = [row]
                    asked.append(key)
                    fresh.append(each)
            yield from fresh

    computed = 0
    with progress(kind.capitalize(), len(inputs)) as advance:
        try:
            for output in compute(missing()):
                if not np.isfinite(output.values).all():
                    raise RagbenchError("The model returned values that are not numbers (NaN or infinity).")
                key = asked.popleft()
                fill(waiting.pop(key), output)
                unsaved[key] = output.pack()
                if (computed := computed + 1) % _SAVED_EVERY == 0:
                    save()
        finally:
            save()
    workspace.count(kind, reused=len(inputs) - computed, computed=computed)
    return table
