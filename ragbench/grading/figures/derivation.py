"""Figures that an answer works out from others that it shows."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise, product

from ragbench.grading.figures.evidence import Evidence
from ragbench.grading.figures.expressions import Node, Operation, evaluate
from ragbench.text.figure_match import rounds_to, significant_digits
from ragbench.text.figures import Figure
from ragbench.text.figures.units import convert, dimension, is_currency, same_unit
from ragbench.text.figures.wording import counts_things, may_be_negative, trend_of

# Factors that arithmetic needs and no source has to give: percent, calendar and metric.
_FACTORS = frozenset([1, 2, 4, 7, 12, 24, 52, 60, 100, 365, 1_000, 1_000_000])

# The words that name each operation.
_CUES = {
    "difference": r"differ|chang|increas|decreas|declin|drop|reduc|remain|gain|sav(?:e|ing)|exceed|improv"
    r"|subtract|\bgr[oe]w|\b(?:rose|rise|fell|fall|up|down|more|less|fewer|higher|lower|gap|net|left|after"
    r"|later|older|younger|longer|shorter|extra|over|so|mehr|weniger|sank)\b|stieg|rückgang|hausse|baisse"
    r"|aument|disminu|diferencia|增|减|降|差|증가|감소|차이",
    "sum": r"total|combin|together|overall|\badd|\b(?:sum|so|in all)\b|gesamt|zusammen|summe|suma|somme"
    r"|共|总|合计|총|합",
    "mean": r"averag|\bmean\b|durchschnitt|moyenne|promedio|平均|평균",
    "ratio": r"ratio|divid|proportion|share|margin|percentage|represent|account|% of|[(,] ?(?:or |about )?$"
    r"|\b(?:rate|times|per|each|out of)\b|anteil|占|倍|비율",
}
_ADJUSTMENTS = {
    -1: r"\boff\b|discount|rabatt|remise|descuento|折扣|할인",
    1: r"\b(?:tax|vat|gst|tip|mwst|tva|iva)\b|surcharge|markup|税|부가세",
}
_RATE = re.compile(r"\b(?:per|each|a (?:day|week|month|year)|pro|je)\b|每")
_REMAINDER = re.compile(
    r"\b(?:other|remaining|rest|leaves|leaving|übrigen|restlichen) $|(?:其余|剩余|나머지) ?$"
)
_SIGNED = re.compile(r"chang|differ|growth|variance|\bfrom\b|[(,:|] ?(?:or )?$")
_BEYOND_CHANCE = 4
_REACH = 300
_MOST_SUMMED = 12


@dataclass(frozen=True, slots=True)
class Operand:
    figure: Figure
    # What the window has for it. For a figure that was itself worked out, that figure.
    source: Figure


@dataclass(frozen=True, slots=True)
class Working:
    """One result, and all that limits how it may be stated."""

    value: float
    operands: Sequence[Operand]
    # Its operands were taken without their scales, so the result may be given in one of them.
    as_written: bool = False
    is_sum: bool = False
    has_sign: bool = True

    def gives(self, stated: Figure, evidence: Evidence) -> bool:
        return any(self._gives(reading, evidence) for reading in stated.meanings if reading.kind == "number")

    def _gives(self, stated: Figure, evidence: Evidence) -> bool:
        if not any(rounds_to(self.value * factor, stated) for factor in self._factors(stated, evidence)):
            return False
        return self._fits_sign(stated) and self._fits_unit(stated, evidence)

    def _factors(self, stated: Figure, evidence: Evidence) -> set[float]:
        if dimension(stated.unit) in ("share", "points"):
            return {100} if stated.unit == "bp" else {1} if self.is_sum else {1, 100}
        if not self.as_written:
            return {1}
        own = {operand.figure.scale for operand in self.operands}
        return (
            {1, *own}
            if max(own) > 1
            else {1, *evidence.scales, *(operand.source.scale for operand in self.operands)}
        )

    def _fits_sign(self, stated: Figure) -> bool:
        if not self.has_sign or self.value == 0:
            return True
        if (stated.value < 0) == (self.value < 0):
            return True
        # Operands may have dropped the signs that the window gives them.
        if any(operand.source.value < 0 <= operand.figure.value for operand in self.operands):
            return True
        return self.value < 0 and (may_be_negative(stated) or "difference" in stated.before)

    def _fits_unit(self, stated: Figure, evidence: Evidence) -> bool:
        units = {unit for operand in self.operands if (unit := operand.figure.unit or operand.source.unit)}
        if stated.unit is None or any(same_unit(stated.unit, unit) for unit in units):
            return True
        if is_currency(stated.unit):
            return evidence.allows_currency(stated.unit) and not (self.is_sum and units)
        return not (self.is_sum and units) or (dimension(stated.unit) == "points" and "%" in units)


def is_constant(figure: Figure, operator: str, operation: Operation) -> bool:
    """The 100 of "× 100", the 1 of "a / b - 1", and the 3 that divides a sum of three."""
    if figure.scale != 1 or counts_things(figure):
        return False
    if operator in "+-":
        return figure.value in (0, 100 if _is_percent(figure) else 1)
    return operator == "^" or figure.value in _FACTORS or _is_count(figure, operator, operation)


def _is_count(figure: Figure, operator: str, operation: Operation) -> bool:
    summed = operation.terms[0][1]
    while isinstance(summed, Operation) and len(summed.terms) == 1:
        summed = summed.terms[0][1]
    return operator == "/" and isinstance(summed, Operation) and figure.value == len(summed.terms)


def _is_percent(figure: Figure) -> bool:
    """The 1 of "1-15%" was given its unit as if it began a range."""
    return figure.unit == "%" and not figure.text[-1].isdigit()


def _keeps_unit(node: Node) -> bool:
    """Whether it only adds, subtracts and averages."""
    return isinstance(node, Figure) or all(
        _keeps_unit(term)
        if operator in "+-" or not place
        else isinstance(term, Figure) and _is_count(term, operator, node)
        for place, (operator, term) in enumerate(node.terms)
    )


def _value_of(figure: Figure, as_written: bool, as_share: bool, brackets_negate: bool) -> float:
    is_bracketed = "(" in figure.text or (figure.before.endswith("(") and figure.after.startswith(")"))
    divisor = 100 if as_share and _is_percent(figure) else figure.scale if as_written else 1
    return (-abs(figure.value) if brackets_negate and is_bracketed else figure.value) / divisor


def written_workings(expression: Operation, operands: Sequence[Operand]) -> list[Working]:
    """Its result under each way to read it: with and without scales, 5% as 5 or 0.05, (5) as 5 or -5."""
    workings, is_sum = {}, _keeps_unit(expression)
    for as_written, as_share, brackets_negate in product((True, False), repeat=3):
        reading = partial(
            _value_of, as_written=as_written, as_share=as_share, brackets_negate=brackets_negate
        )
        with suppress(ArithmeticError, ValueError):
            if math.isfinite(value := evaluate(expression, reading)):
                workings[value, as_written] = Working(value, operands, as_written, is_sum)
    return list(workings.values())


def worded_workings(stated: Figure, before: Sequence[Operand], after: Sequence[Operand]) -> Iterator[Working]:
    """What prose such as "from 50 to 40, a fall of 20%" works out.

    Only neighbouring figures are combined, and only by an operation that the words name: any wider
    search would excuse almost any figure.
    """
    before = [operand for operand in before[-_MOST_SUMMED:] if stated.start - operand.figure.end < 2 * _REACH]
    after = [operand for operand in after[:_MOST_SUMMED] if operand.figure.start - stated.end < _REACH]
    words = f"{stated.after[:24]} | {stated.before}"
    cues = {
        name
        for name, pattern in _CUES.items()
        if re.search(pattern, words) or re.search(pattern, stated.text + stated.after[:4])
    }
    # So many digits do not agree by chance, so the words need not name the operation.
    if significant_digits(stated) >= _BEYOND_CHANCE and not stated.is_year:
        cues = set(_CUES)
    elif stated.value < 0 and not _SIGNED.search(stated.before):
        return
    if stated.unit == "year":
        years = [operand for operand in [*before[-2:], *after[:2]] if operand.figure.is_year]
        for first, second in pairwise(years):
            yield Working(second.figure.value - first.figure.value, (), has_sign=False)
    before, after = ([operand for operand in side if not operand.figure.is_year] for side in (before, after))
    near = [operand for operand in before[-3:] if stated.start - operand.figure.end < _REACH] + after[:2]
    if before and before[-1].figure.unit == stated.unit == "%" and _REMAINDER.search(stated.before):
        yield Working(100 - before[-1].figure.value, before[-1:], is_sum=True)
    for operand in near if stated.per else ():
        yield from _per_other_period(stated, operand)
    given = [operand for operand in near if operand.source is not operand.figure]
    for first, second in chain(pairwise(near), pairwise(given) if len(given) < len(near) else ()):
        yield from _of_pair(stated, first, second, cues)
    for run in (
        *(before[-count:] for count in range(2, len(before) + 1)),
        *(after[:count] for count in range(2, len(after) + 1)),
    ):
        if cues & {"sum", "mean"} and all(_are_alike(run[0], operand) for operand in run):
            total = sum(operand.figure.value for operand in run)
            for cue in sorted(cues & {"sum", "mean"}):
                yield from _in_both_scales(total / (len(run) if cue == "mean" else 1), run, is_sum=True)


def _per_other_period(stated: Figure, operand: Operand) -> Iterator[Working]:
    """$10 a month is $120 a year."""
    rate = operand.figure
    periods = stated.per and rate.per and convert(1, stated.per, rate.per)
    if periods and dimension(stated.per) == "time" and stated.unit == rate.unit:
        factor = round(periods) if periods >= 1 else 1 / round(1 / periods)
        yield Working(rate.value * factor, [operand], is_sum=True)


def _are_alike(first: Operand, second: Operand) -> bool:
    return same_unit(first.figure.unit, second.figure.unit)


def _in_both_scales(
    value: float, operands: Sequence[Operand], *, is_sum: bool, has_sign: bool = True
) -> Iterator[Working]:
    yield Working(value, operands, False, is_sum, has_sign)
    yield Working(value / operands[0].figure.scale, operands, True, is_sum, has_sign)


def _of_pair(stated: Figure, first: Operand, second: Operand, cues: set[str]) -> Iterator[Working]:
    pair, one, other = (first, second), first.figure.value, second.figure.value
    alike, is_percent = _are_alike(first, second), stated.unit == "%"
    if "difference" in cues and alike:
        for old, new in _orders(stated, first.figure, second.figure):
            has_sign = stated.value < 0
            yield from _in_both_scales(new - old, pair, is_sum=True, has_sign=has_sign)
            if is_percent and old:
                yield Working((new - old) / abs(old), pair, has_sign=has_sign)
    if (
        "ratio" in cues
        and one
        and other
        and (alike or not is_percent)
        and "%" not in (first.figure.unit, second.figure.unit)
    ):
        yield from (
            Working(value * (100 if is_percent else 1), pair, is_sum=False)
            for value in (one / other, other / one)
        )
    if not alike and not is_percent:
        if "%" in (first.figure.unit, second.figure.unit):
            yield Working(one * other / 100, pair)
            yield from _adjusted(pair)
        elif any(_RATE.search(figure.after[:16]) for figure in (first.figure, second.figure)):
            yield Working(one * other, pair)


def _adjusted(pair: tuple[Operand, Operand]) -> Iterator[Working]:
    """A price with a percentage taken off or put on."""
    price, percent = sorted((operand.figure for operand in pair), key=lambda figure: figure.unit == "%")
    words = percent.before[-20:] + percent.after[:16]
    for sign, cue in _ADJUSTMENTS.items():
        if re.search(cue, words):
            yield Working(price.value * (1 + sign * percent.value / 100), pair)


def _orders(stated: Figure, first: Figure, second: Figure) -> list[tuple[float, float]]:
    """Which may be the old value and which the new. "From" settles it, and then the direction must agree."""
    orders = [(first.value, second.value), (second.value, first.value)]
    known = [
        order for order, old in zip(orders, (first, second), strict=True) if old.before.endswith("from ")
    ]
    return [(old, new) for old, new in known or orders if trend_of(stated) * (new - old) >= 0]
