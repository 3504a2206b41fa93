"""The window, indexed so that each claim finds the sentences that it most likely came from."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import orjson

from ragbench.grading.faithfulness.terms import Sentence, Term, read_sentence
from ragbench.model import Passage
from ragbench.text.sentences import sentence_spans
from ragbench.text.words import content_words

# A word in more sentences than this does not tell them apart, and looking at them all would take long.
_COMMON = 200
_NAME = re.compile(r"\b[A-Z][A-Za-z]*")
_KEY_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|_")


@dataclass(frozen=True, slots=True)
class Flag:
    """A field of a JSON passage that holds true, false or null."""

    words: list[str]
    value: bool | None


class Window:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self.texts: list[str] = []
        self.passage_of: list[int] = []
        self.flags: list[Flag] = []
        for index, passage in enumerate(passages):
            sentences = [*_sentences(passage.title or ""), *self._read(passage.text or "")]
            self.texts += sentences
            self.passage_of += [index] * len(sentences)
        self.words = list(map(content_words, self.texts))
        self.places: dict[str, list[int]] = defaultdict(list)
        self.pairs: set[tuple[str, str]] = set()
        for index, words in enumerate(self.words):
            self.pairs.update(pairwise(words))
            for word in set(words):
                self.places[word].append(index)
        self._sentences: dict[int, Sentence] = {}

    def sentence(self, index: int) -> Sentence:
        if index not in self._sentences:
            self._sentences[index] = read_sentence(self.texts[index])
        return self._sentences[index]

    def sources(self, words: Sequence[str], most: int) -> list[int]:
        """The few sentences that together hold most of `words`, rare words counting for more; best first."""
        chosen: list[int] = []
        wanted = {word: places for word in words if 0 < len(places := self.places.get(word, ())) <= _COMMON}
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

    def abbreviates(self, term: Term) -> bool:
        """Whether a name is the short or the long form of one that the window holds."""
        if term.word in self.places:
            return False
        if term.text.isupper():
            return term.word in self._initials or (
                len(term.word) == 2 and any(_shortens(term.word, name) for name in self._names)
            )
        return any(_shortens(term.word, name) for name in self._names) or any(
            _shortens(name, term.word) for name in self._codes
        )

    @cached_property
    def _codes(self) -> set[str]:
        return {name.lower() for text in self.texts for name in _NAME.findall(text) if name.isupper()}

    @cached_property
    def _names(self) -> set[str]:
        return {name.lower() for text in self.texts for name in _NAME.findall(text)}

    @cached_property
    def _initials(self) -> str:
        return " ".join("".join(name[0] for name in _NAME.findall(text)) for text in self.texts).lower()

    def _read(self, text: str) -> list[str]:
        try:
            record = orjson.loads(text) if text.lstrip()[:1] in ("{", "[") else None
        except orjson.JSONDecodeError:
            record = None
        if record is None:
            return _sentences(text)
        lines = []
        fields = list(_fields(record))
        shared = Counter(word for key in {key for key, _ in fields} for word in set(content_words(key)))
        for key, value in fields:
            if value is None or isinstance(value, bool):
                words = content_words(key)
                self.flags.append(Flag([word for word in words if shared[word] == 1] or words, value))
                lines.append(key)
            else:
                lines += _sentences(f"{key}: {value}")
        return lines


def _shortens(short: str, long: str) -> bool:
    """`Oct` for October, `CA` for California, `TX` for Texas."""
    return (
        short[0] == long[0]
        and len(long) > 4
        and (short == long[:3] or (len(short) == 2 and short[1] in long[1:]))
    )


def _sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def _fields(record: Any) -> Iterator[tuple[str, Any]]:
    """Each key in plain words, with its value; a key that holds further fields comes with no text."""
    pending = [("", record)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, dict):
            pending += [(_KEY_BREAK.sub(" ", name), item) for name, item in reversed(value.items())]
        elif isinstance(value, list):
            pending += [(key, item) for item in reversed(value)]
        yield key, "" if isinstance(value, dict | list) else value
