"""The words of a claim that the window does not have, and how much each one adds."""

from collections.abc import Iterator
from itertools import pairwise

from ragbench.grading.faithfulness.terms import Sentence
from ragbench.grading.faithfulness.vocabulary import framing, general, synonyms
from ragbench.grading.faithfulness.window import ROOT, Window

REWORDING = 0.4
# Verbs and qualities are more often a writer's own than nouns are.
_QUALITY = 0.6
_QUALITY_ENDINGS = ("ed", "ing", "ive", "ful", "able", "ity", "ous")


def new_words(claim: Sentence, window: Window, asked: set[str]) -> Iterator[tuple[int, float]]:
    """The index of each such term, with a weight that is 1 for a plainly new word."""
    # An answer may borrow the question's words, but in "Yes, it is waterproof" they are all that it claims.
    borrowed = asked if set(claim.words) - asked - framing() else set()
    has_source = not window.places.keys().isdisjoint(claim.words)
    for at, term in enumerate(claim.terms):
        if term.word in window.places or term.word in framing() or term.kind == "number":
            continue
        if term.kind == "pair":
            weight = _pair_weight(claim, at, window)
        elif _is_respelled(claim, at, window):
            weight = 0.0
        elif _is_akin(term.word, window) or (has_source and term.word in general()):
            weight = REWORDING
        else:
            weight = (
                _QUALITY
                if has_source and term.kind == "word" and term.text.endswith(_QUALITY_ENDINGS)
                else 1.0
            )
        if weight:
            yield at, min(weight, REWORDING) if term.word in borrowed else weight


def _is_akin(word: str, window: Window) -> bool:
    return word[:ROOT] in window.roots or not window.places.keys().isdisjoint(synonyms().get(word, ()))


def _is_respelled(claim: Sentence, at: int, window: Window) -> bool:
    """Written as one word where the window has two, or the reverse, or abbreviated."""
    term = claim.terms[at]
    return (
        any(
            first + second in window.places
            for first, second in pairwise(claim.words[max(0, at - 1) : at + 2])
        )
        or any(
            (term.word[:cut], term.word[cut:]) in window.pairs
            for cut in range(2, min(len(term.word) - 1, 20))
        )
        or (term.kind == "name" and window.abbreviates(term))
    )


def _pair_weight(claim: Sentence, at: int, window: Window) -> float:
    """A pair that only straddles two known words is nothing new."""
    beside_known = any(word in window.places for word in claim.words[max(0, at - 1) : at + 2])
    new_characters = sum(character not in window.characters for character in claim.words[at])
    return new_characters / 2 or (0.0 if beside_known else REWORDING)
