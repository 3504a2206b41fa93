"""Whether an answer declines to answer. A hedge that is followed by an answer does not."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate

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
# A number that is not a year, a list's own, or part of a form's name.
_QUANTITY = re.compile(
    r"(?<![\w.,])(?!(?:19|20)\d\d\b|\d\d?[.)] |\d+-?[kqKQ]\b)\d|[\u4e00-\u9fff]\d{1,3}(?!\d)"
)
_UNSPACED = re.compile("[\u3040-\ud7af]")
_CUES = [(frozenset(cues.split()), "|".join(patterns)) for cues, patterns in known.REFUSALS.items()]
_UNSPACED_REFUSALS, _COURTESIES, _ELABORATIONS = map(
    "|".join, (known.UNSPACED_REFUSALS, known.COURTESIES, known.ELABORATIONS)
)
_compiled = cache(re.compile)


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
    own = [phrase for phrase in (_plain(phrase).strip(".!。 ") for phrase in phrases) if _holds(text, phrase)]
    if not (own or _patterns_for(text)):
        return not text
    sentences = _sentences(without_citations(answer) if _says_much(answer) else answer)
    refusals = [sentence for sentence in sentences if _refuses(sentence)]
    if not own and (not refusals or _are_copied(refusals, window)):
        return False
    # A phrase of several sentences or clauses is met one part at a time.
    parts = [clause for phrase in own for sentence in _sentences(phrase) for clause, _ in _split(sentence)]
    return _declines([clause for sentence in sentences for clause in _clauses(sentence, parts)])


def _says_much(answer: str) -> bool:
    """Whether it has over three content words. Reading stops there."""
    return any(count > 3 for count in accumulate(len(content_words(run)) for run in answer.split()))


def asserted(sentence: str) -> str:
    """What a sentence claims: all but its hedges, apologies and offers of help."""
    text = _plain(sentence)
    if not _refuses(text):
        return "" if _compiled(_COURTESIES).search(text) and not _QUANTITY.search(text) else sentence
    return "; ".join(clause.text for clause in _clauses(sentence, ()) if not clause.refuses)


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
    if _compiled(known.CONCLUSION).match(clauses[-1].text):
        return True
    offered = any(clause.follows_contrast or _QUANTITY.search(clause.text) for clause in statements)
    return clauses[0].refuses and not offered and explanation <= _LONGEST_EXPLANATION / 2


def _clauses(sentence: str, own: Sequence[str]) -> Iterator[Clause]:
    """The clauses that refuse or state something."""
    for written, follows_contrast in _split(sentence):
        text = _plain(written)
        if any(_holds(text, phrase) for phrase in own) or _refuses(text):
            yield Clause(written, refuses=True)
        elif not _is_aside(text):
            yield Clause(written, False, follows_contrast)


def _split(sentence: str) -> Iterator[tuple[str, bool]]:
    if _compiled(known.CONCESSION).match(fold(sentence)):
        sentence = re.sub(r"[,，](?!\d)", " but ", sentence, count=1)
    for part in re.split(known.CLAUSE_BREAK, sentence):
        for index, text in enumerate(_compiled(known.CONTRAST).split(part)):
            if text := text.strip(" ,.!。，"):
                yield text, index > 0


def _is_aside(text: str) -> bool:
    if not any(map(str.isalnum, text)):
        return True
    is_wordy = _compiled(_COURTESIES).search(text) or _compiled(_ELABORATIONS).search(text)
    return bool(is_wordy) and not _QUANTITY.search(_compiled(known.CONTACT).sub(" ", text))


# Faithfulness asks about the same sentences again.
@lru_cache(maxsize=64)
def _refuses(text: str) -> bool:
    return any(_compiled(pattern).search(text) for pattern in _patterns_for(text))


def _patterns_for(text: str) -> list[str]:
    held = set(_LETTERS.findall(text))
    patterns = [pattern for cues, pattern in _CUES if not cues.isdisjoint(held)]
    return patterns if text.isascii() or not _UNSPACED.search(text) else [*patterns, _UNSPACED_REFUSALS]


def _holds(text: str, phrase: str) -> bool:
    """As whole words, where the script has them."""
    return phrase in text and bool(re.search(rf"(?<![a-z0-9]){re.escape(phrase)}(?![a-z0-9])", text))


def _are_copied(sentences: list[str], window: Sequence[str]) -> bool:
    held = _letters(_plain(" ".join(window)))
    return any(
        len(letters.encode()) >= _COPIED_FROM and letters in held for letters in map(_letters, sentences[:20])
    )


def _letters(text: str) -> str:
    return "".join(_LETTERS.findall(text))


def _sentences(text: str) -> list[str]:
    return [_plain(text[start:end]) for start, end in sentence_spans(text)]


def _plain(text: str) -> str:
    text = " ".join(fold(text).replace("*", "").split())
    return text.replace("can't", "cannot").replace("won't", "will not").replace("n't", " not")
