"""Refusing an option's value that is out of range."""

from ragbench.errors import RagbenchError

# In one draft, sample or round of labelling.
MOST_CASES = 10_000


def require_within(option: str, value: float | None, least: float, most: float) -> None:
    if value is not None and not least <= value <= most:
        raise RagbenchError(f"{option} must be from {least:,} to {most:,}, but is {value}.")
