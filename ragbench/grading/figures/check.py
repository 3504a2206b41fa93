"""`figures_in_context`: is each figure of an answer found, rounded, derived or missing?"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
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

# How many figures away a result, or a repeat of it, may stand.
_REACH = 30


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
        self.place = {stated.figure.start: place for place, stated in enumerate(figures)}
        # Figures that no reading of the prose may excuse.
        self.refuted = {
            place
            for place, stated in enumerate(figures)
            if stated.status == "missing" and evidence.contradicts(stated.figure)
        }
        self.expressions = list(find_expressions(lower, [stated.figure for stated in figures]))
        self.in_expressions = {
            figure.start for whole in self.expressions for figure, _, _ in whole.operands()
        }

    def settle(self) -> None:
        expressions = self.expressions
        for stated in self.figures:
            if stated.status == "missing" and counts_what_is_shown(stated.figure, self.lower, self.passages):
                stated.status = "derived"
        # Twice, since an equation may use a result of the prose, and the prose one of an equation.
        for _ in range(2):
            expressions = [expression for expression in expressions if not self._work_out(expression)]
            for place, stated in enumerate(self.figures):
                if (
                    stated.status == "missing"
                    and place not in self.refuted
                    and not self._repeats_result(place)
                ):
                    self._read_prose(place)

    def _work_out(self, expression: Operation) -> bool:
        """Accept its results, if all its operands stand. Return whether they do."""
        places, operands = set(), []
        for figure, operator, parent in expression.operands():
            places.add(place := self.place[figure.start])
            if operand := self._operand(place, is_constant(figure, operator, parent)):
                operands.append(operand)
            elif not is_constant(figure, operator, parent):
                return False
        workings = written_workings(expression, operands) if operands else []
        before, after = self._neighbours(min(places))[0], self._neighbours(max(places))[1]
        results = [stated for stated in before + after if self._accept(stated, workings)]
        self._refute(max(places) + 1, [replace(working, has_sign=False) for working in workings], before[-1:])
        # "(a - b) / b = c / b" shows a step on the way.
        for step in islice(expression.steps(), _REACH) if operands else ():
            for stated in after:
                if stated.status == "missing" and stated.figure.start in self.in_expressions:
                    self._accept(stated, written_workings(step, operands))
        # Without a result, "1-5" is a range, and its 1 no constant.
        is_arithmetic = results or (operands and (len(places) > 2 or expression.terms[0][0] == "*"))
        for place in places if is_arithmetic else ():
            if self.figures[place].status == "missing":
                self.figures[place].status = "derived"
        return True

    def _refute(self, following: int, unsigned: list[Working], preceding: list[Stated]) -> None:
        """Written arithmetic answers for its own result: the prose around it does not get a second try."""
        for stated in self.figures[following : following + 1]:
            if stated.figure.before.rstrip(" $").endswith(("=", "≈")):
                self.refuted.add(following)
        for stated in preceding:
            if stated.figure.value < 0 and any(
                working.gives(stated.figure, self.evidence) for working in unsigned
            ):
                self.refuted.add(self.place[stated.figure.start])

    def _operand(self, place: int, may_be_constant: bool) -> Operand | None:
        stated = self.figures[place]
        if stated.status != "derived" and not may_be_constant:
            stated.settle(self.evidence.support_as_written(stated.figure))
            if stated.status == "missing":
                self._repeats_result(place, as_operand=True)
        return None if stated.status == "missing" else stated.operand

    def _accept(self, stated: Stated, workings: Iterable[Working]) -> bool:
        is_result = any(working.gives(stated.figure, self.evidence) for working in workings)
        if is_result and stated.status == "missing":
            stated.status = "derived"
        return is_result

    def _neighbours(self, place: int) -> tuple[list[Stated], list[Stated]]:
        before = self.figures[max(0, place - _REACH) : place]
        return before, self.figures[place + 1 : place + _REACH]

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
