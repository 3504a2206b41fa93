"""A text's language, as far as it changes how numbers read."""

import re

from ragbench.text.figures.lexicon import has_unspaced_script

_COMMON_WORDS = {
    "en": "the of and is are to for with that it this has have from by at its were which be or than per"
    " thousand billion percent",
    "de": "der die das und ist sind von mit für den dem ein eine im auf nicht wurde bei zu "
    "beträgt etwa hat gibt",
    "fr": "le les des du et est sont une pour dans avec sur au aux été il qui environ ont elle",
    "es": "el los las y es son del por para con una fue que en se su más tiene hay",
    "it": "il gli della delle di è sono che per con una nel dei circa anni",
    "pt": "os do da dos das é são não para com uma foi em no na ao",
    "nl": "het een van en is zijn voor met niet op dat werd bij ongeveer",
}
_WORD_SETS = {language: frozenset(words.split()) for language, words in _COMMON_WORDS.items()}

_SAMPLE = 1_000
_POINT_SCRIPT = r"[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7a3]"
_PLAIN_DECIMAL = re.compile(r"(?<![\d.,])\d+(?:[.,]\d{3})*([.,])\d\d?(?![.,]?\d)")


def language_of(lower: str) -> str | None:
    words = set(lower[:_SAMPLE].split())
    *_, (next_most, _), (most, language) = sorted(
        (len(words & common), code) for code, common in _WORD_SETS.items()
    )
    return language if most > next_most else None


def decimal_mark_of(lower: str, language: str | None) -> str | None:
    """What tells 1.234 from 1,234 in this text, or None if nothing does."""
    if language is None and has_unspaced_script(lower) and re.search(_POINT_SCRIPT, lower):
        return "."
    marks = set(_PLAIN_DECIMAL.findall(lower))
    if language is None or language == "es":  # Spanish is written both ways.
        return marks.pop() if len(marks) == 1 else None
    usual = "." if language == "en" else ","
    return usual if not marks or usual in marks else None
