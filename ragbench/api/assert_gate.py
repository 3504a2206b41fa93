"""`assert_gate`: a gate as a test."""

from typing import Any

from ragbench.api.gate import Gate, gate
from ragbench.api.run_result import Run
from ragbench.files import PathLike


def assert_gate(base: PathLike | Run, candidate: PathLike | Run, **options: Any) -> Gate:
    """Run `gate` with its options, and raise AssertionError with the whole report unless it passes."""
    __tracebackhide__ = True  # pytest then shows the caller's line
    result = gate(base, candidate, **options)
    if result["verdict"] != "pass":
        raise AssertionError(str(result))
    return result
