"""What the words around a figure say about it: how exact it is, which way it points, what it counts."""

import re
from typing import Literal

from ragbench.text.figures.figure import Figure
from ragbench.text.figures.lexicon import spellings
from ragbench.text.words import STOP_WORDS

Hedge = Literal["about", "over", "under"]

# Each is a pattern for what precedes the figure, and one for what follows it.
_HEDGES: dict[Hedge, tuple[re.Pattern[str], re.Pattern[str]]] = {
    "over": (
        re.compile(
            r"(?:\b(?:over|above|more than|at least|upwards of|exceed\w*|in excess of|über|mehr als|plus de"
            r"|más de|oltre|mais de)|>|超过|逾) ?$"
        ),
        re.compile(r"\+|-plus| or more| ?(?:多|余|以上|여|이상|넘)"),
    ),
    "under": (
        re.compile(
            r"(?:\b(?:under|below|less than|fewer than|nearly|almost|up to|knapp|fast|unter|weniger als"
            r"|presque|moins de|casi|menos de|quasi)|<|近|不到|거의) ?$"
        ),
        re.compile(r" ?(?:가까이|미만)"),
    ),
    "about": (
        re.compile(
            r"(?:\b(?:about|around|approx\w*\.?|roughly|some|circa|ca?\.|close to|near|estimated(?: at)?|etwa"
            r"|rund|ungefähr|environ|près de|quelque|aproximadamente|unos|unas|cerca de|alrededor de"
            r"|ongeveer)|[~≈]|约|約|大概|약|대략) ?$"
        ),
        re.compile(r" or so|-odd|-ish| ?(?:左右|정도|가량)"),
    ),
}
_RISE = (
    r"increas\w+|rose|rises?|risen|grew|grown?|growth|gain\w*|climb\w*|jump\w*"
    r"|(?<!made )(?<!make )(?<!makes )up"
    r"|stieg\w*|gestiegen|augment\w+|hausse|aument\w+|subió|creció"
)
_FALL = (
    r"decreas\w+|declin\w+|fell|falls?|fallen|drop\w*|reduc\w+|shr[aiu]nk\w*|down|sank\w*|gesunken|gefallen|gesenkt|fiel\w*"
    r"|baiss\w+|diminu\w+|recul\w*|disminu\w+|cayó|bajó"
)
_TREND_BEFORE = re.compile(
    rf"(?:\b(?:({_RISE})|{_FALL})(?: (?:by|of|um|de|un|en))?(?: (?:about|nearly|over|approximately))? "
    r"|(?:(增长|增加|上升|上涨)|下降|减少|下跌|降低)了? ?)$"
)
_TREND_AFTER = re.compile(
    r" (?:(increase|rise|growth|gain|gestiegen|gewachsen|erhöht|증가|상승|늘었|올랐)"
    r"|decrease|decline|drop|fall|reduction|gesunken|gefallen|gesenkt|감소|하락|줄었|내렸)"
)
_LOSS = (
    rf"\b(?:{_FALL}|loss\w*|lost|deficit|negative|cut|contract(?:ed|ion)|outflow|used in|verlust\w*|rückgang"
    r"|perte|pérdida|caída)\b|下降|减少|下跌|降低|亏损|감소|하락|줄었|내렸|손실|적자"
)
_LOSS_BEFORE = re.compile(_LOSS)
_LOSS_AFTER = re.compile(
    rf"[)*]* ?(?:\w+ )?(?:{_LOSS})| (?:below|lower|less|fewer|unter null|bajo cero|weniger)\b"
)
_CLAUSE_BREAK = re.compile(r"[.;] |\n| (?:as|after|while|but|because|despite|when) | to $| from $")
_NOUN = re.compile(r"[ -]([^\W\d_]+)(?: ([^\W\d_]+))?|([\u4e00-\u9fff\uac00-\ud7a3])")
_NOT_PLURALS = frozenset(
    spellings(
        "points plus minus less versus across times gives yields equals makes leaves represents reflects"
        " includes relates remains applies covers means comes goes refers consists exceeds indicates shows"
    )
)
_RATING = re.compile(r"(?:stars|rating)\W{1,4}$")
_CELL_START = re.compile(r"(?:^|[|\t\n;>]|[\d)] ) *[$€£(]? *$")


def hedge_of(figure: Figure) -> Hedge | None:
    for hedge, (before, after) in _HEDGES.items():
        if before.search(figure.before[-18:]) or after.match(figure.after):
            return hedge
    return "over" if figure.text.endswith("+") or re.search(r"[多余여+]", figure.text) else None


def trend_of(figure: Figure) -> int:
    """1 for "rose by 5%", -1 for "a 5% fall", and 0 when the words right beside it give no direction."""
    word = _TREND_AFTER.match(figure.after) or _TREND_BEFORE.search(figure.before[-32:])
    return 0 if not word else 1 if word.lastindex else -1


def may_be_negative(figure: Figure) -> bool:
    """Whether words carry a minus sign that the figure lacks, or an accountant's brackets do."""
    is_worded = _LOSS_BEFORE.search(_CLAUSE_BREAK.split(figure.before)[-1]) or _LOSS_AFTER.match(figure.after)
    return bool(is_worded or is_bracketed(figure)) and trend_of(figure) <= 0


def is_bracketed(figure: Figure) -> bool:
    """As accounts write a negative amount: $(44), or (44) in a table."""
    is_open = figure.before.rstrip(" $€£").endswith("(") and is_in_table(figure)
    return "(" in figure.text or (is_open and ")" in figure.text + figure.after[:2])


def is_in_table(figure: Figure) -> bool:
    return bool(_CELL_START.search(figure.before[-8:])) and not nouns_of(figure)


def nouns_of(figure: Figure) -> list[str]:
    """The one or two words that follow and may name what it counts: "new stores"."""
    match = _NOUN.match(figure.after)
    if not match or match[1] in STOP_WORDS:
        return []
    return [word for word in match.groups() if word and word not in STOP_WORDS]


def counts_things(figure: Figure) -> bool:
    """As in "40 employees", which is neither 40% nor $40."""
    if _RATING.search(figure.before[-12:]) or figure.after.startswith("-star"):
        return True
    nouns = nouns_of(figure)[:1]
    return any(
        noun == "people" or (noun.endswith("s") and len(noun) > 3 and noun not in _NOT_PLURALS)
        for noun in nouns
    )
