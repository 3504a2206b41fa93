"""What looks like a citation and is none: [sic], [2019], a footnote mark copied from the source."""

import re
from dataclasses import dataclass

from ragbench.grading.citations.window import Window, is_file_name
from ragbench.text.markers import Marker, number_range

LABELLED_NUMBER = re.compile(
    r"(?:[scdpr]|(?:doc|document|source|src|chunk|passage|ref|context)[-_])(\d{1,3})"
)

_EDITORIAL = re.compile("sic|redacted|inaudible|unclear|edit|note|updated|link|date|name|source|x")
_VAGUE = re.compile(r"\b(?:context|passages?|documents?|provided|given|above)$")
_SLUG = re.compile(r"[a-z]+(?:[-_:#][a-z]+)*[-_:#]\d+")
_CLAUSE_END = re.compile(r" ?(?:[.,;:!?)\[。，；、\n|]|$)")

# The passages that each target of a marker points to.
Found = dict[str, list[int]]


@dataclass(frozen=True, slots=True)
class Lookalikes:
    answer: str
    question: str
    window: Window

    def cited(self, marker: Marker, found: Found) -> list[str]:
        """The targets of this marker that the answer means to cite."""
        if marker.style == "own":
            return list(found)
        is_meant = marker.sure or all(self._is_meant(marker, target, bool(found[target])) for target in found)
        if not is_meant or self._is_copied(marker, found):
            return []
        return [target for target in found if found[target] or not self._is_prose(marker, target, found)]

    def is_given(self, words: str) -> bool:
        return words in self.question or self.window.holding(words) is not None

    def _ends_clause(self, marker: Marker) -> bool:
        return bool(_CLAUSE_END.match(self.answer, marker.end))

    def _is_meant(self, marker: Marker, target: str, resolves: bool) -> bool:
        """For brackets with neither a number nor a label: whether they hold an id."""
        if marker.style == "aside":
            return resolves and not target.isalpha()
        if (
            resolves
            or number_range(target)
            or is_file_name(target)
            or LABELLED_NUMBER.fullmatch(target.lower())
        ):
            return True
        is_like_ids = self.window.has_ids_like(target)
        if not target.replace(" ", "").isalpha():
            return is_like_ids or (self._ends_clause(marker) and bool(_SLUG.fullmatch(target)))
        # A plain word is an id only among ids that are plain words, and where a citation would stand.
        has_same_case = any(name.islower() == target.islower() for name in self.window.ids)
        is_editorial = " " in target or _EDITORIAL.fullmatch(target.lower())
        return is_like_ids and has_same_case and self._ends_clause(marker) and not is_editorial

    def _is_prose(self, marker: Marker, target: str, found: Found) -> bool:
        """For a target that points nowhere: whether it is a year, data or a remark."""
        ends = number_range(target)
        if ends is None:
            is_remark = " " in target and (any(found.values()) or not self.window.has_titles)
            return marker.sure and (is_remark or bool(_VAGUE.search(target.lower())))
        if marker.style != "bracket" or any(len(name) >= 4 and name.isdecimal() for name in self.window.ids):
            return False
        is_list = len(found) > 1 and not any(found.values()) and all(len(number) > 2 for number in found)
        return 1500 <= ends[0] <= 2100 or (is_list and not self._ends_clause(marker))

    def _is_copied(self, marker: Marker, found: Found) -> bool:
        """Whether the window has the same marker beside the same word."""
        written, resolves = self.answer[marker.start : marker.end], all(found.values())
        if not self.is_given(written):
            return False
        if marker.style != "bracket" or not marker.sure:
            return not resolves
        word = re.search(r"\w*[^\w\n]{0,3}$", self.answer[max(0, marker.start - 20) : marker.start])
        before = word[0] if word and word[0].strip() else ""
        if resolves:
            # The passage that it cites may well end with the same marker.
            holder = self.window.holding(before + written) if before else None
            return holder is not None and not any(holder in passages for passages in found.values())
        after = re.match(r"\W{0,3}\w{2,20}", self.answer[marker.end : marker.end + 24])
        sides = [*([before + written] if before else []), *([written + after[0]] if after else [])]
        return not sides or any(map(self.is_given, sides))
