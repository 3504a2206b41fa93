"""A copy of a source but for one word. Finding it needs no list of opposites, and no capitals."""

from collections.abc import Iterator
from itertools import product, takewhile

from ragbench.grading.faithfulness.alignment import Conflict, places
from ragbench.grading.faithfulness.terms import Sentence
from ragbench.grading.faithfulness.vocabulary import synonyms

# In a script without spaces, one changed word breaks this many pairs of characters at most.
_MOST_PAIRS = 5


def substitution(claim: Sentence, source: Sentence) -> Iterator[Conflict]:
    words = claim.words
    from_end = (place - len(words) + 1 for place in places(words[-1], source))
    for start in (start for start in (*places(words[0], source), *from_end) if start >= 0):
        copied = source.words[start:]
        at = sum(takewhile(bool, map(str.__eq__, words, copied, strict=False)))
        if at == len(words):
            return
        sizes = range(1, 1 + (_MOST_PAIRS if claim.terms[at].kind == "pair" else 1))
        for ours, theirs in product(sizes, sizes) if at < len(copied) else ():
            rest = words[at + ours :]
            if (
                at + len(rest) >= max(1, min(2, len(source.words) - 1))
                and rest == copied[at + theirs :][: len(rest)]
            ):
                if not _is_rewording(words[at], copied[at:]):
                    yield Conflict(at, "substitution")
                return


def _is_rewording(word: str, following: list[str]) -> bool:
    """A synonym, another form of the same word, or no more than a word or two left out."""
    return following[0] in synonyms().get(word, ()) or word[:4] == following[0][:4] or word in following[:4]
