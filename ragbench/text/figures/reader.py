"""Reads the figures of one text, a stretch at a time, so that a search pays only for what it looks at."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property

from ragbench.text.figures.amounts import complete_amount
from ragbench.text.figures.dates import read_moment, time_figure
from ragbench.text.figures.digits import VULGAR, read_digits
from ragbench.text.figures.figure import Figure
from ragbench.text.figures.language import decimal_mark_of, language_of
from ragbench.text.figures.plain import PlainText
from ragbench.text.figures.ranges import link_neighbours
from ragbench.text.figures.words import east_asian_numbers, implied_figures, spelled_numbers

_DIGIT = re.compile(f"[0-9{VULGAR}]")
# Figures further apart than this never change each other's meaning.
_STRETCH = re.compile(f"[0-9{VULGAR}](?:[^0-9{VULGAR}]{{0,20}}+[0-9{VULGAR}])*+")
_SPELLED_HOUR = re.compile(r" ?(?:([ap])\.?m\b|o'clock|uhr\b|[点點](半)?)")
_SURROUNDINGS = 48


class FigureReader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._read: dict[int, list[Figure]] = {}

    @cached_property
    def plain(self) -> PlainText:
        return PlainText(self._text)

    @cached_property
    def lower(self) -> str:
        return self.plain.text.lower()

    @cached_property
    def language(self) -> str | None:
        return language_of(self.lower)

    @cached_property
    def _decimal_mark(self) -> str | None:
        return decimal_mark_of(self.lower, self.language)

    @cached_property
    def _stretches(self) -> list[re.Match[str]]:
        return list(_STRETCH.finditer(self.lower))

    def figures(self) -> list[Figure]:
        """Every figure, in order."""
        return sorted(self.in_digits() + self.in_words, key=_start) if self.in_words else self.in_digits()

    def in_digits(self) -> list[Figure]:
        return [figure for stretch in self._stretches for figure in self._in_stretch(stretch)]

    @cached_property
    def in_words(self) -> list[Figure]:
        spelled = sorted(
            [*spelled_numbers(self.lower, self.language), *east_asian_numbers(self.lower)], key=_start
        )
        figures, end = [], 0
        for figure in spelled:
            # The "cent" of "5 pour cent" belongs to the figure before it.
            start = self.plain.span(figure.start, figure.end)[0]
            if figure.start >= end and all(
                not other.start <= start < other.end for other in self.before(figure.start)
            ):
                figures.append(self._completed(figure))
                end = figures[-1].end
        return self._placed(link_neighbours(figures, self.lower))

    def with_digits(self, digits: str) -> Iterator[Figure]:
        """The figures that are written with these digits, and their neighbours."""
        if digits in self.lower:
            for stretch in self._stretches:
                if digits in stretch[0]:
                    yield from self._in_stretch(stretch)

    def before(self, position: int) -> list[Figure]:
        """The figures in digits that end shortly before this position of `lower`, and their neighbours."""
        if not _DIGIT.search(self.lower, max(0, position - 20), position):
            return []
        figures = self._in_stretch(
            self._stretches[bisect_left(self._stretches, position, key=re.Match.start) - 1]
        )
        place = bisect_left(figures, self.plain.span(position - 1, position)[1], key=_start)
        return figures[max(0, place - 2) : place]

    def starting_at(self, position: int) -> list[Figure]:
        """The figure in digits that starts at this position of `lower`, if one does."""
        digit = _DIGIT.search(self.lower, position, position + 14)
        start = digit and self.plain.span(position, position + 1)[0]
        return [figure for figure in self.before(digit.end()) if figure.start == start] if digit else []

    def implied(self) -> list[Figure]:
        """What the text says in words that are not figures: "half", "an hour", "noon"."""
        return self._placed(implied_figures(self.lower, self.language))

    def _completed(self, figure: Figure) -> Figure:
        hour = _SPELLED_HOUR.match(self.lower, figure.end)
        # 一点 is "a little".
        if hour and figure.value in range(1 + (not hour[0].isascii()), 13):
            said = int(figure.value) % 12 + 12 * (hour[1] == "p") if hour[1] else int(figure.value)
            figure = time_figure(figure.start, hour.end(), said, 30 * bool(hour[2]), certain=bool(hour[1]))
            figure.spelled = True
        else:
            complete_amount(figure, self.lower, self.plain.text, lambda: self.language)
        return figure

    def _in_stretch(self, stretch: re.Match[str]) -> list[Figure]:
        if stretch.start() not in self._read:
            figures = list(self._scan(*stretch.span()))
            self._read[stretch.start()] = self._placed(link_neighbours(figures, self.lower))
        return self._read[stretch.start()]

    def _scan(self, position: int, end: int) -> Iterator[Figure]:
        lower, text = self.lower, self.plain.text
        while digit := _DIGIT.search(lower, position, end):
            figure = read_moment(lower, text, digit.start())
            if figure is None:
                figure = read_digits(lower, digit.start(), lambda: self._decimal_mark)
                if figure.kind == "number":
                    complete_amount(figure, lower, text, lambda: self.language)
            position = figure.end
            yield figure

    def _placed(self, figures: Iterable[Figure]) -> list[Figure]:
        """Give each reading its surroundings, and its offsets in the original text."""
        placed = list(figures)
        for figure in placed:
            start, end = figure.start, figure.end
            before, after = (
                self.lower[max(0, start - _SURROUNDINGS) : start],
                self.lower[end : end + _SURROUNDINGS],
            )
            start, end = self.plain.span(start, end)
            for reading in figure.readings:
                reading.start, reading.end, reading.before, reading.after = start, end, before, after
                reading.text = self.plain.original[start:end]
            if figure.parts:
                self._placed(figure.parts)
        return placed


def _start(figure: Figure) -> int:
    return figure.start
