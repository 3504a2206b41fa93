"""The errors that end a command, and the wording that they share."""

from collections.abc import Iterable, Sequence
from importlib.util import find_spec


class RagbenchError(Exception):
    """Bad input or configuration. The message says where, what was found and what to do.

    It ends the command with exit code 2. Any other exception inside one case fails that case alone.
    """


class CaseError(Exception):
    """One case failed, for a reason that the message gives in full. The run goes on."""


def describe(error: BaseException) -> str:
    """An exception as the text that is saved with its case."""
    text = str(error) if isinstance(error, CaseError) else f"{type(error).__name__}: {error}"
    # A file name in the message may hold lone surrogates, which JSON cannot.
    return text.encode(errors="backslashreplace").decode()


def nearest(word: str, choices: Iterable[str]) -> str:
    """The hint ` (nearest: "faq_17")`, or nothing when no choice is close."""
    from difflib import get_close_matches

    matches = get_close_matches(word, list(choices), n=1)
    return f' (nearest: "{matches[0]}")' if matches else ""


def some_of(items: Sequence[object], most: int = 5) -> str:
    """`a, b, c and 12 more`."""
    shown = ", ".join(str(item) for item in items[:most])
    return f"{shown} and {len(items) - most:,} more" if len(items) > most else shown


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 case`, `1,200 cases`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def require_extra(extra: str, module: str, purpose: str) -> None:
    """Refuse, with the install command, when an optional dependency is absent. Imports nothing."""
    if find_spec(module) is None:
        raise RagbenchError(
            f'{purpose} needs the "{extra}" extra. In the ragbench folder, run: pip install ".[{extra}]"'
        )
