"""The citation and figure checks: their settings, and the way in. The work loads at first use."""

import re
from collections import Counter
from typing import Literal

from pydantic import Field, field_validator

from ragbench.errors import counted
from ragbench.model import Grade, Json, Row
from ragbench.settings import Settings


class CitationSettings(Settings):
    """How answers cite their sources."""

    base: Literal[0, 1] = Field(1, description="The number by which answers cite the first passage.")
    required: bool = Field(
        False, description="An answer that cites nothing, and does not abstain, is a fault."
    )
    pattern: str | None = Field(
        None,
        description="A regular expression for markers of your own. Its group holds the numbers or ids cited.",
    )

    @field_validator("pattern")
    @classmethod
    def _must_compile(cls, pattern: str | None) -> str | None:
        try:
            if pattern is not None and re.fullmatch(pattern, ""):
                raise ValueError(
                    r"it matches empty text; write one that needs a marker, such as <ref>(\d+)</ref>"
                )
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from None
        return pattern


def check_answer(row: Row, settings: CitationSettings, *, abstained: bool) -> dict[str, Grade]:
    """The grades of `citations_resolve`, `citation_rate` and `figures_in_context`, with their faults."""
    from ragbench.grading.answer_check import AnswerCheck

    check = AnswerCheck(row, settings.base, settings.pattern)
    return {
        "citations_resolve": check.citations_resolve(),
        "citation_rate": Grade() if abstained else check.citation_rate(required=settings.required),
        "figures_in_context": check.figures_in_context(),
    }


def checks_identity(settings: CitationSettings) -> Json:
    return {"name": "checks", "version": 1, **settings.model_dump()}


def looks_zero_based(fault_kinds: Counter[str], answers_that_cite: int) -> str | None:
    """A message when answers cite passage 0, as they do not unless they count from there."""
    zeros = fault_kinds["zero_based"]
    if zeros == 0 or zeros < fault_kinds["dangling"] or zeros < 0.05 * answers_that_cite:
        return None
    return (
        f"The citations look zero-based: passage 0 is cited {counted(zeros, 'time')}. If your prompt numbers "
        "passages from 0, set citations.base to 0 in the config, or pass --base 0 to `ragbench check`."
    )
