"""The cases that a report lists, as JSON that the browser draws. One pass, in bounded memory."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain

from ragbench.files import to_json
from ragbench.model import Json
from ragbench.render.highlight import answer_pieces, passage_pieces

_MOST_CASES = 10_000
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
    # The cases' JSON, each followed by a comma, and the offset at which each ends.
    json: bytearray = field(default_factory=bytearray)
    ends: list[int] = field(default_factory=lambda: [0])
    keys: dict[str, str] = field(default_factory=dict)

    def offer(self, case: Json) -> None:
        self.offered += 1
        if self.offered > _MOST_CASES or len(self.json) > _MOST_BYTES:
            return
        fresh: dict[str, str] = {}
        entry = _script_safe(self._drawable(case, fresh) if _has_text(case) else case)
        if len(entry) > _MOST_BYTES_OF_ONE:
            entry = _script_safe(_outline(case))
        else:
            self.keys |= fresh
        self.json += entry + b","
        self.ends.append(len(self.json))

    def _drawable(self, case: Json, fresh: dict[str, str]) -> Json:
        """The case with its marks applied. Texts that it is the first to show go in `fresh`."""
        drawable = {**case, "contexts": [dict(passage) for passage in case.get("contexts", ())]}
        marked = {mark["passage"] for mark in drawable.pop("gold_marks", ())}
        for index, passage in enumerate(drawable["contexts"]):
            if (text := passage.pop("text", None)) is None:
                continue
            if index in marked:
                passage["pieces"] = passage_pieces(case, index)
            elif text in self.keys:
                passage["key"] = self.keys[text]
            else:
                passage["key"] = fresh.setdefault(text, f"{self.name}{len(self.keys) + len(fresh)}")
                passage["pieces"] = passage_pieces(case, index)
        if "answer" in case:
            drawable["answer"] = answer_pieces(case)
        if "details" in case:
            # The other details are on the answer now, as marks.
            drawable["details"] = {"assertions": case["details"].get("assertions")}
        return drawable


def _has_text(case: Json) -> bool:
    return "answer" in case or "text" in chain.from_iterable(case.get("contexts", ()))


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
    return to_json(value).replace(b"<", b"\\u003c")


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
    json, listed = bytearray(), 0
    for shelf in (named, failed, rest):
        fitting = min(bisect_right(shelf.ends, _MOST_BYTES - len(json)) - 1, _MOST_CASES - listed)
        json += memoryview(shelf.json)[: shelf.ends[fitting]]
        listed += fitting
        if fitting < shelf.offered:
            break
    sentence = _which(listed, named.offered + failed.offered, rest.offered)
    return Listing(f"[{json[:-1].decode()}]", sentence)


def _which(listed: int, failures: int, others: int) -> str:
    if listed == failures + others:
        return "Every case is listed, failures first."
    return (
        f"{listed:,} of {failures + others:,} cases are listed: {min(listed, failures):,} of the "
        f"{failures:,} failures, then {max(listed - failures, 0):,} of the {others:,} others. "
        "The figures above cover them all, and so does cases.jsonl."
    )
