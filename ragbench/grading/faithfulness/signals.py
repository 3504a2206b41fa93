"""What speaks against each sentence of an answer. A sentence copied from the window raises nothing."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from ragbench.grading.abstention import asserted, _plain
from ragbench.grading.faithfulness.contradictions import contradictions
from ragbench.grading.faithfulness.terms import Sentence, read_sentence
from ragbench.grading.faithfulness.vocabulary import framing, general, synonyms
from ragbench.grading.faithfulness.window import Window
from ragbench.model import Row
from ragbench.text.markers import without_citations
from ragbench.text.sentences import item_marker_end, sentence_spans
from ragbench.text.words import content_words


@dataclass(slots=True)
class Claim:
    start: int
    end: int
    size: int = 0
    passage: int | None = None
    signals: Counter[str] = field(default_factory=Counter)
    unsupported: list[str] = field(default_factory=list)


def examine(row: Row) -> list[Claim]:
    answer = without_citations(row.answer or "")
    window = Window(row.shown)
    asked = set(content_words(row.question))
    from ragbench.grading.checks import CitationSettings, check_answer

    faults = check_answer(row, CitationSettings(), abstained=False)["figures_in_context"].faults
    claims = []
    for start, end in sentence_spans(answer):
        text = answer[item_marker_end(answer, start) : end]
        sentence = read_sentence(text)
        if not sentence.terms:
            continue
        claim = Claim(start, end, len(sentence.terms))
        sources = window.sources(sentence.words, 3)
        claim.passage = window.passage_of[sources[0]] if sources else None
        claims.append(claim)
        if sources and sentence == window.sentence(sources[0]):
            continue
        if not asserted(text):
            claim.signals["aside"] = 1
            continue
        if asserted(text) != _plain(text):
            claim.signals["hedged"] = 1
            sentence = read_sentence(asserted(text))
            if not sentence.terms:
                continue
        _weigh(claim, sentence, sources, window, asked)
        claim.signals["figure"] = min(2, sum(start <= fault.start < end for fault in faults))
        if text.rstrip("* ").endswith(":"):
            claim.signals = Counter(
                {"lead_" + "x": claim.signals["new_word"], "figure": claim.signals["figure"]}
            )
    total = sum(claim.size for claim in claims)
    share = sum(claim.signals["new_word"] + claim.signals["new_name"] for claim in claims) / max(1, total)
    for claim in claims:
        new = claim.signals["new_word"] + claim.signals["new_name"]
        claim.signals["all_soft"] = claim.signals["soft"] / total
        claim.signals["all_root"] = new / total / max(share, 1e-9) ** 0.5
        claim.signals["all_share"] = new / total
        claim.signals["all_share2"] = new / total * share
        claim.signals["all_share4"] = new / total * share**3
    return claims


def _weigh(claim: Claim, sentence: Sentence, sources: list[int], window: Window, asked: set[str]) -> None:
    signals, words = claim.signals, sentence.words
    held = window.places
    new = []
    stems = {word[:5] for word in held}
    for at, term in enumerate(sentence.terms):
        word = term.word
        if word in held:
            continue
        if word in asked:
            signals["asked"] += 1
        elif word in framing():
            signals["framing"] += 1
        elif term.kind == "number":
            signals["new_number"] += 1
        elif not held.keys().isdisjoint(synonyms().get(word, ())):
            signals["synonym"] += 1
        elif len(word) >= 5 and word[:5] in stems:
            signals["akin"] += 1
        elif any(a + b in held for a, b in pairwise(words[max(0, at - 1) : at + 2])) or any(
            (word[:n], word[n:]) in window.pairs for n in range(2, len(word) - 1)
        ):
            signals["compound"] += 1
        elif word in general():
            signals["general"] += 1
        elif term.kind == "name" and window.abbreviates(term):
            signals["abbr"] += 1
        else:
            new.append(at)
            signals[
                "new_name" if term.kind == "name" and at and sentence.capitals_mark_names else "new_word"
            ] += 1
            signals["verbish"] += term.text.endswith(("ed", "ing", "ive", "ful", "able", "ity", "ous"))
            claim.unsupported.append(term.text)
    n = len(words)
    signals["share"] = len(new) / n
    signals["share2"] = (len(new) / n) ** 2
    signals["mass"] = len(new) ** 2 / n
    soft = (
        len(new)
        + 0.4 * (signals["general"] + signals["akin"] + signals["synonym"])
        - 0.4 * signals["verbish"]
    )
    signals["soft"] = soft
    signals["soft_mass"] = soft**2 / n
    signals["soft_share2"] = (soft / n) ** 2
    signals["soft_mass3"] = soft**3 / n**2
    signals["burst"] = max((sum(a <= b < a + 4 for b in new) for a in new), default=0) >= 3
    signals["burst4"] = max((sum(a <= b < a + 5 for b in new) for a in new), default=0) >= 4
    signals["excess2"] = max(0, len(new) - 2)
    signals["run"] = sum(b == a + 1 for a, b in pairwise(new))
    signals["tail"] = float(n - 1 in new)
    signals["name_any"] = min(1, signals["new_name"])
    signals["number_any"] = min(1, signals["new_number"])
    rest = {word for word in words if word in held and word not in framing() and word not in asked}
    for rank, index in enumerate(sources):
        rest -= set(window.words[index])
        signals[f"scatter{rank}"] = len(rest)
        signals[f"scatter_share{rank}"] = len(rest) / n
    loose = [pair for pair in pairwise(words) if pair not in window.pairs]
    signals["loose"] = len(loose)
    signals["loose_share"] = len(loose) / n
    signals["loose_held"] = sum(a in held and b in held for a, b in loose)
    signals["loose_number"] = sum(a[0].isdigit() or b[0].isdigit() for a, b in loose)
    signals["loose_name"] = sum(
        a.kind == b.kind == "name" and (a.word, b.word) not in window.pairs
        for a, b in pairwise(sentence.terms)
    )
    near = [window.sentence(index) for index in sources[:2]]
    signals["new_negation"] = bool(sentence.denied) and not any(source.denied for source in near)
    for name, at in contradictions(sentence, near, window):
        signals[name] = 1
        claim.unsupported.append(f"{name}:{sentence.terms[at].text}")
