"""The citations and figures of one answer, held against its window."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import cached_property, lru_cache

from ragbench.errors import counted, some_of
from ragbench.grading.citations.attribution import Attribution, has_words
from ragbench.grading.citations.references import find_references
from ragbench.grading.citations.resolve import Citation, Resolver
from ragbench.grading.citations.window import Window, is_url
from ragbench.grading.figures.check import Stated, check_figures
from ragbench.grading.figures.evidence import Evidence
from ragbench.model import Fault, Grade, Json, Row
from ragbench.text.figures import FigureReader
from ragbench.text.markers import find_markers, marker_span, number_range
from ragbench.text.markup import Span

NO_WINDOW = "no contexts were recorded"
NO_TEXT = "the window's text was not recorded"
# Finding the nearest thing reads the whole window, so an answer's later faults go without.
_MOST_HINTS = 20
# Faithfulness checks the same row again, and finds its passages already read.
_reader_of = lru_cache(maxsize=32)(FigureReader)


class AnswerCheck:
    def __init__(self, row: Row, base: int, pattern: str | None) -> None:
        self.row, self.answer, self.window = row, row.answer or "", Window(row.shown, base)
        self.markers = find_markers(self.answer, pattern)
        self.references = find_references(self.answer)
        resolver = Resolver(self.answer, row.question, self.window, self.references)
        marked = [citation for marker in self.markers for citation in resolver.of_marker(marker)]
        self._bare = list(resolver.bare_ids(citation.span for citation in marked))
        in_text = sorted(marked + self._bare, key=lambda citation: citation.span)
        self.citations = [*in_text, *map(resolver.of_field, row.citations or [])]
        self.readers = [
            _reader_of("\n".join(filter(None, (passage.title, passage.text))) if passage.text else "")
            for passage in row.shown
        ]
        self._hints = 0

    def citation_rate(self, *, required: bool) -> Grade:
        if self.citations or not required:
            return Grade(float(bool(self.citations)))
        fault = self._fault("uncited", (0, 0), "the answer cites nothing, and a citation is required")
        return Grade(0.0, fault.message, faults=[fault])

    def citations_resolve(self) -> Grade:
        if not self.citations:
            return Grade()
        if self.row.contexts is None:
            return Grade(reason=NO_WINDOW)
        # A marker is one fault, however many of its numbers dangle.
        each = {
            (one.span, one.span[0] == one.span[1] and one.target): one
            for one in self.citations
            if not one.passages
        }
        dangling = [self._dangling(citation) for citation in each.values()]
        faults = sorted([*dangling, *self._misquoted()], key=lambda fault: fault.start)
        details: list[Json] = [
            {"start": citation.span[0], "end": citation.span[1], "passage": passage}
            for citation in self.citations
            for passage in citation.passages or (None,)
        ]
        return Grade(float(not dangling), _reason(faults), faults=faults, details=details)

    def figures_in_context(self) -> Grade:
        if not self._figures:
            return Grade()
        if not self._has_text:
            return Grade(reason=NO_WINDOW if self.row.contexts is None else NO_TEXT)
        missing = [self._missing(stated) for stated in self._figures if stated.status == "missing"]
        faults = sorted([*missing, *self._misplaced()], key=lambda fault: fault.start)
        details = [self._figure_detail(stated) for stated in self._figures]
        return Grade(float(not missing), _reason(faults), faults=faults, details=details)

    @property
    def _has_text(self) -> bool:
        return self.row.contexts is not None and all(passage.text is not None for passage in self.row.shown)

    @cached_property
    def _evidence(self) -> Evidence:
        """The passages, then the conversation."""
        turns = [turn.get("content") for turn in self.row.history]
        asked = "\n".join([*(turn for turn in turns if isinstance(turn, str)), self.row.question])
        return Evidence([*self.readers, FigureReader(asked)])

    @cached_property
    def _figures(self) -> list[Stated]:
        cited = {citation.span[0] for citation in self.citations}
        markers = [marker for marker in self.markers if marker.start in cited or marker.style == "link"]
        spans = [
            *(marker_span(self.answer, marker) for marker in markers),
            *(bare.span for bare in self._bare),
        ]
        figures = check_figures(self.answer, spans, self._evidence, len(self.readers))
        # The years, volumes and pages of a reference list are no claims.
        return [
            stated
            for stated in figures
            if stated.span[0] not in self._listed or (stated.figure.unit and stated.figure.kind == "number")
        ]

    @cached_property
    def _listed(self) -> set[int]:
        """Each position inside the answer's own list of references."""
        return {place for reference in self.references for place in range(reference.start, reference.end)}

    def _figure_detail(self, stated: Stated) -> Json:
        held_by = stated.support.text if stated.support and stated.support.text < len(self.readers) else None
        return {"start": stated.span[0], "end": stated.span[1], "status": stated.status, "passage": held_by}

    def _fault(self, kind: str, span: Span, message: str, nearest: str | None = None) -> Fault:
        check = "figures_in_context" if kind in ("missing", "misplaced") else "citations_resolve"
        return Fault(check, kind, self.answer[slice(*span)], *span, message, nearest)

    def _may_hint(self) -> bool:
        self._hints += 1
        return self._hints <= _MOST_HINTS

    def _missing(self, stated: Stated) -> Fault:
        nearest = self._evidence.nearest(stated.figure) if self._may_hint() else None
        message = f"{self.answer[slice(*stated.span)]} is not in the window or the question"
        return self._fault("missing", stated.span, message, nearest)

    def _dangling(self, citation: Citation) -> Fault:
        size, base, target = len(self.readers), self.window.base, citation.target
        subject = self.answer[slice(*citation.span)] or f'"{target}" in the citations field'
        ends = number_range(target)
        if ends and not (len(target) > 2 and self.window.has_ids_like(target)):
            message = f"{subject} points outside a window of {counted(size, 'passage')}"
            nearest = f"[{base if ends[0] < base else base + size - 1}]" if size else None
            return self._fault(
                "zero_based" if ends[0] == 0 < size else "dangling", citation.span, message, nearest
            )
        names = self.window.urls if is_url(target) else self.window.ids
        close = get_close_matches(target, names, n=1, cutoff=0) if self._may_hint() else []
        message = f"{subject} names no passage of the window"
        return self._fault("dangling", citation.span, message, close[0] if close else None)

    @cached_property
    def _attribution(self) -> Attribution:
        in_prose = [citation for citation in self.citations if citation.span[0] not in self._listed]
        return Attribution(self.answer, in_prose, self.readers)

    def _misquoted(self) -> Iterator[Fault]:
        attribution = self._attribution
        quoted = [(span, self.answer[slice(*span)], cited) for span, cited in attribution.quotations()]
        quoted += [
            (citation.span, citation.quote, citation.passages)
            for citation in self.citations
            if citation.quote
            and citation.passages
            and all(has_words(self.readers[index]) for index in citation.passages)
        ]
        for span, quote, cited in quoted:
            if (
                not attribution.holds(cited, quote)
                and quote.lower().strip(".,") not in self.row.question.lower()
            ):
                nearest = attribution.nearest(cited, quote) if self._may_hint() else None
                yield self._fault("misquoted", span, f'"{quote}" is not in {self._passages(cited)}', nearest)

    def _misplaced(self) -> Iterator[Fault]:
        asked = Evidence(self._evidence.readers[-1:])
        for stated, cited in self._attribution.misplaced_figures(self._figures):
            assert stated.support
            if not asked.support(stated.figure):
                holder, text = stated.support.text, self.answer[slice(*stated.span)]
                message = f"{text} is cited to {self._passages(cited)}, but is in {self._passages([holder])}"
                yield self._fault("misplaced", stated.span, message, f"[{holder + self.window.base}]")

    def _passages(self, indexes: Sequence[int]) -> str:
        numbers = some_of([index + self.window.base for index in indexes])
        return f"passage {numbers}" if len(indexes) == 1 else f"passages {numbers}"


def _reason(faults: list[Fault]) -> str | None:
    more = f" (and {len(faults) - 1:,} more)" if len(faults) > 1 else ""
    return faults[0].message + more if faults else None
