"""Whether an answer declines to answer. A hedge that is followed by an answer does not."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from ragbench.grading import abstention_phrases as known
from ragbench.model import Grade, Row
from ragbench.text.markers import without_citations
from ragbench.text.sentences import sentence_spans
from ragbench.text.words import content_words, fold

# A sentence this long that the window also holds was copied from it. "I do not know" may be chance.
_COPIED_FROM = 20
# How many content words may explain a refusal before they amount to an answer.
_LONGEST_EXPLANATION = 60
_LETTERS = re.compile(r"[^\W\d_]+")
_QUANTITY = re.compile(r"(?<![\w.,])(?!(?:19|20)\d\d\b|\d\d?[.)] |10-?[kq]\b)\d")
_UNSPACED = re.compile("[\u3040-\ud7af]")


@dataclass(frozen=True, slots=True)
class Clause:
    text: str
    refuses: bool
    follows_contrast: bool = False


def grade_abstention(row: Row, phrases: Sequence[str] = ()) -> dict[str, Grade]:
    declined = abstains(row.answer or "", phrases, [passage.text or "" for passage in row.shown])
    return {"abstention": Grade(float(declined), "The answer declines to answer." if declined else None)}


def abstains(answer: str, phrases: Sequence[str] = (), window: Sequence[str] = ()) -> bool:
    """Whether `answer` declines. `phrases` are the user's own; what is copied from `window` is no refusal."""
    text = _plain(answer)
    own = [phrase for phrase in (_plain(phrase).strip(".!。 ") for phrase in phrases) if phrase in text]
    if not (own or _may_refuse(text)):
        return not text
    answer = without_citations(answer)
    # A phrase of several sentences or clauses is met one part at a time.
    parts = [clause for phrase in own for sentence in _sentences(phrase) for clause, _ in _split(sentence)]
    clauses = []
    for sentence in _sentences(answer):
        if _refuses(sentence) and not own and _is_copied(sentence, window):
            return False
        clauses += _clauses(sentence, parts)
    return _declines(clauses)


def asserted(sentence: str) -> str:
    """What a sentence claims, folded: all but its hedges, apologies and offers of help."""
    text = _plain(sentence)
    if not _refuses(text):
        return "" if _pattern("COURTESIES").search(text) else text
    return " ".join(clause.text for clause in _clauses(text, ()) if not clause.refuses)


def _declines(clauses: list[Clause]) -> bool:
    if not any(clause.refuses for clause in clauses):
        return False
    statements = [clause for clause in clauses if not clause.refuses]
    if not statements:
        return True
    explanation = sum(len(content_words(clause.text)) for clause in statements)
    if not clauses[-1].refuses or explanation > _LONGEST_EXPLANATION:
        return False
    # It ends by declining: what came before was the reason, unless it was offered as the answer.
    offered = any(clause.follows_contrast and _QUANTITY.search(clause.text) for clause in statements)
    return bool(_pattern("CONCLUSION").match(clauses[-1].text)) or (clauses[0].refuses and not offered)


def _clauses(sentence: str, own: Sequence[str]) -> Iterator[Clause]:
    """The clauses that refuse or state something."""
    for text, follows_contrast in _split(sentence):
        if any(phrase in text for phrase in own) or _refuses(text):
            yield Clause(text, refuses=True)
        elif not _is_aside(text):
            yield Clause(text, False, follows_contrast)


def _split(sentence: str) -> Iterator[tuple[str, bool]]:
    if _pattern("CONCESSION").match(sentence):
        sentence = re.sub(r",(?!\d)", " but ", sentence, count=1)
    for part in sentence.split(";"):
        for index, text in enumerate(_pattern("CONTRAST").split(part)):
            if text := text.strip(" ,.!。"):
                yield text, index > 0


def _is_aside(text: str) -> bool:
    if not any(map(str.isalnum, text)) or _pattern("COURTESIES").search(text):
        return True
    return bool(_pattern("ELABORATIONS").search(text)) and not _QUANTITY.search(text)


def _refuses(text: str) -> bool:
    return _may_refuse(text) and bool(_pattern("REFUSALS").search(text))


def _may_refuse(text: str) -> bool:
    return not known.REFUSAL_WORDS.isdisjoint(_LETTERS.findall(text)) or bool(_UNSPACED.search(text))


def _is_copied(sentence: str, window: Sequence[str]) -> bool:
    letters = _letters(sentence)
    return len(letters.encode()) >= _COPIED_FROM and any(letters in _letters(_plain(text)) for text in window)


def _letters(text: str) -> str:
    return "".join(_LETTERS.findall(text))


def _sentences(text: str) -> list[str]:
    return [_plain(text[start:end]) for start, end in sentence_spans(text)]


def _plain(text: str) -> str:
    text = " ".join(fold(text).replace("*", "").split())
    return text.replace("can't", "cannot").replace("won't", "will not").replace("n't", " not")


@cache
def _pattern(name: str) -> re.Pattern[str]:
    patterns = getattr(known, name)
    return re.compile(patterns if isinstance(patterns, str) else "|".join(patterns))
