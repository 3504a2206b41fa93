"""Which markers of an answer are citations, and the passages that each one points to."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ragbench.grading.citations.references import Reference
from ragbench.grading.citations.window import Window, is_file_name, is_url
from ragbench.text.markers import Marker, find_markers, number_range
from ragbench.text.markup import Span, blank
from ragbench.text.words import fold

_EDITORIAL = frozenset(
    [
        "sic",
        "redacted",
        "inaudible",
        "unclear",
        "edit",
        "note",
        "updated",
        "link",
        "date",
        "name",
        "source",
        "x",
    ]
)
_CLAUSE_END = re.compile(r" ?(?:[.,;:!?)\[。，；、\n|]|$)")
_LABELLED_NUMBER = re.compile(
    r"(?:[scdpr]|(?:doc|document|source|src|chunk|passage|ref|context)[-_])(\d{1,3})"
)
_FIELD_NAMES = (
    "id",
    "chunk_id",
    "passage_id",
    "doc",
    "doc_id",
    "document_id",
    "source",
    "source_id",
    "url",
    "title",
    "document_title",
)
_FIELD_QUOTES = ("quote", "cited_text")
_LIKE_AN_ID = re.compile(r"^\S*(?:[a-z][-_#:]\d|\w\.(?:md|pdf|txt|html|docx))\S*$")
_WIDEST_RANGE = 1_000


@dataclass(slots=True)
class Citation:
    span: Span
    target: str
    # Empty when it points outside the window. Several when it names a document, a range or an ambiguous number.
    passages: list[int]
    # The words that a structured citation says its passage holds.
    quote: str | None = None

    @property
    def dangles(self) -> bool:
        return not self.passages


class Resolver:
    def __init__(self, answer: str, question: str, window: Window, references: list[Reference]) -> None:
        self.answer, self.question, self.window = answer, question, window
        self.references = {reference.label: reference for reference in references if reference.label}
        self._defined: dict[str, list[int] | None] = {}

    def citations(self, markers: Iterable[Marker]) -> Iterator[Citation]:
        for marker in markers:
            yield from self._of_marker(marker)

    def bare_ids(self, taken: Iterable[Span]) -> Iterator[Citation]:
        """Ids that stand in the prose without brackets, as in "according to faq-17"."""
        names = [name for name in self.window.ids if name in self.answer and _LIKE_AN_ID.search(name)]
        if names:
            pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
            for match in re.finditer(rf"(?<![\w/-])(?:{pattern})(?![\w-])", blank(self.answer, taken)):
                yield Citation(match.span(), match[0], self.window.named(match[0]))

    def of_field(self, entry: Any) -> Citation:
        """One entry of a row's `citations`: a number, a name, or an object that holds one."""
        end = len(self.answer), len(self.answer)
        if not isinstance(entry, dict):
            target = str(int(entry) if isinstance(entry, float) and entry.is_integer() else entry).strip()
            markers = find_markers(target) if not self.window.named(target) else ()
            target = markers[0].targets[0] if len(markers) == 1 and markers[0].sure else target
            return Citation(end, target, self._passages(target))
        quote = next((entry[key] for key in _FIELD_QUOTES if isinstance(entry.get(key), str)), None)
        numbers = [entry[key] for key in ("index", "number", "passage") if isinstance(entry.get(key), int)]
        if isinstance(entry.get("document_index"), int):  # Anthropic's API counts from 0.
            numbers.insert(0, entry["document_index"] + self.window.base)
        targets = [str(entry[key]) for key in _FIELD_NAMES if isinstance(entry.get(key), str | int)]
        targets = (
            [*map(str, numbers), *targets] if "document_index" in entry else [*targets, *map(str, numbers)]
        )
        if targets:
            return Citation(end, targets[0], self._passages(targets[0]), quote=quote)
        quote = quote or str(entry.get("text") or "")
        return Citation(
            end,
            quote[:60] or str(entry)[:60],
            list(range(len(self.window.passages))) if quote else [],
            quote=quote,
        )

    def _of_marker(self, marker: Marker) -> list[Citation]:
        span = marker.start, marker.end
        if marker.style == "link":
            return self._of_link(marker)
        if marker.whole and not marker.whole.isdecimal() and (passages := self.window.named(marker.whole)):
            is_aside = marker.style == "worded" and not re.search(r"[\d_./-]", marker.whole)
            return [] if is_aside else [Citation(span, marker.whole, passages)]
        citations = [Citation(span, target, self._passages(target)) for target in marker.targets]
        for citation in citations:
            if (
                citation.dangles
                and marker.sure
                and " " in citation.target
                and not number_range(citation.target)
            ):
                citation.passages = self.window.described(citation.target)
        if not marker.sure and not all(self._is_meant(citation, marker) for citation in citations):
            return []
        if marker.style != "own" and self._is_copied(marker, citations):
            return []
        return [
            citation
            for citation in citations
            if not (citation.dangles and self._is_prose(citation, marker, citations))
        ]

    def _of_link(self, marker: Marker) -> list[Citation]:
        span, (address, *numbers) = (marker.start, marker.end), marker.targets
        passages = self.window.named(address)
        if not passages and not is_url(address):
            passages = (
                self._passages(numbers[0])
                if numbers
                else self.window.named(marker.whole) or self._passages(address.lstrip("#"))
            )
            if address.startswith(("#", "mailto:", "tel:")) and not numbers and not passages:
                return []
        passages = passages or self.window.mentioning(address)
        if not passages and (address in self.question or (is_url(address) and not self.window.may_know_urls)):
            return []
        return [Citation(span, numbers[0] if numbers and not is_url(address) else address, passages)]

    def _passages(self, target: str) -> list[int]:
        if target in self.references:
            if target not in self._defined:
                self._defined[target] = self._of_reference(self.references[target])
            if (defined := self._defined[target]) is not None:
                return defined
        if (passages := self.window.named(target)) and (not target.isdecimal() or target.startswith("0")):
            return passages
        if (ends := number_range(target)) and 0 <= ends[1] - ends[0] <= _WIDEST_RANGE:
            each = [self.window.numbered(number) for number in range(ends[0], ends[1] + 1)]
            return [index for passages in each for index in passages] if all(each) else []
        labelled = _LABELLED_NUMBER.fullmatch(target.lower())
        return (
            self.window.numbered(int(labelled[1]))
            if labelled and not self.window.has_ids_like(target)
            else []
        )

    def _of_reference(self, reference: Reference) -> list[int] | None:
        """The passages that an entry of the answer's own list names. None leaves it to the number."""
        names = [
            target for marker in find_markers(reference.text) for target in marker.targets if marker.sure
        ]
        for name in [
            *names,
            reference.text.strip(' ."*'),
            *re.split(r" [-–—] |[,:] |[\"“”*]", reference.text),
        ]:
            if passages := self.window.named(name) or (
                self.window.numbered(int(name)) if name in names and name.isdecimal() else []
            ):
                return passages
        return None

    def _is_meant(self, citation: Citation, marker: Marker) -> bool:
        """Whether something in brackets, without a number or a label, is meant as an id."""
        target = citation.target
        if citation.passages or number_range(target):
            return marker.style == "bracket"
        if marker.style == "worded":
            stem = re.sub(r"\d+", "", target)
            return stem != target and any(stem == re.sub(r"\d+", "", name) for name in self.window.ids)
        if is_file_name(target) or _LABELLED_NUMBER.fullmatch(target.lower()):
            return True
        is_like_ids, is_word = self.window.has_ids_like(target), target.replace(" ", "").isalpha()
        if is_like_ids and not is_word:
            return True
        if not _CLAUSE_END.match(self.answer, marker.end) or fold(target) in _EDITORIAL or " " in target:
            return False
        if is_word:
            return is_like_ids and any(name.islower() == target.islower() for name in self.window.ids)
        return bool(re.fullmatch(r"[a-z]+(?:[-_:#][a-z]+)*[-_:#]\d+", target))

    def _is_prose(self, citation: Citation, marker: Marker, all_of_marker: list[Citation]) -> bool:
        """ "[2019]" is a year, "[250, 400]" is data, and the "Annual Report" of "[1, Annual Report]" a remark."""
        ends = number_range(citation.target)
        if ends is None:
            is_remark = not self.window.has_titles or any(other.passages for other in all_of_marker)
            is_vague = re.search(
                r"\b(?:context|passages?|documents?|provided|given|above)$", citation.target.lower()
            )
            return (
                marker.sure
                and marker.style != "own"
                and bool(is_vague or (is_remark and " " in citation.target))
            )
        if self.window.has_ids_like(citation.target) and any(len(name) >= 4 for name in self.window.ids):
            return False
        is_data = (
            len(all_of_marker) > 1
            and all(other.dangles and len(other.target) > 1 for other in all_of_marker)
            and not _CLAUSE_END.match(self.answer, marker.end)
        )
        return marker.style == "bracket" and (1500 <= ends[0] <= 2100 or is_data)

    def _is_copied(self, marker: Marker, citations: list[Citation]) -> bool:
        """Whether the window has the same marker beside the same word, like a Wikipedia footnote."""
        written = self.answer[marker.start : marker.end]
        resolves = not any(citation.dangles for citation in citations)
        if marker.style == "worded" or not marker.sure:
            return not resolves and (self.window.holding(written) is not None or written in self.question)
        if self.window.holding(written) is None and written not in self.question:
            return False
        before = re.search(r"\w*[^\w\n]{0,3}$", self.answer[max(0, marker.start - 20) : marker.start])
        after = re.match(r"\W{0,3}\w{2,20}", self.answer[marker.end : marker.end + 24])
        sides = [before[0] + written] if before and before[0].strip() else []
        sides += [written + after[0]] if after and not resolves else []
        sides += [written] if not sides and not resolves else []
        for words in sides:
            index = self.window.holding(words)
            if (index is not None and not any(index in citation.passages for citation in citations)) or (
                not resolves and words in self.question
            ):
                return True
        return False
