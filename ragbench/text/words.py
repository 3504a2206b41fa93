"""Text as words that can be compared: folded, lightly stemmed, and in pairs where a script has no spaces."""

import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain
from typing import Any

_STOP_WORDS = """
a an the this that these those some any each every such other another both either
i me my we us our you your he him his she her it its they them their there here itself themselves
am is are was were be been being do does did done have has had having
will would shall should can could may might must
of in on at to for from by with as into onto about through during within upon via per
and or but so if then than also too very just yet while because however
what which who whom whose when where why how s t d ll re ve m
no not nor
der das den dem des ein eine einen einem einer eines und oder aber ist sind wird werden wurde wurden
hatte haben von vom zu zum zur im auf mit bei aus nach als auch sich er sie es wir ich dass fur uber
welche welcher welches wer wie wo wann nicht
el la los las un una unos unas y o del al en con por para que se su sus lo fue como cual cuales quien
le les une du de et ou est sont dans sur pour avec au aux ce cette ces il elle ils qui quel quelle
l n qu j ne pas da di della dei che e um uma os em na het een van
и в во на с со по к о из у за от для что это как не
的 了 是 在 和 与 及 也 都 为 之
""".split()  # noqa: SIM905

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Hangul}"
_KOREAN_ENDINGS = (
    "(?<=..)(?:입니다|합니다|됩니다|습니다|했다|이다|에서는?|으로|에게|까지|부터|[은는이가을를의에와과도로])$"
)
# Beyond English, the start of a word stands in for its stem.
_FOREIGN_STEM = 5
_REMEMBERED = 200_000


def fold(text: str) -> str:
    """Lower case, one form of each character, and no accents on Latin, Greek or Cyrillic letters."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text.casefold()).translate(_PLAIN)
    return unicodedata.normalize("NFC", decomposed).lower()


_PLAIN = {
    **dict.fromkeys([*range(0x300, 0x370), 0xAD, 0x200B]),
    **str.maketrans("’‘ʼłøđı", "'''lodi"),
}


def words(text: str) -> list[str]:
    """Every word, in order. Punctuation is dropped, and `isn't` reads as `is not`."""
    return list(chain.from_iterable(map(_WORDS.__getitem__, text.split())))


def content_words(text: str) -> list[str]:
    """The words that carry meaning: `words`, without articles, pronouns, auxiliaries and the like."""
    return list(chain.from_iterable(map(_CONTENT_WORDS.__getitem__, text.split())))


STOP_WORDS = frozenset(_STOP_WORDS)


class _Remembered(dict[str, tuple[str, ...]]):
    """The words of each run of text between spaces. Most runs repeat, so a look-up does most work."""

    def __init__(self, split: Callable[[str], Iterator[str]]) -> None:
        self.split = split

    def __missing__(self, run: str) -> tuple[str, ...]:
        found = tuple(self.split(run))
        if len(run) <= 30:
            if len(self) >= _REMEMBERED:
                self.clear()
            self[run] = found
        return found


@cache
def _patterns() -> tuple[Any, Any, Any]:
    import regex

    word = rf"([{_UNSPACED}]+)|(\d+(?:[.,]\d+)*)|((?:(?![{_UNSPACED}])[\p{{L}}\p{{M}}])+)"
    return regex.compile(word), regex.compile(r"n't\b|(?<=\bcan)not\b"), regex.compile(_KOREAN_ENDINGS)


def _split(run: str) -> Iterator[str]:
    word, contraction, korean_ending = _patterns()
    run = fold(run).replace("can't", "cann't").replace("won't", "willn't")
    for unspaced, number, letters in word.findall(contraction.sub(" not", run)):
        if unspaced:
            yield from _pairs(korean_ending.sub("", unspaced))
        else:
            yield number or _stem(letters)


def _pairs(run: str) -> Iterator[str]:
    return (run[index : index + 2] for index in range(max(1, len(run) - 1)))


def _stem(word: str) -> str:
    from Stemmer import Stemmer

    if word in STOP_WORDS:
        return word
    if not word.isascii():
        return word[:_FOREIGN_STEM]
    # A stemmer may not be shared between threads, and is cheap to make.
    stem: str = Stemmer("english", 0).stemWord(word)
    return word if stem in STOP_WORDS else stem


_WORDS = _Remembered(_split)
_CONTENT_WORDS = _Remembered(lambda run: (word for word in _WORDS[run] if word not in STOP_WORDS))
