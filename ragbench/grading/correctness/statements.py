"""A reference of a sentence or more, which an answer may put in its own words."""

from ragbench.grading.correctness.amounts import same_figure
from ragbench.grading.correctness.reference import Reference
from ragbench.grading.faithfulness.contradictions import firm_contradictions
from ragbench.grading.faithfulness.vocabulary import synonyms
from ragbench.text.figures import Figure
from ragbench.text.polarity import is_negated
from ragbench.text.words import content_words, words

# A figure or a name is the point of a statement more often than another word is.
_FIGURE_WEIGHT = 3
_NAME_WEIGHT = 2
_ENOUGH = 0.5
# Past this many figures, most are workings that an answer need not repeat.
_FEW_FIGURES = 3
# Past this many, the reference is a table, and its figures are looked up by value, without rounding.
_MOST_COMPARED = 30


def conveyed(reference: Reference, text: str, stated: list[Figure], scales: list[float]) -> float:
    """The weighted share of the reference's words and figures that `text` holds."""
    said = set(words(text))
    parts = [(_FIGURE_WEIGHT, held) for held in _given(reference, stated, scales)] + [
        (_NAME_WEIGHT if word in reference.names else 1, not said.isdisjoint(synonyms().get(word, (word,))))
        for word in reference.words
    ]
    total = sum(weight for weight, _ in parts)
    return sum(weight for weight, held in parts if held) / total if total else 0.0


def conveys_enough(reference: Reference, text: str, stated: list[Figure], scales: list[float]) -> bool:
    share = conveyed(reference, text, stated, scales)
    given = _given(reference, stated, scales)
    if (
        0 < len(given) <= _FEW_FIGURES
        and not any(given)
        and not all(f.is_year or f.spelled for f in reference.figures)
    ):
        return False
    if given and all(given) and not any(figure.is_year for figure in reference.figures):
        return share >= _ENOUGH / 2
    return share >= _ENOUGH


def is_heart_of(reference: Reference, text: str, stated: list[Figure], scales: list[float]) -> bool:
    """Whether a terse answer is the name or the figure that a whole sentence was written around."""
    if not reference.restates_question or is_negated(f"{text} {reference.text}"):
        return False
    own = set(content_words(text)) - reference.asked
    if not own or not own <= set(content_words(reference.text)):
        return False
    gives_figure = any(_given(reference, stated, scales)[:1])
    return gives_figure or (
        not reference.is_list and len(own & reference.names) >= max(1, min(2, len(reference.names) - 1))
    )


def conflict(reference: Reference, text: str, stated: list[Figure], scales: list[float]) -> str | None:
    """A word or figure of `text` that takes the place of one in the reference and changes its meaning."""
    if len(reference.figures) <= _FEW_FIGURES:
        missing = [
            wanted
            for wanted, held in zip(reference.figures, _given(reference, stated, scales), strict=True)
            if not held
        ]
        known = reference.asked | set(words(reference.text))
        for figure in stated if missing else ():
            is_new = not known.issuperset(words(figure.digits))
            if is_new and any(
                (figure.kind, figure.unit, figure.is_year) == (one.kind, one.unit, one.is_year)
                for one in missing
            ):
                return figure.text
    return next(firm_contradictions(text, reference.text), None)


def _given(reference: Reference, stated: list[Figure], scales: list[float]) -> list[bool]:
    """For each figure of the reference, whether it is among those stated."""
    if len(reference.figures) > _MOST_COMPARED:
        values = {figure.value for figure in stated}
        return [wanted.value in values for wanted in reference.figures]
    return [any(same_figure(figure, wanted, scales) for figure in stated) for wanted in reference.figures]
