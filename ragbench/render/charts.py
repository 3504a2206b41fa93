"""Inline SVG charts. Positions are percentages, so a chart fits any width and its text keeps its size."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import groupby

from markupsafe import Markup

from ragbench.model import Estimate
from ragbench.render.numbers import percent

# Past this many, only some ticks are labelled.
MOST_TICKS = 12
_COLOURS = 6


@dataclass(frozen=True, slots=True)
class Series:
    """One estimate for each tick. None, or a value of None, leaves a gap."""

    name: str
    points: Sequence[Estimate | None]


@dataclass(frozen=True, slots=True)
class Rule:
    """A labelled level across the chart. `tone` is a colour of the style sheet: ink, good, warn or bad."""

    label: str
    value: float
    tone: str = "ink"


@dataclass(frozen=True, slots=True)
class _Frame:
    ticks: Sequence[str]
    bottom: float
    top: float
    show: Callable[[float | None], str]

    def x(self, index: int) -> float:
        return round(100 * (index + 0.5) / len(self.ticks), 2)

    def y(self, value: float | None) -> float:
        return round(100 - 100 * min(max(((value or 0) - self.bottom) / (self.top - self.bottom), 0), 1), 2)


def line_chart(
    title: str,
    ticks: Sequence[str],
    series: Sequence[Series],
    *,
    x_label: str = "",
    rules: Sequence[Rule] = (),
    shaded: int | None = None,
    bottom: float = 0.0,
    top: float = 1.0,
    show: Callable[[float | None], str] = percent,
) -> Markup:
    """Lines with intervals over evenly spaced `ticks`. The tick at `shaded` stands out."""
    frame = _Frame(ticks, bottom, top, show)
    shapes = [*_axes(frame, shaded)]
    for index, line in enumerate(series):
        shapes += [f'<g class="series-{index % _COLOURS}">', *_line(frame, line), "</g>"]
    shapes += _rules(frame, rules)
    legend = "".join(
        f'<li class="series-{index % _COLOURS}"><i></i>{escape(line.name)}</li>'
        for index, line in enumerate(series)
    )
    return Markup(
        f'<figure class="chart"><ul class="legend">{legend}</ul>'
        f'<svg role="img" aria-label="{escape(title)}">{"".join(shapes)}</svg>'
        f"<figcaption>{escape(x_label)}</figcaption></figure>"
    )


def _axes(frame: _Frame, shaded: int | None) -> Iterator[str]:
    if shaded is not None:
        width = 100 / len(frame.ticks)
        yield f'<rect class="shade" x="{shaded * width:.2f}%" width="{width:.2f}%" height="100%"/>'
    for quarter in range(5):
        y, label = (
            100 - 25 * quarter,
            frame.show(frame.bottom + (frame.top - frame.bottom) * quarter / 4).replace(".0%", "%"),
        )
        yield f'<line class="grid" x2="100%" y1="{y}%" y2="{y}%"/>'
        yield f'<text x="-8" y="{y}%" dy="4" text-anchor="end">{escape(label)}</text>'
    step = math.ceil(len(frame.ticks) / MOST_TICKS) or 1
    for index in range(0, len(frame.ticks), step):
        label = escape(frame.ticks[index])
        yield f'<text x="{frame.x(index)}%" y="100%" dy="18" text-anchor="middle">{label}</text>'


def _line(frame: _Frame, series: Series) -> Iterator[str]:
    points = {
        index: point for index, point in enumerate(series.points) if point and point["value"] is not None
    }
    yield '<svg viewBox="0 0 100 100" preserveAspectRatio="none">'
    for known, stretch in groupby(range(len(series.points)), key=points.__contains__):
        if known:
            path = " ".join(f"{frame.x(index)},{frame.y(points[index]['value'])}" for index in stretch)
            yield f'<polyline points="{path}"/>'
    yield "</svg>"
    for index, point in points.items():
        x, spread = frame.x(index), ""
        if point["low"] is not None:
            spread = f"{frame.show(point['low'])}–{frame.show(point['high'])}, "
            ends = f'y1="{frame.y(point["low"])}%" y2="{frame.y(point["high"])}%"'
            yield f'<line class="whisker" x1="{x}%" x2="{x}%" {ends}/>'
        value = f"{frame.show(point['value'])} ({spread}n={point['n']:,})"
        tip = escape(f"{series.name} at {frame.ticks[index]}: {value}")
        yield f'<circle cx="{x}%" cy="{frame.y(point["value"])}%" r="4"><title>{tip}</title></circle>'


def _rules(frame: _Frame, rules: Sequence[Rule]) -> Iterator[str]:
    # Labels take turns at the two ends, so that close levels stay legible.
    for index, rule in enumerate(sorted(rules, key=lambda rule: -rule.value)):
        y = frame.y(rule.value)
        place = 'x="100%" dy="15" text-anchor="end"' if index % 2 else 'x="4" dy="-6"'
        yield (
            f'<g class="rule {rule.tone}"><line x2="100%" y1="{y}%" y2="{y}%"/>'
            f'<text y="{y}%" {place}>{escape(rule.label)} {escape(frame.show(rule.value))}</text></g>'
        )
