"""What is wrong with a set of labelled cases, found before anything is run."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from ragbench.errors import counted, some_of
from ragbench.model import Gold, Row
from ragbench.retrieval.evidence import Locator, Place, squeeze
from ragbench.retrieval.matching import distinct_items

Severity = Literal["error", "warning"]
_Finding = tuple[Severity, str, str]


@dataclass(frozen=True, slots=True)
class Problem:
    id: str
    where: str
    severity: Severity
    kind: str
    message: str


@dataclass(frozen=True, slots=True)
class Window:
    k: int | None
    budget: int | None
    # Where each document is cut, or None when that is not known.
    chunk_spans: Callable[[str], list[tuple[int, int]] | None]


def label_problems(cases: list[Row], locator: Locator, window: Window) -> Iterator[Problem]:
    """In the order of the cases."""
    first_asked: dict[tuple[str, ...], Row] = {}
    any_labelled = any(_is_labelled(case) for case in cases)
    for case in cases:
        findings = [
            *_repeats(case, first_asked),
            *(finding for gold in case.gold for finding in _misplaced(gold, locator)),
            *_too_much_gold(case, locator, window),
            *_contradictions(case, any_labelled),
        ]
        yield from (Problem(case.id, case.where, *finding) for finding in findings)


def _is_labelled(case: Row) -> bool:
    return bool(case.gold or case.references or case.assertions or not case.answerable)


def _repeats(case: Row, first_asked: dict[tuple[str, ...], Row]) -> Iterator[_Finding]:
    turns = [*(turn["content"] for turn in case.history), case.question]
    first = first_asked.setdefault(
        tuple(" ".join(turn.casefold().split()).rstrip("?？.。! ") for turn in turns), case
    )
    in_one_group = case.group is not None and case.group == first.group
    if case.question and first is not case and not in_one_group:
        same_labels = (case.gold, case.references, case.answerable) == (
            first.gold,
            first.references,
            first.answerable,
        )
        yield (
            "error",
            "duplicate_question",
            f'the question is a duplicate of that of case "{first.id}" ({first.where})'
            f"{'' if same_labels else ', with other labels'}. Merge the two, or give them one group",
        )


def _misplaced(gold: Gold, locator: Locator) -> Iterator[_Finding]:
    if locator.corpus is None:
        return
    if problem := locator.problem(gold):
        in_corpus = gold.id is None or gold.id in locator.corpus
        kind = (
            "gold_not_in_corpus"
            if not in_corpus
            else "quote_not_found"
            if gold.quote
            else "span_outside_document"
        )
        yield "error", kind, f"{problem}. Correct the label, or the corpus"
    elif gold.quote is not None and gold.id is not None and gold.start is not None:
        spanned = locator.corpus[gold.id].text[gold.start : gold.end]
        if squeeze(spanned) != squeeze(gold.quote):
            found = f'gold span {gold.start} to {gold.end} of "{gold.id}" reads "{spanned[:60]}"'
            yield "error", "span_differs_from_quote", f'{found}, not "{gold.quote[:60]}". Correct the offsets'
    elif gold.quote is not None and len(places := locator.locate(gold).places) > 1:
        documents = list(dict.fromkeys(place.doc for place in places))
        fix = "Lengthen it" + (
            ', or name its document with "id"' if len(documents) > 1 else ", or give a span"
        )
        found = f'gold quote "{gold.quote[:60]}" is found {len(places):,} times, in {some_of(documents)}'
        yield "error", "quote_found_twice", f"{found}. {fix}"


def _too_much_gold(case: Row, locator: Locator, window: Window) -> Iterator[_Finding]:
    """Only lower bounds are counted, so a case that is named cannot have its gold present."""
    items = distinct_items(case.gold)
    if not items or not case.answerable:
        return
    wanted = [items] if case.needs == "all" else [[item] for item in items]
    fix = "" if case.needs == "any" or len(items) == 1 else ', or set "needs" to "any" if one item is enough'
    if window.budget is not None:
        needed = min(_letters_needed(some, locator) for some in wanted)
        if needed > window.budget:
            problem = f"the gold has {needed:,} characters or more, and the window holds {window.budget:,}"
            yield "error", "gold_exceeds_window", f"{problem}. Raise retrieval.budget{fix}"
    elif window.k is not None:
        needed = min(_passages_needed(some, locator, window) for some in wanted)
        if needed > window.k:
            problem = f"the gold takes {counted(needed, 'passage')} or more, and the window holds {window.k}"
            yield "error", "gold_exceeds_window", f"{problem}. Raise k{fix}"


def _sure_places(items: list[Gold], locator: Locator) -> dict[str, list[Place]]:
    """By document and in order, the labels that can be met in one place only."""
    by_document = defaultdict(list)
    for item in items:
        if not item.by_id and len(places := locator.locate(item).places) == 1:
            by_document[places[0].doc].append(places[0])
    return {doc: sorted(places, key=lambda place: place.start) for doc, places in by_document.items()}


def _letters_needed(items: list[Gold], locator: Locator) -> int:
    total = 0
    for places in _sure_places(items, locator).values():
        reached = 0
        for place in places:
            total += max(0, place.end - max(place.start, reached))
            reached = max(reached, place.end)
    return total


def _passages_needed(items: list[Gold], locator: Locator, window: Window) -> int:
    needed = {item.id: 1 for item in items if item.id is not None}
    for doc, places in _sure_places(items, locator).items():
        chunks = [locator.document(doc).in_letters(*span) for span in window.chunk_spans(doc) or []]
        needed[doc] = max(1, _fewest_covering(places, chunks))
    return sum(needed.values())


def _fewest_covering(places: list[Place], chunks: list[tuple[int, int]]) -> int:
    """Each time, take the chunk that reaches furthest from the first letter not yet covered."""
    count = reached = 0
    for place in places:
        while (position := max(reached, place.start)) < place.end:
            ends = [end for start, end in chunks if start <= position < end]
            if not ends:
                return count
            count, reached = count + 1, max(ends)
    return count


def _contradictions(case: Row, any_labelled: bool) -> Iterator[_Finding]:
    has_gain = bool(distinct_items(case.gold))
    if not case.answerable and has_gain:
        yield (
            "warning",
            "unanswerable_with_gold",
            "the case is unanswerable, yet has gold. Remove one of the two",
        )
    elif case.answerable and case.gold and not has_gain:
        yield (
            "warning",
            "no_relevant_gold",
            "every gold item has grade 0, so retrieval scores 0. Add a relevant one",
        )
    elif any_labelled and not _is_labelled(case):
        yield (
            "warning",
            "unlabelled",
            'the case has no gold and no reference. Add one, or "answerable": false',
        )
