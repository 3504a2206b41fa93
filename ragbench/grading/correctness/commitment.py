"""Whether an answer stands by something that it mentions, or denies it, or only lists it among guesses."""

import re

from ragbench.grading.correctness.reference import Reference
from ragbench.text.figure_match import match_figure
from ragbench.text.figures import Figure, find_figures
from ragbench.text.polarity import is_negated, is_negation, without_emphasis
from ragbench.text.sentences import Span
from ragbench.text.words import STOP_WORDS, content_words, fold, is_pair, words

_GUESSES = "The answer only lists the reference among guesses."
_CONTEXT = 200
_SENTENCE_END = re.compile(r"[.!?](?=\s|$)|[。\n]")
_CLAUSE_END = re.compile(r"[,;:()–—]| - |\b(?:but|and|although|because|sondern|sino|mais)\b|而是")
_REPLACED = re.compile(
    r"(?:\b(?:rather than|instead of|as opposed to|anything but|anstatt|en lugar de|au lieu de)(?: \w{1,3})?|不是|并非|不在|而非)\W*$"
)
_REJECTED = re.compile(
    r"\W*(?:is|was|would be) (?:wrong|incorrect|false)\b|[이가은는]? ?(?:아니|아닙)|では(?:ない|ありません)"
)
# These may stand between a negation and what it denies.
_FILLERS = frozenset(
    words("true think believe correct right answer case actually really exactly called located")
)
_LIMITS = frozenset(words("than until till exceed before after beyond without lack non"))

_OR = r"(?:\b(?:or|oder|ou|o)\b|或者?|还是|또는|혹은|아니면|または)"
_MAYBE = (
    r"\b(?:either|maybe|perhaps|possibly|probably|(?:could|might|may)(?: also)? (?:be|have been)|guess|not sure"
    r"|entweder|vielleicht|quizas?|tal vez|peut-etre|soit)\b|可能|也许|或许|아마"
)
_OR_AFTER = re.compile(
    rf"\W{{0,3}}?(?:[,、] ?\w{{1,20}}(?: \w{{1,20}}){{0,2}}){{0,8}}?,?\s*{_OR}(?! (?:simply|just|so|more|less|later|earlier|rather)\b)"
)
_OR_BEFORE = re.compile(rf"{_OR}(?: (?:{_MAYBE}|\w{{1,3}}|even)){{0,3}}\W*$")
_CANDIDATES = re.compile(
    r"\b(?:possible answers|possibilities|candidates|guesses|(?:is|be) (?:one|any) of(?: these| the following)?)[\w ]{0,12}:"
)
_ITEM_BREAK = re.compile(r"[,;/、] |\n")


def doubt(reference: Reference, text: str, span: Span, question: str) -> str | None:
    """Why the mention at `span` does not count, if it does not."""
    before, after = fold(text[max(0, span[0] - _CONTEXT) : span[0]]), fold(text[span[1] : span[1] + _CONTEXT])
    lead, tail = _SENTENCE_END.split(before)[-1], _SENTENCE_END.split(after)[0]
    if not (is_negated(question) or is_negated(reference.text)) and _denies(lead, tail, reference.asked):
        return "The answer denies the reference."
    if re.search(_OR, fold(reference.text)):
        return None
    hedges = len(re.findall(_MAYBE, f"{before} {after}"))
    if _CANDIDATES.search(before) or (hedges > 1 and re.search(rf"(?:{_MAYBE})[\w' ]{{0,8}}$", lead)):
        return _GUESSES
    if reference.figures:
        guesses = _among_figures(reference.figures[0], text, lead, tail)
    else:
        guesses = _among_words(reference, text, lead, tail)
    return _GUESSES if guesses else None


def _denies(lead: str, tail: str, asked: set[str]) -> bool:
    if _REPLACED.search(lead) or _REJECTED.match(tail):
        return True
    lead, tail = _CLAUSE_END.split(without_emphasis(lead))[-1], _CLAUSE_END.split(without_emphasis(tail))[0]
    for word in reversed(words(lead)):
        if word in _LIMITS or is_pair(word):
            break
        if is_negation(word):
            return True
        if word not in STOP_WORDS and word not in asked and word not in _FILLERS:
            break
    rest = {word for word in content_words(tail) if not is_negation(word)}
    return is_negated(tail) and rest <= asked | _FILLERS and _LIMITS.isdisjoint(words(tail))


def _among_figures(wanted: Figure, text: str, lead: str, tail: str) -> bool:
    """ "$5 million, or 3%" restates; "1912 or 1913" guesses."""
    others = []
    if joined := _OR_AFTER.match(tail):
        others += find_figures(tail[joined.end() : joined.end() + 30])[:1]
    if joined := _OR_BEFORE.search(lead):
        others += find_figures(lead[max(0, joined.start() - 30) : joined.start()])[-1:]
    if len(_ITEM_BREAK.findall(text)) >= 2 and not any(map(str.isalpha, text)):
        others += find_figures(text)
    return any(_is_rival(other, wanted) for other in others)


def _is_rival(other: Figure, wanted: Figure) -> bool:
    alike = other.kind == wanted.kind and other.is_year == wanted.is_year
    comparable = other.unit == wanted.unit or (
        None in (other.unit, wanted.unit) and "%" not in (other.unit, wanted.unit)
    )
    return (
        alike
        and comparable
        and other.digits != wanted.digits
        and not (match_figure(other, wanted) or match_figure(wanted, other))
    )


def _among_words(reference: Reference, text: str, lead: str, tail: str) -> bool:
    """In a sentence that says much else and does not hedge, "or" is part of the facts."""
    items = _ITEM_BREAK.split(text.strip())
    if len(items) >= 4 + 2 * reference.text.count(",") and all(
        len(item.split()) <= len(reference.text.split()) + 1 and " and " not in f" {item}" for item in items
    ):
        return True
    if not (_OR_AFTER.match(tail) or _OR_BEFORE.search(lead)):
        return False
    others = [word for word in content_words(f"{lead} {tail}") if word not in reference.asked]
    return (
        bool(re.search(_MAYBE, lead))
        or len(others) <= (1 + (lead + tail).count(",")) * len(reference.words) + 2
    )
