"""`figures_in_context`: is each figure of an answer found, rounded, derived or missing?"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from ragbench.grading.figures.claims import counts_what_is_shown, is_claim, is_tentative, prose_of
from ragbench.grading.figures.derivation import (
    Operand,
    Working,
    is_constant,
    worded_workings,
    written_workings,
)
from ragbench.grading.figures.evidence import Evidence, Support
from ragbench.grading.figures.expressions import Operation, find_expressions
from ragbench.grading.figures.headings import declared_scales, scaled, takes_scale
from ragbench.text.figure_match import match_figure
from ragbench.text.figures import Figure, FigureReader
from ragbench.text.figures.plain import PlainText
from ragbench.text.markup import Span

Status = Literal["found", "rounded", "derived", "missing"]

# How far back a restated result is looked for.
_MOST_REMEMBERED = 30


@dataclass(slots=True)
class Stated:
    """A figure of the answer, and how it stands. `span` is its place in the answer as given."""

    figure: Figure
    span: Span
    status: Status = "missing"
    support: Support | None = None

    def settle(self, support: Support | None) -> None:
        if support:
            self.status, self.support = support.match, support

    @property
    def operand(self) -> Operand:
        return Operand(self.figure, self.support.source if self.support else self.figure)


def check_figures(answer: str, citations: Iterable[Span], evidence: Evidence, passages: int) -> list[Stated]:
    plain = PlainText(prose_of(answer, citations))
    reader = FigureReader(plain.text)
    figures = [
        Stated(figure, plain.span(figure.start, figure.end))
        for figure in reader.figures()
        if is_claim(figure)
    ]
    figures = [
        stated for stated in figures if not is_tentative(stated.figure) or evidence.speaks_of(stated.figure)
    ]
    for stated in figures:
        stated.settle(evidence.support(stated.figure))
    if any(stated.status == "missing" for stated in figures):
        _apply_headings(figures, declared_scales(reader.lower), evidence)
        _Derivations(figures, reader.lower, evidence, passages).settle()
    return figures


def _apply_headings(figures: list[Stated], scales: set[float], evidence: Evidence) -> None:
    """The answer's own table may be "in millions"."""
    for stated in figures:
        for scale in sorted(scales):
            if stated.status == "missing" and takes_scale(stated.figure):
                stated.settle(evidence.support(scaled(stated.figure, scale)))


class _Derivations:
    """Goes through the answer in order, so that a result can be an operand of the next step."""

    def __init__(self, figures: list[Stated], lower: str, evidence: Evidence, passages: int) -> None:
        self.figures, self.lower, self.evidence, self.passages = figures, lower, evidence, passages
        self.by_start = {stated.figure.start: stated for stated in figures}
        self.place = {stated.figure.start: place for place, stated in enumerate(figures)}

    def settle(self) -> None:
        expressions = list(find_expressions(self.lower, [stated.figure for stated in self.figures]))
        for stated in self.figures:
            if stated.status == "missing" and counts_what_is_shown(stated.figure, self.lower, self.passages):
                stated.status = "derived"
        # Written arithmetic answers for its own result: prose does not get a second try at it.
        in_equations = {figure.start for expression in expressions for figure, _, _ in expression.operands()}
        for _ in range(2):
            expressions = [expression for expression in expressions if not self._work_out(expression)]
            for place, stated in enumerate(self.figures):
                if stated.status == "missing" and not self._repeats_result(place):
                    follows_equals = (
                        stated.figure.before.rstrip(" $").endswith(("=", "≈"))
                        and place
                        and self.figures[place - 1].figure.start in in_equations
                    )
                    if not follows_equals:
                        self._read_prose(place)

    def _work_out(self, expression: Operation) -> bool:
        operands, constants = [], []
        for figure, operator, parent in expression.operands():
            stated = self.by_start[figure.start]
            if is_constant(figure, operator, parent) and (
                stated.status == "missing" or operator != "*" or figure.value == 100
            ):
                constants.append(stated)
                continue
            if stated.status == "missing" and not self._repeats_result(
                self.place[figure.start], as_operand=True
            ):
                stated.settle(self.evidence.support_as_written(figure))
            operands.append(stated)
        if any(stated.status == "missing" for stated in operands):
            return False
        grounded = operands + [stated for stated in constants if stated.status != "missing"]
        if grounded:
            workings = list(written_workings(expression, [stated.operand for stated in operands or grounded]))
            own = {stated.figure.start for stated in operands + constants}
            first, last = self.place[min(own)], self.place[max(own)]
            for stated in self.figures[max(0, first - _MOST_REMEMBERED) : last + _MOST_REMEMBERED]:
                if stated.figure.start not in own:
                    self._accept(stated, workings)
            for stated in constants:
                stated.status = "derived" if stated.status == "missing" else stated.status
        return True

    def _accept(self, stated: Stated, workings: Iterable[Working]) -> None:
        if stated.status == "missing" and any(
            working.gives(stated.figure, self.evidence) for working in workings
        ):
            stated.status = "derived"

    def _neighbours(self, place: int) -> tuple[list[Stated], list[Stated]]:
        return self.figures[max(0, place - _MOST_REMEMBERED) : place], self.figures[
            place + 1 : place + _MOST_REMEMBERED
        ]

    def _repeats_result(self, place: int, *, as_operand: bool = False) -> bool:
        stated = self.figures[place]
        before, after = self._neighbours(place)
        for other in before + after:
            if other.status == "derived":
                result = other.figure
                if as_operand and stated.figure.scale == 1:
                    result = replace(result, value=result.value / result.scale, scale=1)
                if match_figure(stated.figure, result):
                    stated.status = "derived"
                    return True
        return False

    def _read_prose(self, place: int) -> None:
        before, after = (
            [other.operand for other in side if other.status != "missing" and other.figure.kind == "number"]
            for side in self._neighbours(place)
        )
        self._accept(self.figures[place], worded_workings(self.figures[place].figure, before, after))
