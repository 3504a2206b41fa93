"""Text without the markup and the variant characters that hide figures, and the way back to its offsets."""

import re
import unicodedata

_VARIANTS = {
    **dict.fromkeys("\u00a0\u2007\u2009\u202f\u3000", " "),
    **dict.fromkeys("−‐‑－", "-"),
    **dict(zip("％٪＄￥￡￦＋＝／⁄．٫٬（）’μº～〜İ", "%%$¥£₩+=//..,()'µ°~~I", strict=True)),
}
# It opens with one class of characters, which lets the search skip plain text.
_VARIANT = re.compile(
    rf"[^\x00-\x7f](?:(?<=[{''.join(_VARIANTS)}\d])|(?<=[０-９]，)(?=[０-９]{{3}})|(?<=\d：)(?=\d\d))",
)
# Each pattern's groups are dropped. It is tried only on text that holds its key.
_MARKUP = [
    ("**", re.compile(r"(\*\*+)")),
    ("\\", re.compile(r"(\\(?:left|right|[,;!])|\\(?=[%$ ]))|(\^\{?\\)circ")),
    ("{,}", re.compile(r"(\{),(\})")),
    ("\\", re.compile(r"(\\(?:text(?:bf|rm|it)?|math(?:rm|bf)|boxed)\{)(?:[^{}]|\{[^{}]{0,40}\}){0,80}(\})")),
    # Dollar signs that open and close a formula.
    (
        "$",
        re.compile(
            r"(\$\$)|(?<![\\\w])(\$)(?:[\d.,{}]{1,30}|[^$\n\\]{0,80}\\[^$\n]{0,200}[^\s\\$(])(\$)(?!\d)"
        ),
    ),
]


class PlainText:
    __slots__ = ("_absorbed", "_offsets", "original", "text")

    def __init__(self, original: str) -> None:
        self.original = original
        self.text = original if original.isascii() else _VARIANT.sub(_usual_form, original)
        self._offsets: list[int] | None = None
        self._absorbed = _composing_edits(self.text)
        if edits := _markup_edits(self.text) | self._absorbed:
            characters = list(self.text)
            for index, replacement in edits.items():
                characters[index] = replacement
            self._offsets = [index for index, kept in enumerate(characters) for _ in kept]
            self.text = "".join(characters)

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where a span of the plain text lies in the original."""
        if self._offsets is None:
            return start, end
        end = self._offsets[end - 1] + 1
        while self._absorbed.get(end) == "":
            end += 1
        return self._offsets[start], end


def _usual_form(match: re.Match[str]) -> str:
    character = match[0]
    if character.isdecimal():
        return str(int(character))
    return _VARIANTS.get(character) or unicodedata.normalize("NFKC", character)


def _markup_edits(text: str) -> dict[int, str]:
    return {
        index: ""
        for key, pattern in _MARKUP
        if key in text
        for match in pattern.finditer(text)
        for group in range(1, pattern.groups + 1)
        for index in range(*match.span(group))
    }


def _composing_edits(text: str) -> dict[int, str]:
    if unicodedata.is_normalized("NFC", text):
        return {}
    import regex

    edits: dict[int, str] = {}
    for cluster in regex.finditer(r"\X", text):
        if len(cluster[0]) > 1:
            edits |= dict.fromkeys(range(*cluster.span()), "")
            edits[cluster.start()] = unicodedata.normalize("NFC", cluster[0])
    return edits
