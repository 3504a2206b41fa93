"""Gold items and passages, from the shapes in which files and retrievers give them."""

import math
import re
from functools import lru_cache
from typing import Any

from ragbench.formats.names import GOLD_NAMES, PASSAGE_NAMES, columns_by_field, fold, misspelt, spellings
from ragbench.formats.values import BadValue, count, expected, identifier, number, shown, text, whole
from ragbench.model import Gold, Json, Passage

_PASSAGE_KEYS = frozenset(PASSAGE_NAMES)
_NO_SCORE = (None, "", math.inf, -math.inf)
_GOLD_KEYS = frozenset(GOLD_NAMES)


def passages(items: list[Any]) -> list[Passage]:
    return [_passage(item) for item in items]


def _passage(item: Any) -> Passage:
    if type(item) is str:
        return Passage(text=item)
    if type(item) is not dict:
        if type(item) in (int, float):
            return Passage(id=identifier(item))
        raise expected('a passage: text, or {"id": ..., "text": ...}', item)
    get = (item if item.keys() <= _PASSAGE_KEYS else _in_passage_names(item)).get
    own, body, doc, score, url, title, rank = map(get, ("id", "text", "doc", "score", "url", "title", "rank"))
    own = None if own is None or own == "" else identifier(own)
    doc = None if doc is None or doc == "" else identifier(doc)
    start, end = get("start"), get("end")
    if own is None and body is None and doc is None and url is None and not _is_only_described(item):
        raise BadValue(f'a passage needs an "id" or a "text", but this one has the keys {shown(list(item))}')
    body = body if body is None or type(body) is str else text(body)
    start, end = _span(start, end) if (start is None) == (end is None) else _completed(start, end, body)
    return Passage(
        own,
        body,
        doc,
        start,
        end,
        None if score in _NO_SCORE else number(score),
        None if url is None else text(url),
        None if title is None else text(title),
        rank if type(rank) is int else None,
    )


def _is_only_described(item: Json) -> bool:
    """A title or a score alone still holds a rank. Beside an unknown key, that key may be the text."""
    return item.keys() <= _PASSAGE_KEYS and any(value is not None for value in item.values())


def _completed(start: Any, end: Any, body: str | None) -> tuple[int | None, int | None]:
    """A passage's span from one of its ends, where its text gives the length."""
    if body is None:
        return None, None
    first = count(end) - len(body) if start is None else count(start)
    return (first, first + len(body)) if first >= 0 else (None, None)


def _in_passage_names(item: Json) -> Json:
    fields = {field: item[key] for field, key in _keys_by_field("passage", tuple(item)).items()}
    if "doc" not in item and fields.get("id") is None:
        fields["id"] = fields.get("doc")  # RAGChecker names a passage by `doc_id` alone
    if fields.get("id") is None and fields.get("doc") is None and type(item.get("source")) is str:
        fields["doc"] = item["source"]
    if type(metadata := item.get("metadata")) is dict:  # a LangChain document
        for field, key in (("id", "id"), ("doc", "source"), ("title", "title"), ("url", "url")):
            if fields.get(field) is None and type(metadata.get(key)) in (str, int):
                fields[field] = metadata[key]
    return fields


@lru_cache(maxsize=256)
def _keys_by_field(kind: str, keys: tuple[str, ...]) -> dict[str, str]:
    table = GOLD_NAMES if kind == "gold item" else PASSAGE_NAMES
    found, known = columns_by_field(table, keys), spellings(table)
    for key in keys:
        field = None if fold(key) in known else misspelt(key, known)
        if field and field not in found and (kind == "gold item" or field in ("id", "text", "doc")):
            raise BadValue(f'a {kind} has the key {shown(key)}; rename it, to "{field}" if that is meant')
    return found


def without_ranks(ranking: list[Passage]) -> list[Passage]:
    """List order is rank. A passage's own may date from before a reranker or a filter."""
    for passage in ranking:
        passage.rank = None
    return ranking


def check_ranks(ranking: list[Passage], retrieved: int) -> None:
    """A saved run keeps part of a deep ranking, and gives the rank of each passage that follows a gap."""
    previous = 0
    for passage in ranking:
        rank = previous + 1 if passage.rank is None else passage.rank
        if not previous < rank <= retrieved:
            raise BadValue(
                f'"retrieved" is {retrieved}, but a passage has rank {rank}, after rank {previous}. '
                "List the passages in order, or set the column aside with --map metadata=retrieved"
            )
        previous = rank


def _span(start: Any, end: Any) -> tuple[int | None, int | None]:
    if start is end is None or (type(start) is type(end) is int and 0 <= start <= end < 2**31):
        return start, end
    if start is None or end is None:
        raise BadValue('a span needs both "start" and "end"')
    start, end = count(start), count(end)
    if end < start:
        raise BadValue(f'a span ends at {end}, before its start at {start}; "end" is an offset, not a length')
    return start, end


def with_ids(ranking: list[Passage] | None, ids: list[str]) -> list[Passage]:
    """Join a column of ids to the column of their texts."""
    if not ranking:
        return [Passage(id=one) for one in ids]
    if len(ranking) != len(ids):
        raise BadValue(f"{len(ids)} ids for {len(ranking)} passages; give one id for each passage")
    for passage, one in zip(ranking, ids, strict=True):
        passage.id = one
    return ranking


def gold(items: list[Any]) -> list[Gold]:
    """Each piece of evidence once, so that a label given twice does not count twice."""
    unique: dict[tuple[Any, ...], Gold] = {}
    for item in items:
        for label in _gold_items(item):
            first = unique.setdefault((label.id, label.start, label.end, label.quote), label)
            if first.grade != label.grade:
                name = shown(label.id or label.quote)
                raise BadValue(f"{name} has two grades, {first.grade} and {label.grade}; keep one")
    return list(unique.values())


def gold_quotes(items: list[Any]) -> list[Gold]:
    # Ragas puts a mark of its own before each passage of a generated multi-hop question.
    quotes = (re.sub(r"^<\d+-hop>\s*", "", text(item)) for item in items)
    return gold([{"quote": quote} for quote in quotes if quote.strip()])


def _gold_items(item: Any) -> list[Gold]:
    if type(item) is not dict:
        return [Gold(identifier(item))]
    keys = None if item.keys() <= _GOLD_KEYS else _keys_by_field("gold item", tuple(item))
    if keys == {} and all(type(grade) in (int, float) for grade in item.values()):
        return [Gold(identifier(name), _grade(grade)) for name, grade in item.items()]
    get = (item if keys is None else {field: item[key] for field, key in keys.items()}).get
    label = Gold(
        id=None if (value := get("id")) is None else identifier(value),
        grade=1 if (value := get("grade")) is None else _grade(value),
        quote=None if (value := get("quote")) is None else text(value),
    )
    label.start, label.end = _span(get("start"), get("end"))
    if label.start is not None:
        if label.id is None:
            raise BadValue('a span needs the "id" of its document')
        if label.start == label.end:
            raise BadValue(
                f'the span from {label.start} to {label.end} is empty; "end" is one past its last character'
            )
    if label.quote is not None and not label.quote.strip():
        raise BadValue("a quote is empty; give its text, or only the id")
    if label.id is None and label.quote is None:
        raise BadValue(
            f'a gold item needs an "id" or a "quote", but this one has the keys {shown(list(item))}'
        )
    return [label]


def _grade(value: Any) -> int:
    # As in TREC, a negative grade is no gain.
    return max(0, whole(value))
