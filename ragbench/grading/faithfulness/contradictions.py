"""Where a claim says what its source says, but for one word that changes the meaning."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from ragbench.grading.faithfulness.terms import Sentence, Term, read_sentence
from ragbench.grading.faithfulness.vocabulary import framing, general, soft_negations, synonyms
from ragbench.grading.faithfulness.window import Window
from ragbench.model import Passage
from ragbench.text.polarity import contradict, rivals
from ragbench.text.sentences import sentence_spans

# A signal's name, and the index of the claim's term that it concerns.
Finding = tuple[str, int]

_NEAR = 3


def contradictions(claim: Sentence, sources: Sequence[Sentence], window: Window) -> Iterator[Finding]:
    if sources:
        yield from _added_negations(claim, sources, window)
        yield from _dropped_negations(claim, sources)
        yield from _swaps(claim, sources, window)
    yield from _flags(claim, window)


def _agreement(claim: Sentence, at: int, source: Sentence, place: int) -> int:
    """How many of a term's neighbours stand on the same side of a place in the source."""
    before, after = claim.words[max(0, at - _NEAR) : at], claim.words[at + 1 : at + 1 + _NEAR]
    return len(set(before).intersection(source.words[max(0, place - _NEAR) : place])) + len(
        set(after).intersection(source.words[place + 1 : place + 1 + _NEAR])
    )


def _best_agreement(claim: Sentence, at: int, source: Sentence) -> int:
    """The same, where the source holds the term itself; -1 where it does not."""
    return max(
        (_agreement(claim, at, source, place) for place in _places(claim.words[at], source)), default=-1
    )


def _places(word: str, sentence: Sentence) -> list[int]:
    return [index for index, other in enumerate(sentence.words) if other == word]


def _denies_too(sentence: Sentence, denying: Sentence, at: int) -> bool:
    """Whether `sentence` has a negation of its own, in any form, for the one that `denying` has at `at`."""
    word, near = denying.words[at], denying.words[max(0, at - 1) : at + _NEAR]
    own = set(sentence.words).difference(denying.words)
    return (
        len(sentence.denied) >= len(denying.denied)
        or any(sentence.words[index] in near for index in sentence.negated)
        or not own.isdisjoint(soft_negations())
        or any(contradict(word, other) for other in own)
    )


def _is_firm(agreement: int, *sentences: Sentence) -> bool:
    return agreement >= min(_NEAR, *(len(sentence.words) - 1 for sentence in sentences))


def _added_negations(claim: Sentence, sources: Sequence[Sentence], window: Window) -> Iterator[Finding]:
    for at in claim.denied:
        if any(word in flag.words for flag in window.flags for word in claim.words):
            continue
        source = max(sources, key=lambda source: _best_agreement(claim, at, source))
        if _denies_too(source, claim, at):
            continue
        agreement = _best_agreement(claim, at, source)
        if _is_firm(agreement, claim, source):
            yield "add_firm", at
        elif not any(_denies_too(other, claim, at) for other in sources):
            yield "add" if agreement >= 0 else "add_weak", at


def _dropped_negations(claim: Sentence, sources: Sequence[Sentence]) -> Iterator[Finding]:
    for source in sources:
        for place in source.denied:
            agreement = _best_agreement(source, place, claim)
            if agreement < 0 or _denies_too(claim, source, place):
                continue
            at = claim.words.index(source.words[place])
            affirmed = any(
                _agreement(claim, at, other, index) >= agreement and index not in other.negated
                for other in sources
                for index in _places(claim.words[at], other)
            )
            if not affirmed and _is_firm(agreement, claim, source):
                yield "drop_firm", at
            elif not affirmed and agreement > 0:
                yield "drop", at


def _swaps(claim: Sentence, sources: Sequence[Sentence], window: Window) -> Iterator[Finding]:
    words = claim.words
    joined = [True, *(pair in window.pairs for pair in pairwise(words)), True]
    first = set(sources[0].words)
    for at, term in enumerate(claim.terms):
        if joined[at] and joined[at + 1] and term.word in first:
            continue
        own = max(_best_agreement(claim, at, source) for source in sources)
        found = [
            (kind != "word", lead, kind)
            for source in sources
            for place in _rival_places(claim, at, source)
            if (kind := _conflict(claim, at, source, place, window))
            and (
                lead := _agreement(claim, at, source, place)
                + _fills_slot(claim, at, source, place)
                - max(own * 2, 0)
            )
            > 0
        ]
        if found:
            _, lead, kind = max(found)
            if lead >= min(4, len(words)):
                yield f"{kind}_firm", at
            elif kind != "word":
                yield f"{kind}{min(lead, 2)}", at


def _fills_slot(claim: Sentence, at: int, source: Sentence, place: int) -> bool:
    return (at == 0 or claim.words[at - 1] == source.words[place - 1]) and (
        claim.words[at + 1 : at + 2] in ([], source.words[place + 1 : place + 2])
    )


def _conflict(claim: Sentence, at: int, source: Sentence, place: int, window: Window) -> str | None:
    term, rival = claim.terms[at], source.terms[place]
    if rival.word == term.word or rival.word in synonyms().get(term.word, ()):
        return None
    # A word that the claim also holds was moved and not replaced, unless the two changed places.
    if claim.words.count(rival.word) >= source.words.count(rival.word) and not _fills_slot(
        claim, at, source, place
    ):
        return None
    if contradict(term.word, rival.word):
        return "opposite" if (at in claim.negated) == (place in source.negated) else None
    if (term.word, rival.word) in window.pairs or (rival.word, term.word) in window.pairs:
        return None
    if term.kind == rival.kind == "number":
        return (
            "number" if ":" not in term.text and (term.word in window.places or term.text.isalpha()) else None
        )
    if _is_name(term) and _is_name(rival) and (at or place or term.word not in window.places or True):
        return "name" if not window.abbreviates(term) else None
    return "word" if term.kind == rival.kind and _fills_slot(claim, at, source, place) else None


def _is_name(term: Term) -> bool:
    return term.kind == "name" and term.word not in framing() and term.word not in general()


def _rival_places(claim: Sentence, at: int, source: Sentence) -> list[int]:
    """The places in the source that could hold what the term replaced."""
    term = claim.terms[at]
    opposed = rivals().get(term.word, ())
    before, after = claim.words[at - 1] if at else None, claim.words[at + 1 : at + 2]
    return [
        place
        for place, other in enumerate(source.terms)
        if other.word in opposed
        or other.kind == term.kind in ("name", "number")
        or (place and source.words[place - 1] == before)
        or (after and source.words[place + 1 : place + 2] == after)
    ]


def _flags(claim: Sentence, window: Window) -> Iterator[Finding]:
    for flag in window.flags:
        whole = "".join(flag.words)
        if flag.words and (whole in claim.words or all(word in claim.words for word in flag.words)):
            at = claim.words.index(whole if whole in claim.words else flag.words[0])
            elsewhere = len(window.places.get(claim.words[at], ())) > (claim.words[at] in flag.words)
            if flag.value is None:
                yield "null" + "_prose" * elsewhere, at
            elif flag.value == (at in claim.negated):
                yield "flag" + "_prose" * (elsewhere and not flag.value), at


def firm_contradictions(text: str, source: str) -> Iterator[str]:
    """The words of `text` that plainly turn around what `source` says."""
    window = Window([Passage(text=source)])
    for start, end in sentence_spans(text):
        claim = read_sentence(text[start:end])
        sources = [window.sentence(index) for index in window.sources(claim.words, 2)]
        for name, at in contradictions(claim, sources, window):
            if name.endswith("_firm") and name != "word_firm":
                yield claim.terms[at].text
