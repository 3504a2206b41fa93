"""The cases that a report lists, as JSON that the browser draws. One pass, in bounded memory."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import orjson

from ragbench.model import Json
from ragbench.render.highlight import answer_pieces, passage_pieces

MOST_CASES = 10_000
_MOST_BYTES = 16_000_000
_MOST_BYTES_OF_ONE = 1_000_000


@dataclass(slots=True)
class Listing:
    json: str
    # Which of the run's cases it holds.
    sentence: str


@dataclass(slots=True)
class _Shelf:
    """The first cases of one priority. A passage's text is stored once, with the first case that shows it."""

    name: str
    offered: int = 0
    size: int = 0
    entries: list[bytes] = field(default_factory=list)
    keys: dict[str, str] = field(default_factory=dict)

    def offer(self, case: Json) -> None:
        self.offered += 1
        if self.offered > MOST_CASES or self.size > _MOST_BYTES:
            return
        fresh: dict[str, str] = {}
        entry = _script_safe(self._drawable(case, fresh))
        if len(entry) > _MOST_BYTES_OF_ONE:
            entry = _script_safe(_outline(case))
        else:
            self.keys |= fresh
        self.entries.append(entry)
        self.size += len(entry)

    def _drawable(self, case: Json, fresh: dict[str, str]) -> Json:
        """The case with its marks applied. A ranking of bare ids, the common large run, goes as it is."""
        contexts = case.get("contexts", ())
        if "answer" not in case and not any("text" in passage for passage in contexts):
            return case
        drawable = {**case, "contexts": list(contexts)} if contexts else dict(case)
        marked = {mark["passage"] for mark in drawable.pop("gold_marks", ())}
        for index, passage in enumerate(contexts):
            drawable["contexts"][index] = shown = dict(passage)
            if (text := shown.pop("text", None)) is None:
                continue
            if index not in marked and (key := self.keys.get(text)):
                shown["key"] = key
                continue
            shown["pieces"] = passage_pieces(case, index)
            if index not in marked and len(shown["pieces"]) == 1:
                shown["key"] = fresh.setdefault(text, f"{self.name}{len(self.keys) + len(fresh)}")
        if "answer" in case:
            drawable["answer"] = answer_pieces(case)
        return drawable


def _outline(case: Json) -> Json:
    verdicts = {key: case[key] for key in ("gold_present", "outcome", "passed", "scores")}
    return {
        "id": case["id"][:1000],
        "question": case.get("question", "")[:1000],
        "too_long": True,
        **verdicts,
    }


def _script_safe(value: Json) -> bytes:
    """JSON in which no text can close the script element that holds it."""
    return orjson.dumps(value, default=str, option=orjson.OPT_NON_STR_KEYS).replace(b"<", b"\\u003c")


def list_cases(cases: Iterable[Json]) -> Listing:
    """As many cases as fit: failures first, then the rest, each in the run's order."""
    # Cases answered from memory come before all others, since the page names them and links to them.
    named, failed, rest = _Shelf("m"), _Shelf("f"), _Shelf("p")
    for case in cases:
        if case["outcome"] == "from_memory":
            named.offer(case)
        elif case["passed"] is False or "errors" in case:
            failed.offer(case)
        else:
            rest.offer(case)
    entries, size = [], 0
    for entry in (*named.entries, *failed.entries, *rest.entries)[:MOST_CASES]:
        if (size := size + len(entry)) > _MOST_BYTES:
            break
        entries.append(entry)
    failures = named.offered + failed.offered
    return Listing(f"[{b','.join(entries).decode()}]", _which(len(entries), failures, rest.offered))


def _which(listed: int, failures: int, others: int) -> str:
    if listed == failures + others:
        return "Every case is listed, failures first."
    return (
        f"{listed:,} of {failures + others:,} cases are listed: {min(listed, failures):,} of the {failures:,} "
        f"failures, then {max(listed - failures, 0):,} of the {others:,} others. The figures above cover "
        "them all, and so does cases.jsonl."
    )
