"""A comparison as one HTML page, with each changed case's two windows and two answers side by side."""

from collections import defaultdict
from collections.abc import Callable, Collection
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from ragbench.decisions.pairs import window_of
from ragbench.model import Json, as_list
from ragbench.render import compare_view
from ragbench.render.highlight import Piece, answer_pieces, passage_pieces
from ragbench.render.pages import render_page

# These bound the page's size.
_MOST_CASES = {"regressions": 200, "fixes": 50}
_MOST_PASSAGES = 20
_MOST_LINES = 100


class ShownPassage(NamedTuple):
    label: str
    pieces: list[Piece]
    note: str  # how it differs from the other run's window


class Side(NamedTuple):
    case: Json
    answer: list[Piece]
    passages: list[ShownPassage]
    window: int


def comparison_page(result: Json, read_cases: Callable[[str, Collection[str]], dict[str, Json]]) -> str:
    """`read_cases("base", ids)` gives that run's saved cases in full."""
    shown = {key: _of_every_stage(result[key], most) for key, most in _MOST_CASES.items()}
    ids = {change["id"] for changes in shown.values() for change in changes}
    base, candidate = read_cases("base", ids), read_cases("candidate", ids)

    def sides(case_id: str) -> list[Side | None]:
        old, new = base[case_id], candidate.get(case_id)
        return [_side(old, new, "dropped"), _side(new, old, "new") if new else None]

    return render_page(
        "compare.html",
        result=result,
        view=compare_view,
        shown=shown,
        sides=sides,
        as_list=as_list,
        most_lines=_MOST_LINES,
    )


def _of_every_stage(changes: list[Json], most: int) -> list[Json]:
    """The first `most`, taken from each stage in turn, so that a large stage does not hide a small one."""
    by_stage = defaultdict(list)
    for change in changes:
        by_stage[change["stage"]].append(change)
    in_turn = filter(None, chain.from_iterable(zip_longest(*by_stage.values())))
    return sorted(islice(in_turn, most), key=lambda change: -len(by_stage[change["stage"]]))


def _side(case: Json, other: Json | None, only_here: str) -> Side:
    window = window_of(case)
    elsewhere = [_content(passage) for passage in window_of(other or case)]
    passages = []
    for index, passage in enumerate(window[:_MOST_PASSAGES]):
        content = _content(passage)
        note = (
            only_here
            if content not in elsewhere
            else ""
            if elsewhere[index : index + 1] == [content]
            else "moved"
        )
        label = passage.get("id") or passage.get("doc") or ""
        passages.append(ShownPassage(label, passage_pieces(case, index), note))
    return Side(case, answer_pieces(case), passages, len(window))


def _content(passage: Json) -> str | None:
    return passage.get("text") or passage.get("id") or passage.get("doc")
