"""Which numbers of an answer are claims. List numbering, code and talk about the answer itself are not."""

import re
from collections.abc import Iterable, Iterator

from ragbench.text.figures import Figure
from ragbench.text.figures.lexicon import spellings
from ragbench.text.figures.wording import nouns_of
from ragbench.text.markup import IMAGE, Span, blank, code_spans

_LINE_NUMBER = re.compile(
    r"(?m)^[ \t>#*_|+-]{0,12}(?:(?P<section>(?:\d{1,2}\.){1,3})(?=\d\d?\.?\**[ \t]+\**[A-Z][a-z])"
    r"|(?P<label>(?:[^\W\d]{2,12} #?|第)?)\(?(?=\d+(?:[.)）:：、步](?!\d)[^\n]|\** [|–—-] |\**[ \t]*\n)))"
    r"(?P<number>\d{1,3})(?!\d)"
)
_INLINE_NUMBER = re.compile(r"(\d(?<![^\s(（:：，；]\d)\d?)(?=[)）、]|\. )")
# An answer numbers these as it likes. The other words may also name something of a source: "Item 7".
_OWN_LABELS = ("step", "Step", "Review", "Example", "Method", "Scenario", "Schritt", "Étape", "Paso")
_STEP_WORDS = (*dict.fromkeys(map(str.lower, _OWN_LABELS)), "point", "option", "item")
_STEP = re.compile(rf"(?i)\b(?:{'|'.join(_STEP_WORDS)})s? #?(\d\d?(?:(?:-|, | and | to )\d\d?){{0,5}})\b")
_NOT_PROSE = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}\.[\w.]+"  # an e-mail address
    r"|</?[a-z]{1,10}\d?(?: [^<>\n]{1,200})?>|&#\d{1,6};"  # HTML
    rf"|{IMAGE}|\b24/7\b|\d\ufe0f?\u20e3"
)
_LIST_ITEM = re.compile(r"[ *#]{1,8}[.)]|([ \t]*[-*•+]) ")  # Its number has been blanked.
_LENGTH = re.compile(r"[ -](?:words?|sentences?|paragraphs?|bullet points?|wörtern?|mots|palabras)\b|字")
_ABOUT_THE_ANSWER = re.compile(
    r"summar|answer|response|overview|here(?: is|'s| are)|zusammenfass|résumé|resumen|总结|摘要|\($"
)
_RATING_SCALE = re.compile(r"(?:\d ?/ ?|\bout of (?:a possible )?|\bscale of (?:[01] to )?)$")
_SOURCES = frozenset(spellings("passage/s source/s document/s excerpt/s snippet/s results"))
_ALSO_WORDS = ("acht", "neuf", "sei", "otto", "once", "cent")
_ENUMERATION = re.compile(r"[^.:(\n]{0,80}?(?:[:(：—]|, namely| - ) ?([^.)\n。]{3,400})")
_AND = re.compile(r",? (?:and|or|und|et|y) |[,;、，和]")


def prose_of(answer: str, citations: Iterable[Span]) -> str:
    """The answer with spaces in place of all that can hold digits without stating a figure."""
    # Backticks around a bare figure only set it off.
    code = [
        (start, end)
        for start, end in code_spans(answer)
        if not re.match(r"`[$€£-]?\d", answer[start : start + 3])
    ]
    text = blank(answer, [*citations, *code])
    if not re.search(r"\d", text):
        return text
    other = [match.span() for match in _NOT_PROSE.finditer(text)] if re.search("[@<&!/\u20e3]", text) else []
    return blank(text, [*other, *_numbering(text)])


def _numbering(text: str) -> list[Span]:
    """Numbers that count up from 1. One on its own, as in "42. That is the fee", may be the answer."""
    spans = [*_line_numbers(text), *_inline_numbers(text)]
    listed = {text[start:end] for start, end in spans}
    lower = text.lower()
    for match in _STEP.finditer(text) if any(word in lower for word in _STEP_WORDS) else ():
        if match[0].startswith(_OWN_LABELS) or listed.issuperset(re.findall(r"\d+", match[1])):
            spans.append(match.span(1))
    return spans


def _line_numbers(text: str) -> Iterator[Span]:
    lines = [
        (match, (match["section"] or match["label"]).lower(), int(match["number"]))
        for match in _LINE_NUMBER.finditer(text)
    ]
    seen = {(label, number) for _, label, number in lines}
    for match, label, number in lines:
        is_plain_item = not label and text[match.end()] in ".)"
        has_neighbour = (label, number + 1) in seen or (label, number - 1) in seen
        if (is_plain_item and number == 1) or (has_neighbour and (is_plain_item or (label, 1) in seen)):
            yield match.start("section" if match["section"] else "number"), match.end()


def _inline_numbers(text: str) -> Iterator[Span]:
    matches = list(_INLINE_NUMBER.finditer(text))
    numbers, reached = [int(match[1]) for match in matches], 0
    for place, number in enumerate(numbers):
        if number == reached + 1 > 1 or (number == 1 and 2 in numbers[place + 1 : place + 3]):
            reached = number
            yield matches[place].span()


def is_claim(figure: Figure) -> bool:
    if figure.spelled and figure.value in (0, 1) and figure.is_bare:
        return False
    if not figure.is_bare:
        return not (figure.value == 100 and figure.after.startswith((" sure", " certain")))
    if _LENGTH.match(figure.after) and _ABOUT_THE_ANSWER.search(figure.before):
        return False
    # A passage's page is seldom in its text.
    if figure.before.rstrip(": ").endswith(("word count", " page", "(page", " p.", "(p.")):
        return False
    is_top_mark = figure.value in (5, 10) and _RATING_SCALE.search(figure.before)
    return not (is_top_mark and re.search(r"\b(?:star|rat(?:ing|ed))", figure.before + figure.after))


def is_tentative(figure: Figure) -> bool:
    """Whether it is a figure only if the window gives a number for the same thing.

    "Two reasons", "one day", "7 days a week" and "COVID-19" are seldom taken from a source.
    """
    if (figure.unit, figure.per) == ("day", "week") and figure.value <= 7:
        return True
    if not figure.spelled:
        return figure.kind == "name"
    if figure.kind != "number" or not figure.is_bare:
        return figure.value == 1
    is_whole_answer = not (figure.before + figure.after).strip(". 。")
    is_everyday_word = len(figure.text) == 1 or figure.text.lower() in _ALSO_WORDS
    return not is_whole_answer and (figure.value <= 3 or is_everyday_word)


def counts_what_is_shown(figure: Figure, text: str, passages: int) -> bool:
    """ "3 steps" before a list of three, or "the 5 passages"."""
    if not figure.is_bare or not 1 <= figure.value <= 100 or not (nouns := nouns_of(figure)):
        return False
    if _SOURCES.intersection(nouns) and figure.value <= passages:
        return True
    rest = text[figure.end : figure.end + 20_000]
    listed = _ENUMERATION.match(rest)
    if listed and len(_AND.split(listed[1])) == figure.value:
        return True
    line, _, below = rest.partition("\n")
    bullets = [item[1] for item in map(_LIST_ITEM.match, _list_lines(below)) if item]
    return not re.search(r"\d|\. ", line) and bool(bullets) and bullets.count(bullets[0]) == figure.value


def _list_lines(text: str) -> Iterator[str]:
    for line in text.split("\n"):
        if line[:1].strip() and not _LIST_ITEM.match(line):
            return
        yield line
