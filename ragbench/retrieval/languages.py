"""The languages that BM25 can be told, and their stemmers."""

import re
from collections.abc import Callable, Iterable
from functools import partial

from ragbench.errors import nearest

Stem = Callable[[str], str]


def _by_code(listing: str) -> dict[str, str]:
    return dict(entry.split(":") for entry in listing.split())


_STEMMED = _by_code(
    "ar:arabic hy:armenian eu:basque ca:catalan cs:czech da:danish nl:dutch en:english eo:esperanto "
    "et:estonian fi:finnish fr:french de:german el:greek hi:hindi hu:hungarian id:indonesian ga:irish "
    "it:italian lt:lithuanian ne:nepali no:norwegian nb:norwegian nn:norwegian fa:persian pl:polish "
    "pt:portuguese ro:romanian ru:russian sr:serbian st:sesotho es:spanish sv:swedish ta:tamil tr:turkish "
    "yi:yiddish"
)
# Snowball has no stemmer for these. Naming one is no mistake, so it is not refused.
_UNSTEMMED = _by_code(
    "af:afrikaans sq:albanian am:amharic az:azerbaijani be:belarusian bn:bengali bs:bosnian bg:bulgarian "
    "my:burmese zh:chinese hr:croatian fil:filipino gl:galician ka:georgian gu:gujarati he:hebrew "
    "is:icelandic ja:japanese kn:kannada kk:kazakh km:khmer ko:korean lo:lao lv:latvian mk:macedonian "
    "ms:malay ml:malayalam mr:marathi mn:mongolian pa:punjabi si:sinhala sk:slovak sl:slovenian sw:swahili "
    "tl:tagalog te:telugu th:thai bo:tibetan uk:ukrainian ur:urdu uz:uzbek vi:vietnamese cy:welsh "
    "yo:yoruba none:none"
)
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

# Alef with and without hamza, and the Persian keyboard's kaf and yeh.
_ARABIC_SPELLINGS = str.maketrans("\u0622\u0623\u0625\u06a9\u06cc", "\u0627\u0627\u0627\u0643\u064a")
# "The", after any "and" or preposition. Snowball leaves "and the" on, and stems a bare noun differently.
_ARABIC_ARTICLE = "^[\u0648\u0641]?(?:[\u0628\u0643]?\u0627\u0644|\u0644\u0644)(?=...)"
# A nasal with a virama before a consonant, and the candrabindu: Hindi also writes both as an anusvara.
_HINDI_NASAL = (
    "[\u0919\u091e\u0923\u0928]\u094d(?=[\u0915-\u0918\u091a-\u091d\u091f-\u0922\u0924-\u0927\u0936\u0938])"
    "|\u092e\u094d(?=[\u092a-\u092d])|\u0901"
)


def language_name(language: str) -> str:
    """The name for `German`, `de` or `de-CH`."""
    asked = language.lower().replace("_", "-").partition("-")[0]
    name = _LANGUAGES.get(asked, asked)
    if name not in _LANGUAGES.values():
        raise ValueError(
            f'no stemmer for "{language}"{nearest(asked, _LANGUAGES.values())}; '
            f'use "none", or one of {", ".join(sorted(set(_STEMMED.values())))}'
        )
    return name


def may_be_english(texts: Iterable[str]) -> bool:
    """False only on good evidence: "the", "of" and "and" are about a tenth of English prose."""
    words = [word for text in texts for word in text.lower().split()]
    if sum(word in ("the", "of", "and") for word in words) >= 0.02 * len(words):
        return True
    foreign = sum(any(letter.isalpha() and not letter.isascii() for letter in word) for word in words[:200])
    return len(words) < 200 and foreign < 0.1 * len(words)


def stemmer(language: str) -> Stem:
    import Stemmer

    if language not in Stemmer.algorithms():
        return str
    stem = Stemmer.Stemmer(language, maxCacheSize=0).stemWord
    respell = {"arabic": _stem_arabic, "hindi": _stem_hindi}.get(language)
    return partial(respell, stem) if respell else stem


def stemmers_by_script(language: str | None) -> dict[str, Stem]:
    """For the scripts that `language` says nothing about, by the first word of a letter's Unicode name."""
    return {
        script: stemmer(names[0])
        for script, names in _STEMMERS_BY_SCRIPT.items()
        if language not in (*names, "none")
    }


def _stem_hindi(stem: Stem, word: str) -> str:
    return stem(re.sub(_HINDI_NASAL, "\u0902", word))


def _stem_arabic(stem: Stem, word: str) -> str:
    return stem(re.sub(_ARABIC_ARTICLE, "", word.translate(_ARABIC_SPELLINGS)))
