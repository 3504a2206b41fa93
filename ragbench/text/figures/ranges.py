"""What neighbouring figures share: the "million" of "3 to 5 million", the month of "5-7 March"."""

import re
from dataclasses import replace

from ragbench.text.figures.amounts import rescale
from ragbench.text.figures.dates import date_figure, time_figure
from ragbench.text.figures.figure import Figure
from ragbench.text.figures.units import convert, dimension, is_currency

_RANGE = re.compile(
    r"\.?-? ?(?:[-–—~±]|to|through|and|or|bis|und|oder|à|au|et|ou|al?|y|o|到|至|和|或|에서)[ -]?"
)
_BARE_CLOCK = re.compile(r"(2[0-4]|[01]?\d)(?:\.([0-5][05]))?")
_OUT_OF = re.compile(r" (?:in|out of|von|sur|de cada)(?: every)? ")


def link_neighbours(figures: list[Figure], lower: str) -> list[Figure]:
    linked: list[Figure] = []
    for figure in figures:
        if linked and figure.start - linked[-1].end <= 14:
            first, gap = linked[-1], lower[linked[-1].end : figure.start]
            if gap in ("", " ", " and ", ", ", " und ", " et ", " y ") and (
                whole := _compound(first, figure)
            ):
                linked[-1] = whole
                continue
            if _RANGE.fullmatch(gap):
                _share(first, figure, gap)
                _add_hours(first, figure)
                if gap == "-":
                    _add_month(figure, first)
            elif gap == "/" and first.digits.isdigit() and figure.digits.isdigit():
                _add_dates(first, figure)
                _add_month(first, figure)
            elif _OUT_OF.fullmatch(gap) and first.is_bare and figure.is_bare and not figure.is_year:
                _add_share(first, figure)
        linked.append(figure)
    return linked


def _compound(first: Figure, second: Figure) -> Figure | None:
    """ "1 hour 30 minutes" as one amount."""
    if first.unit is None or second.unit is None or first.parts or first.per or second.per:
        return None
    if (first.unit, second.unit) == ("hour", "m"):  # 2h 45m
        second = replace(second, unit="minute", others=())
    measured = dimension(first.unit) in ("time", "length", "mass")
    size = convert(1, first.unit, second.unit) if measured and second.unit else None
    if size is None or not 0 < second.value < size <= 60 or first.value % 1:
        return None
    value = first.value * size + second.value
    return Figure(
        first.start, second.end, value, unit=second.unit, digits=first.digits, parts=(first, second)
    )


def _add_dates(first: Figure, second: Figure) -> None:
    """12/31 is also a day of the year."""
    for month, day in ((first.value, second.value), (second.value, first.value)):
        for figure in (first, second) if 1 <= month <= 12 and 1 <= day <= 31 else ():
            figure.others += (date_figure(first.start, second.end, 0, int(month), int(day)),)


def _add_month(month: Figure, year: Figure) -> None:
    """09/2027 and 2027-09 are also September 2027."""
    if year.is_year and month.is_bare and len(month.digits) == 2 and month.value in range(1, 13):
        for figure in (month, year):
            figure.others += (date_figure(figure.start, figure.end, int(year.value), int(month.value), 0),)


def _add_hours(first: Figure, second: Figure) -> None:
    """ "9-5" and "10.30-17.00" are also opening hours."""
    if not (first.is_bare and second.is_bare):
        return
    clocks = [clock for figure in (first, second) if (clock := _BARE_CLOCK.fullmatch(figure.digits))]
    if len(clocks) == 2 and (all(clock[2] for clock in clocks) or second.value < first.value <= 12):
        for figure, clock in zip((first, second), clocks, strict=True):
            hour = int(clock[1])
            time = time_figure(figure.start, figure.end, hour, int(clock[2] or 0), certain=hour > 12)
            figure.others += tuple(reading for reading in time.readings if reading.kind == "time")


def _add_share(first: Figure, second: Figure) -> None:
    """ "One in five" is also 20%."""
    if 0 < first.value < second.value:
        share = 100 * first.value / second.value
        first.others += (Figure(first.start, second.end, share, unit="%"),)


def _share(first: Figure, second: Figure, gap: str) -> None:
    if first.kind == second.kind == "number":
        _share_amount(first, second, gap)
    elif first.kind == second.kind == "time":
        # Next to 21:00, 9:00 is no longer in doubt.
        if first.value < second.value >= 13 * 60:
            first.others = tuple(
                other for other in first.others if other.kind != "time" or other.value < second.value
            )
    elif first.is_bare and first.value % 1 == 0:
        _read_like(first, second)
    elif second.is_bare and second.value % 1 == 0:
        _read_like(second, first)


def _read_like(number: Figure, moment: Figure) -> None:
    span, value = (number.start, number.end), int(number.value)
    if moment.kind == "date" and 1 <= value <= 31 and moment.date[2]:
        other = date_figure(*span, 0, moment.date[1], value)
        number.others += (other,)
    elif moment.kind == "time" and 0 <= value <= 24:
        other = time_figure(*span, value, 0, certain=value > 12)
        number.others += tuple(reading for reading in other.readings if reading.kind == "time")


def _share_amount(first: Figure, second: Figure, gap: str) -> None:
    if first.is_year:
        if second.is_bare and len(second.digits) == 2 and len(gap) == 1:  # 2019-20
            year = first.value // 100 * 100 + second.value
            second.others += (replace(second, value=year, digits=f"{year:.0f}"),)
        if second.is_bare or len(gap) > 1:
            return
    if (
        first.scale == 1 < second.scale
        and first.unit in (None, second.unit or first.unit)
        and abs(first.value) < 1000
    ):
        as_written = replace(first, others=(), parts=())
        rescale(first, second.scale)
        # "From 500 to 2 million" shares no scale, while "from 5 to 2 million" does.
        if not abs(second.value) / 1000 < abs(first.value) <= abs(second.value):
            first.others += (as_written,)
    if first.unit is None and second.unit is not None:
        for reading in first.readings:
            reading.unit, reading.per = second.unit, second.per
    elif second.unit is None and is_currency(first.unit) and len(gap) == 1:
        second.unit = first.unit
