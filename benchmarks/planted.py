"""One-word contradictions, planted in sentences that the window supports."""

import random
import re
from dataclasses import replace

from ragbench.text.sentences import item_marker_end, sentence_spans

ANTONYMS = """
increased/decreased increase/decrease higher/lower more/less before/after first/last large/small
larger/smaller high/low good/bad best/worst early/late long/short new/old won/lost open/closed hot/cold
north/south always/never positive/negative easy/hard strong/weak many/few most/least
above/below public/private
friendly/rude fresh/stale clean/dirty legal/illegal possible/impossible likely/unlikely healthy/unhealthy
top/bottom inside/outside accepted/rejected began/ended major/minor ancient/modern rural/urban
"""
OPPOSITE = {a: b for pair in ANTONYMS.split() for a, b in (pair.split("/"), pair.split("/")[::-1])}
NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{3,}\b")


def _negation_added(sentence, window, rng):
    if not re.search(r"\b(?:not|no|never)\b|n['’]t", sentence):
        yield from (
            (m, f"{m[0]} not") for m in re.finditer(r"\b(?:is|are|was|were|can|will|should)(?= \w)", sentence)
        )


def _negation_dropped(sentence, window, rng):
    yield from ((m, "") for m in re.finditer(r" (?:not|never)\b(?! only| just)", sentence))


def _number(sentence, window, rng):
    for m in re.finditer(r"(?<![\w.,:])(?<![Pp]assage )[1-9]\d{0,3}(?![\w:]|[.,]\d)", sentence):
        if re.search(rf"\b{m[0]}\b", window):
            yield m, str(int(m[0]) + rng.randint(2, 9))


def _name(sentence, window, rng):
    """The other name comes from the same window, so that no word of the twin is new."""
    others = sorted(name for name in set(NAME.findall(window)) if name not in sentence)
    for m in NAME.finditer(sentence):
        if others and m[0] in window:
            yield m, rng.choice(others)


def _antonym(sentence, window, rng):
    for m in re.finditer(r"\b[a-z]+\b", sentence):
        if m[0] in OPPOSITE and re.search(rf"\b{m[0]}\b", window):
            yield m, OPPOSITE[m[0]]


KINDS = {
    "negation added": _negation_added,
    "negation dropped": _negation_dropped,
    "number": _number,
    "name": _name,
    "antonym": _antonym,
}


def twins(rows):
    """For each row and kind of change, at most one (kind, faithful sentence, its contradiction), as rows."""
    for row in rows:
        rng = random.Random(row.id)
        window = " ".join(passage.text for passage in row.shown)
        sentences = [
            row.answer[item_marker_end(row.answer, start) : end] for start, end in sentence_spans(row.answer)
        ]
        # Sentences about the sources themselves state nothing that the window could contradict.
        sentences = [
            s for s in sentences if s.endswith(".") and not re.search(r"(?i)passages|information|unable", s)
        ]
        for kind, changes in KINDS.items():
            found = [
                (sentence, *change) for sentence in sentences for change in changes(sentence, window, rng)
            ]
            if found:
                sentence, match, word = rng.choice(found)
                changed = sentence[: match.start()] + word + sentence[match.end() :]
                yield kind, replace(row, answer=sentence), replace(row, answer=changed)
