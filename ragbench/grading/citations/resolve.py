"""The passages that each citation of an answer points to."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ragbench.grading.citations.lookalikes import LABELLED_NUMBER, Lookalikes
from ragbench.grading.citations.references import Reference
from ragbench.grading.citations.window import Window, is_url
from ragbench.text.markers import Marker, find_markers, number_range
from ragbench.text.markup import Span, blank

# The keys of a structured citation that can name its passage, the most exact first.
_NAMING_KEYS = (
    *("id", "chunk_id", "passage_id", "doc", "doc_id", "document_id", "source", "source_id", "url", "title"),
    *("index", "number", "passage"),
)
_LIKE_AN_ID = re.compile(r"[a-z][-_#:]\d|\w\.(?:md|pdf|txt|html|docx)")
_WIDEST_RANGE = 1_000


@dataclass(slots=True)
class Citation:
    span: Span
    target: str
    # None at all when it points outside the window. Several for a document, a range or an ambiguous number.
    passages: list[int]
    # The words that a structured citation says its passage holds.
    quote: str | None = None


class Resolver:
    def __init__(self, answer: str, question: str, window: Window, references: list[Reference]) -> None:
        self.answer, self.question, self.window = answer, question, window
        self._lookalikes = Lookalikes(answer, question, window)
        self._defined = {entry.label: self._of_reference(entry) for entry in references if entry.label}

    def of_marker(self, marker: Marker) -> list[Citation]:
        """Nothing, when it only looks like a citation."""
        span = marker.start, marker.end
        if marker.style == "link":
            return self._of_link(marker)
        if not marker.whole.isdecimal() and (passages := self.window.named(marker.whole)):
            # "(Delivery)" is an aside, even where a passage has that title.
            is_aside = marker.style == "aside" and not re.search(r"[\d_./-]", marker.whole)
            return [] if is_aside else [Citation(span, marker.whole, passages)]
        found = {target: self._passages(target, described=marker.sure) for target in marker.targets}
        return [Citation(span, target, found[target]) for target in self._lookalikes.cited(marker, found)]

    def bare_ids(self, taken: Iterable[Span]) -> Iterator[Citation]:
        """Ids in the prose, as in "according to faq-17", and those that differ only in their numbers."""
        ids = [name for name in self.window.ids if _LIKE_AN_ID.search(name) and not is_url(name)]
        forms = {
            r"\d+".join(map(re.escape, parts))
            for parts in map(_around_digits, ids)
            if parts[0] in self.answer
        }
        if forms:
            pattern = rf"(?<![\w/-])(?:{'|'.join(sorted(forms, reverse=True))})(?![\w-])"
            for match in re.finditer(pattern, blank(self.answer, taken)):
                passages = self.window.named(match[0])
                if passages or not self._lookalikes.is_given(match[0]):
                    yield Citation(match.span(), match[0], passages)

    def of_field(self, entry: Any) -> Citation:
        """One entry of a row's `citations`: a number, a name, or an object that holds one."""
        end = len(self.answer), len(self.answer)
        fields = entry if isinstance(entry, dict) else {"id": entry}
        quote = fields.get("quote") or fields.get("cited_text")
        name = next((fields[key] for key in _NAMING_KEYS if fields.get(key) is not None), None)
        if isinstance(fields.get("document_index"), int):  # Anthropic's API counts from 0.
            name = fields["document_index"] + self.window.base
        if name is None and (quote := quote or fields.get("text")):
            return Citation(end, str(quote), list(range(len(self.window.passages))), str(quote))
        target = str(
            entry if name is None else int(name) if isinstance(name, float) and name.is_integer() else name
        )
        markers = () if self.window.named(target) else find_markers(target)
        target = markers[0].targets[0] if len(markers) == 1 and markers[0].sure else target.strip()
        return Citation(end, target, self._passages(target), str(quote) if quote else None)

    def _of_link(self, marker: Marker) -> list[Citation]:
        """A link's address decides. Only one that stays on the page leaves it to its label."""
        address, *numbers = marker.targets
        target = numbers[0] if numbers and not is_url(address) else address
        passages = self.window.named(address) or self._passages(target.lstrip("#"))
        if not passages and not is_url(target):
            passages = self.window.named(marker.whole)
        if not passages and target == address:
            passages = self.window.mentioning(address)
            is_unknowable = is_url(address) and not self.window.may_know_urls
            if not passages and (
                is_unknowable or address in self.question or address.startswith(("#", "mailto:", "tel:"))
            ):
                return []
        return [Citation((marker.start, marker.end), target, passages)]

    def _passages(self, target: str, *, described: bool = False) -> list[int]:
        if defined := self._defined.get(target):
            return defined
        is_number = target.isdecimal() and not target.startswith("0")
        if not is_number and (passages := self.window.named(target)):
            return passages
        if ends := number_range(target):
            numbers = range(ends[0], ends[1] + 1)
            each = (
                [self.window.numbered(number) for number in numbers] if len(numbers) <= _WIDEST_RANGE else []
            )
            return [index for passages in each for index in passages] if all(each) else []
        if (labelled := LABELLED_NUMBER.fullmatch(target.lower())) and not self.window.has_ids_like(target):
            return self.window.numbered(int(labelled[1]))
        return self.window.described(target) if described and " " in target else []

    def _of_reference(self, reference: Reference) -> list[int]:
        """The passages that an entry of the answer's own list names. With none, its number decides."""
        marked = [
            target for marker in find_markers(reference.text) if marker.sure for target in marker.targets
        ]
        pieces = [reference.text.strip(' ."*'), *re.split(r" [-–—] |[,:] |[\"“”*]", reference.text)]
        by_number = (self.window.numbered(ends[0]) for ends in map(number_range, marked) if ends)
        return next(filter(None, (*map(self.window.named, marked + pieces), *by_number)), [])


def _around_digits(name: str) -> list[str]:
    return re.split(r"\d+", name)
