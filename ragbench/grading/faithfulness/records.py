"""Passages that are JSON, as tools and databases return them."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import orjson

from ragbench.text.words import content_words

_KEY_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|_")
_WORDED_FLAGS = {"yes": True, "true": True, "no": False, "false": False}


@dataclass(frozen=True, slots=True)
class Flag:
    """A field that holds true, false or null. `words` are those of its key that no other key has."""

    words: list[str]
    value: bool | None


def read_record(text: str) -> tuple[list[str], list[Flag]] | None:
    """A line of plain words for each field, and the flags among them; None for any other text."""
    if text.lstrip()[:1] not in ("{", "["):
        return None
    try:
        fields = list(_fields(orjson.loads(text)))
    except orjson.JSONDecodeError:
        return None
    shared = Counter(word for key in {key for key, _ in fields} for word in set(content_words(key)))
    lines = []
    values: dict[str, set[Any]] = {}
    for key, written in fields:
        value = _WORDED_FLAGS.get(written, written)
        is_flag = value is None or isinstance(value, bool)
        lines.append(key if is_flag else f"{key}: {value}")
        values.setdefault(key, set()).add(value if is_flag else "")
    # Where the items of a list differ on a field, a claim may be about any of them.
    flags = [
        Flag([word for word in words if shared[word] == 1] or words, held.pop())
        for key, held in values.items()
        if len(held) == 1 and "" not in held and (words := content_words(key))
    ]
    return lines, flags


def _fields(record: Any) -> Iterator[tuple[str, Any]]:
    """Each key in plain words, with its value. A key that holds further fields comes with no text."""
    pending = [("", record)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, dict):
            pending += [(_KEY_BREAK.sub(" ", name), item) for name, item in reversed(value.items())]
        elif isinstance(value, list):
            pending += [(key, item) for item in reversed(value)]
        yield key, "" if isinstance(value, dict | list) else value
