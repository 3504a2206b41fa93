"""A toy application for own-app.yaml. It shows what your functions are given, and what they return."""

import re
from pathlib import Path

CORPUS = Path(__file__).parent.parent / "fixtures" / "corpus"


def long_words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower()))


PARAGRAPHS = [
    (path.relative_to(CORPUS).as_posix(), paragraph, long_words(paragraph))
    for path in sorted(CORPUS.rglob("*.md"))
    for paragraph in path.read_text(encoding="utf-8").split("\n\n")
]


def search(question: str, k: int) -> list[dict[str, str]]:
    """The best passages first. Their text is what a quote label is matched against."""
    asked = long_words(question)
    ranked = sorted(PARAGRAPHS, key=lambda entry: -len(asked & entry[2]))
    return [{"doc": doc, "text": text} for doc, text, words in ranked[:k] if asked & words]


def answer(question: str, passages: list[dict[str, str]], paragraphs: int) -> str:
    """`paragraphs` comes from the config's `params`."""
    cited = [f"{passage['text']} [{number}]" for number, passage in enumerate(passages[:paragraphs], 1)]
    return "\n".join(cited) or "I don't know."
