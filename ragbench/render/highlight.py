"""Text cut into pieces by the marks on it. This happens here, since browsers do not count in code points."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ragbench.model import Json

# A longer stretch with no change of marks keeps only its two ends.
_LONGEST_PIECE = 4000

# The text, the kinds of mark on it (CSS classes), and what they have to say.
Piece = tuple[str, str, str]


class Mark(NamedTuple):
    start: int
    end: int
    kind: str  # gold, citation, fault or unsupported
    note: str = ""


def pieces(text: str, marks: Sequence[Mark]) -> list[Piece]:
    """Cut `text` wherever a mark starts or ends. Marks may overlap."""
    if not marks:
        return _shortened(text, "", "")
    starting = defaultdict(list)
    cuts = {0, len(text)}
    for mark in marks:
        if 0 <= mark.start < min(mark.end, len(text)):
            starting[mark.start].append(mark)
            cuts |= {mark.start, min(mark.end, len(text))}
    result: list[Piece] = []
    active: list[Mark] = []
    for start, end in pairwise(sorted(cuts)):
        active = [mark for mark in active if mark.end > start] + starting[start]
        kinds = " ".join(dict.fromkeys(mark.kind for mark in active))
        note = "\n".join(dict.fromkeys(mark.note for mark in active if mark.note))
        result += _shortened(text[start:end], kinds, note)
    return result


def _shortened(text: str, kinds: str, note: str) -> list[Piece]:
    kept = _LONGEST_PIECE * 2 // 5
    if len(text) <= _LONGEST_PIECE:
        return [(text, kinds, note)]
    gap = f" … {len(text) - 2 * kept:,} characters not shown … "
    return [(text[:kept], kinds, note), (gap, "gap", ""), (text[-kept:], kinds, note)]


def answer_pieces(case: Json) -> list[Piece]:
    """A saved case's answer, with its citations, its faults and its unsupported sentences."""
    details = case.get("details", {})
    marks = [
        Mark(claim["start"], claim["end"], "unsupported", "Not supported by the window")
        for claim in details.get("faithfulness", ())
        if claim.get("start") is not None and claim.get("supported") is False
    ]
    marks += [
        Mark(citation["start"], citation["end"], "citation", f"Cites passage {citation['passage'] + 1}")
        for citation in details.get("citations_resolve", ())
        if citation.get("start") is not None and citation.get("passage") is not None
    ]
    marks += [
        Mark(fault["start"], fault["end"], "fault", fault["message"]) for fault in case.get("faults", ())
    ]
    return pieces(case.get("answer") or "", marks)


def passage_pieces(case: Json, index: int) -> list[Piece]:
    """The passage at `index` of a saved case's window, with the gold in it."""
    marks = [
        Mark(mark["start"], mark["end"], "gold", "Gold evidence")
        for mark in case.get("gold_marks", ())
        if mark["passage"] == index
    ]
    return pieces(case["contexts"][index].get("text") or "", marks)
