"""A sweep in words, the same on its page and in the terminal."""

from typing import Any

from ragbench.errors import counted
from ragbench.model import Json
from ragbench.render.numbers import estimate_text, number


def headings(sweep: Json) -> dict[str, str]:
    """Each swept key, with the shortest ending that tells it from the others."""
    keys = list(dict.fromkeys(key for result in sweep["results"] for key in result["settings"]))
    steps = {key: key.removesuffix(".type").split(".") for key in keys}

    def shortest(key: str) -> str:
        for size in range(1, len(steps[key]) + 1):
            if sum(other[-size:] == steps[key][-size:] for other in steps.values()) == 1:
                return ".".join(steps[key][-size:])
        return key

    return {key: shortest(key) for key in keys}


def value_text(value: Any) -> str:
    if isinstance(value, dict):
        parts = (
            value_text(each) if key == "type" else f"{key}={value_text(each)}" for key, each in value.items()
        )
        return " ".join(parts) or "default"
    if isinstance(value, list):
        return f"[{', '.join(map(value_text, value))}]"
    text = str(value).lower() if value is None or isinstance(value, bool) else " ".join(str(value).split())
    return text if len(text) <= 80 else f"{text[:79]}…"


def cells(result: Json, keys: dict[str, str]) -> list[str]:
    """A dash where a key does not apply to the setting."""
    return [value_text(result["settings"][key]) if key in result["settings"] else "–" for key in keys]


def label(result: Json, keys: dict[str, str]) -> str:
    return ", ".join(named(keys[key], value_text(value)) for key, value in result["settings"].items())


def named(heading: str, text: str) -> str:
    return f"{heading}=({text})" if "=" in text else f"{heading}={text}"


def finding(sweep: Json) -> str:
    best, *others = sweep["results"]
    tied = sum(each["tied_with_best"] for each in others)
    score = f"{sweep['rank_by']} {number(best['score']['value'], sweep['rank_by'])}"
    opening = f"Best of {counted(len(others) + 1, 'setting')}: {label(best, headings(sweep))} ({score})."
    if not others:
        return opening
    if tied == len(others):
        return f"{opening} Every gap may be noise."
    if tied:
        return f"{opening} Its lead over {counted(tied, 'other')} may be noise."
    return f"{opening} Its lead over each of the others is more than noise."


def basis(sweep: Json) -> str:
    what = sweep["rank_by"]
    if sweep["budget"]:
        where = "each setting's window" if sweep["within_own_window"] else "each ranking"
        what = f"recall in the first {sweep['budget']:,} characters of {where}"
    return f"Ranked by {what}. {sweep['rank_by_reason']}"


def expectation(sweep: Json) -> str | None:
    if not sweep["cross_fitted"] or len(sweep["results"]) < 2:
        return None
    score = estimate_text(sweep["cross_fitted"], sweep["rank_by"])
    return f"A winner's own score includes luck. Scored on cases that had no say in the pick, expect {score}."
