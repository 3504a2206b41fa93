"""A sentence as its content words, each with its kind and with whether a negation reaches it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ragbench.text.polarity import is_negation, without_emphasis
from ragbench.text.words import STOP_WORDS, RunReader, is_pair, words

Kind = Literal["word", "name", "number", "pair", "negation", "comma", "turn"]

# A negation does not reach past these.
_TURNS = frozenset(
    words("but however while because although though whereas so which who if unless when aber pero mais")
)
_NEW_CLAUSE = re.compile(
    r"(?:,? and|,)(?= (?:it|its|they|their|he|she|we|you|the|there|is|are|has|have|does|do)\b)"
)
_PUNCTUATION = ",，;:()；：。（）"
_PIECE = re.compile(rf"[{_PUNCTUATION}]|(?:\d[,:](?=\d)|[^{_PUNCTUATION}/–—-])+")
_GERMAN = re.compile(r" (?:der|das|und|ist|von|nicht|wird|wurde|den|im|eine?) ")
# Comparing negations takes time for each pair of them, and no real sentence has more.
_MOST_NEGATIONS = 6


class Term(NamedTuple):
    word: str
    kind: Kind
    text: str  # as it was written


@dataclass(slots=True)
class Sentence:
    text: str
    terms: list[Term]
    words: list[str]
    # Indexes of the terms that a negation reaches, and of those that one bears on directly.
    negated: set[int] = field(default_factory=set)
    denied: list[int] = field(default_factory=list)

    @property
    def capitals_mark_names(self) -> bool:
        """In German they mark every noun, and in a heading every word."""
        return (
            not (_GERMAN.search(self.text) or self.text.istitle() or self.text.isupper())
            or len(self.words) < 3
        )


def read_sentence(text: str) -> Sentence:
    terms = [term for term in _TERMS.read(text) if term.kind != "comma" and term.kind != "turn"]
    if all(term.kind != "negation" for term in terms):
        return Sentence(text, terms, [term.word for term in terms])
    return _with_negations(text)


def _with_negations(text: str) -> Sentence:
    sentence = Sentence(text, [], [])
    # In "no parking, music or terrace", the commas do not end the negation.
    closing = ("turn",) if " or " in text else ("turn", "comma")
    clause_from, reach_from = 0, []
    for term in (*_TERMS.read(_NEW_CLAUSE.sub(";", without_emphasis(text))), Term("", "turn", "")):
        count = len(sentence.terms)
        if term.kind == "negation":
            reach_from.append(count)
        elif term.kind not in ("turn", "comma"):
            sentence.terms.append(term)
            sentence.words.append(term.word)
        elif reach_from and (term.kind in closing or reach_from[0] == count):
            # At the end of a clause, a negation also bears on what came before: "parking is not offered".
            sentence.negated.update(
                range(clause_from if count - reach_from[0] <= 1 else reach_from[0], count)
            )
            sentence.denied += sorted({min(index, count - 1) for index in reach_from if count > clause_from})
            clause_from, reach_from = count, []
        elif term.kind == "turn":
            clause_from = count
    del sentence.denied[_MOST_NEGATIONS:]
    return sentence


def _terms_of(run: str) -> Iterator[Term]:
    for piece in _PIECE.findall(run):
        if piece in _PUNCTUATION:
            yield Term(piece, "comma" if piece in ",，" else "turn", piece)
        text = piece.strip("\"'“”‘’.!?*_`[]{}|")
        found = words(piece)
        is_unspaced = any(map(is_pair, found))
        for word in found:
            if is_negation(word):
                yield Term(word, "negation", text)
            elif word in _TURNS:
                yield Term(word, "turn", text)
            elif word not in STOP_WORDS:
                yield Term(word, _kind(word, text), word if is_unspaced else text)


def _kind(word: str, text: str) -> Kind:
    if word[0].isdigit():
        return "number"
    return "pair" if is_pair(word) else "name" if text[:1].isupper() else "word"


_TERMS = RunReader(_terms_of)
