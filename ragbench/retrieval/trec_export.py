"""Rows as a TREC run and as qrels, written so that trec_eval gives the measures that we give."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from ragbench.errors import RagbenchError
from ragbench.model import Passage, Row
from ragbench.retrieval.matching_ids import names_of, ranked

# What did not carry over as it was, by the key under which it is counted.
CAVEATS = {
    "spaces": "Ids with white space, which TREC files cannot hold, were written with %20 and the like",
    "fillers": "Ranks of repeated documents, or that the saved run left out, hold a filler such as _rank-7",
    "spans": "Span and quote labels were written as labels of their whole documents, which are easier to hit",
    "quotes": "Quotes that name no document were left out",
}


def run_lines(rows: Iterable[Row], tag: str, by_passage: bool, caveats: Counter[str]) -> Iterator[str]:
    """Scores are made from ranks, since trec_eval orders by score and ours need not fall."""
    tag = _token(tag, Counter())
    for row in rows:
        labelled = {gold.id for gold in row.gold}
        first_ranks: dict[str, int] = {}
        last = 0
        for last, passage in ranked(row.contexts):
            first_ranks.setdefault(_name(passage, labelled, by_passage, row), last)
        names = {rank: _token(name, caveats) for name, rank in first_ranks.items()}
        caveats["fillers"] += last - len(names)
        query = _token(row.id, caveats)
        for rank in range(1, last + 1):
            yield f"{query} Q0 {names.get(rank, f'_rank-{rank}')} {rank} {last + 1 - rank} {tag}\n"


def _name(passage: Passage, labelled: set[str | None], by_passage: bool, row: Row) -> str:
    own, document = names_of(passage)
    if passage.id is None and document is None and own and own not in labelled and len(own.split()) > 3:
        raise RagbenchError(f'{row.where}: a passage has text but no id. A TREC run needs an "id" for each.')
    prefers_own = own in labelled or (by_passage and passage.id is not None)
    return (own if prefers_own else document) or own or passage.url or "_blank"


def qrels_lines(rows: Iterable[Row], caveats: Counter[str]) -> Iterator[str]:
    for row in rows:
        grades: dict[str, int] = {}
        for gold in row.gold:
            if not gold.by_id:
                caveats["quotes" if gold.id is None else "spans"] += 1
            if gold.id is not None:
                grades[gold.id] = max(gold.grade, grades.get(gold.id, gold.grade))
        for document, grade in grades.items():
            yield f"{_token(row.id, caveats)} 0 {_token(document, caveats)} {grade}\n"


def _token(name: str, caveats: Counter[str]) -> str:
    # A line that begins with # is a comment.
    token = re.sub(r"[\s\x00-\x1f]|^#", lambda found: quote(found[0]), name)
    caveats["spaces"] += token != name
    return token
