"""How well a place in one sentence suits a word of another."""

from dataclasses import dataclass
from typing import Literal

from ragbench.grading.faithfulness.terms import Sentence

NEAR = 3


@dataclass(frozen=True, slots=True)
class Conflict:
    """A term of a claim that goes against the window. All but a `contradiction` may be a turn of phrase."""

    at: int
    signal: Literal["contradiction", "negation", "doubt", "substitution", "field", "field_in_prose"]


def agreement(claim: Sentence, at: int, source: Sentence, place: int) -> int:
    """How many of a term's neighbours stand on the same side of a place in the source."""
    before, after = claim.words[max(0, at - NEAR) : at], claim.words[at + 1 : at + 1 + NEAR]
    return len(set(before).intersection(source.words[max(0, place - NEAR) : place])) + len(
        set(after).intersection(source.words[place + 1 : place + 1 + NEAR])
    )


def fit(claim: Sentence, at: int, source: Sentence, place: int) -> int:
    """`agreement`, with the next word on each side counted twice, and one more for a similar sentence."""
    left = claim.words[at - 1 : at] == source.words[place - 1 : place]
    right = claim.words[at + 1 : at + 2] == source.words[place + 1 : place + 2]
    near = agreement(claim, at, source, place)
    others = set(claim.words) - {claim.words[at]}
    return (
        near + (left + right if near else 0) + (len(others.intersection(source.words)) >= 0.6 * len(others))
    )


def places(word: str, sentence: Sentence) -> list[int]:
    return (
        [index for index, other in enumerate(sentence.words) if other == word]
        if word in sentence.words
        else []
    )
