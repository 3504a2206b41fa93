"""The figures of a window, and whether they hold one that an answer states."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

from ragbench.grading.figures.headings import declared_scales, named_currencies, scaled, takes_scale
from ragbench.grading.figures.index import FigureIndex, Source
from ragbench.text.figure_match import Match, is_close, match_reading
from ragbench.text.figures import Figure, FigureReader
from ragbench.text.figures.lexicon import occurrences
from ragbench.text.figures.units import dimension, is_currency, same_unit
from ragbench.text.figures.wording import counts_things, is_in_table, may_be_negative, nouns_of
from ragbench.text.words import content_words

# After this many searches of the text, reading all of it is the quicker way.
_MOST_SEARCHES = 40
_MOST_COMPARED = 300
# So many characters around a figure show that its sentence was copied.
_SAME_BEFORE, _SAME_AFTER = 24, 16
_SENTENCE_END = re.compile(r"[.!?] |[。\n]")

_Sort = tuple[str, str | None, str | None]


@dataclass(frozen=True, slots=True)
class Support:
    match: Match
    source: Figure
    # The position of the text that holds it.
    text: int


class Evidence:
    """Reads no more of the texts than it must: most figures are settled by the digits that they share."""

    def __init__(self, readers: Sequence[FigureReader]) -> None:
        self.readers = readers
        self._searches = 0
        self._counts: dict[str, list[Figure]] = {}
        self._has_sort: dict[_Sort, bool] = {}

    @cached_property
    def scales(self) -> set[float]:
        return {scale for reader in self.readers for scale in declared_scales(reader.lower)}

    @cached_property
    def _currencies(self) -> set[str]:
        return {currency for reader in self.readers for currency in named_currencies(reader.lower)}

    def support(self, stated: Figure) -> Support | None:
        if support := self._support_whole(stated):
            is_plain = (stated.value, stated.unit) == (support.source.value, support.source.unit)
            return support if is_plain or not self.contradicts(stated) else None
        parts = [self._support_whole(part) for part in stated.parts]
        held = [part for part in parts if part and part.match == "found"]
        # The day of one date and the year of another do not make a third.
        if held and len(held) == len(parts) and not all(_is_of_dated(part.source) for part in held):
            return held[0]
        return None

    def contradicts(self, stated: Figure) -> bool:
        """Whether the window has the same words on both sides of another figure.

        Then the answer copied that sentence and changed the figure, whatever else may round to it.
        """
        before, after = (
            stated.before[-_SAME_BEFORE:],
            stated.after.partition("  ")[0][:_SAME_AFTER].rstrip(". "),
        )
        self._searches += 1
        if len(before.strip() + after) < _SAME_BEFORE or self._searches > _MOST_SEARCHES:
            return False
        originals = [
            figure
            for reader in self.readers
            for start in islice(occurrences(before, reader.lower) if before else (), _MOST_SEARCHES)
            for figure in reader.starting_at(start + len(before))
            if figure.after.startswith(after)
        ]
        return bool(originals) and not any(
            (stated.value < 0) == (original.value < 0) and self._match(stated, offer)
            for original in originals
            for offer in original.offers()
        )

    def support_as_written(self, stated: Figure) -> Support | None:
        """For an operand, which often drops the scale and the sign of its source. One with a scale wins."""
        supports = [
            Support("found", source, text)
            for source, text in self._in_digits.near(stated)
            if source.kind == "number"
            and is_close(abs(stated.value), abs(source.value) / source.scale)
            and not _units_differ(stated, source)
            and (stated.value >= 0 or source.value < 0 or may_be_negative(source))
        ]
        return (
            max(supports, key=lambda support: support.source.scale)
            if supports and stated.scale == 1
            else None
        )

    def speaks_of(self, stated: Figure) -> bool:
        """Whether the window has a number for the same thing: the same name, unit or counted noun."""
        if stated.unit:
            sort = _sort_of(stated)
            if sort not in self._has_sort:
                self._has_sort[sort] = self._holds_sort_of(stated)
            return self._has_sort[sort]
        noun = "".join(nouns_of(stated)[:1] if counts_things(stated) else nouns_of(stated)[-1:])
        if noun not in self._counts:
            self._counts[noun] = list(islice(self._counts_of(noun), _MOST_COMPARED)) if noun else []
        if not self._counts[noun]:
            return False
        # "Two passengers fell ill" is not at odds with "nine passengers were rebooked".
        topic = _topic(stated) - set(content_words(noun))
        return any(len(topic) <= max(2, 3 * len(topic & _topic(count))) for count in self._counts[noun])

    def _holds_sort_of(self, stated: Figure) -> bool:
        if stated.kind != "name" or len(self._has_sort) > _MOST_SEARCHES:
            return _sort_of(stated) in self._sorts
        readers = [reader for reader in self.readers if (stated.unit or "") in reader.lower]
        # Most names are copied, so their own digits find them.
        figures = chain(
            (figure for reader in readers for figure in reader.with_digits(stated.digits)),
            (figure for reader in readers for figure in reader.in_digits()),
        )
        return _sort_of(stated) in map(_sort_of, figures)

    def _counts_of(self, noun: str) -> Iterator[Figure]:
        for reader in self.readers:
            if noun in reader.lower:
                in_digits = (
                    figure for start in occurrences(noun, reader.lower) for figure in reader.before(start)
                )
                for figure in chain(in_digits, reader.in_words):
                    if (
                        figure.is_bare
                        and not figure.is_year
                        and figure.value > 1
                        and noun in nouns_of(figure)
                    ):
                        yield figure

    def nearest(self, stated: Figure) -> str | None:
        """The figure that `stated` most likely got wrong."""
        whole = self._whole
        sources = (
            whole if len(whole) <= _MOST_COMPARED else [source for source, _ in self._in_digits.near(stated)]
        )
        topic = _topic(stated)
        best = max(sources, key=lambda source: _likeness(stated, source, topic), default=None)
        return best.text if best else None

    @cached_property
    def _whole(self) -> list[Figure]:
        return [figure for reader in self.readers for figure in reader.figures()]

    @cached_property
    def _sorts(self) -> set[_Sort]:
        return set(map(_sort_of, self._whole))

    @cached_property
    def _in_digits(self) -> FigureIndex:
        return FigureIndex(_offers([reader.in_digits() for reader in self.readers]))

    @cached_property
    def _in_words(self) -> FigureIndex:
        return FigureIndex(_offers([reader.in_words for reader in self.readers]))

    @cached_property
    def _implied(self) -> FigureIndex:
        return FigureIndex(_offers([reader.implied() for reader in self.readers]))

    def _candidates(self, stated: Figure) -> Iterator[Iterable[Source]]:
        """Ever wider choices of sources, the likeliest and cheapest first."""
        digits = stated.digits or max(re.findall(r"\d+", stated.text), key=len, default="")
        digits = f"{stated.value // 60:.0f}:" if stated.kind == "time" else digits
        if stated.spelled:
            yield self._near(stated, self._in_words)
        elif self._searches <= _MOST_SEARCHES:
            yield _offers(reader.with_digits(digits) for reader in self.readers)
        yield self._near(stated, self._in_digits)
        if not stated.spelled:
            yield self._near(stated, self._in_words)
        yield self._near(stated, self._implied)

    def _near(self, stated: Figure, index: FigureIndex) -> list[Source]:
        return [
            source for reading in stated.meanings for source in index.near(reading, self._divisors(reading))
        ]

    def _divisors(self, stated: Figure) -> list[float]:
        if stated.kind != "number":
            return []
        if stated.unit == "%" or abs(stated.value) < 1:
            return [100 if stated.unit else 0.01]
        return sorted(self.scales) if abs(stated.value) > 100 else []

    def _support_whole(self, stated: Figure) -> Support | None:
        self._searches += 1
        rounded = None
        for width, sources in enumerate(self._candidates(stated)):
            contradicted = None
            for source, text in sources:
                if stated.unit and not source.unit:
                    if contradicted is None:
                        contradicted = self._has_in_other_unit(stated, width)
                    if not self._may_lend_unit(stated, source, contradicted):
                        continue
                match = self._match(stated, source)
                if match == "found":
                    return Support(match, source, text)
                rounded = rounded or (match and Support(match, source, text))
            if rounded and width:
                break
        return rounded

    def _has_in_other_unit(self, stated: Figure, width: int) -> bool:
        """Where the window has "5 km", a bare 5 elsewhere in it does not bear out "5 miles"."""
        return any(
            stated.value == source.value and source.kind == "number" and _units_differ(stated, source)
            for source, _ in chain.from_iterable(islice(self._candidates(stated), width + 1))
        )

    def _may_lend_unit(self, stated: Figure, source: Figure, contradicted: bool) -> bool:
        if contradicted and not is_in_table(source):
            return False
        return not is_currency(stated.unit) or self.allows_currency(stated.unit)

    def allows_currency(self, unit: str | None) -> bool:
        return not self._currencies or any(same_unit(unit, named) for named in self._currencies)

    def _match(self, stated: Figure, source: Figure) -> Match | None:
        best = None
        for reading in stated.meanings:
            match = match_reading(reading, source)
            is_larger = abs(reading.value) >= 500 * abs(source.value) > 0
            if not match and is_larger and takes_scale(source) and not counts_things(source):
                matches = (match_reading(reading, scaled(source, scale)) for scale in sorted(self.scales))
                match = next(filter(None, matches), None)
            if match == "found":
                return match
            best = best or match
        return best


def _offers(figures_of_texts: Iterable[Iterable[Figure]]) -> Iterator[Source]:
    for text, figures in enumerate(figures_of_texts):
        for figure in figures:
            for offer in figure.offers():
                yield offer, text


def _sort_of(figure: Figure) -> _Sort:
    return figure.kind, figure.unit, figure.per


def _is_of_dated(source: Figure) -> bool:
    return source.fragment or (source.kind == "date" and source.date[0] > 0)


def _units_differ(stated: Figure, source: Figure) -> bool:
    return bool(stated.unit and source.unit) and not same_unit(stated.unit, source.unit)


def _topic(figure: Figure) -> set[str]:
    """The words beside it in its sentence."""
    before, after = _SENTENCE_END.split(figure.before)[-1], _SENTENCE_END.split(figure.after)[0]
    return set(content_words(f"{before} {after}"))


def _likeness(stated: Figure, source: Figure, topic: set[str]) -> float:
    is_same_sort = (stated.kind, stated.is_year) == (source.kind, source.is_year)
    ratio = abs(math.log10((abs(stated.value) + 1e-9) / (abs(source.value) + 1e-9)))
    return (
        3 * is_same_sort
        + 2 * (stated.digits == source.digits != "")
        + 2 * (dimension(stated.unit) == dimension(source.unit))
        + (stated.unit == source.unit)
        + min(3, len(topic & _topic(source)))
        + 1 / (1 + ratio)
    )
