"""A name, a number or an opposite that stands in a claim where its source has another."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from ragbench.grading.faithfulness.alignment import Conflict, agreement, fit, places
from ragbench.grading.faithfulness.terms import Sentence, Term
from ragbench.grading.faithfulness.vocabulary import framing, general, synonyms
from ragbench.grading.faithfulness.window import Window
from ragbench.text.polarity import opposites

# By kind of swap, how much better the rival's place must fit for a doubt, and for a contradiction.
_LEADS = {"opposite": (1, 3), "name": (2, 5), "number": (2, 4), "exchange": (3, 4)}
# With more, the source is a table or a list, where neighbours say little.
_MOST_RIVALS = 25


def swaps(claim: Sentence, sources: Sequence[Sentence], window: Window) -> Iterator[Conflict]:
    joined = [True, *(pair in window.pairs for pair in pairwise(claim.words)), True]
    for at, term in enumerate(claim.terms):
        if joined[at] and joined[at + 1] and term.word in sources[0].words:
            continue
        if not joined[at] and term.kind == "name" and _breaks_name(claim, at, window):
            yield Conflict(at, "doubt")
        alike, opposed = _rival_kind(term, at, window), window.places.keys() & opposites(term.word, term.text)
        if alike or opposed:
            found = [
                (fit(claim, at, source, place), kind, term.word in source.words)
                for source in (*sources, *_opposing(term, opposed, claim, window))
                for place in _rival_places(source, alike, opposed)
                if (kind := _kind_of_swap(claim, at, source, place, window))
            ]
            if found:
                yield from _verdict(claim, at, *max(found), window)


def _verdict(
    claim: Sentence, at: int, rival_fit: int, kind: str, has_both: bool, window: Window
) -> Iterator[Conflict]:
    term, (doubtful, firm) = claim.terms[at], _LEADS[kind]
    firm = min(firm, len(claim.words) + 1)
    # A summary often names the subject of a text where its source sentence has "he" or another name.
    holders = window.places.get(term.word, [])
    if term.kind == "name":
        doubtful += 2 if any(map(window.is_heading, holders[:3])) else len(holders) > 3
    if rival_fit < min(firm, doubtful) and kind != "opposite":
        return
    own = _own_fit(claim, at, window)
    # A source that has both may only have put them in another order.
    doubtful += 2 * (kind in ("name", "number") and has_both)
    if rival_fit - max(own, 0) >= firm:
        yield Conflict(at, "contradiction")
    elif rival_fit - (own if kind == "opposite" else max(own, 0)) >= doubtful:
        yield Conflict(at, "doubt")


def _opposing(term: Term, opposed: set[str], claim: Sentence, window: Window) -> list[Sentence]:
    """For a word that the window lacks, the sentences that have its opposite beside words of the claim."""
    if term.word in window.places or term.word in framing():
        return []
    found = [window.holders(word, claim.words)[0] for word in sorted(opposed)]
    return [
        window.sentence(index)
        for index in found
        if len(set(claim.words).intersection(window.words[index])) > 1
    ]


def _own_fit(claim: Sentence, at: int, window: Window) -> int:
    """How well the term suits the best place where the window has it; -1 if there is none."""
    word = claim.words[at]
    holders = map(window.sentence, window.holders(word, claim.words))
    return max(
        (fit(claim, at, holder, place) for holder in holders for place in places(word, holder)), default=-1
    )


def _rival_kind(term: Term, at: int, window: Window) -> str | None:
    """Any other name may have stood in a name's place, and any other number in a number's."""
    if term.kind == "name":
        return "name" if _is_name(term, at, window) and not window.abbreviates(term) else None
    # The figure check judges times, and numbers that the window lacks, which may be rounded or worked out.
    is_ours = (
        term.kind == "number" and ":" not in term.text and (term.word in window.places or term.text.isalpha())
    )
    return "number" if is_ours else None


def _rival_places(source: Sentence, alike: str | None, opposed: set[str]) -> list[int]:
    found = [
        place for place, other in enumerate(source.terms) if other.kind == alike or other.word in opposed
    ]
    return found if len(found) <= _MOST_RIVALS else []


def _kind_of_swap(claim: Sentence, at: int, source: Sentence, place: int, window: Window) -> str | None:
    term, rival = claim.terms[at], source.terms[place]
    if rival.word == term.word or rival.word in synonyms().get(term.word, ()):
        return None
    if rival.word in opposites(term.word, term.text):
        is_turned = (at in claim.negated) == (place in source.negated)
        kind = "opposite" if is_turned and not _has_like_word(claim, at, source, rival) else None
    elif term.kind == "name":
        is_same_thing = not window.pairs.isdisjoint({(term.word, rival.word), (rival.word, term.word)})
        is_same_thing |= _is_respelling(claim, at, rival)
        kind = (
            "name"
            if _is_name(rival, place, window) and (rival.word in claim.words or not is_same_thing)
            else None
        )
    else:
        kind = "number"
    # A word that the claim holds too was moved and not replaced, unless the two changed places.
    if kind and claim.words.count(rival.word) >= source.words.count(rival.word):
        return "exchange" if term.word in source.words else None
    return kind


def _has_like_word(claim: Sentence, at: int, source: Sentence, rival: Term) -> bool:
    """Whether the source has both sides, and the claim's word rewords one: "improve" for "better"."""
    word = claim.words[at]
    like = opposites(rival.word).difference(opposites(word), claim.words)
    return any(
        other in like and agreement(claim, at, source, place) for place, other in enumerate(source.words)
    )


def _is_respelling(claim: Sentence, at: int, rival: Term) -> bool:
    """`Senator` for "Sen.", `Super Bowl` for "Superbowl"."""
    joined = map("".join, pairwise(claim.words[max(0, at - 1) : at + 2]))
    return rival.word in joined or (len(rival.word) == 3 and claim.words[at].startswith(rival.word))


def _breaks_name(claim: Sentence, at: int, window: Window) -> bool:
    """Whether two words of the window, which never meet there, are joined into one name: "Santa Goleta"."""
    first, second = claim.terms[at - 1 : at + 1]
    if not (
        _is_name(first, at - 1, window)
        and claim.capitals_mark_names
        and first.kind == second.kind == "name"
        and f"{first.text} {second.text}" in claim.text
    ):
        return False
    held = [set(window.places.get(term.word, ())) for term in (first, second)]
    return all(held) and held[0].isdisjoint(held[1]) and "'" not in first.text and "’" not in first.text


def _is_name(term: Term, at: int, window: Window) -> bool:
    """A sentence's first word has a capital either way."""
    if term.kind != "name" or term.word in framing():
        return False
    return at > 0 or not (term.word in general() or term.word in window.in_lower_case)
