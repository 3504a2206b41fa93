"""Citation markers, as models write them."""

import re


def without_citations(answer: str) -> str:
    """The answer with its citation markers blanked, so that every offset still holds."""
    pattern = r"(?i)[\[【]\^?\d[\d,\s–-]*[\]】]|\b(?:source|passage)s? \d+\b"
    return re.sub(pattern, lambda match: " " * len(match[0]), answer)
