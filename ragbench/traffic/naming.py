"""Telling people what a set of questions is about: its typical words, and some examples."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from math import log

import numpy as np
import regex

from ragbench.text.words import content_words
from ragbench.traffic.topics import Numbers, at_most

UNLIKE = "unlike any topic"

_READ = 2000  # questions of each set
_LONGEST = 300
_LONGEST_WORD = 10
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]+")
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")


def by_topic(questions: Sequence[str], numbers: Numbers, count: int) -> list[list[str]]:
    sets: list[list[str]] = [[] for _ in range(count)]
    for question, number in zip(questions, numbers.tolist(), strict=True):
        sets[number].append(question)
    return sets


@lru_cache(maxsize=50_000)
def _terms(question: str) -> dict[str, str]:
    """Each content word, with the form in which it was written."""
    terms = {}
    for written in _WORD.findall(question[:_LONGEST].lower()):
        found = content_words(written)
        terms.update({term: written if len(found) == 1 else term for term in found if not term.isdigit()})
    return terms


class Namer:
    """Describes sets of questions by what sets them apart from `background`."""

    def __init__(self, background: Sequence[str]) -> None:
        read = at_most(background, 10 * _READ, np.random.default_rng(0))
        self._counts, self._size = Counter(term for question in read for term in _terms(question)), len(read)

    def describe(self, questions: Sequence[str]) -> tuple[str, list[str]]:
        """Up to three typical words, and up to three typical questions."""
        read = at_most(questions, _READ, np.random.default_rng(0))
        written: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for question in read:
            for term, form in _terms(question).items():
                written[term][form] += 1
        scores = {term: self._score(term, forms.total() / len(read)) for term, forms in written.items()}
        typical: list[str] = []
        for term in sorted(scores, key=lambda term: -scores[term])[:10]:
            form = written[term].most_common(1)[0][0]
            if len(typical) == 3 or scores[term] < 0.1 * max(scores.values()):
                break
            form = _whole_word(form, read) if _UNSPACED.match(form) else form
            if not any(form in word or word in form for word in typical):
                typical.append(form)

        def typicality(question: str) -> float:
            terms = _terms(question)
            return sum(scores[term] for term in terms) / (len(terms) or 1) ** 0.5

        # One example for each set of words, so that three are not one question with other punctuation.
        examples: dict[frozenset[str], str] = {}
        for question, _ in sorted(Counter(read).most_common(), key=lambda pair: -typicality(pair[0])):
            examples.setdefault(frozenset(_terms(question)), question[:_LONGEST])
        shown = list(examples.values())[:3]
        return ", ".join(typical or [example[:30] for example in shown[:1]]) or "rare", shown

    def _score(self, term: str, share: float) -> float:
        return share * log(1 + share * (self._size + 1) / (self._counts[term] + 1))


def _whole_word(piece: str, questions: list[str]) -> str:
    """In a script with no spaces, a pair of letters grows while most questions that hold it go on alike."""
    while len(piece) < _LONGEST_WORD:
        found = [(text, at) for text in questions if (at := text.find(piece)) >= 0]
        longer = Counter(
            grown
            for text, at in found
            for grown in (text[max(0, at - 1) : at + len(piece)], text[at : at + len(piece) + 1])
            if grown != piece and _UNSPACED.fullmatch(grown)
        ).most_common(1)
        if not longer or longer[0][1] < 0.7 * len(found):
            break
        piece = longer[0][0]
    return piece


def describe_topics(questions: Sequence[str], sets: list[list[str]]) -> list[tuple[str, list[str]]]:
    """A unique name and examples for each topic, the last being the questions unlike any."""
    namer = Namer(questions)
    described, used = [], Counter[str]()
    for members in sets[:-1]:
        name, examples = namer.describe(members)
        used[name] += 1
        described.append((f"{name} ({used[name]})" if used[name] > 1 else name, examples))
    return [*described, (UNLIKE, namer.describe(sets[-1])[1])]
