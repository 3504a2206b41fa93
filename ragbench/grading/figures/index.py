"""Figures in order of size, so that a long answer and a long window never meet pair by pair."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

from ragbench.text.figures import Figure
from ragbench.text.figures.units import dimension, in_base_unit

# A figure, and the position of the text that it is from.
Source = tuple[Figure, int]
_Key = tuple[str, float]

_NEIGHBOURS = 4
_MOST_ALIKE = 40


class FigureIndex:
    def __init__(self, sources: Iterable[Source]) -> None:
        self._sources: dict[_Key, list[Source]] = {}
        for source in sources:
            for key in _keys(source[0]):
                alike = self._sources.setdefault(key, [])
                if len(alike) < _MOST_ALIKE or all(other.unit != source[0].unit for other, _ in alike):
                    alike.append(source)
        self._keys = sorted(self._sources)

    def near(self, figure: Figure, divisors: Iterable[float] = ()) -> Iterator[Source]:
        """The figures closest to this one, in any unit, and to it divided by each of `divisors`."""
        keys = [*_keys(figure), *((figure.kind, abs(figure.value) / divisor) for divisor in divisors)]
        for key in keys:
            place = bisect_left(self._keys, key)
            for close in self._keys[max(0, place - _NEIGHBOURS) : place + _NEIGHBOURS]:
                if close[0] == key[0]:
                    yield from self._sources[close]


def _keys(figure: Figure) -> Iterator[_Key]:
    yield figure.kind, abs(figure.value)
    if figure.scale > 1:
        yield figure.kind, abs(figure.value) / figure.scale
    if figure.kind == "number" and figure.unit:
        yield dimension(figure.unit) or "", in_base_unit(figure.value, figure.unit)
    if figure.digits:
        yield f"written {figure.digits}", 0
        if figure.kind == "code":
            yield f"written {figure.digits.rpartition('.')[0]}", 0
