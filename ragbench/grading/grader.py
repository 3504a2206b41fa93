"""What the pipeline knows of a grader."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from ragbench.cache import digest
from ragbench.model import Grade, Json, Row


@dataclass(frozen=True, slots=True)
class Grader:
    # All that changes its scores and nothing else: name, version, settings, model, prompt hash.
    identity: Json
    # Grades by metric name. It is called only on rows that have an answer and that the metric applies to.
    grade: Callable[[Row], dict[str, Grade]]
    # `code` runs in worker processes, so it must pickle. `model` uses every core by itself.
    # `judge` runs in the driver's threads.
    kind: Literal["code", "model", "judge"] = "code"
    # The score from which an answer counts as passing.
    threshold: float = 0.5

    @property
    def fingerprint(self) -> str:
        return digest(self.identity, self.threshold)[:16]
