"""Words that turn a statement around: negations, opposites, and words that exclude each other."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from ragbench.text.words import fold, words

_NEGATIONS = """
not no never none nor neither nothing nobody without unable lack
nicht nichts kein keine keinen keinem keiner keines nie niemals ohne nunca ningun ninguna tampoco nao nem
pas jamais aucun aucune non senza niet geen не нет без никогда नहीं
"""
_UNSPACED_NEGATION = re.compile("[不没沒未无無非않없못]|^(?:아니|아닙|ない|せん|ไม)")
# These look like negations and deny nothing.
_EMPHASIS = re.compile(
    r"(?i)\b(?:not (?:only|just|merely|limited|least)|no (?:doubt|matter)|none other|or not|nicht nur"
    r"|no s[oó]lo|non seulement|no\. ?(?=\d)|non-)|不[仅僅但过過同断斷少久]|未[来來]|无[论线]|非[常洲]"
)

# On each line, the words of one group contradict the words of every other group.
_RIVALS = """
increase rise grow growth gain raise climb expand boost | decrease fall drop decline reduce reduction shrink shrank lower cut
more higher greater larger bigger above over exceed | less fewer lower smaller below under
most highest largest biggest greatest maximum | least lowest smallest fewest minimum
high large big huge major | low small tiny minor
before earlier prior | after later
early | late
first earliest | last latest final | second | third | fourth | fifth
begin start open | end finish complete stop close
always often frequently common usually | rarely seldom rare
long longer longest | short shorter shortest
fast faster fastest quick quickly rapid | slow slower slowly slowest
good better best improve excellent | bad worse worst worsen poor terrible
positive | negative
strong stronger strengthen | weak weaker weaken
hot warm warmer | cold cool cooler colder
old older oldest | new newer young younger youngest
cheap cheaper inexpensive affordable | expensive costly
free | paid
easy easier simple | hard harder difficult complex
allow permit accept approve grant | forbid forbidden prohibit ban reject deny refuse prevent
include | exclude
require mandatory compulsory | optional voluntary
enable | disable
win winner victory | lose loser
succeed success successful pass | fail failure
support agree | oppose against
like love praise | hate dislike criticize criticise
buy | sell
import | export
add | remove
send | receive
arrive enter | depart leave exit
profit gain | loss
public | private
safe | dangerous
same similar | different
true correct | false wrong
alive survive born | die
north northern | south southern | east eastern | west western
inside internal indoor inner | outside external outdoor outer
up upper top | down bottom
left | right
many all | few
majority | minority
male man boy | female woman girl
father | mother | son | daughter | brother | sister | husband | wife
guilty convict | innocent acquit
present | absent
permanent | temporary
automatic | manual
wet | dry
fresh | stale
full | empty partial
thick | thin
wide | narrow
heavy dark | light
deep | shallow
rich | poor
clean | dirty
ancient | modern
rural | urban
friendly polite | rude hostile
legal | illegal
loud | quiet
soft | firm
red | blue | green | yellow | black | white | purple | brown
second | minute | hour hourly | day daily | week weekly | month monthly | year yearly annual
monday | tuesday | wednesday | thursday | friday | saturday | sunday
morning | afternoon | night
spring | summer | autumn | winter
mehr hoher stieg steigt gestiegen | weniger niedriger sank sinkt gesunken
aumento aumenta mayor | disminuyo disminuye menor
antes avant vor | despues apres
augmente hausse | diminue baisse
erlaubt permitido autorise | verboten prohibido interdit
增加 上升 提高 增长 | 减少 下降 降低
之前 以前 | 之后 以后
最大 最高 最多 | 最小 最低 最少
증가 상승 | 감소 하락
"""  # noqa: E501
_NEGATING_PREFIXES = ("un", "dis", "in", "im", "il", "ir")


def is_negation(word: str) -> bool:
    """`word` is in the form that `words` gives."""
    return word in _negations() or bool(_UNSPACED_NEGATION.search(word))


def without_emphasis(text: str) -> str:
    """`text` without phrases such as "not only"."""
    return _EMPHASIS.sub(" ", text)


def is_negated(text: str) -> bool:
    return any(map(is_negation, words(without_emphasis(fold(text)))))


@lru_cache(maxsize=50_000)
def opposites(word: str, written: str = "") -> frozenset[str]:
    """The words that cannot stand for `word`, all as `words` gives them. A prefix can change a stem, so
    `impossible` is found only from the word as it was `written`."""
    whole = written.lower() if written.isalpha() else word
    prefixed = [prefix + whole for prefix in _NEGATING_PREFIXES if len(whole) > 3]
    bare = [
        whole[len(prefix) :]
        for prefix in _NEGATING_PREFIXES
        if whole.startswith(prefix) and len(whole) > len(prefix) + 3
    ]
    turned = words(" ".join(prefixed + bare)) if whole.isascii() else []
    return frozenset([*rivals().get(word, ()), *turned]) - {word}


def any_opposed(some: Iterable[str], others: Iterable[str]) -> bool:
    held = set(others)
    return any(not opposites(word).isdisjoint(held) for word in some)


@cache
def rivals() -> dict[str, set[str]]:
    table: dict[str, set[str]] = {}
    for line in _RIVALS.strip().splitlines():
        for group in line.split("|"):
            for word in words(group):
                table.setdefault(word, set()).update(set(words(line)) - set(words(group)))
    return table


@cache
def _negations() -> frozenset[str]:
    return frozenset(words(_NEGATIONS))
