"""Times that belong to days of the week. "Monday to Sunday, 9 to 5" makes seven claims, in few words."""

import re
from collections.abc import Iterator
from itertools import groupby

from ragbench.text.figures import FigureReader

_WEEK = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY = "|".join(_WEEK)
_DAYS = re.compile(
    rf"\b(?:({_DAY})s?(?: ?(?:to|through|thru|until|[-–]) ?({_DAY})s?)?"
    r"|(weekdays)|(weekends?)|daily|every day|(?:seven|7) days)\b"
)
_HALF_DAY = 720

Schedule = dict[int, set[int]]


def read_schedule(sentence: str) -> Schedule:
    """For each day, from 0 for Monday, the minutes on a twelve-hour clock that the sentence gives it."""
    lower = sentence.lower()
    days = (
        [(match.start(), True, _days_of(match)) for match in _DAYS.finditer(lower)]
        if "day" in lower or "daily" in lower or "week" in lower
        else []
    )
    if not days:
        return {}
    times = [(start, False, {minutes}) for start, minutes in _times(sentence)]
    runs = [
        (is_days, set().union(*(part[2] for part in parts)))
        for is_days, parts in groupby(
            sorted(days + times, key=lambda part: part[0]), key=lambda part: part[1]
        )
    ]
    schedule: Schedule = {}
    # Days and times take turns, whichever comes first. Later words make exceptions to earlier ones.
    for (is_days, first), (_, second) in zip(runs[::2], runs[1::2], strict=False):
        schedule |= dict.fromkeys(first, second) if is_days else dict.fromkeys(second, first)
    return schedule


def misfits(stated: Schedule, held: Schedule) -> list[str]:
    """The days whose stated times the window gives otherwise."""
    return [
        _WEEK[day].title() for day, times in sorted(stated.items()) if day in held and not times <= held[day]
    ]


def _days_of(match: re.Match[str]) -> set[int]:
    if not match[1]:
        return set(range(5) if match[3] else range(5, 7) if match[4] else range(7))
    first, last = _WEEK.index(match[1]), _WEEK.index(match[2] or match[1])
    return {(first + offset) % 7 for offset in range((last - first) % 7 + 1)}


def _times(sentence: str) -> Iterator[tuple[int, int]]:
    for figure in FigureReader(sentence).in_digits():
        if time := next((reading for reading in figure.readings if reading.kind == "time"), None):
            yield figure.start, int(time.value) % _HALF_DAY
