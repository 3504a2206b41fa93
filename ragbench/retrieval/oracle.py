"""The window that a perfect retriever would give: the gold alone."""

from ragbench.model import Passage, Row
from ragbench.retrieval.evidence import Locator
from ragbench.retrieval.matching import distinct_items

# A short span is widened towards this many characters, within its paragraph.
_PASSAGE_SIZE = 800
# With `needs: any` each item would do, and qrels can name hundreds.
_MOST_ALTERNATIVES = 5


def oracle_window(row: Row, locator: Locator) -> list[Passage] | None:
    """None when the text of some needed gold is not at hand."""
    corpus = locator.corpus or {}
    items = sorted(distinct_items(row.gold), key=lambda item: -item.grade)
    if row.needs == "any":
        items = [item for item in items if not locator.problem(item)][:_MOST_ALTERNATIVES]
    passages: list[Passage] = []
    for item in items:
        if item.by_id and item.id in corpus:
            _add(passages, locator, item.id, 0, len(corpus[item.id].text))
        elif not item.by_id and (places := locator.locate(item).places):
            document = locator.document(places[0].doc)
            start, end = document.in_text(places[0].start, places[0].end)
            _add(passages, locator, places[0].doc, *_widened(document.text, start, end))
        elif item.quote and not corpus:
            passages.append(Passage(text=item.quote, doc=item.id))
        else:
            return None
    return passages or None


def _widened(text: str, start: int, end: int) -> tuple[int, int]:
    margin = max(0, _PASSAGE_SIZE - (end - start)) // 2
    low, high = max(0, start - margin), min(len(text), end + margin)
    return _edge(text, low, start, before=True), _edge(text, end, high, before=False)


def _edge(text: str, low: int, high: int, *, before: bool) -> int:
    """The nearest paragraph break between the two, or else the farthest sentence end or space."""
    nearest, farthest = (text.rfind, text.find) if before else (text.find, text.rfind)
    if (at := nearest("\n\n", low, high)) >= 0:
        return at + 2 if before else at
    if (low == 0) if before else (high == len(text)):
        return low if before else high
    for boundary in ("\n", ". ", "。", " "):
        if (at := farthest(boundary, low, high)) >= 0:
            return at + len(boundary if before else boundary.strip())
    return low if before else high


def _add(passages: list[Passage], locator: Locator, doc: str, start: int, end: int) -> None:
    """Append a stretch of a document, merged with any that it overlaps."""
    for other in list(passages):
        if other.doc == doc and (other.start or 0) < end and start < (other.end or 0):
            passages.remove(other)
            start, end = min(start, other.start or 0), max(end, other.end or 0)
    document = (locator.corpus or {})[doc]
    name = doc if end - start == len(document.text) else f"{doc}#{start}-{end}"
    passages.append(
        Passage(name, document.text[start:end], doc, start, end, None, document.url, document.title)
    )
