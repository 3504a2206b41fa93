"""What speaks against each sentence of an answer. A sentence copied from the window raises nothing."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from ragbench.grading.answer_check import AnswerCheck
from ragbench.grading.checks import CitationSettings
from ragbench.grading.faithfulness.claims import Claim, claims_of
from ragbench.grading.faithfulness.contradictions import conflicts
from ragbench.grading.faithfulness.novelty import REWORDING, new_words
from ragbench.grading.faithfulness.schedule import misfits, read_schedule
from ragbench.grading.faithfulness.strength import changed_strength
from ragbench.grading.faithfulness.terms import Sentence, read_sentence
from ragbench.grading.faithfulness.vocabulary import framing
from ragbench.grading.faithfulness.window import Window
from ragbench.model import Row
from ragbench.text.words import content_words

# A number with the word after it, which may be its unit or its scale.
_AMOUNT = re.compile(r"(?<!\S)[^\s\d]*+\d\S*(?: [^\W\d]+)?")
# Hints that may be a turn of phrase. A second one in a sentence adds to the first.
_WEAK = ("negation", "doubt", "substitution")


@dataclass(slots=True)
class Examined:
    claim: Claim
    passage: int | None
    size: int
    # How many of its `size` words are new, with mere rewordings counting for less than one.
    novelty: float = 0.0
    # How many only frame it, or name the topic of the question.
    echoes: int = 0
    signals: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    unsupported: list[str] = field(default_factory=list)

    def flag(self, signal: str, words: list[str]) -> None:
        if words:
            self.signals[signal] = min(self.signals[signal] + 1, 2 if signal in _WEAK else 1)
            self.unsupported += words


def examine(row: Row, citations: CitationSettings) -> list[Examined]:
    window = Window(row.shown)
    asked = set(
        content_words(
            " ".join(
                [
                    row.question,
                    *(str(turn.get("content")) for turn in row.history if turn.get("role") == "user"),
                ]
            )
        )
    )
    claims = claims_of(row.answer or "", window, citations.pattern)
    examined = [one for claim in claims if (one := _examine(claim, window, asked)).size]
    # The figure check is the slowest part, and most figures are copied along with their unit.
    if unsure := [one for one in examined if _has_own_figures(one.claim, window)]:
        faults = AnswerCheck(row, citations.base, citations.pattern).figures_in_context().faults
        for one in unsure:
            one.flag(
                "figure", [fault.text for fault in faults if one.claim.start <= fault.start < one.claim.end]
            )
    _share_out(examined)
    return examined


def _examine(claim: Claim, window: Window, asked: set[str]) -> Examined:
    if claim.copied_from is not None:
        return Examined(claim, claim.copied_from, len(content_words(claim.text)) or 1)
    sentence = read_sentence(claim.text)
    # A bare "Yes." cannot be checked by its words.
    if set(sentence.words) <= {"yes"}:
        return Examined(claim, None, 0)
    sources = window.sources(sentence.words)
    one = Examined(claim, window.passage_of[sources[0]] if sources else None, len(sentence.words))
    _weigh_new_words(one, sentence, window, asked)
    found = conflicts(sentence, [window.sentence(index) for index in sources], window)
    for conflict in dict.fromkeys(found):
        one.flag(conflict.signal, [sentence.terms[conflict.at].text])
    if sources:
        one.flag("doubt", changed_strength(sentence, window.sentence(sources[0])))
    if stated := read_schedule(claim.text):
        one.flag("schedule", misfits(stated, window.schedule))
    return one


def _weigh_new_words(one: Examined, sentence: Sentence, window: Window, asked: set[str]) -> None:
    new = list(new_words(sentence, window, asked))
    plain = [(at, sentence.terms[at]) for at, weight in new if weight > REWORDING]
    names = [term.text for at, term in plain if at and term.kind == "name" and sentence.capitals_mark_names]
    one.signals["new_names"] = len(names)
    if one.claim.announces:
        one.unsupported += names
        return
    one.unsupported += [term.text for _, term in plain]
    one.echoes = sum(
        word in framing() or (word in asked and word in window.places) for word in sentence.words
    )
    one.novelty = sum(weight for _, weight in new)
    one.signals["new_words"] = one.novelty**2 / one.size
    one.signals["new_share"] = (one.novelty / one.size) ** 2


def _has_own_figures(claim: Claim, window: Window) -> bool:
    amounts = _AMOUNT.findall(claim.text) if claim.copied_from is None else []
    return any(window.quoting(amount) is None for amount in amounts)


def _share_out(examined: list[Examined]) -> None:
    """The signals whose meaning depends on the whole answer."""
    size = sum(one.size - one.echoes for one in examined) or 1
    novelty = sum(one.novelty for one in examined)
    for one in examined:
        one.signals["new_answer"] = one.novelty * novelty**2 / size**3
        # Among many sentences, one weak hint is to be expected by chance.
        for weak in _WEAK:
            one.signals[weak] /= len(examined)
