"""Faithfulness by a judge: one verdict on each claim, with the ratios worked out here."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import partial

from ragbench.grading.answer_check import AnswerCheck
from ragbench.grading.checks import CitationSettings
from ragbench.grading.citations.resolve import Citation
from ragbench.grading.judges.judge import Judge, Shape, asked, choice_of
from ragbench.llm.structured import UnusableReply, object_schema
from ragbench.model import Grade, Json, Row
from ragbench.text.markers import marker_span
from ragbench.text.markup import blank
from ragbench.text.sentences import sentence_spans

_VERDICTS = ("supported", "unsupported", "no_fact")
_ENTRY = object_schema(
    claim={"type": "integer"},
    passages={"type": "array", "items": {"type": "integer"}},
    verdict={"type": "string", "enum": list(_VERDICTS)},
)
SHAPE = Shape(
    '{"verdicts":[{"claim":1,"passages":[number of each passage that supports it],"verdict":"supported"}]}, '
    "one for each claim",
    object_schema(verdicts={"type": "array", "items": _ENTRY}),
)


@dataclass(slots=True)
class _Claim:
    start: int
    end: int
    text: str
    verdict: str = "unsupported"
    passages: tuple[int, ...] = ()  # indexes into the window


def grade_faithfulness(judge: Judge, row: Row, settings: CitationSettings) -> dict[str, Grade]:
    if row.contexts is None or any(passage.text is None for passage in row.shown):
        return {
            "faithfulness": Grade(reason="the window's text was not recorded"),
            "citation_support": Grade(),
        }
    check = AnswerCheck(row, settings.base, settings.pattern)
    claims = _claims(check)
    # Nothing can rest on an empty window, and it takes no call to know that.
    if claims and row.shown:
        material = asked(row) | {
            "passages": {
                str(n): "\n".join(filter(None, [p.title, p.text])) for n, p in enumerate(row.shown, 1)
            },
            "claims": {str(n): claim.text for n, claim in enumerate(claims, 1)},
        }
        entries = {"type": "array", "items": _ENTRY, "minItems": len(claims), "maxItems": len(claims)}
        read = partial(_read_verdicts, claims=len(claims), passages=len(row.shown))
        verdicts = judge.ask(material, read, schema=object_schema(verdicts=entries))
        for claim, (verdict, passages) in zip(claims, verdicts, strict=True):
            claim.verdict, claim.passages = verdict, passages
    return {
        "faithfulness": _faithfulness(claims),
        "citation_support": _citation_support(claims, check.citations),
    }


def _claims(check: AnswerCheck) -> list[_Claim]:
    """The sentences, without their markers: a judge that saw which passage is cited would lean to it."""
    answer, cited = check.answer, {citation.span for citation in check.citations}
    spans = [marker_span(answer, marker) for marker in check.markers if (marker.start, marker.end) in cited]
    # The words "passage 2" are part of their sentence.
    bare = blank(answer, [(start, end) for start, end in spans if not answer[start].isalpha()])
    return [
        _Claim(start, end, " ".join(bare[start:end].split()))
        for start, end in sentence_spans(answer)
        if re.search(r"[^\W_]", bare[start:end])
    ]


def _read_verdicts(reply: Json, claims: int, passages: int) -> list[tuple[str, tuple[int, ...]]]:
    entries = reply.get("verdicts")
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise UnusableReply('"verdicts" must be a list of objects')
    if len(entries) != claims:
        raise UnusableReply(f"it gives verdicts on {len(entries)} of the {claims} claims")
    by_number = {str(entry.get("claim", n)): entry for n, entry in enumerate(entries, 1)}
    numbers = [str(n) for n in range(1, claims + 1)]
    if by_number.keys() != set(numbers):
        raise UnusableReply(f'"claim" must run from 1 to {claims}, each once')
    return [_read_entry(by_number[number], passages) for number in numbers]


def _read_entry(entry: Json, passages: int) -> tuple[str, tuple[int, ...]]:
    verdict = choice_of(entry, "verdict", _VERDICTS)
    if verdict != "supported":
        return verdict, ()
    named = entry.get("passages")
    if not isinstance(named, list) or not all(str(n).isdecimal() and 1 <= int(n) <= passages for n in named):
        raise UnusableReply(f'"passages" must be a list of numbers from 1 to {passages}')
    return verdict, tuple(int(n) - 1 for n in named)


def _faithfulness(claims: list[_Claim]) -> Grade:
    details: list[Json] = [
        {
            "start": claim.start,
            "end": claim.end,
            "supported": claim.verdict == "supported",
            "score": float(claim.verdict == "supported"),
            "passage": next(iter(claim.passages), None),
            "unsupported": [],
        }
        for claim in claims
        if claim.verdict != "no_fact"
    ]
    if not details:
        return Grade(reason="the answer asserts nothing")
    supported = sum(detail["supported"] for detail in details)
    reason = f"{supported} of {len(details)} claims are supported"
    if first := next((claim for claim in claims if claim.verdict == "unsupported"), None):
        reason += f'; not "{first.text:.200}"'
    return Grade(supported / len(details), reason, details=details)


def _citation_support(claims: list[_Claim], citations: list[Citation]) -> Grade:
    """A citation in a sentence must support that one. A list of sources stands for the whole answer."""
    if all(claim.verdict == "no_fact" for claim in claims) or not citations:
        return Grade()
    starts = [claim.start for claim in claims]
    backing = []
    for citation in citations:
        claim = claims[max(0, bisect_right(starts, citation.span[0]) - 1)]
        if claim.verdict != "no_fact" and citation.span[0] < citation.span[1]:
            backing.append((citation, set(claim.passages)))
    anywhere = {passage for claim in claims for passage in claim.passages}
    details = [
        {
            "start": citation.span[0],
            "end": citation.span[1],
            "supported": not passages.isdisjoint(citation.passages),
        }
        for citation, passages in backing or [(citation, anywhere) for citation in citations]
    ]
    held = sum(detail["supported"] for detail in details)
    return Grade(
        held / len(details), f"{held} of {len(details)} citations support their claim", details=details
    )
