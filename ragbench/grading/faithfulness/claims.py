"""The sentences of an answer that claim something."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ragbench.grading.abstention import asserted
from ragbench.grading.faithfulness.window import Window, short_spans
from ragbench.text.markers import without_citations
from ragbench.text.sentences import item_marker_end

_STEP = re.compile(r"(?i)\**step \d+\**[:.)]\** ")
_LOOSE_STOP = re.compile(r" (?=[.!?。]$)")
_SOURCE = (
    r"the (?:provided |given )?(?:context|passage|document|text|source|article|report|study|paper|author)s?"
    r"(?: provided)?"
)
# It says only that the rest comes from the window.
_ATTRIBUTION = re.compile(
    rf"(?i)(?:according to|based on) {_SOURCE} ?, "
    rf"|{_SOURCE} (?:also )?(?:say|state|report|note|mention|explain)s? that "
)
# Words that look like facts, and only point or link.
_SIGNPOST = re.compile(
    r"(?i)\b(?:(?:second|third|fourth|fifth) (?=passage|excerpt)|on the (?:one|other) hand,? )"
)


@dataclass(frozen=True, slots=True)
class Claim:
    """The sentence at `start` to `end` of the answer. `text` lacks its citations, bullet and hedges."""

    start: int
    end: int
    text: str
    # The passage that has it word for word.
    copied_from: int | None = None
    # A heading, or "Here are the steps:", is worded freely and only leads up to claims.
    announces: bool = False


def claims_of(answer: str, window: Window, citation_pattern: str | None = None) -> Iterator[Claim]:
    prose = without_citations(answer)
    if citation_pattern:
        prose = re.sub(citation_pattern, lambda marker: " " * len(marker[0]), prose)
    last = len(answer.rstrip())
    for start, end in short_spans(answer):
        begin = item_marker_end(answer, start)
        step = _STEP.match(answer, begin)
        text = _LOOSE_STOP.sub("", " ".join(prose[step.end() if step else begin : end].split()))
        if not any(map(str.isalnum, text)):
            continue
        # The source may have citations of its own.
        forms = [text, " ".join(answer[start:end].split())]
        if attribution := _ATTRIBUTION.match(text):
            text = text[attribution.end() :]
            forms += [text, text[0].upper() + text[1:]]
        sources = map(window.quoting, dict.fromkeys(forms))
        if (source := next((index for index in sources if index is not None), None)) is not None:
            yield Claim(start, end, text, copied_from=source)
        elif stated := asserted(_SIGNPOST.sub("", text)):
            announces = end < last and (answer[start] == "#" or text.rstrip("* ").endswith((":", "：")))
            yield Claim(start, end, stated, announces=announces)
