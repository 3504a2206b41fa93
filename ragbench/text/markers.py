"""Citation markers, as models write them. Whether each one is a citation also depends on the window."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

from ragbench.text.markup import IMAGE, Span, blank, code_spans

Style = Literal["bracket", "worded", "aside", "link", "own"]


@dataclass(frozen=True, slots=True)
class Marker:
    start: int
    end: int
    style: Style
    # What it points to: "2", "1-3", "faq-17", a URL.
    targets: tuple[str, ...]
    # Its form leaves no doubt that it cites, unlike "[sic]" or "[Name]".
    sure: bool = True
    # What stands between its brackets, in case that is one id with a comma in it.
    whole: str = ""


_SOURCE_WORD = (
    r"(?:sources?|passages?|documents?|docs?\.?|references?|refs?\.?|citations?|contexts?|chunks?|excerpts?"
    r"|snippets?|search results?|quellen?|dokumente?n?|passagen|textstellen?|fuentes?|documentos?|pasajes?"
    r"|extraits?|fonte|bron|источник\w?)"
)
_EAST_ASIAN_WORD = "(?:来源|來源|文档|文檔|文献|参考资料|资料|段落|片段|出典|출처|문서|자료)"
_AND = r"(?:and|or|und|oder|et|ou|y|&|和|与|및)"
_TO = r"(?:[-–—~]|to|through|bis|à)"
_NUMBER = r"#?\d{1,3}(?![.,]\d{3}|\.\d|[\d%]|[a-zA-Z])"
_LABEL_WORD = f"(?:{_SOURCE_WORD}|{_EAST_ASIAN_WORD})"
# Compiled at first use, as most answers need few of them.
_PATTERNS = {
    # The styles
    "link": r"(?<!!)\[([^\[\]\n]{0,300}|\[\d+\])\]"
    r"\(<?((?:[^\s()<>]|\([^\s()]{0,200}\)){1,2000})>?(?: \"[^\"\n]{0,200}\")?\)",
    "url": r"(?i)(?:https?://|\bwww\.)(?:[^\s<>()\[\]\"`|*\u3000-\u303f\uff00-\uffef]|\([^\s()]{0,200}\))+",
    "bracket": r"\\?\[\[([^\[\]\n]{1,200})\]\]"
    r"|\\?[\[【［〔〖]([^\[\]【】［］〔〕〖〗\n]{1,200}?)\\?[\]】］〕〗]",
    "superscript": r"(?:(?<!\d)<sup>|<cite>)\[?([\d, –-]{1,30})\]?</(?:sup|cite)>"
    r"|((?:(?<=[^\W\d_]{4})(?<!meter|metre)(?<!inch|feet)|(?<=[^\d\s][.,;”\"]))[⁰¹²³⁴-⁹]{1,2})",
    "labelled": rf"(?i)[(（]({_LABEL_WORD} ?[:：][^()（）\n]{{1,200}})[)）]"
    r"|\b((?:sources?|citations?|quellen?|fuentes?|来源|출처)\*{0,2} ?[:：] ?"
    r"[^()\n]{0,200}[^()\s.])(?=\.?$|\.?\n)",
    "aside": r"[(（]((?<=[^\W\d] \()\d\d?(?:, ?\d\d?){0,9}(?=\)[.\n]|\)$)"
    r"|(?=[^\s()（）]{0,80}[^\W\d])[^\s()（）]{1,160})[)）]",
    "worded": rf"(?i)(?:\b({_SOURCE_WORD})(?: (?:no\.|nr\.|number|id))? |{_EAST_ASIAN_WORD} ?)"
    rf"({_NUMBER}(?:(?: ?[,、] ?(?:{_AND} )?| ?(?:{_AND}|{_TO}) ?){_NUMBER}(?! ?(?:%|percent))){{0,20}})",
    # What stands inside a marker
    "label": rf"(?i)(?:{_LABEL_WORD}|cite|id|see|result|参考|引用|참고)(?:[ _]id)?"
    r"(?: ?[:：=] ?| (?=\S*[\d_./-]|source|passage|doc)|(?=#?\d+$))",
    "separator": rf" ?[,;，；、] ?(?:{_AND} )?| {_AND} |(?<=\d) (?=\d)",
    "locator": r"(?i)[,;:]? ?(?:\b(?:pp?|pages?|para|paragraph|sec|section|ch|chapter|lines?|seite|table|fig)"
    r"\b\.?|§) ?\d[\d.–-]*",
    "titled": r"(\d{1,3})(?::| [-–—]) [\"“]?[^\W\d]",
    "range": rf"(\d{{1,9}}) ?{_TO} ?(\d{{1,9}})",
    # What shows that it is something else
    "image": IMAGE,
    "data_before": r"(?i)(?:[=∈×+÷]|\\in|\b(?:the range|interval|array|vector|matrix|shape|tuple|ci)"
    r"(?: of| is|:)?) ?$",
    "maths_after": r" ?(?:[=×÷]|[*/+^] ?[\d(\[])",
    "identifier": r"(?:\w_\w+|\b[a-z]{2,}[A-Z]\w*|\b(?:[a-zA-Z]|arr|argv|args|nums|lst|xs|dp|buf|vec|df))$",
    "verb": r"(?i)(?:(?<!according )(?<!refer )(?<!refers )(?<!referring )\bto"
    r"|\b(?:open|we|they|you|i|will|can|must|may|should|not|who|also))[ -]$",
    "counted": r"[ -](?:[a-z]{2,}[^\Wsu]s|percent|million|billion|thousand|per)\b",
    "says": r" (?:\w+ly )?(?:say|state|mention|show|describe|note|suggest|provide|explain|indicate|report"
    r"|give|list|contain|add|confirm|doe|tell|cover|include|claim|define|offer|detail|outline|highlight"
    r"|specifie|implie|talk|refer|put|set|discusse|addresse|recommend|advise|present|support|agree)s\b",
}
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")


@cache
def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(_PATTERNS[name])


def without_citations(answer: str) -> str:
    """The answer with its citation markers blanked, so that every offset still holds."""
    return blank(
        answer, (marker_span(answer, marker) for marker in find_markers(answer, None) if marker.sure)
    )


def marker_span(answer: str, marker: Marker) -> Span:
    """The part of a marker that is not prose: the words of a link are still read."""
    if marker.style == "link" and answer[marker.start] == "[" and len(marker.targets) == 1:
        return marker.start + 1 + len(marker.whole), marker.end
    return marker.start, marker.end


def number_range(target: str) -> tuple[int, int] | None:
    """The first and the last number of "2" or "1-3"."""
    if target.isdecimal() and len(target) < 10:
        return int(target), int(target)
    match = _pattern("range").fullmatch(target)
    return (int(match[1]), int(match[2])) if match else None


@lru_cache(maxsize=16)
def find_markers(answer: str, own_pattern: str | None = None) -> tuple[Marker, ...]:
    """All that may be a citation, in order. Code holds none."""
    # A model may set a citation in backticks, and that is not code.
    code = [span for span in code_spans(answer) if not re.fullmatch(r"`\[\w+\]`", answer[slice(*span)])]
    text, markers = blank(answer, code), []
    finders = [_links, _brackets, _labelled, _urls, _superscripts, _worded, _asides]
    if own_pattern:
        finders.insert(0, lambda text: _own(text, own_pattern))
    for find in finders:
        if found := list(find(text)):
            markers += found
            text = blank(text, ((marker.start, marker.end) for marker in found if marker.sure))
    return tuple(_apart(markers))


def _apart(markers: list[Marker]) -> Iterator[Marker]:
    """A doubtful marker gives way to a sure one inside it, as in "[as Source 2 says]"."""
    markers.sort(key=lambda marker: marker.start)
    for marker, following in zip(markers, [*markers[1:], None], strict=False):
        if marker.sure or following is None or following.start >= marker.end:
            yield marker


def _own(text: str, pattern: str) -> Iterator[Marker]:
    for match in re.finditer(pattern, text):
        if inner := next((group for group in match.groups() if group), match[0]).strip():
            if not match.lastindex and len(numbers := re.findall(r"\d+", inner)) == 1:
                yield Marker(*match.span(), "own", (numbers[0],), whole=inner)
            else:
                yield Marker(*match.span(), "own", _targets(inner)[0] or (inner,), whole=inner)


def _targets(inner: str) -> tuple[tuple[str, ...], bool]:
    """What a list such as "Source 1, p. 4; Source 3" points to, and whether it says that it cites."""
    if inner.isdecimal():
        return (inner,), False
    listed, dagger, _ = inner.strip("^ ").partition("†")
    listed = listed.rpartition(":")[2] if dagger else _pattern("locator").sub("", listed) or listed
    targets, labelled = [], bool(dagger) or inner.startswith("^")
    for item in _pattern("separator").split(listed):
        item = item.strip(" ^*\"'")
        while (label := _pattern("label").match(item)) and label.end() < len(item):
            item, labelled = item[label.end() :], labelled or not label[0].lower().startswith("see")
        if labelled and (titled := _pattern("titled").match(item)):
            item = titled[1]
        if item:
            targets.append(item.lstrip("#"))
    return tuple(targets), labelled


def _links(text: str) -> Iterator[Marker]:
    for match in _pattern("link").finditer(text) if "](" in text else ():
        named, _ = _targets(match[1].strip("[]"))
        numbers = named if len(named) == 1 and number_range(named[0]) else ()
        yield Marker(*match.span(), "link", (match[2], *numbers), whole=match[1])


def _urls(text: str) -> Iterator[Marker]:
    if "://" in text or "www." in text:
        text = blank(text, (image.span() for image in _pattern("image").finditer(text)))
        for match in _pattern("url").finditer(text):
            url = match[0].rstrip(".,;:!?'”’_")
            yield Marker(match.start(), match.start() + len(url), "link", (url,))


def _brackets(text: str) -> Iterator[Marker]:
    for match in _pattern("bracket").finditer(text):
        inner = match[1] or match[2]
        targets, labelled = _targets(inner)
        is_numeric = all(map(number_range, targets))
        is_other = (
            _pattern("maths_after").match(text, match.end())
            or _pattern("image").match(text, match.start() - 1)
            or (is_numeric and (_is_data(text, match) or _is_subscript(text, match)))
        )
        if targets and (labelled or not is_other):
            yield Marker(*match.span(), "bracket", targets, sure=labelled or is_numeric, whole=inner)


def _is_data(text: str, match: re.Match[str]) -> bool:
    """An interval, a row of a matrix, or an amount that an editor supplied."""
    before, after = text[max(0, match.start() - 24) : match.start()], text[match.end() : match.end() + 3]
    is_nested = before.endswith(("[", "], ")) and after.startswith(("]", ", ["))
    is_from_zero = re.fullmatch(r"\[0, ?\d+\]", match[0]) and after[:1] not in ".\n"
    is_amount = re.fullmatch(r"\[\d{1,3}(?:,000)+\]", match[0])
    return "," in match[0] and bool(
        is_nested or is_from_zero or is_amount or _pattern("data_before").search(before)
    )


def _is_subscript(text: str, match: re.Match[str]) -> bool:
    """As in "x[1] is", but not in "vitamin D[1]."."""
    before, after = text[max(0, match.start() - 24) : match.start()], text[match.end() : match.end() + 2]
    if not (before[-1:].isascii() and before[-1:].isalnum()):
        return False
    if match[0] == "[0]" and re.match(" [a-z]", after):
        return True
    return bool(_pattern("identifier").search(before)) and not (before[-1].isupper() and after[:1] in ".,[")


def _labelled(text: str) -> Iterator[Marker]:
    """ "(Source: faq-17)". Without brackets, the rest of the line may be anything."""
    for match in _pattern("labelled").finditer(text) if ":" in text or "：" in text else ():
        inner = (match[1] or match[2]).replace("**", "")
        if targets := _targets(inner)[0]:
            whole = re.split("[:：]", inner, maxsplit=1)[1].strip()
            yield Marker(*match.span(), "bracket", targets, sure=bool(match[1]), whole=whole)


def _asides(text: str) -> Iterator[Marker]:
    """ "(faq-17)" and "(2)", which cite only if the window has that passage."""
    for match in _pattern("aside").finditer(text) if "(" in text or "（" in text else ():
        yield Marker(*match.span(), "aside", tuple(re.split(", ?", match[1])), sure=False, whole=match[1])


def _superscripts(text: str) -> Iterator[Marker]:
    for match in _pattern("superscript").finditer(text) if "</" in text or not text.isascii() else ():
        is_power = text.endswith((" m", " km", " cm", " ft"), 0, match.start())
        if not is_power and (targets := _targets((match[1] or match[2]).translate(_SUPERSCRIPTS))[0]):
            yield Marker(*match.span(), "bracket", targets)


def _worded(text: str) -> Iterator[Marker]:
    for match in _near_numbers(_pattern("worded"), text):
        word, numbers, end = match[1] or "", match[2], match.end()
        # After a singular, ", 40 people" goes on with the sentence.
        if not word.endswith(("s", "n")) and text[end : end + 1] not in ").;:]）。":
            numbers = re.split(r"[,]| to | through ", numbers)[0] if not re.search(_AND, numbers) else numbers
            end = match.start(2) + len(numbers)
        if word.islower() and _is_verb(text, match.start(), end):
            continue
        if not word and re.match("[年月日个個件份页년월일개건]", text[end : end + 1]):
            continue
        yield Marker(match.start(), end, "worded", _targets(re.sub(f" ?{_AND} ?", ",", numbers))[0])


def _near_numbers(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """`finditer`, for a slow pattern that begins shortly before a number."""
    end = 0
    for number in re.finditer(r"\d+", text):
        opening = number.start() >= end and pattern.search(text, max(end, number.start() - 24), number.end())
        if opening and (match := pattern.match(text, opening.start())):
            end = match.end()
            yield match


def _is_verb(text: str, start: int, end: int) -> bool:
    """ "We source 40 tonnes" and "the report documents 12 cases" cite nothing."""
    if _pattern("verb").search(text[max(0, start - 14) : start]):
        return True
    return bool(_pattern("counted").match(text, end)) and not _pattern("says").match(text, end)
