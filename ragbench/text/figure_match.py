"""Whether one figure says what another says."""

from typing import Literal

from ragbench.text.figures import Figure


def match_figure(stated: Figure, source: Figure) -> Literal["found", "rounded"] | None:
    if stated.unit and source.unit and stated.unit != source.unit:
        return None
    gap = abs(stated.value - source.value)
    return "found" if gap < 1e-9 else "rounded" if gap <= stated.step / 2 else None
