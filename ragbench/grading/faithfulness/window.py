"""The window, indexed so that each claim finds the sentences that it most likely came from."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from heapq import nlargest
from itertools import chain, pairwise

from ragbench.grading.faithfulness.records import Flag, read_record
from ragbench.grading.faithfulness.schedule import Schedule, read_schedule
from ragbench.grading.faithfulness.terms import Sentence, Term, read_sentence
from ragbench.model import Passage
from ragbench.text.polarity import is_negated
from ragbench.text.sentences import Span, sentence_spans
from ragbench.text.words import content_words

# A word in more sentences than this does not tell them apart, and looking at them all would take long.
_COMMON = 200
# A longer run without a full stop is a table or a list of keywords. It is compared in parts.
_LONGEST = 800
_PART = re.compile(rf"(?s)\S.{{0,{_LONGEST}}}(?<!\s)(?=\s|\Z)|\S{{1,{_LONGEST}}}")
_NAME = re.compile(r"\b[A-Z][A-Za-z]*")
_GLUED_BEFORE = re.compile(r"(?:[A-Za-z0-9]-?[A-Za-z0-9]|(?:\d[.,]|[-−$€£])\d)\Z")
_GLUED_AFTER = re.compile(r"[A-Za-z0-9][A-Za-z0-9%]|\d(?:[.,]\d| (?:thousand|[mb]illion))|[.,](?<=\d.)\d")
_CLAUSE_BREAK = re.compile(r"[.!?,;。，]")
ROOT = 5


def short_spans(text: str) -> Iterator[Span]:
    for start, end in sentence_spans(text):
        if end - start <= _LONGEST:
            yield start, end
        else:
            yield from (part.span() for part in _PART.finditer(text, start, end))


class Window:
    """Sentences are known by their index. An answer that only quotes never needs them worked out."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self._passages = passages
        self._flat = [" ".join((passage.text or "").split()) for passage in passages]
        self._sentences: dict[int, Sentence] = {}

    def quoting(self, text: str) -> int | None:
        """A passage with these very words, where they neither cut a word or number nor follow a negation."""
        for index, flat in enumerate(self._flat):
            if (start := flat.find(text)) >= 0:
                before, end = flat[max(0, start - 12) : start], start + len(text)
                is_cut = _GLUED_BEFORE.search(before + text[0]) or _GLUED_AFTER.match(flat, end - 1)
                if not is_cut and not is_negated(_CLAUSE_BREAK.split(before)[-1]):
                    return index
        return None

    @cached_property
    def _read(self) -> tuple[list[str], list[int], list[Flag]]:
        texts: list[str] = []
        passage_of: list[int] = []
        flags: list[Flag] = []
        for index, passage in enumerate(self._passages):
            lines, own_flags = read_record(passage.text or "") or ([passage.text or ""], [])
            texts += [
                line[start:end] for line in (passage.title or "", *lines) for start, end in short_spans(line)
            ]
            passage_of += [index] * (len(texts) - len(passage_of))
            flags += own_flags
        return texts, passage_of, flags

    @property
    def texts(self) -> list[str]:
        return self._read[0]

    @property
    def passage_of(self) -> list[int]:
        return self._read[1]

    @property
    def flags(self) -> list[Flag]:
        return self._read[2]

    @cached_property
    def words(self) -> list[list[str]]:
        return list(map(content_words, self.texts))

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """The sentences that hold each word."""
        places = defaultdict(list)
        for index, words in enumerate(self.words):
            for word in set(words):
                places[word].append(index)
        return places

    @cached_property
    def pairs(self) -> set[tuple[str, str]]:
        return set(chain.from_iterable(map(pairwise, self.words)))

    @cached_property
    def roots(self) -> set[str]:
        return {word[:ROOT] for word in self.places if len(word) >= ROOT}

    @cached_property
    def in_lower_case(self) -> set[str]:
        """The words that stand somewhere without a capital, and so are no names."""
        return set(content_words(" ".join(filter(str.islower, " ".join(self._flat).split()))))

    @cached_property
    def characters(self) -> set[str]:
        return set("".join(self.places))

    @cached_property
    def schedule(self) -> Schedule:
        schedule: Schedule = {}
        for text in self.texts:
            for day, times in read_schedule(text).items():
                schedule[day] = schedule.get(day, set()) | times
        return schedule

    def sentence(self, index: int) -> Sentence:
        if index not in self._sentences:
            self._sentences[index] = read_sentence(self.texts[index])
        return self._sentences[index]

    def is_heading(self, index: int) -> bool:
        opens_passage = index == 0 or self.passage_of[index - 1] != self.passage_of[index]
        return self.texts[index].startswith(("#", "**")) or (
            opens_passage and self.texts[index][-1].isalnum()
        )

    def sources(self, words: Sequence[str], most: int = 2) -> list[int]:
        """The few sentences that together hold most of `words`, rare words counting for more; best first."""
        chosen: list[int] = []
        wanted = {word: places[:_COMMON] for word in words if (places := self.places.get(word))}
        while wanted and len(chosen) < most:
            gains: dict[int, float] = {}
            for places in wanted.values():
                gain = len(places) ** -0.5
                for index in places:
                    gains[index] = gains.get(index, 0.0) + gain
            chosen.append(max(gains, key=gains.__getitem__))
            for word in self.words[chosen[-1]]:
                wanted.pop(word, None)
        return chosen

    def holders(self, word: str, words: Sequence[str]) -> list[int]:
        """The few sentences with `word` that share most with `words`."""
        wanted, places = set(words), self.places.get(word, [])[:_COMMON]
        return nlargest(3, places, key=lambda index: len(wanted.intersection(self.words[index])))

    def abbreviates(self, term: Term) -> bool:
        """Whether a name that the window lacks is the short or the long form of one that it has."""
        if term.word in self.places:
            return False
        is_acronym = term.text.isupper() and term.word in self._initials
        return (
            is_acronym
            or term.text in self._short_names
            or not self._names.isdisjoint(_short_forms(term.text))
        )

    @cached_property
    def _names(self) -> set[str]:
        return set(_NAME.findall(" ".join(self._flat))) - {"The", "And", "But", "For", "She", "New"}

    @cached_property
    def _short_names(self) -> set[str]:
        return set(chain.from_iterable(map(_short_forms, self._names)))

    @cached_property
    def _initials(self) -> str:
        return " ".join("".join(name[0] for name in _NAME.findall(text)) for text in self.texts).lower()


def _short_forms(name: str) -> list[str]:
    """`Oct` for October, `Gov` for Governor, `CA` for California, `TX` for Texas."""
    return [name[:3], *(name[0] + letter for letter in name[1:].upper())] if len(name) > 4 else []
