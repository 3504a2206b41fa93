"""Whether one figure says what another says."""

import math
import re
from typing import Literal

from ragbench.text.figures import Figure
from ragbench.text.figures.units import convert, dimension, same_unit
from ragbench.text.figures.wording import (
    counts_things,
    hedge_of,
    is_bracketed,
    may_be_negative,
    nouns_of,
    trend_of,
)

Match = Literal["found", "rounded"]

# How far a rounding may lie from its source, as a share of the source.
_MOST_ROUNDING = 0.2
# The same for trailing zeros that no "about" announces, and for a change of unit.
_MOST_UNHEDGED = 0.025
_MOST_CONVERTED = 0.025


def match_figure(stated: Figure, source: Figure) -> Match | None:
    """`found` for the same value and unit, `rounded` when `stated` is a fair rounding of `source`."""
    matches = {match_reading(reading, offer) for reading in stated.meanings for offer in source.offers()}
    return "found" if "found" in matches else "rounded" if "rounded" in matches else None


def match_reading(stated: Figure, source: Figure) -> Match | None:
    """`match_figure`, for one reading of each."""
    if stated.kind == source.kind == "number":
        return _match_amount(stated, source)
    if stated.kind == source.kind == "date":
        return (
            "found"
            if all(said in (0, held) for said, held in zip(stated.date, source.date, strict=True))
            else None
        )
    if "code" in (stated.kind, source.kind):
        return "found" if _same_code(stated.digits, source.digits) else None
    if stated.value != source.value:
        return None
    if {stated.kind, source.kind} == {"name", "number"}:
        name, number = (stated, source) if stated.kind == "name" else (source, stated)
        letters = name.unit or ""
        return "found" if len(letters) == 1 or number.before.rstrip().endswith(letters) else None
    return "found" if (stated.kind, stated.unit) == (source.kind, source.unit) else None


def is_close(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=1e-14)


def rounds_to(value: float, stated: Figure) -> bool:
    """Whether `stated` is a fair way to give this value, by its last place and its "about". Signs aside."""
    value, said = abs(value), abs(stated.value)
    gap, is_near = abs(value - said), abs(value - said) <= _MOST_ROUNDING * value
    if gap <= stated.step / 2 * (1 + 1e-6):
        return is_near or stated.step < stated.scale
    if not is_near:
        return False
    place = _last_place(stated) * (1 - 1e-9)
    match hedge_of(stated):
        case None:
            return place > 10 * stated.step and gap <= min(place / 2, _MOST_UNHEDGED * value)
        case "over":
            return said < value < said + place
        case "under":
            return said - place < value < said
    return gap <= place / 2


def significant_digits(figure: Figure) -> int:
    return len(f"{abs(figure.value) / _last_place(figure):.0f}")


def _last_place(figure: Figure) -> float:
    """What one in its last digit that counts is worth: 100 for 4,300, but 0.01 for 4.00."""
    if figure.step < figure.scale:
        return figure.step
    digits = f"{abs(figure.value) / figure.step:.0f}"
    return figure.step * 10.0 ** (len(digits) - len(digits.rstrip("0") or "0"))


def _same_code(stated: str, source: str) -> bool:
    if stated == source or source.startswith(stated + "."):
        return bool(stated)
    # Telephone numbers are the same with and without a country code.
    shorter, longer = sorted((re.sub(r"\D", "", code).lstrip("0") for code in (stated, source)), key=len)
    return len(shorter) >= 7 and len(longer) - len(shorter) <= 3 and longer.endswith(shorter)


def _match_amount(stated: Figure, source: Figure) -> Match | None:
    if stated.per and source.per and stated.per != source.per:
        return None
    if stated.unit and source.unit and not same_unit(stated.unit, source.unit):
        match = _match_converted(stated, source)
    else:
        match = _match_unconverted(stated, source)
    return match if match and _same_direction(stated, source) else None


def _match_unconverted(stated: Figure, source: Figure) -> Match | None:
    if not _may_be_the_same_thing(stated, source):
        return None
    value = abs(source.value)
    if {stated.unit, source.unit} == {"%", None} and not 0.5 < abs(stated.value) / (value or 1) < 2:
        # 0.25 is 25%.
        if stated.unit and value < 1:
            value *= 100
        elif source.unit and abs(stated.value) < 1:
            value /= 100
    if is_close(abs(stated.value), value) or _is_copy(stated, source):
        return "found"
    if source.is_year and stated.text.endswith("0s"):
        decades = (value // 10 * 10, value // 100 * 100, value % 100 // 10 * 10)
        return "rounded" if stated.value in decades else None
    return "rounded" if rounds_to(value, stated) and _may_be_rounded(stated, source) else None


def _may_be_the_same_thing(stated: Figure, source: Figure) -> bool:
    """Where one has no unit: a table's bare 40 may be $40, but "40 employees" is not."""
    if stated.unit and source.unit:
        return True
    if stated.unit:
        return not (source.fragment or counts_things(source) or (source.spelled and source.value == 1))
    if _share_a_noun(stated, source):
        return True
    # Small counts are everywhere, and bear out neither "2.0" nor a count of other things.
    if (
        source.value <= 12
        and stated.step < 1 <= stated.value
        and source.step >= 1
        and (source.spelled or counts_things(source))
    ):
        return False
    if source.fragment or (source.spelled and source.value == 1):
        return source.is_year or (stated.step >= 1 and not counts_things(stated))
    return not (dimension(source.unit) in ("share", "money") and counts_things(stated))


def _share_a_noun(one: Figure, other: Figure) -> bool:
    return not {noun[:4] for noun in nouns_of(one)}.isdisjoint(noun[:4] for noun in nouns_of(other))


def _may_be_rounded(stated: Figure, source: Figure) -> bool:
    """In a window full of numbers, one will round to almost anything, so the two must have more in common."""
    is_hedged = hedge_of(stated) is not None
    if source.fragment or (source.is_year and not nouns_of(source)) or (stated.is_year and not is_hedged):
        return False
    # "About 25,000" is as round as it gets.
    if significant_digits(source) <= 2 and source.step >= 1 and hedge_of(source):
        return False
    if (stated.unit and source.unit) or stated.scale == source.scale > 1:
        return True
    if (stated.unit or source.unit) and stated.scale == 1 and nouns_of(source if stated.unit else stated):
        return False
    return is_hedged or significant_digits(stated) > 1 or stated.spelled or _share_a_noun(stated, source)


def _is_copy(stated: Figure, source: Figure) -> bool:
    """An answer in another language may keep the source's "1,234", which its own rules would misread."""
    return (
        stated.scale == source.scale
        and stated.digits == source.digits
        and bool(re.fullmatch(r"\d+[.,]\d{3}", stated.digits))
    )


def _match_converted(stated: Figure, source: Figure) -> Match | None:
    assert stated.unit and source.unit
    value = convert(source.value, source.unit, stated.unit)
    if value is None:
        return None
    gap = abs(value - stated.value)
    if gap <= 1e-9 * abs(value):
        return "found"
    # Cooks make 350°F into 180°C, and 1 GB is 1,000 or 1,024 MB.
    slack = (
        max(stated.step, _last_place(stated), stated.value * 0.05 * (dimension(stated.unit) == "data")) / 2
    )
    if hedge_of(stated) and rounds_to(value, stated) and value * stated.value > 0:
        return "rounded"
    most = _MOST_CONVERTED if stated.step >= 1 and stated.value > 20 else 2 * _MOST_CONVERTED
    if dimension(stated.unit) == "temperature":
        return (
            "rounded" if gap <= (5 if stated.value > 100 and stated.value % 5 == 0 else stated.step) else None
        )
    return "rounded" if gap <= min(slack, most * abs(value)) else None


def _same_direction(stated: Figure, source: Figure) -> bool:
    if stated.unit != source.unit and dimension(stated.unit) == dimension(source.unit) == "temperature":
        return True
    if (stated.value < 0) != (source.value < 0):
        if stated.value >= 0:
            return may_be_negative(stated)
        # "Fell by -5%" says the opposite of "fell by 5%".
        is_label = stated.before.rstrip().endswith((":", "|", "("))
        return is_bracketed(source) or (may_be_negative(source) and (is_label or not may_be_negative(stated)))
    trend = trend_of(stated)
    return not trend or stated.value < 0 or trend_of(source) != -trend
