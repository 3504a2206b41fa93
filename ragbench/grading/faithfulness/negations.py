"""A negation that a claim adds to its source, or drops from it."""

from collections.abc import Iterator, Sequence

from ragbench.grading.faithfulness.alignment import NEAR, Conflict, agreement, places
from ragbench.grading.faithfulness.terms import Sentence
from ragbench.grading.faithfulness.vocabulary import soft_negations
from ragbench.text.polarity import opposites


def added_negations(claim: Sentence, sources: Sequence[Sentence]) -> Iterator[Conflict]:
    for at in claim.denied:
        source = max(sources, key=lambda source: _best_agreement(claim, at, source))
        strength = _best_agreement(claim, at, source)
        if _denies_too(source, claim, at):
            continue
        if _is_firm(strength, claim, source):
            yield Conflict(at, "contradiction")
        elif not any(_denies_too(other, claim, at) for other in sources) and (
            strength > 0 or len(sources[0].denied) < len(claim.denied)
        ):
            yield Conflict(at, "negation")


def dropped_negations(claim: Sentence, sources: Sequence[Sentence]) -> Iterator[Conflict]:
    for source in sources:
        for place in source.denied:
            # The claim may have left out the first word that the source denies, and kept the next.
            place = next(
                (
                    one
                    for one in (place, place + 1)
                    if one in source.negated and source.words[one] in claim.words
                ),
                place,
            )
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


def _best_agreement(claim: Sentence, at: int, source: Sentence) -> int:
    """-1 where the source lacks the term itself."""
    return max((agreement(claim, at, source, place) for place in places(claim.words[at], source)), default=-1)


def _denies_too(sentence: Sentence, denying: Sentence, at: int) -> bool:
    """Whether `sentence` has a negation of its own, in any form, for the one that `denying` has at `at`."""
    word, near = denying.words[at], denying.words[max(0, at - 1) : at + NEAR]
    around = {
        other
        for place in places(word, sentence)
        or [index for index, one in enumerate(sentence.words) if one in near]
        for other in sentence.words[max(0, place - NEAR) : place + NEAR]
    }
    own = set(sentence.words).difference(denying.words)
    # A negation that both sentences have elsewhere is spoken for.
    spare = [
        index
        for index in sentence.denied
        if sentence.words[index] not in (denying.words[other] for other in denying.denied if other != at)
    ]
    return (
        (bool(spare) and any(sentence.words[index] in near for index in sentence.negated))
        or any(sentence.words[index] in around - set(denying.words) for index in spare)
        or not soft_negations().isdisjoint(own & around)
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
