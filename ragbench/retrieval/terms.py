"""The terms that BM25 matches on, in any script.

Words are folded and stemmed. Scripts written without spaces become character n-grams.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

from ragbench.errors import nearest

# Each Snowball stemmer by its ISO 639-1 code.
_STEMMED = {
    **{"ar": "arabic", "hy": "armenian", "eu": "basque", "ca": "catalan", "cs": "czech", "da": "danish"},
    **{"nl": "dutch", "en": "english", "eo": "esperanto", "et": "estonian", "fi": "finnish", "fr": "french"},
    **{"de": "german", "el": "greek", "hi": "hindi", "hu": "hungarian", "id": "indonesian", "ga": "irish"},
    **{
        "it": "italian",
        "lt": "lithuanian",
        "ne": "nepali",
        "no": "norwegian",
        "fa": "persian",
        "pl": "polish",
    },
    **{"pt": "portuguese", "ro": "romanian", "ru": "russian", "sr": "serbian", "st": "sesotho"},
    **{"es": "spanish", "sv": "swedish", "ta": "tamil", "tr": "turkish", "yi": "yiddish"},
}
_UNSTEMMED = {
    **{"zh": "chinese", "ja": "japanese", "ko": "korean", "th": "thai", "lo": "lao", "km": "khmer"},
    **{"my": "burmese", "vi": "vietnamese", "none": "none"},
}
_LANGUAGES = _STEMMED | _UNSTEMMED

# A word in one of these scripts gets the first stemmer, unless `language` is another that uses the script.
_STEMMERS_BY_SCRIPT = {
    "CYRILLIC": ("russian", "serbian"),
    "GREEK": ("greek",),
    "ARABIC": ("arabic", "persian"),
    "DEVANAGARI": ("hindi", "nepali"),
    "TAMIL": ("tamil",),
    "ARMENIAN": ("armenian",),
}

# Lucene's list, which the published BM25 baselines use.
_ENGLISH_STOP_WORDS = frozenset(
    "a an and are as at be but by for if in into is it no not of on or such that the their then there "  # noqa: SIM905
    "these they this to was will with".split()
)

# "3.5" and "1,000" stay whole, and a possessive is dropped.
_ASCII_WORD = re.compile(r"([a-z0-9]+(?:(?<=[0-9])[.,][0-9][a-z0-9]*)*)(?:'s\b)?")
# Marks that writers add or omit at will: Hebrew points, Arabic vowels and tatweel, variation selectors.
_OPTIONAL = r"[\p{Cf}\p{Variation_Selector}\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u0652\u0670]|(?<=i)\u0307"
_SYLLABIC = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Bopomofo}\p{Yi}ー]"
_UNSPACED = r"[\p{Line_Break=Complex_Context}]"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{_SYLLABIC}--{_UNSPACED}]"
_RUN = rf"({_SYLLABIC}+)|({_UNSPACED}+)|({_LETTER}+(?:(?<=\d)[.,]\d{_LETTER}*)*)(?:['’]s\b)?"


def language_name(language: str) -> str:
    """The name for `German`, `de` or `de-CH`."""
    asked = language.lower().replace("_", "-").partition("-")[0]
    name = _LANGUAGES.get(asked, asked)
    if name not in _LANGUAGES.values():
        raise ValueError(
            f'no stemmer for "{language}"{nearest(asked, _LANGUAGES.values())}; '
            f'use "none", or one of {", ".join(sorted(_STEMMED.values()))}'
        )
    return name


def may_be_english(texts: Iterable[str]) -> bool:
    """False only on good evidence: "the", "of" and "and" are about a tenth of English prose."""
    words = [word for text in texts for word in text.lower().split()]
    return len(words) < 200 or sum(word in ("the", "of", "and") for word in words) >= 0.02 * len(words)


@cache
def _pattern(source: str) -> Any:
    import regex

    return regex.compile(source, regex.VERSION1)


def _stemmer(language: str) -> Callable[[str], str]:
    import Stemmer

    if language not in Stemmer.algorithms():
        return str
    return Stemmer.Stemmer(language, maxCacheSize=0).stemWord


def _ngrams(units: list[str], sizes: tuple[int, int]) -> Iterator[str]:
    for size in sizes:
        yield from ("".join(units[at : at + size]) for at in range(len(units) - size + 1))
    if len(units) < sizes[0]:
        yield "".join(units)


class Analyser:
    """Turns text into terms. No term spans white space, so a text may be analysed word by word."""

    def __init__(self, language: str, prefix: int = 0) -> None:
        self._prefix = prefix
        self._turkish = language == "turkish"
        self._stop_words = _ENGLISH_STOP_WORDS if language == "english" else frozenset()
        self._stem = _stemmer(language)
        self._stem_by_script = {
            script: _stemmer(names[0])
            for script, names in _STEMMERS_BY_SCRIPT.items()
            if language not in (*names, "none")
        }

    def __call__(self, text: str) -> list[str]:
        terms = self._terms(text)
        if not self._prefix:
            return terms
        # Word beginnings match the compounds and endings that a stemmer misses, in any language.
        long = (term for term in terms if len(term) >= self._prefix and not term[0].isdigit())
        return terms + [f"{term[: self._prefix]}*" for term in long]

    def _terms(self, text: str) -> list[str]:
        if self._turkish:
            text = unicodedata.normalize("NFC", text).replace("I", "ı")
        if text.isascii():
            words = _ASCII_WORD.findall(text.lower())
            return [self._stem(word) for word in words if word not in self._stop_words]
        folded = _pattern(_OPTIONAL).sub("", unicodedata.normalize("NFKC", text).casefold())
        terms: list[str] = []
        for syllables, unspaced, word in _pattern(_RUN).findall(folded):
            if syllables:
                terms += _ngrams(list(syllables), (1, 2))
            elif unspaced:
                terms += _ngrams(_pattern(r"\X").findall(unspaced), (2, 3))
            elif word not in self._stop_words:
                script = unicodedata.name(word[0], "").partition(" ")[0]
                terms.append(self._stem_by_script.get(script, self._stem)(word))
        return terms
