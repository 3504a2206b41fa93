"""Whether a figure in an answer is the figure of a reference."""

import re
from dataclasses import replace

from ragbench.text.figure_match import match_reading
from ragbench.text.figures import Figure

_SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_NAMED_SCALE = re.compile(rf"(?i)(?<![\d.] )(?<![\d.])\b({'|'.join(_SCALES)})s?\b")
# An answer that rounds may miss the reference by this: 1.6 billion will do for 1,577 million; 2 will not.
_MOST_ROUNDING = 0.025


def named_scales(text: str) -> list[float]:
    """The scales that a text asks for, as in "in USD millions"."""
    return sorted({_SCALES[name.lower()] for name in _NAMED_SCALE.findall(text)})


def same_figure(stated: Figure, wanted: Figure, scales: list[float]) -> bool:
    """Either may round the other, and either may leave unsaid one of the `scales` that the question names."""
    readings = [reading for reading in stated.offers() if not _moves_decimal_mark(reading, stated)]
    return any(_agree_at_some_scale(one, other, scales) for one in readings for other in wanted.readings)


def _moves_decimal_mark(reading: Figure, stated: Figure) -> bool:
    """An answer gets no benefit of that doubt: "1,577 billion" is not 1.577 billion."""
    is_alike = (reading.digits, reading.scale, reading.unit) == (stated.digits, stated.scale, stated.unit)
    return is_alike and reading.kind == stated.kind == "number" and abs(reading.value) != abs(stated.value)


def _agree_at_some_scale(stated: Figure, wanted: Figure, scales: list[float]) -> bool:
    if _agree(stated, wanted):
        return True
    if _can_scale(wanted) and stated.kind == "number":
        # Three digits in common are no accident: the reference was copied from a table "in millions".
        is_particular = len(re.sub(r"\D", "", wanted.digits).strip("0")) >= 3 and not wanted.is_year
        unsaid = scales or ([stated.scale] if is_particular else [])
        return any(_agree(stated, _scaled(wanted, scale)) for scale in unsaid)
    return _can_scale(stated) and any(_agree(_scaled(stated, scale), wanted) for scale in scales)


def _agree(stated: Figure, wanted: Figure) -> bool:
    if stated.kind != "number" or wanted.kind != "number":
        return match_reading(wanted, stated) is not None
    if wanted.is_bare and stated.value == wanted.value:
        return True
    # A spreadsheet pads 8.7 to 8.70, which shows when the answer is finer still.
    if re.search(r"\.\d*[1-9]0$", wanted.digits) and stated.step < wanted.step:
        wanted = replace(wanted, step=wanted.step * 10)
    if _is_near(stated, wanted):
        return bool(match_reading(wanted, stated) or match_reading(stated, wanted))
    # 0.01 is how one writes 0.014, but a count of 5 is not 5.4.
    return not (wanted.is_bare and wanted.step >= 1) and bool(match_reading(wanted, stated))


def _is_near(stated: Figure, wanted: Figure) -> bool:
    if stated.unit and wanted.unit and stated.unit != wanted.unit:
        return True
    # The hundreds are for a share that one side gives in percent.
    sizes = (abs(stated.value) * factor for factor in (1, 100, 0.01))
    return any(abs(size - abs(wanted.value)) <= _MOST_ROUNDING * abs(wanted.value) for size in sizes)


def _can_scale(figure: Figure) -> bool:
    return figure.kind == "number" and figure.scale == 1 and figure.unit != "%"


def _scaled(figure: Figure, scale: float) -> Figure:
    return replace(figure, value=figure.value * scale, step=figure.step * scale, scale=scale)
