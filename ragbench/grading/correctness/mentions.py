"""The places where a text gives a short reference."""

import re
from collections.abc import Iterator
from itertools import product

from ragbench.grading.correctness.amounts import same_figure
from ragbench.grading.correctness.reference import Reference
from ragbench.text.figures import Figure
from ragbench.text.polarity import any_opposed, rivals
from ragbench.text.sentences import Span
from ragbench.text.words import STOP_WORDS, american, is_pair, words

# How many other content words may stand among the words of a phrase.
_SLACK = 2
_RUN = re.compile(r"[^\s,;:()，；：。、]+")
# How many letters an inflection may change.
_ENDING = 5
_PLAIN_WORD = re.compile(r"[a-z]{6,}")
_WORD_BEFORE = re.compile(r"(\w+) \Z")
_ACRONYM = re.compile(r"\b(?:[A-Z]\.?){2,8}(?!\w)")
_LONG_NAME = re.compile(r"\b[A-Z]\w+(?:(?: (?:of|and|for|the)){0,2} [A-Z]\w+){1,8}")
_TITLES = frozenset({"mr", "mrs", "ms", "dr", "president", "professor", "general", "senator"})
# Without one of these, a name is another name.
_QUALIFIERS = frozenset(words("new great greater saint san united"))


def figure_mentions(reference: Reference, text: str, stated: list[Figure], scales: list[float]) -> list[Span]:
    """Where `text` gives the first figure, provided that it gives the others and the names too."""
    places = [
        [(figure.start, figure.end) for figure in stated if same_figure(figure, wanted, scales)]
        for wanted in reference.figures
    ]
    said = set(words(text))
    missing = set(reference.words) - said
    opposed = any_opposed(missing, said - reference.asked)
    return [] if opposed or missing & reference.names or not all(places) else places[0]


def phrase_mentions(reference: Reference, text: str) -> list[Span]:
    """Where `text` gives the phrase: as it is, in another order, by its initials or by a surname."""
    spans = list(verbatim_mentions(reference.text, text))
    if spans or len(reference.text) == 1:
        return spans
    held = set(words(text))
    if held.issuperset(reference.words):
        spans += _in_any_order(reference, text)
    if reference.words and reference.words[-1] in held:
        spans += _by_surname(reference, text)
    return spans or [*_by_initials(reference.text, text), *_respaced(reference.text, text)]


def verbatim_mentions(phrase: str, text: str) -> Iterator[Span]:
    phrase = " ".join(phrase.strip(" .。\"'“”").split())
    # "US" is not "us", and choice "A" is not "a". Only İ changes length in lower case.
    if not (len(phrase) <= 3 and phrase.isupper()):
        phrase, text = (one.replace("İ", "i").lower() for one in (phrase, text))
    start = text.replace("\n", " ").find(phrase) if phrase else -1
    while start >= 0:
        end = start + len(phrase)
        if not (
            _is_joined(text[start - 1 : start], phrase[0]) or _is_joined(text[end : end + 1], phrase[-1])
        ) and text[end : end + 1] not in ("+", "#"):
            yield start, end
        start = text.find(phrase, end)


def _is_joined(outside: str, inside: str) -> bool:
    return outside.isalnum() and not (is_pair(outside) or is_pair(inside))


def _in_any_order(reference: Reference, text: str) -> Iterator[Span]:
    needed = set(reference.words)
    kept = [
        (word if word not in needed or _is_meant(word, run[0], reference) else "", run)
        for run in _RUN.finditer(text)
        for word in words(run[0])
        if word in needed or not (word in STOP_WORDS or word in reference.asked)
    ]
    # The items of a list may lie far apart.
    width = len(kept) if reference.is_list else len(needed) + _SLACK
    for index, (word, run) in enumerate(kept):
        if word in needed:
            firsts = dict(reversed([pair for pair in kept[index : index + width] if pair[0] in needed]))
            if len(firsts) == len(needed):
                yield run.start(), max(other.end() for other in firsts.values())
            if reference.is_list:
                return


def _is_meant(word: str, written: str, reference: Reference) -> bool:
    """The article is not the "A" of "vitamin A", and "immunity" only shares a stem with "immunization"."""
    if word in STOP_WORDS:
        return not (word in reference.names and written.islower())
    ours, theirs = (
        [american(one) for one in _PLAIN_WORD.findall(text.lower()) if words(one) == [word]]
        for text in (written, reference.text)
    )
    return not (ours and theirs) or any(
        one.startswith(other[:-_ENDING]) and other.startswith(one[:-_ENDING])
        for one, other in product(ours, theirs)
    )


def _by_surname(reference: Reference, text: str) -> Iterator[Span]:
    """`Tesla` for Nikola Tesla; not `Milutin Tesla`, `Korea` for North Korea, or `the Museum`."""
    *given, surname = reference.text.rstrip(".").split()
    is_name = 1 <= len(given) <= 2 and all(part[0].isupper() for part in (*given, surname))
    if (
        not is_name
        or reference.is_list
        or any(word in _QUALIFIERS or word in rivals() for word in words(" ".join(given)))
    ):
        return
    for start, end in verbatim_mentions(surname, text):
        before = _WORD_BEFORE.search(text[max(0, start - 30) : start])
        is_other = before and (
            before[1].lower() == "the"
            or (before[1][0].isupper() and before[1].lower() not in STOP_WORDS | _TITLES)
        )
        if text[start].isupper() and not is_other and not re.match(" [A-Z]", text[end : end + 2]):
            yield start, end


def _by_initials(phrase: str, text: str) -> Iterator[Span]:
    """`NATO` for its full name, and the reverse."""
    if phrase.isupper() and len(phrase) <= 12:
        letters = _letters(phrase)
        yield from (name.span() for name in _LONG_NAME.finditer(text) if _initials(name[0]) == letters)
    elif len(initials := _initials(phrase)) > 1 and _LONG_NAME.fullmatch(
        phrase.removeprefix("the ").rstrip(".")
    ):
        yield from (name.span() for name in _ACRONYM.finditer(text) if _letters(name[0]) == initials)


def _respaced(phrase: str, text: str) -> Iterator[Span]:
    """`Spider-Man` for `Spiderman`."""
    letters = _letters(phrase)
    if (
        3 < len(letters) <= 40
        and letters.isalpha()
        and letters in text.lower().replace("-", "").replace(" ", "")
    ):
        yield from (match.span() for match in re.finditer(rf"(?i)\b{'[- ]?'.join(letters)}\b", text))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def _initials(name: str) -> str:
    return "".join(part[0] for part in name.split() if part[0].isupper() and part != "The").lower()
