"""Whether an answer agrees with a reference."""

from ragbench.grading.correctness.verdict import grade_correctness, holds_reference, quotes_reference

__all__ = ["grade_correctness", "holds_reference", "quotes_reference"]
