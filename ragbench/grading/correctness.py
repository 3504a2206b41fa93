"""Whether an answer agrees with a reference."""

from collections.abc import Sequence

from ragbench.model import Grade, Row
from ragbench.text.words import content_words, words


def grade_correctness(row: Row) -> dict[str, Grade]:
    return {"correctness": Grade(float(holds_reference(row.answer or "", row.references)))}


def holds_reference(text: str, references: Sequence[str], question: str = "") -> bool:
    held = set(words(text))
    return any(held.issuperset(content_words(reference) or words(reference)) for reference in references)


def quotes_reference(text: str, references: Sequence[str]) -> bool:
    held = f" {' '.join(words(text))} "
    return any(f" {' '.join(words(reference))} " in held for reference in references)
