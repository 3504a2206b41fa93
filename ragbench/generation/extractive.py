"""A generator that needs no model: it quotes the sentence of the window that best fits the question."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from pydantic import Field

from ragbench.apps.caller import Caller
from ragbench.model import Passage, Query, Reply
from ragbench.settings import Settings
from ragbench.text.sentences import item_marker_end, sentence_spans
from ragbench.text.words import content_words, words
from ragbench.workspace import Workspace

ABSTENTION = "I don't know. The passages do not answer this question."

# Cues for English alone. In other languages, the overlap of words decides by itself.
_HOW_MUCH = r"(?i)\bhow (?:many|much|long|often|old|far|soon)\b"
_WHEN = r"(?i)\b(?:when|(?:what|which) (?:year|date|time|century|decade|percentage))\b"
_NUMBER = (
    r"(?i)\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|half|twice|hundred|thousand)\b"
)
_WHICH_IS_NOT = r"(?i)\b(?:what|which|who|where)(?: (?!if |when |that )[\w-]+){0,12}?(?:n['’]t| not| never)\b"
_NEGATION = r"(?i)\b(?:not?|nor|none|never|cannot|without|except)\b|n['’]t\b"

_TABLE_RULE = re.compile(r" ?\r?\n\|[ :]{0,2}---")


@dataclass(frozen=True, slots=True)
class _Sentence:
    text: str
    words: frozenset[str]
    pairs: frozenset[tuple[str, str]]
    # Its words and those of the sentence before, which often names what "it" stands for.
    nearby: frozenset[str]
    has_number: bool
    # A heading, a table's header or a question announces an answer without giving one.
    announces: bool


class Extractive(Settings):
    """Answers with a sentence copied from the window, and cites its passage as [n]."""

    type: Literal["extractive"] = "extractive"
    min_overlap: float = Field(
        0.35,
        ge=0,
        le=1,
        description="Abstain unless the best sentence and the one before hold this share of the question.",
    )

    def build(self, workspace: Workspace) -> Caller:
        return Caller(self.answer, identity={"version": 1})

    def answer(self, query: Query, passages: list[Passage]) -> Reply:
        asked = content_words(re.sub(_HOW_MUCH, " ", query.question))
        best = _best_sentence(query.question, asked, passages)
        if best is None:
            return Reply(answer=ABSTENTION)
        number, sentence = best
        overlap = len(sentence.nearby.intersection(asked)) / len(set(asked))
        # Unspaced scripts are matched by pairs of characters, and about half of those straddle two words.
        unspaced = len(words(query.question)) > 2 * len(query.question.split())
        says_opposite = re.search(_WHICH_IS_NOT, query.question) and not re.search(_NEGATION, sentence.text)
        if says_opposite or overlap < self.min_overlap / (2 if unspaced else 1):
            return Reply(answer=ABSTENTION)
        return Reply(answer=f"{sentence.text} [{number}]")


def _best_sentence(question: str, asked: list[str], passages: list[Passage]) -> tuple[int, _Sentence] | None:
    """The sentence that fits best, and its passage's number. None when no word is shared."""
    wanted, pairs = set(asked), set(pairwise(asked))
    window = [_sentences(passage.text or "") for passage in passages]
    holders = Counter(word for passage in window for sentence in passage for word in sentence.words & wanted)
    if not holders:
        return None
    # A word counts for more, the fewer of the window's sentences hold it.
    total = sum(map(len, window))
    weights = {word: math.log1p((total + 1) / (holders[word] + 1)) for word in wanted}
    whole = math.fsum(weights.values())
    wants_number = bool(re.search(_HOW_MUCH, question) or re.search(_WHEN, question))

    def share(held: frozenset[str]) -> float:
        return math.fsum(weights[word] for word in held & wanted) / whole

    # These weights were chosen on half of the articles of the SQuAD 2.0 sample, and checked on the rest.
    scored = []
    for number, passage in enumerate(window, 1):
        on_topic = share(frozenset().union(*(sentence.words for sentence in passage)))
        for sentence in passage:
            fit = share(sentence.words) + 0.3 * share(sentence.nearby) + 0.3 * on_topic + 0.1 / number
            fit += 0.2 * len(pairs & sentence.pairs) / (len(pairs) or 1)
            fit += 0.2 * (wants_number and sentence.has_number) - 2 * sentence.announces
            scored.append((fit, number, sentence))
    return max(scored, key=lambda entry: entry[0])[1:]


@lru_cache(maxsize=2048)
def _sentences(text: str) -> list[_Sentence]:
    sentences: list[_Sentence] = []
    columns: list[str] = []
    for start, end in sentence_spans(text):
        quote = text[item_marker_end(text, start) : end].strip("| ")
        if not (held := content_words(quote)):
            continue
        # A table's rows are read with the words of its header.
        is_header = bool(_TABLE_RULE.match(text, end))
        columns = held if is_header else columns if text[start] == "|" else []
        sentences.append(
            _Sentence(
                quote,
                frozenset(held + columns),
                frozenset(pairwise(held)),
                frozenset(held + columns).union(sentences[-1].words if sentences else ()),
                has_number=bool(re.search(_NUMBER, quote)),
                announces=is_header or text[start] == "#" or quote.rstrip("*_").endswith(("?", "？")),
            )
        )
    return sentences
