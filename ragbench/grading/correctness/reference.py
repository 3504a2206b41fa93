"""A reference, read into what an answer has to say to agree with it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ragbench.text.figure_match import match_figure
from ragbench.text.figures import Figure, find_figures
from ragbench.text.markers import without_citations
from ragbench.text.markup import blank
from ragbench.text.polarity import is_negation
from ragbench.text.words import STOP_WORDS, content_words, fold, is_pair, words

# With more words than this, a reference is a statement, which an answer may put in its own way.
_LONGEST_PHRASE = 4

_YES = r"yes|true|ja|si|oui|sim|да|是的?|对|네|예|はい"
_NO = r"no|false|nein|non|nao|нет|不是?|否|아니[요오]|いいえ"
_PAUSE = r"\**(?:$|\s*[,.!:;。–—(\n]| - )"
_YES_OR_NO = re.compile(rf"(?:^\W*|\banswer(?: is)?\W+)(?:({_YES})|{_NO}){_PAUSE}")
# Only for answers: as a reference, "Nope" is more likely a title.
_RUNS_ON = r"(?= (?:it|they|you|there|he|she|we) (?:is|are|was|were|do|did|can|ha[sv]|will))"
_INFORMAL = re.compile(
    r"\W*(?:(?:based on|according to|in short)[^,.]{0,60}, \W*)?"
    r"(?:(yes|yep|yeah|absolutely|(?:that(?:'s| is) )?correct)"
    r"|no|nope|(?:\w+ly|i'm afraid) not|not at all|(?:that(?:'s| is) )?incorrect)"
    rf"(?:{_PAUSE}|{_RUNS_ON})"
)
# Two ways to write one word of a name.
_OTHER_FORMS = (("St.", "Saint"), ("St", "Saint"), ("Saint", "St"), ("Mt.", "Mount"), ("Mount", "Mt"))
_NUMERALS = {
    "II": "Second",
    "III": "Third",
    "IV": "Fourth",
    "VI": "Sixth",
    "VII": "Seventh",
    "VIII": "Eighth",
}
_ALIAS = re.compile(r"([^()]{2,80}) \((?:or |also )?([^()]{1,60})\)\.?")
# Company forms, titles and hedges.
_OPTIONAL = frozenset(
    words("inc ltd llc corp gmbh plc co jr sr dr mr mrs sir approximately around roughly circa")
)


@dataclass(frozen=True, slots=True)
class Reference:
    text: str
    # Both leave out what the question already says, unless that is all there is.
    words: list[str]
    figures: list[Figure]
    # Those of `words` that have a capital.
    names: set[str]
    yes_or_no: bool | None
    asked: set[str]

    @property
    def is_phrase(self) -> bool:
        """A name, an amount or a few words, all of which the answer must give."""
        return self.size + len(self.figures) <= _LONGEST_PHRASE

    @property
    def restates_question(self) -> bool:
        return len(self.asked.intersection(content_words(self.text))) >= max(2, len(self.asked) / 2)

    @property
    def is_list(self) -> bool:
        return bool(re.search(r", | and | & |[、和]", self.text))

    @property
    def size(self) -> float:
        return sum(0.5 if is_pair(word) else 1 for word in self.words)


def read_references(texts: Iterable[str], question: str) -> Iterator[Reference]:
    """Each reference; both names in "World Health Organization (WHO)"; a date's year, if that was asked."""
    for text in map(str.strip, texts):
        yield _read(text, question)
        if alias := _ALIAS.fullmatch(text):
            yield _read(alias[1], question)
            if alias[2].isupper() or alias[1].isupper():
                yield _read(alias[2], question)
        if 1 < len(parts := text.split()) <= _LONGEST_PHRASE:
            yield from (_read(other, question) for other in _respellings(parts))
        if re.search(r"(?i)\b(?:what|which) year\b", question):
            years = [figure.date[0] for figure in find_figures(text) if figure.kind == "date"]
            yield from (_read(str(year), question) for year in years[:1] if year)


def _respellings(parts: list[str]) -> Iterator[str]:
    """`Saint Louis` for St. Louis; `Henry the Eighth` for a name with a Roman numeral."""
    for one, other in _OTHER_FORMS:
        if one in parts:
            yield " ".join(other if part == one else part for part in parts)
    if parts[-1] in _NUMERALS:
        yield " ".join([*parts[:-1], "the", _NUMERALS[parts[-1]]])


def yes_or_no(text: str, *, informal: bool = False) -> bool | None:
    """The verdict that a text opens with, or names as its answer."""
    said = _YES_OR_NO.search(fold(text)) or (_INFORMAL.match(fold(text)) if informal else None)
    return None if said is None else said[1] is not None


def _read(text: str, question: str) -> Reference:
    verdict = yes_or_no(text)
    text = without_citations(text) if len(text) > 40 else text
    if verdict is not None:
        text = re.sub(r"^\W*\w+\W*", "", text)
    asked = set(content_words(question))
    figures = [
        figure for figure in find_figures(text) if figure.kind != "name" and not _is_prose(figure, text)
    ]
    rest = blank(text, [(figure.start, figure.end) for figure in figures])
    needed, names = _needed_words(rest)
    given = find_figures(question) if figures else []
    new_figures = [one for one in figures if not any(match_figure(one, other) == "found" for other in given)]
    new_words = [word for word in needed if word not in asked]
    # After a yes or a no, the question's own words are what is claimed.
    if verdict is not None:
        figures = new_figures
    elif new_words or new_figures:
        needed, figures = new_words, new_figures
    if not (needed or figures or verdict is not None):
        needed = words(text)
    return Reference(text, needed, figures, names.intersection(needed), verdict, asked)


def _is_prose(figure: Figure, text: str) -> bool:
    """As in "one of the", "One Direction" or "the Seven Years' War"."""
    in_name = figure.text.istitle() and text[figure.end :].lstrip(" '’")[:1].isupper()
    return figure.spelled and (in_name or text[figure.end :].startswith(" of "))


def _needed_words(text: str) -> tuple[list[str], set[str]]:
    """The words that matter, and the names among them."""
    needed: dict[str, bool] = {}
    runs = text.split()
    for index, run in enumerate(runs):
        is_initial = len(run) == 2 and run.endswith(".") and index < len(runs) - 1
        # In a phrase, a capital makes a name of a small word: "vitamin A", "the US", "in May".
        is_marked = len(runs) <= 3 and (index > 0 or (len(run) > 1 and run.isupper()))
        for word in () if is_initial else words(run):
            is_name = run[0].isupper() and (is_marked or word not in STOP_WORDS)
            if word not in _OPTIONAL and (is_name or word not in STOP_WORDS or is_negation(word)):
                needed[word] = is_name
    return list(needed), {word for word, is_name in needed.items() if is_name}
