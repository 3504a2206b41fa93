"""The figures that a text states."""

import re
from dataclasses import dataclass

_SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9}


@dataclass(slots=True)
class Figure:
    text: str
    start: int
    end: int
    value: float
    step: float = 1.0
    unit: str | None = None
    kind: str = "number"
    spelled: bool = False


def find_figures(text: str) -> list[Figure]:
    figures = []
    for match in re.finditer(r"(\d+(?:,\d{3})*(?:\.(\d+))?)(?: (thousand|million|billion))?(%)?", text):
        scale = _SCALES.get(match[3], 1.0)
        value, step = float(match[1].replace(",", "")) * scale, scale / 10 ** len(match[2] or "")
        figures.append(Figure(match[0], match.start(), match.end(), value, step, match[4]))
    return figures
