"""The terms that BM25 matches on, in any script.

Words are folded and stemmed. Scripts written without spaces become character n-grams.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Any

from ragbench.retrieval.languages import stemmer, stemmers_by_script

# Lucene's list, which the published BM25 baselines use.
_ENGLISH_STOP_WORDS = frozenset(
    "a an and are as at be but by for if in into is it no not of on or such that the their then there "  # noqa: SIM905
    "these they this to was will with".split()
)

# "3.5" and "1,000" stay whole, and a possessive is dropped.
_ASCII_WORD = re.compile(r"([a-z0-9]+(?:(?<=[0-9])[.,][0-9][a-z0-9]*)*)(?:'s\b)?")
# Marks that writers add or omit at will: Hebrew points, Arabic vowels and tatweel, the Devanagari nukta,
# Russian stress marks, and the dot that folding leaves on a Turkish capital.
_OPTIONAL = (
    r"[\p{Cf}\p{Variation_Selector}\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u0652\u0670\u093c]"
    r"|(?<=\p{Cyrillic})\u0301|(?<=i)\u0307"
)
# One letter written two ways: Turkish i, Romanian s and t, and the Hindi nasal.
_SAME_LETTERS = str.maketrans("\u0131\u0219\u021b\u0901", "i\u015f\u0163\u0902")
# Vietnamese puts the tone on either vowel of a final oa, oe or uy.
_LATE_TONE = r"(o(?=[ae])|u(?=y))(.)([\u0300\u0301\u0303\u0309\u0323])$"
# Accents are often left untyped, but in a Vietnamese syllable they tell one word from another.
_VIETNAMESE_SYLLABLE = (
    r"(?:[cgknpt]h|ngh?|tr|[bcd\u0111ghklmnpqrstvx])?"
    r"(?:[aeiouy][\u0300-\u0303\u0306\u0309\u031b\u0323]*){1,3}(?:[cn]h|ng|[cmnpt])?"
)
# Grave, acute and circumflex. Dropping umlauts too lowers recall in German.
_ACCENTS = dict.fromkeys(range(0x300, 0x303))
# Turkish sets the endings of a name or a number apart. One letter before it is no name: O'Brien.
_TURKISH_ENDING = r"(?<=\w\w|\d)['’]\w+"
# Hebrew joins "and", "that", "the" and its prepositions to the next word.
_HEBREW_PARTICLES = "\u05d5\u05e9\u05d4\u05d1\u05db\u05dc\u05de"
_SYLLABIC = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Bopomofo}\p{Yi}ー]"
_UNSPACED = r"[\p{Line_Break=Complex_Context}]"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{_SYLLABIC}--{_UNSPACED}]"
_RUN = rf"({_SYLLABIC}+)|({_UNSPACED}+)|({_LETTER}+(?:(?<=\d)[.,]\d{_LETTER}*)*)(?:['’]s\b)?"


@cache
def _pattern(source: str) -> Any:
    import regex

    return regex.compile(source, regex.VERSION1)


def _ngrams(units: list[str], sizes: tuple[int, int]) -> Iterator[str]:
    for size in sizes:
        yield from ("".join(units[at : at + size]) for at in range(len(units) - size + 1))
    if len(units) < sizes[0]:
        yield "".join(units)


def _without_particles(word: str) -> Iterator[str]:
    """Each reading of a Hebrew word, since its first letters may as well be its own."""
    particles = len(word) - len(word.lstrip(_HEBREW_PARTICLES))
    return (word[at:] for at in range(1, min(particles, 3, len(word) - 3) + 1))


def _one_spelling(word: str) -> str:
    if word.isascii():
        return word
    word = _pattern(r"[\d--[0-9]]").sub(lambda digit: str(unicodedata.decimal(digit[0], 0)), word)
    word = _pattern(_LATE_TONE).sub(r"\1\3\2", unicodedata.normalize("NFD", word.translate(_SAME_LETTERS)))
    return unicodedata.normalize("NFC", word)


def _without_accents(word: str) -> str:
    letters = unicodedata.normalize("NFD", word)
    if _pattern(_VIETNAMESE_SYLLABLE).fullmatch(letters):
        return word
    return unicodedata.normalize("NFC", letters.translate(_ACCENTS))


class Analyser:
    """Turns text into terms. No term spans white space, so a text may be analysed word by word.

    With no `language`, Latin words get the English stemmer and none is dropped.
    """

    def __init__(self, language: str | None, prefix: int = 0) -> None:
        self._prefix = prefix
        self._turkish = language == "turkish"
        # Another language's stemmer knows which of its accents matter.
        self._drops_accents = language in (None, "english")
        self._stop_words = _ENGLISH_STOP_WORDS if language == "english" else frozenset()
        self._stem = stemmer(language or "english")
        self._stem_by_script = stemmers_by_script(language)

    def __call__(self, text: str) -> list[str]:
        terms = self._terms(text)
        if not self._prefix:
            return terms
        # Word beginnings match the compounds and endings that a stemmer misses, in any language.
        long = (term for term in terms if len(term) >= self._prefix and not term[0].isdigit())
        return terms + [f"{term[: self._prefix]}*" for term in long]

    def _terms(self, text: str) -> list[str]:
        if self._turkish:
            text = _pattern(_TURKISH_ENDING).sub("", unicodedata.normalize("NFC", text).replace("I", "ı"))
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
                plain = _without_accents(word) if self._drops_accents and script == "LATIN" else word
                terms.append(_one_spelling(self._stem_by_script.get(script, self._stem)(plain)))
                terms += _without_particles(word)
        return terms
