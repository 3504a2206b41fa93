"""Text as words that can be compared: folded, lightly stemmed, and in pairs where a script has no spaces."""

import re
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

# Stems that the stemmer leaves apart.
_IRREGULAR = """
becom/becam begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught
choos/chose/chosen come/came die/death/dead draw/drew/drawn drive/drove/driven eat/ate/eaten fall/fell/fallen
feel/felt fight/fought find/found flee/fled fli/flew/flown get/got give/gave/given go/goe/went/gone
grow/grew/grown hear/heard hold/held keep/kept know/knew/known lead/led leav/left lose/lost make/made
mean/meant meet/met pay/paid rise/rose/risen run/ran say/said see/saw/seen seek/sought sell/sold send/sent
shoot/shot sing/sang/sung speak/spoke/spoken spend/spent stand/stood steal/stole/stolen strike/struck
take/took/taken teach/taught tell/told think/thought throw/threw/thrown wear/wore/worn win/won
write/wrote/written child/children man/men woman/women person/peopl foot/feet tooth/teeth mous/mice
show/shown gray/grey center/centr meter/metr theater/theatr liter/litr defens/defenc licens/licenc
2/two 3/three 4/four 5/five 6/six 7/seven 8/eight 9/nine 10/ten 11/eleven 12/twelv 20/twenti 30/thirti
"""

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Hangul}"
_KOREAN_ENDINGS = (
    "(?<=..)(?:입니다|합니다|됩니다|습니다|했다|이다|에서는?|으로|에게|까지|부터|[은는이가을를의에와과도로])$"
)
# Colour is color, and organise is organize.
_BRITISH = re.compile(
    r"(?<=...o)u(?=r(?:s|ed|ing|ite|able|hood)?$)|(?<=...[lmnrt]i)(s)(?=e[sdr]?$|ing$|ation)"
)
# Beyond English, the start of a word stands in for its stem.
_FOREIGN_STEM = 5
_REMEMBERED = 100_000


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


def american(word: str) -> str:
    """One spelling for both forms of a lower-case word. It is for comparing, and may be no real word."""
    return _BRITISH.sub(lambda found: "z" if found[1] else "", word)


def words(text: str) -> list[str]:
    """Every word, in order. Punctuation is dropped, and `isn't` reads as `is not`."""
    return _WORDS.read(text)


def content_words(text: str) -> list[str]:
    """The words that carry meaning: `words`, without articles, pronouns, auxiliaries and the like."""
    return _CONTENT_WORDS.read(text)


STOP_WORDS = frozenset(_STOP_WORDS)


class RunReader[T](dict[str, tuple[T, ...]]):
    """Splits each run of text between spaces, and remembers how: most runs repeat."""

    def __init__(self, split: Callable[[str], Iterator[T]]) -> None:
        self.split = split

    def read(self, text: str) -> list[T]:
        return list(chain.from_iterable(map(self.__getitem__, text.split())))

    def __missing__(self, run: str) -> tuple[T, ...]:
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


def is_pair(word: str) -> bool:
    """Whether a word is a piece of a script that `words` cuts into overlapping pairs of characters."""
    return word >= "\u0e00" and bool((found := _patterns()[0].match(word)) and found[1])


def _pairs(run: str) -> Iterator[str]:
    return (run[index : index + 2] for index in range(max(1, len(run) - 1)))


def _stem(word: str) -> str:
    from Stemmer import Stemmer

    if word in STOP_WORDS:
        return word
    if not word.isascii():
        return word[:_FOREIGN_STEM]
    # A stemmer may not be shared between threads, and is cheap to make.
    stem: str = Stemmer("english", 0).stemWord(american(word))
    return word if stem in STOP_WORDS else _irregular().get(stem, stem)


@cache
def _irregular() -> dict[str, str]:
    return {form: forms[0] for group in _IRREGULAR.split() for forms in [group.split("/")] for form in forms}


_WORDS = RunReader(_split)
_CONTENT_WORDS = RunReader(lambda run: (word for word in _WORDS[run] if word not in STOP_WORDS))
