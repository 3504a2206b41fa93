"""What surrounds a number and belongs to it: sign, currency, scale, unit and rate."""

import re
from collections.abc import Callable
from dataclasses import replace

from ragbench.text.figures.figure import Figure
from ragbench.text.figures.lexicon import is_spaced_letter, spellings
from ragbench.text.figures.units import (
    CURRENCIES,
    PER_HOUR,
    PERIODS,
    SCALE_LETTERS,
    SCALES,
    UNITS,
    dimension,
    is_currency,
)

_SYMBOLS = "$€£¥₩₹₽₺₱₿"
_CURRENCY_BEFORE = re.compile(
    rf"((?:(?<![a-z])(?:u\.s\.|[a-z]{{1,2}}))?[{_SYMBOLS}]|(?<![a-z])(?:[a-z]{{3}}|rs)|人民币)"
    r"\.? {0,3}([-–(]?) ?$"
)
# After another number, a dash or "minus" subtracts or spans a range.
_SIGN_BEFORE = re.compile(
    r"(?<![\d%)] )(?:(?<![\w)\]%°+-])(?<!\+/)[-–]|\b(?:minus|negative|moins) |零下|负|영하 ?|마이너스 ?)$"
)
_NAME_BEFORE = re.compile(r"([^\W\d_]{1,12})[-_]?$")
# "mid-2020" and "x3" hold a number, not a name.
_NOT_NAMES = frozenset(spellings("mid pre post top under over to and by of in x n fy"))
_VERSION_BEFORE = re.compile(
    r"(?:\bv|§ ?|\b(?:version|versión|release|python|java|php|ruby|ubuntu|ios|macos|android"
    r"|section|chapter|clause) )$"
)
_GAP = re.compile(r"\)?\+? {0,8}-?")
_LINK = re.compile(r"\.? ?(?:de |d'|of (?:an? )?|[多余여])")
_QUALIFIER = re.compile(
    r"(?:business|working|calendar|consecutive|straight|full|more|additional|extra|whole|nautical|fiscal) "
)
_PER = re.compile(r" ?/ ?| (?:per|an?|each|every|pro|im|par|por|al) ")
_COUNTED_PER = re.compile(rf" [^\W\d]{{3,20}}(?:{_PER.pattern})")
_HALF = re.compile(r"[ -]and[ -](?:a[ -])?half| et demie?| y medi[oa]")
_ORDINAL = re.compile(r"(?:st|nd|rd|th|er|re|e|ème|'?s)\b")
_LETTERS = re.compile(r"[a-z]+")


def complete_amount(figure: Figure, lower: str, text: str, language: Callable[[], str | None]) -> None:
    """Extend a bare number, in place, over the words that say what it is an amount of."""
    if not figure.spelled:
        _read_currency(figure, lower)
        if figure.unit is None and _read_name(figure, lower, text):
            return
    if sign := _SIGN_BEFORE.search(lower, max(0, figure.start - 9), figure.start):
        _negate(figure)
        figure.start = sign.start()
    ordinal = _ORDINAL.match(lower, figure.end)
    if ordinal and (ordinal[0] != "s" or figure.value % 10 == 0):  # "90s" is a decade, "45s" seconds
        figure.end = ordinal.end()
        return
    _read_half(figure, lower)
    doubtful_scale = _read_scale(figure, lower, text, language)
    _read_unit(figure, lower, text)
    _read_half(figure, lower)
    for other in figure.others:
        other.unit, other.per = figure.unit, figure.per
    if doubtful_scale:
        figure.others += (replace(figure, unit=None, others=(), parts=()),)
        rescale(figure.others[-1], doubtful_scale)
    if figure.parts and not figure.is_bare:
        figure.parts[-1].unit = figure.unit
        rescale(figure.parts[-1], figure.scale)


def rescale(figure: Figure, scale: float) -> None:
    for reading in figure.readings:
        reading.value *= scale
        reading.step *= scale
        reading.scale *= scale


def _negate(figure: Figure) -> None:
    for reading in figure.readings:
        reading.value = -abs(reading.value)


def _read_half(figure: Figure, lower: str) -> None:
    if half := _HALF.match(lower, figure.end):
        figure.value, figure.step, figure.end = figure.value + figure.scale / 2, figure.scale / 10, half.end()


def _read_currency(figure: Figure, lower: str) -> None:
    if lower.endswith("百分之", 0, figure.start):
        figure.unit, figure.start = "%", figure.start - 3
    match = _CURRENCY_BEFORE.search(lower, max(0, figure.start - 10), figure.start)
    if not match:
        return
    name = match[1] if match[1] in CURRENCIES.meanings else match[1][-1]
    start = match.end(1) - len(name)
    # In "40 € 50 €" each sign belongs to the number before it.
    is_suffix = lower[max(0, start - 2) : start].rstrip()[-1:].isdigit() and lower[match.end(1)] in " .-–"
    if name in CURRENCIES.meanings and not is_suffix:
        if match[2] in ("-", "–") and not match[0].endswith(" "):
            _negate(figure)
        figure.unit, figure.start = CURRENCIES.meanings[name], start


def _read_name(figure: Figure, lower: str, text: str) -> bool:
    """Numbers that are no amounts: version 3.10, B12, COVID-19."""
    window = max(0, figure.start - 13), figure.start
    if (
        "." in figure.digits
        and lower[figure.end : figure.end + 1] != "%"
        and _VERSION_BEFORE.search(lower, *window)
    ):
        figure.kind, figure.value = "code", float(re.sub(r"\D", "", figure.digits)[-4:])
        return True
    name = _NAME_BEFORE.search(lower, *window)
    if not name or not is_spaced_letter(name[1][-1]):
        return False
    if name[1] == "fy" and figure.value < 100:
        figure.others = (replace(figure, value=2000 + figure.value),)
    is_word = name[0].endswith("-") and (
        text[name.start(1) : name.end(1)].islower() or name[1] in UNITS.meanings
    )
    if name[1] in _NOT_NAMES or is_word:
        return False
    figure.kind, figure.unit, figure.start = "name", name[1], name.start()
    return True


def _after_gap(lower: str, position: int) -> int:
    gap = _GAP.match(lower, position)
    return gap.end() if gap else position


def _read_scale(figure: Figure, lower: str, text: str, language: Callable[[], str | None]) -> float | None:
    """Apply the scale words that follow. Return a scale that may as well be a unit, as in "5m"."""
    position = _after_gap(lower, figure.end)
    letters = _LETTERS.match(lower, position)
    if letters and (scale := SCALE_LETTERS.get(letters[0])) and not figure.spelled:
        touches, is_money = position == figure.end, is_currency(figure.unit)
        is_money |= bool(CURRENCIES.at(lower, _after_gap(lower, letters.end()))) and letters[0] != "mil"
        if is_money or (touches and text[position : letters.end()] in ("k", "K", "M", "B")):
            if lower[letters.end() : letters.end() + 1] != "-" or touches:
                rescale(figure, 1e3 if letters[0] == "mil" and language() in ("es", "pt") else scale)
                figure.end = letters.end()
                position = _after_gap(lower, figure.end)
        elif letters[0] == "m" and (touches or text[position] == "M"):
            return scale
    while figure.scale < 1e12 and (word := SCALES.at(lower, position)):
        is_long_scale = lower.startswith("billion", position) and language() in ("de", "fr")
        rescale(figure, 1e12 if is_long_scale else word[0])
        figure.end = word[1]
        position = _after_gap(lower, figure.end)
    return None


def _read_unit(figure: Figure, lower: str, text: str) -> None:
    position = _after_gap(lower, figure.end)
    if figure.scale > 1 or figure.value < 1 or not lower[position : position + 1].isascii():
        link = _LINK.match(lower, figure.end)
        position = (
            link.end() if link else position + lower.startswith(". ", position) * 2 * (figure.scale > 1)
        )
    qualifier = _QUALIFIER.match(lower, position)
    found = UNITS.at(lower, qualifier.end() if qualifier else position)
    if found and _is_unit(figure, lower, text, position, *found):
        figure.unit, figure.end = found
        figure.per = "hour" if lower.startswith(PER_HOUR, position) else None
    figure.per = _rate(figure, lower) or figure.per


def _rate(figure: Figure, lower: str) -> str | None:
    """What it is per: "$10 a month", "$10 monthly", "600 requests per minute"."""
    if figure.unit:
        per = _PER.match(lower, figure.end)
        rate = (per and UNITS.at(lower, per.end())) or PERIODS.at(lower, figure.end + 1)
        return rate[0] if rate and (per or lower[figure.end] == " ") else None
    per = _COUNTED_PER.match(lower, figure.end)
    rate = per and UNITS.at(lower, per.end())
    return rate[0] if rate and dimension(rate[0]) == "time" else None


def _is_unit(figure: Figure, lower: str, text: str, start: int, unit: str, end: int) -> bool:
    following = lower[end : end + 2]
    if lower.startswith("won", start) and (figure.is_year or abs(figure.value) < 100):
        return False
    if is_currency(unit):
        # In "2019 $40" the sign belongs to the next number.
        is_prefix = (following.strip() if figure.is_year else following)[:1].isdigit()
        return not is_prefix and figure.unit in (None, "$")
    if figure.unit is not None:
        return unit == "%"
    if figure.is_year and not lower[start].isascii() and unit == "year":
        figure.end = end  # 2020年 is a date, not a duration.
        return False
    if end - start == 1 and lower[start] in "cf":
        return text[start].isupper() and following[:1] != "-"
    is_letter = end - start == 1 and lower[start].isascii() and lower[start].isalpha()
    return not is_letter or not (figure.spelled or following[:1] in ("'", "&") or text[start] in "GSHM")
