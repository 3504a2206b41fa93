"""Numbers written in digits: separators, fractions, powers of ten, and Chinese and Korean place words."""

import re
import unicodedata
from collections.abc import Callable

from ragbench.text.figures.figure import Figure
from ragbench.text.figures.units import UNITS

# A longer run of digits is an identifier, and a float could not tell two of them apart.
_MOST_DIGITS = 15

VULGAR = "¼½¾⅓⅔⅕⅛⅜⅝⅞"
_RUN = re.compile(r"\d+(?:[.,]\d+|'\d{3}(?!\d))*")
_SPACED = re.compile(r"[1-9]\d{0,2}(?: \d{3}(?!\d)){1,4}(?:[.,]\d{1,6}(?!\d))?")
_GROUPED = {
    ".": re.compile(r"([1-9]\d{0,2}(?:(?:,\d\d)*,\d{3}|(?:[,' ]\d{3})+)|\d*)(?:\.(\d+))?"),
    ",": re.compile(r"([1-9]\d{0,2}(?:[.' ]\d{3})+|\d+)(?:,(\d+))?"),
}
_TELEPHONE = re.compile(
    r"(?:(?<=\+)\d{1,3}(?:[ .-]?\(?\d{1,8}\)?){1,6}(?<=\d)|(?<=\()\d{3}\) ?\d{3}[-. ]\d{4}"
    r"|\d{1,4}(?:-\d{2,4}){1,3}-\d{3,4}|0\d{1,4}(?:[ /-]\d{2,8}){2,4})(?![.,]?\d| ?[=)%])"
)
_FRACTION = re.compile(
    rf"(?:(\d{{1,3}})[ -])?([1-9])/(1[026]|[2-8])(?![.,/]?\d)|(?:(\d{{1,3}}) ?)?([{VULGAR}])"
)
_POWER = re.compile(
    r"e([-+]?\d\d?)(?!\w)|(?: ?(?:[x×*·]|\\times|\\cdot) ?10|(?<=\b10))(\^[{(]?-?\d\d?[})]?|⁻?[⁰¹²³⁴-⁹]{1,2})"
)

PLACES = {
    **dict.fromkeys("十십", 10),
    **dict.fromkeys("百백", 100),
    **dict.fromkeys("千천", 1_000),
    **dict.fromkeys("万萬만", 10**4),
    **dict.fromkeys("亿億억", 10**8),
    **dict.fromkeys("兆조", 10**12),
}
_PLACE = f"[{''.join(PLACES)}]"
_WITH_PLACES = re.compile(
    rf"\d[\d,]{{0,12}}(?:\.\d{{1,6}})? ?[多余]?{_PLACE}{{1,3}}(?: ?\d[\d,]{{0,4}}{_PLACE}{{1,3}}){{0,5}}"
    r"(?:\d{1,4}(?![\d.,])| \d,?\d{3}(?=[원명]))?"
)
_PLACE_TOKEN = re.compile(rf"\d[\d,]*(?:\.\d+)?|{_PLACE}")


def read_digits(lower: str, start: int, decimal_mark: Callable[[], str | None]) -> Figure:
    """The number that starts here, without its sign, scale word or unit."""
    for read in (_telephone, _fraction, _with_places):
        if figure := read(lower, start):
            return figure
    if spaced := _SPACED.match(lower, start):
        figure = _decimal(spaced[0], start, decimal_mark)
        groups = re.finditer(r"[^ ]+", spaced[0])
        figure.parts = tuple(_decimal(group[0], start + group.start(), decimal_mark) for group in groups)
        return figure
    run = _RUN.match(lower, start)
    assert run
    if lower[start - 1 : start] == "." and run[0].isdigit() and lower[start - 2 : start - 1] in " ($=<>-":
        return _decimal("." + run[0], start - 1, decimal_mark)
    figure = _decimal(run[0], start, decimal_mark)
    if figure.kind == "number" and (power := _POWER.match(lower, figure.end)):
        _raise(figure, power)
    return figure


def _decimal(written: str, start: int, decimal_mark: Callable[[], str | None]) -> Figure:
    end = start + len(written)
    if len(written) <= _MOST_DIGITS and written.isdigit():
        return Figure(start, end, float(written), digits=written)
    if (sum(map(str.isdigit, written)) > _MOST_DIGITS and written.count(".") != 1) or len(written) > 40:
        return _code(written, start)
    readings = {}
    for mark, pattern in _GROUPED.items():
        if match := pattern.fullmatch(written):
            whole, decimals = re.sub(r"\D", "", match[1]), match[2] or ""
            readings[mark] = Figure(
                start, end, float(f"{whole}.{decimals}"), 10.0 ** -len(decimals), digits=written
            )
    if not readings:
        return _code(written, start)
    first, *others = readings.values()
    if others and others[0].value != first.value:
        if (known := decimal_mark()) is not None:
            return readings[known]
        first, other = sorted(readings.values(), key=lambda reading: -reading.value)
        first.others = () if written.endswith("000") else (other,)
    elif "." not in readings and decimal_mark() != ",":
        # "1,2" in English is more often a list than a decimal.
        first.parts = _groups(written, start)
    return first


def _code(written: str, start: int) -> Figure:
    """A version, a telephone number or an identifier. With commas, it is a row of numbers."""
    tail = float(re.sub(r"\D", "", written)[-4:])
    figure = Figure(start, start + len(written), tail, kind="code", digits=written)
    if "," in written or written.count(".") < 2:
        figure.parts = _groups(written, start)
    return figure


def _groups(written: str, start: int) -> tuple[Figure, ...]:
    groups = list(re.finditer(r"\d+(?:\.\d+)?", written))
    if any(len(group[0]) > _MOST_DIGITS for group in groups):
        return ()
    return tuple(_decimal(group[0], start + group.start(), lambda: ".") for group in groups)


def _telephone(lower: str, start: int) -> Figure | None:
    match = _TELEPHONE.match(lower, start)
    return _code(match[0], start) if match and sum(map(str.isdigit, match[0])) >= 9 else None


def _fraction(lower: str, start: int) -> Figure | None:
    match = _FRACTION.match(lower, start)
    if not match or (match[2] and int(match[2]) >= int(match[3])):
        return None
    share = unicodedata.numeric(match[5]) if match[5] else int(match[2]) / int(match[3])
    figure = Figure(start, match.end(), int(match[1] or match[4] or 0) + share, 0.01, digits=match[0])
    if match[2] and not match[1]:
        figure.parts = _groups(match[0], start)
    return figure


def _raise(figure: Figure, power: re.Match[str]) -> None:
    exponent = unicodedata.normalize("NFKC", power[1] or power[2]).replace("−", "-").strip("^{}()")
    if power[0] == power[2]:  # 10^6 on its own
        figure.value = 1
    figure.end = power.end()
    for reading in figure.readings:
        reading.value *= 10.0 ** int(exponent)
        reading.step *= 10.0 ** int(exponent)


def _with_places(lower: str, start: int) -> Figure | None:
    match = _WITH_PLACES.match(lower, start)
    # 제5조 is "article 5", and the 千 of 千克 belongs to the unit.
    if not match or lower[start - 1 : start] == "제" or UNITS.at(lower, match.end() - 1):
        return None
    tokens = _PLACE_TOKEN.findall(match[0])
    value, step = place_value(tokens)
    scale = step * 10 ** len(tokens[0].partition(".")[2])
    return Figure(start, match.end(), value, step, scale, digits=tokens[0])


def place_value(tokens: list[str]) -> tuple[float, float]:
    """The value and the step of numbers and place words, such as 1 억 2 천 만."""
    total = section = pending = 0.0
    step, largest = 1.0, 0
    for token in tokens:
        place = PLACES.get(token)
        if place is None:
            pending, step = float(token.replace(",", "")), 10.0 ** -len(token.partition(".")[2])
            continue
        step *= place
        if place < 10**4:
            section += (pending or 1) * place
        elif place > largest:
            total, section, largest = ((total + section + pending) or 1) * place, 0, place
        else:
            total, section = total + (section + pending) * place, 0
        pending = 0
    return total + section + pending, step
