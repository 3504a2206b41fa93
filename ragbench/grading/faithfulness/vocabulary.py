"""English words that need no support, and words that stand for each other."""

from functools import cache

from ragbench.text.words import words

# They frame a claim, link it or point to its source.
_FRAMING = """
according based passage context document text article source excerpt summary overview information data
provided given mention state note say describe explain discuss report suggest indicate highlight refer claim
question answer follow step example instance detail specific specifically include additionally addition
furthermore moreover meanwhile therefore thus hence overall finally conclusion conclude summarize summarise
first next last although though despite whereas whether since due until once well even still already now
yes sure certainly please important generally typically usually often appear seem likely various variety
several range different multiple many all one own etc way thing kind type regard related particular main key
offer feature use make take get help need ensure able available pm primarily doing
"""

# Paraphrases bring these in all the time, and on their own they seldom add a fact.
_GENERAL = """
ability about accept access account achieve across act action activity actual actually add address affect
after against aim alike allow almost alone along alongside also among amount anyone anything apply appreciate
approach appropriate area around aspect associated attention attract avoid aware away back basic become
before begin believe benefit best better between beyond bit brief bring call care case cause certain
challenge change characterize check choice choose cite clear close combination come comment commend common
compare complain complete concern consider consist consistent contain continue contribute cover create
criticize criticism crucial current customer decide decision depend despite determine develop difference
difficult direct disappointed diverse down effect effective effort element emphasize encourage end enjoy
enough especially essential establishment event eventually ever everyone exceptional excellent exist expect
experience express extensive face fact factor far feedback feel few find focus form full function further
general go good great group happen high highly idea ideal identify impact improve incident individual initial
instead interest involve issue item keep know large later lead leave less let level like limited local
located long look lot maintain major manage many matter mean meet method mixed more most move much multiple
nature necessary negative new notable number numerous objective observe occur ongoing open operate opinion
opportunity option others out outcome over part participate patron people perform period place play point
poor popular positive possible potential praise prepare present previous primary problem process prompt
proper purpose put quality quite raise rather rating reach ready real reason receive recent recognize
recommend remain represent require respond response result reveal review role run same satisfied see seek
select selection sense serve service set share show significant similar simple simply situation someone
something soon special specialize spot stand start stay strong structured subject subsequently successful
suitable support sure tell tend term think time together top total toward try turn ultimately under
understand unique up useful value vary view visit want wide word work worth
accommodate accurate assess average condition convenient environment future occasion past preference
reputation satisfaction suit
"""

# A paraphrase may say "not" with one of these.
_SOFT_NEGATIONS = """
avoid refuse fail prevent deny reject decline less instead rather careful stop exclude except refrain hardly
rarely only free ban prohibit forbid absent miss impossible little few
"""

_SYNONYMS = """
buy purchase acquire | begin start commence launch | end finish conclude complete | big large huge
small little tiny | show demonstrate reveal display | need require necessary | allow permit let enable
help assist aid support | increase rise grow growth climb raise | decrease fall drop decline reduce lower
cost price fee charge | company firm business | customer client patron | people individual
child kid | doctor physician | lawyer attorney | film movie | car vehicle automobile | home house residence
job work employment | employee worker staff | illness disease sickness | die kill | police officer authorities
approximately around roughly nearly almost | quick fast rapid | difficult hard | easy simple
choose select pick | keep maintain retain | get obtain receive | try attempt | ask request | fix repair
change alter modify | build construct | create produce | find discover | stop halt cease | happen occur
put place located situated | annual yearly year | daily day | weekly week | monthly month | before prior
problem issue | result outcome | cause lead | area region | whole entire | enough sufficient
good great excellent | bad poor | photo picture image | ban prohibit forbid | think believe
"""


@cache
def framing() -> frozenset[str]:
    return frozenset(words(_FRAMING))


@cache
def general() -> frozenset[str]:
    return frozenset(words(_GENERAL))


@cache
def soft_negations() -> frozenset[str]:
    return frozenset(words(_SOFT_NEGATIONS))


@cache
def synonyms() -> dict[str, set[str]]:
    table: dict[str, set[str]] = {}
    for group in map(words, _SYNONYMS.replace("\n", "|").split("|")):
        for word in group:
            table.setdefault(word, set()).update(group)
    return table
