"""The places where a text gives a short reference."""

import re
from collections.abc import Iterator

from ragbench.grading.correctness.amounts import same_figure
from ragbench.grading.correctness.reference import Reference
from ragbench.text.figures import Figure
from ragbench.text.polarity import contradict, rivals
from ragbench.text.sentences import Span
from ragbench.text.words import STOP_WORDS, is_pair, words

# How many other content words may stand among the words of a phrase.
_SLACK = 2
_RUN = re.compile(r"[^\s,;:()，；：。、]+")
# Without one of these, a name is another name.
_QUALIFIERS = frozenset(words("new great greater saint san united"))


def figure_mentions(reference: Reference, text: str, stated: list[Figure], scales: list[float]) -> list[Span]:
    """Where `text` gives the first figure, provided that it gives the others and the names too."""
    places = [
        [(figure.start, figure.end) for figure in stated if same_figure(figure, wanted, scales)]
        for wanted in reference.figures
    ]
    said = set(words(text))
    missing = set(reference.words) - said
    opposed = any(contradict(word, other) for word in missing for other in said - reference.asked)
    return [] if opposed or missing & reference.names or not all(places) else places[0]


def phrase_mentions(reference: Reference, text: str) -> list[Span]:
    """Where `text` gives the phrase: as it is, in another order, by its initials or by a surname."""
    spans = list(verbatim_mentions(reference.text, text))
    if spans or len(reference.text) == 1:
        return spans
    said = [(word, run) for run in _RUN.finditer(text) for word in words(run[0])]
    return [
        *_in_any_order(reference, said),
        *_respelled(reference, said),
        *_by_surname(reference, text, said),
    ]


def verbatim_mentions(phrase: str, text: str) -> Iterator[Span]:
    phrase = phrase.strip(" .。\"'“”")
    if not phrase:
        return
    # "US" is not "us", and choice "A" is not "a".
    case = "" if len(phrase) <= 3 and phrase.isupper() else "(?i)"
    edges = [
        ("" if is_pair(end) else edge)
        for end, edge in (
            (phrase[0], r"(?<![^\W\u0e00-\ud7af])"),
            (phrase[-1], r"(?![^\W\u0e00-\ud7af]|[+#])"),
        )
    ]
    pattern = case + edges[0] + r"\s+".join(map(re.escape, phrase.split())) + edges[1]
    yield from (match.span() for match in re.finditer(pattern, text))


def _in_any_order(reference: Reference, said: list[tuple[str, re.Match[str]]]) -> Iterator[Span]:
    needed = set(reference.words)
    kept = [
        (word, run)
        for word, run in said
        if word not in reference.asked - needed
        and (
            word not in STOP_WORDS
            or (word in needed and (word not in reference.names or not run[0].islower()))
        )
    ]
    # The items of a list may lie far apart.
    width = len(kept) if reference.is_list else len(needed) + _SLACK
    for index, (word, run) in enumerate(kept):
        if word in needed:
            near = [pair for pair in kept[index : index + width] if pair[0] in needed]
            if len(dict(near)) == len(needed):
                yield run.start(), max(other.end() for other in dict(reversed(near)).values())
            if reference.is_list:
                return


def _respelled(reference: Reference, said: list[tuple[str, re.Match[str]]]) -> Iterator[Span]:
    """`NATO` for its full name and the reverse; `Spider-Man` for `Spiderman`."""
    runs = list(dict.fromkeys(run for _, run in said))
    letters = _letters(reference.text)
    initials = _initials(reference.text.split())
    for index, run in enumerate(runs):
        if len(initials) > 1 and run[0].isupper() and _letters(run[0]) == initials:
            yield run.span()
        for last in range(index, min(index + 6, len(runs))) if run[0][0].lower() == letters[:1] else ():
            parts = [part[0] for part in runs[index : last + 1]]
            is_spelled_out = reference.text.isupper() and len(parts) > 1 and _initials(parts) == letters
            if is_spelled_out or (len(letters) > 3 and _letters("".join(parts)) == letters):
                yield run.start(), runs[last].end()


def _by_surname(reference: Reference, text: str, said: list[tuple[str, re.Match[str]]]) -> Iterator[Span]:
    """`Tesla` for Nikola Tesla, but neither `Milutin Tesla`, nor `Korea` for North Korea, nor `the museum`."""
    parts = reference.text.rstrip(".").split()
    given, surname = words(" ".join(parts[:-1])), words(parts[-1])[-1:]
    is_name = 2 <= len(parts) <= 3 and all(part[0].isupper() for part in parts) and "," not in reference.text
    if not is_name or any(word in _QUALIFIERS or word in rivals() for word in given):
        return
    for index, (word, run) in enumerate(said):
        if [word] == surname and word in reference.words and run[0][0].isupper() and not run[0].isupper():
            before, earlier = said[index - 1] if index else ("", run)
            is_other = (
                before not in ("", *given)
                and text[earlier.end() : run.start()] == " "
                and (
                    before == "the"
                    or (earlier[0][0].isupper() and before not in STOP_WORDS and earlier[0][-1] != ".")
                )
            )
            if not is_other and not re.match(
                r"(?<!\.) [A-Z]", text[run.end() - 1 :][1:] if run[0][-1] != "." else ""
            ):
                yield run.span()


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def _initials(parts: list[str]) -> str:
    return "".join(part[0] for part in parts if part[0].isupper() and part != "The").lower()
