"""Where a claim says what the window says, but for one word that changes the meaning."""

from collections.abc import Iterator, Sequence

from ragbench.grading.faithfulness.alignment import Conflict
from ragbench.grading.faithfulness.negations import added_negations, dropped_negations
from ragbench.grading.faithfulness.substitution import substitution
from ragbench.grading.faithfulness.swaps import swaps
from ragbench.grading.faithfulness.terms import Sentence, read_sentence
from ragbench.grading.faithfulness.window import Window, short_spans
from ragbench.model import Passage


def conflicts(claim: Sentence, sources: Sequence[Sentence], window: Window) -> Iterator[Conflict]:
    fields = list(_fields(claim, window))
    for at, value, in_prose in fields:
        if value is None or value == (at in claim.negated):
            yield Conflict(at, "field_in_prose" if in_prose and not value else "field")
    if sources:
        if not any(at in claim.negated for at, _, _ in fields):
            yield from added_negations(claim, sources)
        yield from dropped_negations(claim, sources)
        yield from swaps(claim, sources, window)
        yield from substitution(claim, sources[0])


def firm_contradictions(text: str, source: str) -> Iterator[str]:
    """The words of `text` that plainly turn around what `source` says."""
    window = Window([Passage(text=source)])
    for start, end in short_spans(text):
        claim = read_sentence(text[start:end])
        sources = [window.sentence(index) for index in window.sources(claim.words)]
        for conflict in conflicts(claim, sources, window):
            if conflict.signal == "contradiction":
                yield claim.terms[conflict.at].text


def _fields(claim: Sentence, window: Window) -> Iterator[tuple[int, bool | None, bool]]:
    """Each true, false or null field that the claim names: where, its value, and if prose has the word."""
    for flag in window.flags:
        whole = "".join(flag.words)
        if whole in claim.words or all(word in claim.words for word in flag.words):
            word = whole if whole in claim.words else flag.words[0]
            yield claim.words.index(word), flag.value, len(window.places.get(word, ())) > (word in flag.words)
