"""The correctness grader, and the same comparison for passages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from ragbench.grading.correctness.amounts import named_scales
from ragbench.grading.correctness.commitment import doubt
from ragbench.grading.correctness.mentions import figure_mentions, phrase_mentions, verbatim_mentions
from ragbench.grading.correctness.reference import Reference, read_references, yes_or_no
from ragbench.grading.correctness.statements import conflict, conveyed, conveys_enough, is_heart_of
from ragbench.model import Grade, Row
from ragbench.text.figures import Figure, find_figures
from ragbench.text.markers import without_citations
from ragbench.text.polarity import any_opposed, is_negated
from ragbench.text.sentences import Span, sentence_spans
from ragbench.text.words import content_words

MISSING = "The answer does not give the reference."
# Where an answer names its result, the figures in its workings do not count.
_RESULT = re.compile(
    r"(?i)\b(?:final answer|answer is|answer\W{0,3}:|result is|antwort ist|respuesta es)|答案是"
)
_MOST_MENTIONS = 20
_SHORTEST_SENTENCE = 7
# "It is unclear whether it is free" repeats the question, and leaves it open.
_OPEN_QUESTION = re.compile(r"(?i)\b(?:whether|ob)\b|\b(?:know|sure|say|tell|clear|unclear) if\b")
_DIGIT_GROUPS = re.compile(r"\d[.,]\d")


@dataclass
class Comparison:
    """One text, held against references."""

    text: str
    question: str

    @cached_property
    def figures(self) -> list[Figure]:
        return find_figures(self.text)

    @cached_property
    def scales(self) -> list[float]:
        return named_scales(self.question)

    def objection(self, reference: Reference) -> str | None:
        """Why the text, as an answer, is wrong; None when it is right."""
        if _is_same(self.text, reference.text) and reference.yes_or_no is None:
            return None
        if reference.yes_or_no is not None and (said := self._yes_or_no(reference)) is not None:
            agrees = said == reference.yes_or_no
            return (
                self._conflict(reference)
                if agrees
                else f"The answer says {'yes' if said else 'no'}, and the reference does not."
            )
        if is_heart_of(reference, self.text, self._figures_for(reference), self.scales):
            return None
        if not reference.is_phrase:
            return self._conflict(reference) if self.gives(reference) else MISSING
        spans = self._in_result(self._mentions(reference), reference)[:_MOST_MENTIONS]
        doubts = [doubt(reference, self.text, span, self.question) for span in spans]
        if None not in doubts:
            return next(iter(doubts), MISSING)
        # Less the question's words, a sentence may count as a phrase. It can still be turned around.
        return self._conflict(reference) if len(reference.text.split()) >= _SHORTEST_SENTENCE else None

    def gives(self, reference: Reference) -> bool:
        if reference.is_phrase:
            return bool(self._mentions(reference))
        return conveys_enough(reference, self.text, self._figures_for(reference), self.scales)

    def conveyed(self, reference: Reference) -> float:
        return conveyed(reference, self.text, self._figures_for(reference), self.scales)

    def _figures_for(self, reference: Reference) -> list[Figure]:
        return self.figures if reference.figures else []

    def _mentions(self, reference: Reference) -> list[Span]:
        if not reference.figures:
            return (
                phrase_mentions(reference, self.text)
                if reference.words or reference.yes_or_no is None
                else []
            )
        # Its words may read differently in a sentence than alone; inside a longer figure they are not it.
        return figure_mentions(reference, self.text, self.figures, self.scales) or [
            span
            for span in verbatim_mentions(reference.text, self.text)
            if not any(_cuts(span, figure) for figure in self.figures)
        ]

    def _conflict(self, reference: Reference) -> str | None:
        word = conflict(reference, self.text, self._figures_for(reference), self.scales)
        return word and f'The answer contradicts the reference at "{word}".'

    def _in_result(self, spans: list[Span], reference: Reference) -> list[Span]:
        start = max((match.end() for match in _RESULT.finditer(self.text)), default=0)
        is_named = start and any(0 <= figure.start - start < 20 for figure in self._figures_for(reference))
        return [span for span in spans if span[0] >= start] if is_named else spans

    def _yes_or_no(self, reference: Reference) -> bool | None:
        """What the text says outright, or else what its restatement of the question comes to."""
        if (said_outright := yes_or_no(self.text, informal=True)) is not None or reference.figures:
            return said_outright
        # A question's last word is most often what it asks: "Does the ferry have a lift?"
        point = content_words(self.question)[-1:]
        for start, end in sentence_spans(self.text) if point else ():
            if _OPEN_QUESTION.search(self.text, start, end):
                continue
            said = set(content_words(self.text[start:end]))
            opposed = any_opposed(reference.asked - said, said)
            if (opposed or point[0] in said) and len(said & reference.asked) + opposed >= len(
                reference.asked
            ) / 2:
                return is_negated(self.text[start:end]) == opposed
        return None


def _cuts(span: Span, figure: Figure) -> bool:
    """Whether the text at `span` is only a piece of an amount, and says less than all of it."""
    start, end = span
    if figure.kind != "number" or figure.end <= start or end <= figure.start:
        return False
    goes_on = figure.scale != 1 or figure.spelled or len(figure.digits) > end - start
    return figure.start < start or (figure.end > end and goes_on)


def _is_same(text: str, other: str) -> bool:
    return text.casefold().split() == other.casefold().split()


@dataclass(frozen=True, slots=True)
class Verdicts:
    """An answer against each reference: why it is wrong, or None where it is right."""

    comparison: Comparison
    objections: list[tuple[Reference, str | None]]


def verdicts_on(row: Row) -> Verdicts:
    return _verdicts(row.answer or "", row.question, tuple(row.references))


# Correctness and helpfulness ask the same, one after the other.
@lru_cache(maxsize=1)
def _verdicts(answer: str, question: str, references: tuple[str, ...]) -> Verdicts:
    # An answer that is nothing but "[1, 2]" is a value, not a citation.
    prose = without_citations(answer)
    comparison = Comparison(prose if any(map(str.isalnum, prose)) else answer, question)
    return Verdicts(
        comparison, [(one, comparison.objection(one)) for one in read_references(references, question)]
    )


def grade_correctness(row: Row) -> dict[str, Grade]:
    objections = [objection for _, objection in verdicts_on(row).objections]
    if not objections:
        return {"correctness": Grade(reason="There is no reference.")}
    if None in objections:
        return {"correctness": Grade(1.0)}
    return {"correctness": Grade(0.0, next((text for text in objections if text != MISSING), MISSING))}


def holds_reference(text: str, references: Sequence[str], question: str = "") -> bool:
    """Whether a passage gives a reference. It does whenever one of its sentences would be a right answer."""
    if quotes_reference(text, references):
        return True
    whole = Comparison(text, question)
    for reference in read_references(references, question):
        if whole.gives(reference):
            return True
        if reference.yes_or_no is not None or (reference.restates_question and whole.conveyed(reference) > 0):
            parts = (Comparison(text[start:end], question) for start, end in sentence_spans(text))
            if any(part.objection(reference) is None for part in parts):
                return True
    return False


def quotes_reference(text: str, references: Sequence[str]) -> bool:
    """Whether `text` has a reference word for word. Loosely, a long document holds most statements."""
    # "No" stands in many a text, and settles nothing.
    telling = [reference for reference in references if yes_or_no(reference) is None or len(reference) > 6]
    return any(
        _stands_alone(text, span) for reference in telling for span in verbatim_mentions(reference, text)
    )


def _stands_alone(text: str, span: Span) -> bool:
    """The 300 of 4,300,000 does not."""
    start, end = span
    return not any(_DIGIT_GROUPS.fullmatch(text, edge, edge + 3) for edge in (start - 2, end - 1))
