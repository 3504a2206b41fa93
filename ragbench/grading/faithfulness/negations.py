"""A negation that a claim adds to its source, or drops from it."""

from collections.abc import Iterator, Sequence

from ragbench.grading.faithfulness.alignment import NEAR, Conflict, agreement, places
from ragbench.grading.faithfulness.terms import Sentence
from ragbench.grading.faithfulness.vocabulary import soft_negations
from ragbench.text.polarity import opposites


def added_negations(claim: Sentence, sources: Sequence[Sentence]) -> Iterator[Conflict]:
    for first in claim.denied:
        at = _anchor(claim, first, sources[0])
        source = max(sources, key=lambda source: _best_agreement(claim, at, source))
        strength = _best_agreement(claim, at, source)
        if _denies_too(source, claim, at):
            continue
        if _is_firm(strength, claim, source):
            yield Conflict(at, "contradiction")
        elif not any(_denies_too(other, claim, at) for other in sources) and (
            strength >= 0 or _denials_about(claim, sources[0]) < len(claim.denied)
        ):
            yield Conflict(at, "negation")


def dropped_negations(claim: Sentence, sources: Sequence[Sentence]) -> Iterator[Conflict]:
    for source in sources:
        for first in source.denied:
            place = _anchor(source, first, claim)
            strength = _best_agreement(source, place, claim)
            if strength < 0 or _denies_too(claim, source, place):
                continue
            at = max(places(source.words[place], claim), key=lambda at: agreement(claim, at, source, place))
            if _is_affirmed(claim, at, sources, strength):
                continue
            if _is_firm(strength, claim, source):
                yield Conflict(at, "contradiction")
            elif strength > 0 and (strength > 1 or not claim.denied):
                yield Conflict(at, "negation")


def _denials_about(claim: Sentence, source: Sentence) -> int:
    """A negation in the source excuses one in the claim only when it bears on the claim's words."""
    said = set(claim.words)
    return sum(not said.isdisjoint(source.words[first : first + NEAR]) for first in source.denied)


def _anchor(denying: Sentence, first: int, other: Sentence) -> int:
    """The other sentence may lack the first word that is denied, and have the next."""
    shared = (at for at in (first, first + 1) if at in denying.negated and denying.words[at] in other.words)
    return next(shared, first)


def _best_agreement(claim: Sentence, at: int, source: Sentence) -> int:
    """-1 where the source lacks the term itself."""
    return max((agreement(claim, at, source, place) for place in places(claim.words[at], source)), default=-1)


def _denies_too(sentence: Sentence, denying: Sentence, at: int) -> bool:
    """Whether `sentence` has a negation of its own, in any form, for the one that `denying` has at `at`."""
    word, near = denying.words[at], denying.words[max(0, at - 1) : at + NEAR]
    own = set(sentence.words).difference(denying.words)
    exact = places(word, sentence)
    spots = exact or [index for index, other in enumerate(sentence.words) if other in near]
    before = {other for spot in spots for other in sentence.words[max(0, spot - NEAR) : spot]} & own
    around = before | ({other for spot in spots for other in sentence.words[spot : spot + NEAR]} & own)
    # A negation that both sentences have elsewhere is spoken for.
    elsewhere = {denying.words[other] for other in denying.denied if other not in (at - 1, at)}
    spare = {sentence.words[index] for index in sentence.denied} - elsewhere
    return (
        (bool(spare) and any(sentence.words[index] in near for index in sentence.negated))
        or not spare.isdisjoint(before if exact else around)
        or not soft_negations().isdisjoint(around)
        or not opposites(word).isdisjoint(own)
    )


def _is_affirmed(claim: Sentence, at: int, sources: Sequence[Sentence], strength: int) -> bool:
    """Whether the term also stands without a negation, in a place that suits the claim as well."""
    return any(
        place not in source.negated and agreement(claim, at, source, place) >= strength
        for source in sources
        for place in places(claim.words[at], source)
    )


def _is_firm(strength: int, claim: Sentence, source: Sentence) -> bool:
    return strength >= min(NEAR, len(claim.words) - 1, len(source.words) - 1)
