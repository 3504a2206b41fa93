"""Small words that set how far a statement goes: must or may, all or some."""

from ragbench.grading.faithfulness.terms import Sentence
from ragbench.text.words import words

_SCALES = (
    ({"must"}, {"may", "can", "might", "could"}),
    ({"all", "every", "each"}, {"some"}),
)
_SIMILAR = 0.75


def changed_strength(claim: Sentence, source: Sentence) -> list[str]:
    """The claim's word, where an otherwise similar source has one from the other end of its scale."""
    if claim.denied or len(set(claim.words).intersection(source.words)) < _SIMILAR * len(
        set(claim.words) - {"all"}
    ):
        return []
    ours, theirs = set(words(claim.text)), set(words(source.text))
    return [
        min(ours & said)
        for scale in _SCALES
        for said, other in (scale, scale[::-1])
        if ours & said and theirs & other and not (theirs & said or ours & other)
    ]
