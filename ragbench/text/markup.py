"""The parts of a Markdown answer that are not prose, and how to blank them without moving the rest."""

import re
from collections.abc import Iterable

Span = tuple[int, int]

IMAGE = r"!\[[^\[\]\n]{0,300}\]\([^\s()]{1,2000}\)"
_CODE = r"(?s)(```|~~~).*?(?:\1|\Z)|`[^`\n]{1,300}`"


def blank(text: str, spans: Iterable[Span]) -> str:
    """The text with spaces in place of each span."""
    pieces, position = [], 0
    for start, end in sorted(spans):
        if end > position:
            start = max(start, position)
            pieces += [text[position:start], " " * (end - start)]
            position = end
    return "".join([*pieces, text[position:]])


def code_spans(text: str) -> list[Span]:
    """Fenced blocks and inline code."""
    return [match.span() for match in re.finditer(_CODE, text)] if "`" in text or "~~~" in text else []
