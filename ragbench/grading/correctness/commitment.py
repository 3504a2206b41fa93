"""Whether an answer stands by something that it mentions, or denies it, or only lists it among guesses."""

import re

from ragbench.grading.correctness.reference import Reference
from ragbench.text.figure_match import match_figure
from ragbench.text.figures import Figure, find_figures
from ragbench.text.polarity import is_negated, is_negation, without_emphasis
from ragbench.text.sentences import Span
from ragbench.text.words import STOP_WORDS, content_words, fold, is_pair, words

_CONTEXT = 200
_SENTENCE_END = re.compile(r"[.!?](?=\s|$)|[。\n]")
_CLAUSE_END = re.compile(r"[,;:()–—]| - |\b(?:but|and|although|because|sondern|sino|mais)\b|而是")
_REPLACED = re.compile(
    r"(?:\b(?:rather than|instead of|as opposed to|anything but|anstatt|en lugar de|au lieu de)(?: \w{1,3})?"
    r"|不是|并非|不在|而非)\W*$"
)
_REJECTED = re.compile(
    r"\W*(?:is|was|would be) (?:wrong|incorrect|false)\b|[이가은는]? ?아[니닙]|では(?:ない|あり)"
)
# "Many think it is Sydney, but it is Canberra."
_HEARSAY = re.compile(
    r"\b(?:(?:many|some|most|people) (?:\w+ )?(?:think|believe|assume)|(?:often|commonly|widely|mistakenly)"
    r" (?:thought|believed|assumed)|misconception)\b[^,;]*$"
)
_CORRECTED = re.compile(r"\b(?:but|actually|in fact)\b")
_BOUND = re.compile(
    r"(?<!\bno )(?<!\bnot )\b(?:(?:more|less|fewer) than|between(?: \S+ and)?"
    r"|mehr als|weniger als|mas de|menos de) $"
)
# These may stand between a negation and what it denies.
_FILLERS = frozenset(
    words("true think believe correct right answer case actually really exactly called located")
)
# "No later than May" denies nothing of May.
_LIMITS = frozenset(words("than until till exceed before after beyond without lack non"))
_AVOIDING = frozenset(words("avoid refuse fail prevent deny reject exclude except forbid ban prohibit miss"))

_OR = r"(?:\b(?:or|oder|ou|o)\b|或者?|还是|또는|혹은|아니면|または)"
_MAYBE = (
    r"\b(?:either|maybe|perhaps|possibly|probably|(?:could|might|may)(?: also)? (?:be|have been)|guess"
    r"|not sure|entweder|vielleicht|quizas?|tal vez|peut-etre|soit)\b|可能|也许|或许|아마"
)
_ITEM = r"[,、] ?\w{1,20}(?: \w{1,20}){0,2}"
_OR_AFTER = re.compile(
    rf"\W{{0,3}}?(?:{_ITEM}){{0,8}}?,?\s*{_OR}(?! (?:simply|just|so|more|less|later|rather)\b)"
)
_OR_BEFORE = re.compile(rf"{_OR}(?: (?:{_MAYBE}|\w{{1,3}}|even)){{0,3}}\W*$")
_APPOSITION = re.compile(r"\W?, or [^,]{1,40}, | \(or ")
_CANDIDATES = re.compile(
    r"\b(?:possible answers|possibilities|guesses"
    r"|(?:is|be) (?:one|any) of(?: these| the following)?)[\w ]{0,12}:"
)
_ITEM_BREAK = re.compile(r"[,;/] |[、\n]")


def doubt(reference: Reference, text: str, span: Span, question: str) -> str | None:
    """Why the mention at `span` does not count, if it does not."""
    before, after = fold(text[max(0, span[0] - _CONTEXT) : span[0]]), fold(text[span[1] : span[1] + _CONTEXT])
    lead = without_emphasis(_SENTENCE_END.split(before)[-1])
    tail = without_emphasis(_SENTENCE_END.split(after)[0])
    # "What does it not cover?" is rightly answered with a denial.
    expects_denial = is_negated(f"{question} {reference.text}") or not _AVOIDING.isdisjoint(reference.asked)
    if not expects_denial and _denies(lead, tail, reference.asked):
        return "The answer denies the reference."
    if _HEARSAY.search(lead) and _CORRECTED.search(tail):
        return "The answer gives the reference as a mistaken belief."
    if _is_only_a_bound(reference, lead, question):
        return "The answer gives the reference only as a bound."
    if re.search(_OR, fold(reference.text)):
        return None
    hedges_each = len(re.findall(_MAYBE, f"{before} {after}")) > 1 and re.search(
        rf"(?:{_MAYBE})[\w' ]{{0,8}}$", lead
    )
    if reference.figures:
        has_rivals = _among_figures(text, span, lead, tail)
    else:
        has_rivals = _is_bare_list(reference, text) or _among_words(reference, lead, tail)
    if has_rivals or hedges_each or _CANDIDATES.search(before):
        return "The answer only lists the reference among guesses."
    return None


def _is_only_a_bound(reference: Reference, lead: str, question: str) -> bool:
    """`Somewhere between 30 and 40` is not 40. A lone bound in a longer sentence may be the source's own."""
    is_one_number = len(reference.figures) == 1 and not reference.words and reference.text[0].isdigit()
    if not is_one_number or re.search(r"\b(?:than|between|least|most)\b", question):
        return False
    bound = _BOUND.search(lead)
    return bound is not None and len(lead[: bound.start()].split()) <= 2


def _denies(lead: str, tail: str, asked: set[str]) -> bool:
    if _REPLACED.search(lead) or _REJECTED.match(tail):
        return True
    lead, tail = _CLAUSE_END.split(lead)[-1], _CLAUSE_END.split(tail)[0]
    for word in reversed(words(lead)):
        if word in _LIMITS or is_pair(word):
            break
        if is_negation(word):
            return True
        if word not in STOP_WORDS and word not in asked and word not in _FILLERS:
            break
    rest = {word for word in content_words(tail) if not is_negation(word)}
    return is_negated(tail) and rest <= asked | _FILLERS and _LIMITS.isdisjoint(words(tail))


def _among_figures(text: str, span: Span, lead: str, tail: str) -> bool:
    """`1912 or 1913` guesses; `$5 million, or 3%` restates, and `$4 a day or $22 a week` tells two things."""
    others = []
    if joined := _OR_AFTER.match(tail):
        others += find_figures(tail[joined.end() : joined.end() + 30])[:1]
    if joined := _OR_BEFORE.search(lead):
        others += find_figures(lead[max(0, joined.start() - 30) : joined.start()])[-1:]
    if len(_ITEM_BREAK.findall(text)) >= 2 and "=" not in text and not any(map(str.isalpha, text)):
        others += find_figures(text)
    return any(_is_rival(other, own) for other in others for own in find_figures(text[slice(*span)])[:1])


def _is_rival(other: Figure, wanted: Figure) -> bool:
    units = {other.unit, wanted.unit}
    alike = (other.kind, other.is_year, other.per) == (wanted.kind, wanted.is_year, wanted.per) and (
        len(units) == 1 or (None in units and "%" not in units)
    )
    restates = other.digits == wanted.digits or match_figure(other, wanted) or match_figure(wanted, other)
    return alike and not restates


def _is_bare_list(reference: Reference, text: str) -> bool:
    """Three items may be an address. More, with no "and" to join them, are candidates."""
    if re.fullmatch(r"[^\W\d]+(?:/[^\W\d]+){2,}\.?", text) and "/" not in reference.text:
        return True
    items, longest = _ITEM_BREAK.split(text.strip()), len(reference.text.split()) + 1
    is_long = len(items) >= 4 + 2 * reference.text.count(",")
    return is_long and " and " not in text and all(len(item.split()) <= longest for item in items)


def _among_words(reference: Reference, lead: str, tail: str) -> bool:
    """In a sentence that says much else and does not hedge, "or" is part of the facts."""
    after = None if _APPOSITION.match(tail) else _OR_AFTER.match(tail)
    if not (after or _OR_BEFORE.search(lead)):
        return False
    pieces = re.split(rf"[,、]|{_OR}", f"{lead},{tail}")
    others = [sum(word not in reference.asked for word in content_words(piece)) for piece in pieces]
    return bool(re.search(_MAYBE, lead)) or max(others) <= len(reference.words) + 1
