"""Evaluate RAG systems: retrieval and generation scored apart, with citations and figures checked in code."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ragbench.errors import RagbenchError

if TYPE_CHECKING:
    from ragbench.api.assert_gate import assert_gate
    from ragbench.api.calibrate import calibrate
    from ragbench.api.canary import canary
    from ragbench.api.check import check
    from ragbench.api.compare import compare
    from ragbench.api.demo import demo
    from ragbench.api.draft import draft
    from ragbench.api.drift import drift
    from ragbench.api.export import export
    from ragbench.api.gate import gate
    from ragbench.api.init import init
    from ragbench.api.label import label
    from ragbench.api.pairwise import pairwise
    from ragbench.api.report import report
    from ragbench.api.run import run
    from ragbench.api.sample import sample
    from ragbench.api.schema import schema
    from ragbench.api.score import score
    from ragbench.api.sweep import sweep
    from ragbench.api.validate import validate

__version__ = "0.2.0"

__all__ = [
    "RagbenchError",
    "assert_gate",
    "calibrate",
    "canary",
    "check",
    "compare",
    "demo",
    "draft",
    "drift",
    "export",
    "gate",
    "init",
    "label",
    "pairwise",
    "report",
    "run",
    "sample",
    "schema",
    "score",
    "sweep",
    "validate",
]


def __getattr__(name: str) -> Any:
    # Each verb loads at first use, so that importing the package costs nothing.
    if name in __all__:
        return getattr(import_module(f"ragbench.api.{name}"), name)
    raise AttributeError(f"module 'ragbench' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
