"""Sentence boundaries, in any script, for prose and for Markdown."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

# A shorter line was ended on purpose; a longer one may have been wrapped.
_WRAPPED_FROM = 60
# The splitter's time grows faster than its input, so longer blocks go to it in parts.
_LONGEST_BLOCK = 5_000

_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_ITEM = re.compile(r"(?:[-*+•>]|#{1,6}|\(?\d{1,3}[.)]|[a-z]\))[ \t]+|\|")
_LEADING_CITATIONS = re.compile(r"(?:[ \t]{0,2}[\[【]\^?[\d,;\s–-]{1,40}[\]】](?![(:]))+[.。]?")
_WORD = re.compile(r"[^\W_]")


def sentence_spans(text: str) -> list[Span]:
    """Half-open offsets of the sentences, in order and without the white space around them.

    A list item, a heading and a table row each start a sentence. A citation that follows a full stop
    belongs to the sentence before it.
    """
    spans: list[Span] = []
    for start, end in _blocks(text):
        first = len(spans)
        for cut in _cuts(text, start, end):
            piece = text[start:cut]
            if piece.strip():
                is_leftover = len(spans) > first and not _WORD.search(piece)
                begin = spans.pop()[0] if is_leftover else cut - len(piece.lstrip())
                spans.append((begin, start + len(piece.rstrip())))
            start = cut
    return spans


def item_marker_end(text: str, start: int = 0) -> int:
    """Where the text goes on after the bullet, list number or heading mark at `start`, if there is one."""
    marker = _ITEM.match(text, start)
    return marker.end() if marker else start


def _blocks(text: str) -> Iterator[Span]:
    """Lines, with wrapped ones joined again."""
    start = end = last_start = -1
    for line in _LINE.finditer(text):
        if start < 0:
            start = line.start()
        elif not _continues(text, last_start, end, line.start()):
            yield start, end
            start = line.start()
        last_start, end = line.span()
    if start >= 0:
        yield start, end


def _continues(text: str, start: int, end: int, following: int) -> bool:
    if text.count("\n", end, following) > 1 or text[start] in "#|" or _ITEM.match(text, following):
        return False
    unfinished = text[end - 1].isalnum() or text[end - 1] == ","
    return text[end - 1] not in ".!?:" and (
        text[following].islower() or (unfinished and end - start >= _WRAPPED_FROM)
    )


def _cuts(text: str, start: int, end: int) -> Iterator[int]:
    """The end of each sentence of one block."""
    from sentencex import get_sentence_boundaries

    start = item_marker_end(text, start)
    while start < end:
        stop = min(end, start + _LONGEST_BLOCK)
        block = text[start:stop].replace("\n", " ").replace("\r", " ")
        cuts = [start + found["end_index"] for found in get_sentence_boundaries("en", block)][:-1]
        if stop < end and not cuts:
            cuts = [start + (block.rfind(" ") + 1 or len(block))]
        for cut in cuts:
            citations = _LEADING_CITATIONS.match(text, cut, end)
            if cut > start:
                start = citations.end() if citations else cut
                yield start
        if stop == end:
            break
    yield end
