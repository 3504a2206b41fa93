"""An answer's own list of references, which says what its numbers and footnotes stand for."""

import re
from dataclasses import dataclass

_HEADING = re.compile(
    r"(?im)^[ \t#*_]{0,8}(?:sources?(?: used| cited)?|references?|citations?|works cited|bibliography"
    r"|footnotes|quellen?|références|fuentes?|referencias|参考(?:文献|资料|来源)?|来源|출처"
    r"|참고 ?(?:문헌|자료))[ \t*_:：]{0,6}$"
)
_ENTRY = re.compile(
    r"(?m)^[ \t*-]{0,6}(?:[\[【]\^?([^\[\]\n^]{1,40})\^?[\]】](:?)|(\d{1,3})[.)] |(?<=[*-] ))([^\n]*)"
)


@dataclass(frozen=True, slots=True)
class Reference:
    start: int
    end: int
    label: str | None
    text: str


def find_references(answer: str) -> list[Reference]:
    """The entries under a heading such as "Sources", and lines such as "[^1]: ..." or "[1] https://..."."""
    if "\n" not in answer:
        return []
    heading = _HEADING.search(answer)
    listed_to = heading.end() if heading else None
    references = []
    for entry in _ENTRY.finditer(answer):
        is_listed = listed_to is not None and 0 <= entry.start() - listed_to <= 8
        if is_listed or entry[2] or (entry[1] and entry.start() and "://" in entry[4]):
            references.append(Reference(*entry.span(), entry[1] or entry[3], entry[4].strip()))
            listed_to = entry.end() if is_listed else listed_to
    return references
