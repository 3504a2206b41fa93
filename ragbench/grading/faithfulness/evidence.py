"""The grade that both offline faithfulness graders save, with its evidence."""

from ragbench.errors import counted, some_of
from ragbench.grading.faithfulness.claims import Claim
from ragbench.model import Grade, Json, Row


def not_gradable(row: Row) -> Grade | None:
    """An empty window supports nothing, but one whose text is unknown may support everything."""
    if row.contexts is None:
        return Grade(reason="No contexts were recorded.")
    if any(passage.text is None for passage in row.shown):
        return Grade(reason="The window's text was not recorded.")
    return None


def detail(claim: Claim, score: float, supported: bool, passage: int | None, unsupported: list[str]) -> Json:
    return {
        "start": claim.start,
        "end": claim.end,
        "supported": supported,
        "score": round(score, 4),
        "passage": passage,
        "unsupported": list(dict.fromkeys(unsupported)),
    }


def grade_of(value: float, details: list[Json]) -> Grade:
    if not details:
        return Grade(reason="The answer claims nothing.")
    failed = sorted((one for one in details if not one["supported"]), key=lambda one: one["score"])
    words = list(dict.fromkeys(word for one in failed or details for word in one["unsupported"]))
    if failed:
        reason = f"{len(failed):,} of {counted(len(details), 'sentence')} not supported"
    else:
        reason = "No sentence stands out, but the window lacks some words" if words else ""
    return Grade(
        round(value, 6),
        f"{reason}{': ' + some_of(words) if words else ''}." if reason else None,
        details=details,
    )
