"""Whether the passages cited for a quotation or a figure are the ones that hold it."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from ragbench.grading.citations.resolve import Citation
from ragbench.grading.figures.check import Stated
from ragbench.grading.figures.evidence import Evidence
from ragbench.text.figures import FigureReader
from ragbench.text.figures.language import language_of
from ragbench.text.markup import Span, blank, code_spans
from ragbench.text.sentences import sentence_spans
from ragbench.text.words import content_words, fold, words

_QUOTED = re.compile(
    r'(?<![\w"])"(?=\S)([^"\n]{8,1000})"|“([^“”\n]{8,1000})”|„([^„“”\n]{8,1000})[“”]|«([^«»\n]{8,1000})»|「([^「」\n]{8,1000})」'
)
_OMISSION = re.compile(r"\.\.\.|…|\. \. \.|\[[^\[\]]{0,60}\]")
# What follows these words is an example or a name, and claims to be nobody's wording.
_NOT_QUOTING = re.compile(
    r"(?i)\b(?:such as|like|e\.g\.|example|instance|ask\w*|called|titled|named|known as|term|phrase|question"
    r"|means?|meaning|translat\w+(?: as| to)?|(?:could|might|can|may) (?:be|say)|search for|type|or)\W{0,4}$"
)
_FEWEST_WORDS = 4


def has_words(passage: FigureReader) -> bool:
    """False where only an id or a URL was recorded for it."""
    return len(passage.lower.split(maxsplit=1)) > 1 or not passage.lower.isascii()


class Attribution:
    """The citations of one answer, by the sentence that they stand in."""

    def __init__(self, answer: str, citations: Sequence[Citation], readers: Sequence[FigureReader]) -> None:
        self.answer, self.readers = answer, readers
        self.citations = [citation for citation in citations if citation.span[0] < citation.span[1]]
        self._starts = [citation.span[0] for citation in self.citations]
        self._evidence: dict[tuple[int, ...], Evidence] = {}
        self._words: dict[int, str] = {}

    @cached_property
    def _sentence_starts(self) -> list[int]:
        return [start for start, _ in sentence_spans(self.answer)]

    def cited_for(self, span: Span) -> list[int]:
        """The passages that the sentence around this span cites. None, if one of them is not to hand."""
        starts = self._sentence_starts
        first, following = bisect_right(starts, span[0]) - 1, bisect_left(starts, span[1])
        start, end = starts[max(0, first)], starts[following] if following < len(starts) else len(self.answer)
        near = self.citations[bisect_left(self._starts, start) : bisect_left(self._starts, end)][:50]
        passages = sorted({index for citation in near for index in citation.passages})
        is_known = all(citation.passages for citation in near) and all(
            has_words(self.readers[index]) for index in passages
        )
        return passages if is_known else []

    def misplaced_figures(self, figures: Sequence[Stated]) -> Iterator[tuple[Stated, list[int]]]:
        """Each figure that only other passages hold, with the passages that were cited for it."""
        if not self.citations:
            return
        held, doubted = set(), []
        for stated in figures:
            if (
                stated.support is None
                or stated.support.text >= len(self.readers)
                or stated.support.source.fragment
            ):
                continue
            following = self.citations[
                min(bisect_left(self._starts, stated.span[1]), len(self.citations) - 1)
            ]
            cited = [] if stated.support.text in following.passages else self.cited_for(stated.span)
            if cited and not self._evidence_of(cited).support(stated.figure):
                doubted.append((stated, cited))
            elif cited or stated.support.text in following.passages:
                held.add(stated.figure.value)
        # A figure that was cited rightly once may be used again beside another source.
        yield from ((stated, cited) for stated, cited in doubted if stated.figure.value not in held)

    def _evidence_of(self, passages: list[int]) -> Evidence:
        return self._evidence.setdefault(
            tuple(passages), Evidence([self.readers[index] for index in passages])
        )

    def quotations(self) -> Iterator[tuple[Span, list[int]]]:
        """Each quotation of some length in a sentence that cites, with the passages cited."""
        if not self.citations or not re.search('["“„«「]', self.answer):
            return
        prose = blank(
            self.answer, [*code_spans(self.answer), *(citation.span for citation in self.citations)]
        )
        for match in _QUOTED.finditer(prose):
            quote = match[match.lastindex or 0]
            capitals = [word[0].isupper() for word in quote.split() if len(word) > 3]
            is_title = len(capitals) > 1 and sum(capitals) >= 0.8 * len(capitals)
            if (
                is_title
                or len(words(quote)) < _FEWEST_WORDS
                or _NOT_QUOTING.search(prose[max(0, match.start() - 20) : match.start()])
            ):
                continue
            cited = self.cited_for(match.span())
            if cited and not self._may_be_translated(quote, cited):
                yield match.span(match.lastindex or 0), cited

    def _may_be_translated(self, quote: str, passages: Sequence[int]) -> bool:
        language = language_of(quote.lower()) or language_of(self.answer[:1_000].lower())
        return not any(
            _script(quote) == _script(reader.lower)
            and (reader.language or language) == (language or reader.language)
            for reader in (self.readers[index] for index in passages)
        )

    def holds(self, passages: Sequence[int], quote: str) -> bool:
        """Case, accents, punctuation, omissions and [insertions] aside."""
        for index in passages:
            if index not in self._words:
                self._words[index] = _letters(self.readers[index].plain.original)
        pieces = map(_letters, _OMISSION.split(quote))
        return all(any(piece in self._words[index] for index in passages) for piece in pieces)

    def nearest(self, passages: Sequence[int], quote: str) -> str | None:
        """The sentence of these passages that shares most with the quotation."""
        wanted = set(content_words(quote))
        texts = [self.readers[index].plain.original[:100_000] for index in passages]
        sentences = [text[start:end] for text in texts for start, end in sentence_spans(text)]
        best = max(
            sentences, key=lambda sentence: len(wanted.intersection(content_words(sentence))), default=""
        )
        return best[:300] if wanted.intersection(content_words(best)) else None


def _script(text: str) -> str:
    scripts = Counter(
        unicodedata.name(letter, "").partition(" ")[0] for letter in text[:200] if letter.isalpha()
    )
    return max(scripts, key=scripts.__getitem__, default="")


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", fold(re.sub(r"\[\d{1,3}\]", "", text)))
