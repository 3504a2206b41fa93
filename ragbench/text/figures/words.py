"""Numbers written as words."""

import re
from collections.abc import Iterator
from functools import lru_cache

from text_to_num import alpha2digit, text2num

from ragbench.text.figures.dates import MONTHS, date_figure, time_figure
from ragbench.text.figures.digits import PLACES, place_value
from ragbench.text.figures.figure import Figure
from ragbench.text.figures.lexicon import by_spelling, has_unspaced_script, occurrences
from ragbench.text.figures.units import PERIODS, SCALES, UNITS

_WORD = re.compile(r"[a-zß-ÿ]+")
_NEXT_WORD = re.compile(r"[ -](?:(?:and|et|y|e) |et-)?([a-zß-ÿ]+)")
_DECIMALS = re.compile(r" (?:point|komma|virgule|coma)((?: [a-zß-ÿ]+){1,4})")
_LONGEST_RUN = 14
_REMEMBERED = 100_000
_WITHOUT_NUMBER: dict[str | None, set[str]] = {}
_WHEN_UNKNOWN = ("en", "de", "es", "fr")
# Numbers in one of those languages, and plain words or names in another.
_FALSE_FRIENDS = frozenset(
    ["once", "elf", "cent", "cents", "sept", "dos", "mil", "seize", "null", "neuf", "un"]
)
_ARTICLES = frozenset(
    ["a", "an", "un", "une", "una", "uno", "ein", "eine", "einen", "einem", "einer", "um", "uma", "een"]
)
_VAGUE = frozenset(["tens", "hundreds", "thousands", "cents", "milles", "miles", "cientos", "ones", "zeros"])
_DENOMINATORS = by_spelling({2: "half", 3: "third/s", 4: "quarter/s fourth/s", 5: "fifth/s", 10: "tenth/s"})
_IMPLIED = by_spelling(
    {
        0: "no none free",
        0.25: "quarter viertel quart cuarto",
        1 / 3: "third drittel tiers tercio",
        0.5: "half halved hälfte halb/e/en moitié demi/e mitad medio media",
        1: "single once",
        1.5: "anderthalb eineinhalb",
        2: "twice double/d both pair couple beide/n doppelt ambos",
        3: "triple/d thrice trio",
    }
)
_HOURS = by_spelling({0: "midnight mitternacht minuit medianoche", 12: "noon midday mittag/s midi mediodía"})

_NUMERALS = {
    **{character: str(value) for value, character in enumerate("零一二三四五六七八九")},
    **{character: str(value) for value, character in enumerate("영일이삼사오육칠팔구")},
    **{"〇": "0", "两": "2", "兩": "2"},
}
_NATIVE_KOREAN = by_spelling(
    {
        1: "한",
        2: "두",
        3: "세",
        4: "네",
        5: "다섯",
        6: "여섯",
        7: "일곱",
        8: "여덟",
        9: "아홉",
        10: "열",
        20: "스무 스물",
        30: "서른",
    }
)
_KOREAN_COUNTER = "(?:명|개|시간|달|살|번|가지|권|마리|배)"
_EAST_ASIAN = (
    r"(?P<percent>百分之)?(?P<han>[零〇一二两兩三四五六七八九十百千万萬亿億]{1,20})(?:点(?P<decimals>[零一二三四五六七八九]{1,4})(?![十刻]))?"
    r"|(?<![가-힣])(?P<sino>(?:[일이삼사오육칠팔구]?[십백천만억]){1,8}[일이삼사오육칠팔구]??)"
    r"(?= ?(?:원|년|명|개|퍼센트|달러)| [일분])"
    rf"|(?<![가-힣])(?P<tens>열|스물|서른)?(?P<native>{'|'.join(_NATIVE_KOREAN)})(?= {_KOREAN_COUNTER})"
)


def spelled_numbers(lower: str, language: str | None) -> Iterator[Figure]:
    """Each number without its unit, and without its last scale word."""
    position = 0
    for start in sorted(_number_word_starts(lower, language)):
        word = _WORD.match(lower, start)
        if start >= position and word and (figure := _read_run(lower, word, language)):
            position = figure.end
            yield figure


def _number_word_starts(lower: str, language: str | None) -> Iterator[int]:
    # Nearly every run of text has been seen before, and one set operation passes over them all.
    plain = _WITHOUT_NUMBER.setdefault(language, set())
    if len(plain) > _REMEMBERED:
        plain.clear()
    present = set()
    for run in set(lower.split()) - plain:
        numbers = [
            word for word in _WORD.findall(run) if word == "dozen" or _language_of_number(word, language)
        ]
        present.update(numbers)
        if not numbers and len(run) < 30:
            plain.add(run)
    for word in present:
        for start in occurrences(word, lower):
            if not _WORD.match(lower[start - 1 : start]) and not _WORD.match(lower, start + len(word)):
                yield start


@lru_cache(maxsize=_REMEMBERED)
def _language_of_number(word: str, language: str | None) -> str | None:
    if word == "o" or (language is None and word in _FALSE_FRIENDS):
        return None
    languages = (language,) if language else _WHEN_UNKNOWN
    return next((code for code in languages if _value(word, code) is not None), None)


def _value(words: str, language: str) -> int | None:
    try:
        return int(text2num(words, language))
    except ValueError:
        return None


def _read_run(lower: str, first: re.Match[str], language: str | None) -> Figure | None:
    start = first.start()
    code = _language_of_number(first[0], language) or "en"
    if first[0] in _VAGUE:
        return None
    if first[0] == "dozen" or (first[0] in SCALES.meanings and first[0] not in ("mil", "mille", "tausend")):
        return _after_article(lower, first, code)
    ends = [first.end()]
    while len(ends) < _LONGEST_RUN and (word := _NEXT_WORD.match(lower, ends[-1])):
        if not _language_of_number(word[1], code):
            break
        ends.append(word.end())
    values = ((end, _value(lower[start:end], code)) for end in reversed(ends))
    end, value = next((end, value) for end, value in values if value is not None)
    # The last scale word is left to be read as after digits, which keeps the precision of "two million".
    shorter = lower[start:end].rpartition(" ")
    if (scale := SCALES.meanings.get(shorter[2])) and _value(shorter[0], code) == value / scale:
        end, value = start + len(shorter[0]), round(value / scale)
    figure = Figure(start, end, value, spelled=True)
    _read_tail(figure, lower, code)
    is_article = lower[start : figure.end] in _ARTICLES
    return figure if not is_article or SCALES.at(lower, end + 1) else None


def _after_article(lower: str, word: re.Match[str], language: str) -> Figure | None:
    """ "a dozen", "half a million", "a hundred and five". Without the article it is no figure."""
    article = re.search(
        r"\b(?:(half )|(a quarter of ))?(?:a|eine) $", lower[max(0, word.start() - 16) : word.start()]
    )
    if not article:
        return None
    start, share = word.start() - len(article[0]), 0.5 if article[1] else 0.25 if article[2] else 1
    if word[0] == "dozen":
        return Figure(start, word.end(), 12 * share, spelled=True)
    rest = re.compile(r" and ([a-z]+(?:-[a-z]+)?)").match(lower, word.end())
    if rest and (value := _value(f"{word[0]} {rest[1]}", language)):
        return Figure(start, rest.end(), value, spelled=True)
    # "Half a million" is anything from 400,000 to 600,000.
    return Figure(start, word.start() - 1, share, 1 if share == 1 else 0.4 * share, spelled=True)


def _read_tail(figure: Figure, lower: str, language: str) -> None:
    """ "two point five", "two thirds", "two dozen"."""
    if decimals := _DECIMALS.match(lower, figure.end):
        end = decimals.start(1)
        for word in decimals[1].split():
            if (digit := _value(word, language)) is None or digit > 9:
                break
            end += 1 + len(word)
            figure.step /= 10
            figure.value, figure.end = figure.value + digit * figure.step, end
    elif word := _NEXT_WORD.match(lower, figure.end):
        if word[1] == "dozen":
            figure.value, figure.end = figure.value * 12, word.end()
        elif figure.value < _DENOMINATORS.get(word[1], 0) and len(word[0]) == len(word[1]) + 1:
            figure.value, figure.step, figure.end = figure.value / _DENOMINATORS[word[1]], 0.05, word.end()


def east_asian_numbers(lower: str) -> Iterator[Figure]:
    for match in re.finditer(_EAST_ASIAN, lower) if has_unspaced_script(lower) else ():
        start, end = match.span()
        if match["native"]:
            value: float = _NATIVE_KOREAN[match["native"]] + _NATIVE_KOREAN.get(match["tens"], 0)
            yield Figure(start, end, value, spelled=True)
            continue
        written = match["han"] or match["sino"]
        if len(written) > 1 and UNITS.at(lower, end - 1) and not match["decimals"]:
            written, end = written[:-1], end - 1
        tokens = [_NUMERALS.get(character, character) for character in written]
        if PLACES.keys().isdisjoint(tokens):
            if len(tokens) not in (1, 4):  # 三四 is "three or four"; 二〇二〇 is a year.
                continue
            tokens = ["".join(tokens)]
        elif match["han"] and not match["percent"] and tokens[0] in PLACES and not _is_ten(lower, match):
            continue
        value, step = place_value(tokens)
        decimals = "".join(_NUMERALS[character] for character in match["decimals"] or "")
        if decimals:
            value, step = value + float(f".{decimals}"), 10.0 ** -len(decimals)
        unit = "%" if match["percent"] else None
        yield Figure(
            start,
            end,
            value,
            step if step > 100 or decimals else 1,
            unit=unit,
            digits=tokens[0],
            spelled=True,
        )


def _is_ten(lower: str, match: re.Match[str]) -> bool:
    """十五 is a number, while 万一, 千万 and 十分 are everyday words."""
    return match["han"][0] == "十" and (
        not lower.startswith("十分", match.start()) or lower.startswith("十分钟", match.start())
    )


def implied_figures(lower: str, language: str | None) -> Iterator[Figure]:
    """Words that an answer may restate as a figure: "third", "half", "an hour", "noon", "March"."""
    yield from _east_asian_shares(lower) if has_unspaced_script(lower) else ()
    for word in _WORD.finditer(lower):
        name, (start, end) = word[0], word.span()
        if name in _ARTICLES or name in _IMPLIED:
            following = end + (
                4 if lower.startswith(" an ", end) else 3 if lower.startswith(" a ", end) else 1
            )
            unit = UNITS.at(lower, following)
            if unit and unit[1] - following > 2:
                half = lower.startswith(" and a half", unit[1]) / 2
                yield Figure(start, unit[1], _IMPLIED.get(name, 1) + half, unit=unit[0], spelled=True)
            elif name in _IMPLIED:
                yield Figure(start, end, _IMPLIED[name], 0.01, spelled=True, fragment=_IMPLIED[name] % 1 == 0)
        if name in PERIODS.meanings:
            yield Figure(start, end, 1, unit=PERIODS.meanings[name], spelled=True)
        elif name in _HOURS:
            yield time_figure(start, end, _HOURS[name], 0, certain=True)
        elif name in MONTHS.meanings:
            yield date_figure(start, end, 0, MONTHS.meanings[name], 0)
        elif rank := _ordinal(name, language or "en"):
            tens = _value(lower[max(0, start - 9) : start].rpartition(" ")[2].rstrip("-"), language or "en")
            yield Figure(start, end, rank + (tens or 0), spelled=True, fragment=True)


def _east_asian_shares(lower: str) -> Iterator[Figure]:
    """两个半小时 is 2.5 hours, 반 년 half a year, and 三成 30%."""
    digit = "([1-9一二两兩三四五六七八九])"
    for match in re.finditer(rf"{digit}成|(?:{digit}[个個])?[半반] ?", lower):
        count = int(_NUMERALS.get(numeral := match[1] or match[2] or "0", numeral))
        if match[1]:
            yield Figure(*match.span(), 10 * count, 10, unit="%", spelled=True)
        elif unit := UNITS.at(lower, match.end()):
            yield Figure(match.start(), unit[1], count + 0.5, 0.1, unit=unit[0], spelled=True)


@lru_cache(maxsize=_REMEMBERED)
def _ordinal(word: str, language: str) -> int | None:
    digits = re.fullmatch(r"(\d+)\D+", alpha2digit(word, language, 0))
    return int(digits[1]) if digits else None
