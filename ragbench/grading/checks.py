"""The citation and figure checks of one answer."""

import re
from collections import Counter
from typing import Literal

from pydantic import Field

from ragbench.model import Fault, Grade, Json, Row
from ragbench.settings import Settings


class CitationSettings(Settings):
    """How answers cite their sources."""

    base: Literal[0, 1] = Field(1, description="The number by which answers cite the first passage.")
    required: bool = Field(
        False, description="An answer that cites nothing, and does not abstain, is a fault."
    )
    pattern: str | None = Field(None, description="A regular expression for your own citation markers.")


def check_answer(row: Row, settings: CitationSettings, *, abstained: bool) -> dict[str, Grade]:
    markers = list(re.finditer(r"\[(\d+)\]", row.answer or ""))
    faults = [
        Fault("citations_resolve", "dangling", marker[0], *marker.span(), "points outside the window")
        for marker in markers
        if not 0 <= int(marker[1]) - settings.base < len(row.shown)
    ]
    return {
        "citations_resolve": Grade(float(not faults), faults=faults) if markers else Grade(),
        "citation_rate": Grade(None if abstained else float(bool(markers))),
        "figures_in_context": Grade(),
    }


def checks_identity(settings: CitationSettings) -> Json:
    return {"name": "checks", "version": 1, **settings.model_dump()}


def looks_zero_based(fault_kinds: Counter[str], answers_that_cite: int) -> str | None:
    if not fault_kinds["zero"]:
        return None
    return "The citations look zero-based. If so, set citations.base to 0."
