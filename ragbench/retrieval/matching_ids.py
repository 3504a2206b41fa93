"""Matching passages to labels that name a document or a passage by id."""

from collections.abc import Iterator

from ragbench.model import Passage, Row


def ranked(passages: list[Passage] | None) -> Iterator[tuple[int, Passage]]:
    """Each passage with its rank: its own, where the list has gaps, or else the next one."""
    rank = 0
    for passage in passages or []:
        rank = passage.rank or rank + 1
        yield rank, passage


def names_of(passage: Passage) -> tuple[str | None, str | None]:
    """The ids that a label may use for it. A bare string is text, and also an id."""
    return passage.text if passage.id is None else passage.id, passage.doc


def credited_passages(row: Row) -> tuple[dict[str, int], list[int]]:
    """The first rank of each labelled id, whatever its grade, and the ranks of the relevant passages.

    A passage that comes again keeps its place in the window and earns nothing. Another chunk of a gold
    document is relevant, although the document is credited once.
    """
    grades: dict[str | None, int] = {}
    for item in row.gold:
        if item.by_id:
            grades[item.id] = max(item.grade, grades.get(item.id, item.grade))
    first: dict[str, int] = {}
    relevant: dict[object, int] = {}
    for rank, passage in ranked(row.contexts):
        if passage.id is not None and passage.id not in grades and passage.doc not in grades:
            continue
        for name in names_of(passage):
            if name is not None and name in grades:
                first.setdefault(name, rank)
                if grades[name] > 0:
                    relevant.setdefault(identity(passage), rank)
    return first, list(relevant.values())


def identity(passage: Passage) -> tuple[object, ...]:
    """Equal for two copies of one passage. Chunks that all carry their document's id differ by text."""
    return passage.id, passage.doc, passage.start, passage.end, passage.text
