"""A sentence as its content words, each with its kind and with whether a negation reaches it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ragbench.text.polarity import is_negation, without_emphasis
from ragbench.text.words import STOP_WORDS, RunReader, is_pair, words

Kind = Literal["word", "name", "number", "pair", "negation", "comma", "turn"]

# A negation does not reach past these.
_TURNS = frozenset(
    "but however while because although though whereas so which who if unless when aber pero mais".split()
)  # noqa: SIM905
# Where one of these stands, capitals mark every noun, and say nothing of names.
_GERMAN = frozenset("der das und ist von nicht wird wurde den im ein eine".split())  # noqa: SIM905
_PIECE = re.compile(r"[,;:()，；：。（）]|(?:\d[,:](?=\d)|[^,;:()，；：。（）/–—-])+")


class Term(NamedTuple):
    word: str
    kind: Kind
    text: str  # as it was written


@dataclass(slots=True)
class Sentence:
    terms: list[Term]
    words: list[str]
    # Indexes of the terms that a negation reaches, and of those that one bears on directly.
    negated: set[int]
    denied: list[int]
    capitals_mark_names: bool


def read_sentence(text: str) -> Sentence:
    read = _TERMS.read(text)
    if all(term.kind != "negation" for term in read):
        terms = [term for term in read if term.kind not in ("turn", "comma")]
        return Sentence(terms, [term.word for term in terms], set(), [], _GERMAN.isdisjoint(text.split()))
    read = _TERMS.read(without_emphasis(text))
    terms = []
    negated: set[int] = set()
    denied: list[int] = []
    # In "no parking, music or terrace", the commas do not end the negation.
    closing = ("turn",) if " or " in text or ", and " in text else ("turn", "comma")
    clause_from, reach_from = 0, None
    for term in (*read, _END):
        if term.kind == "negation":
            reach_from = len(terms) if reach_from is None else reach_from
        elif term.kind not in ("turn", "comma"):
            terms.append(term)
        elif reach_from is not None and (term.kind in closing or reach_from == len(terms)):
            # Near the end of a clause, a negation also bears on what came before: "parking is not offered".
            negated.update(range(clause_from if len(terms) - reach_from <= 1 else reach_from, len(terms)))
            denied += [min(reach_from, len(terms) - 1)] if terms else []
            clause_from, reach_from = len(terms), None
        elif term.kind == "turn":
            clause_from = len(terms)
    return Sentence(terms, [term.word for term in terms], negated, denied, _GERMAN.isdisjoint(text.split()))


def _terms_of(run: str) -> Iterator[Term]:
    for piece in _PIECE.findall(run):
        if piece in ",;:()，；：。（）":
            yield Term(piece, "comma" if piece in ",，" else "turn", piece)
        text = piece.strip("\"'“”‘’.!?*_`[]{}")
        for word in words(piece):
            if is_negation(word):
                yield Term(word, "negation", text)
            elif word in _TURNS:
                yield Term(word, "turn", text)
            elif word not in STOP_WORDS:
                kind = _kind(word, text)
                yield Term(word, kind, word if kind == "pair" or len(text) > 30 else text)


def _kind(word: str, text: str) -> Kind:
    if word[0].isdigit():
        return "number"
    return "pair" if is_pair(word) else "name" if text[:1].isupper() else "word"


_TERMS = RunReader(_terms_of)
_END = Term("", "turn", "")
