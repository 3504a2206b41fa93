"""The names by which an answer can cite the passages of a window."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from urllib.parse import unquote

from ragbench.model import Passage
from ragbench.text.words import fold

_FILE_ENDING = re.compile(r"\.(?:pdf|md|txt|html?|docx?|csv|json|xlsx?|pptx?|rst)$")
_OWN_LABEL = re.compile(r"(?im)^(?:\[(\d{1,3})\]|\[?(?:passage|source|document) (\d{1,3})[\]:])")
_TRACKING = re.compile(r"[?&]utm_\w+=[^&]*")


def is_url(target: str) -> bool:
    return target.lower().startswith(("http://", "https://", "www."))


def name_key(name: str) -> str:
    """One form for each name. A URL loses its scheme, "www.", fragment, tracking and last slash."""
    key = fold(name.strip())
    if not is_url(key):
        return key
    address = re.sub(r"^(?:https?://)?(?:www\.)?", "", key).partition("#")[0]
    return fold(unquote(_TRACKING.sub("", address))).rstrip("/")


def _shape(name: str) -> str:
    """ "faq-17" and "faq-204" have one shape."""
    if re.fullmatch(r"[0-9a-f-]{8,}", name):
        return "hex"
    return re.sub(r"a(?:[-_/ ]a)+", "a-a", re.sub(r"\d+", "0", re.sub(r"[^\W\d_]+", "a", name)))


class Window:
    def __init__(self, passages: Sequence[Passage], base: int) -> None:
        self.passages, self.base = passages, base

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        names: dict[str, list[int]] = {}
        for index, passage in enumerate(self.passages):
            for name in dict.fromkeys(_names(passage)):
                names.setdefault(name, []).append(index)
        return names

    @cached_property
    def ids(self) -> list[str]:
        return list(
            dict.fromkeys(name for passage in self.passages for name in (passage.id, passage.doc) if name)
        )

    @cached_property
    def urls(self) -> list[str]:
        return [
            name
            for passage in self.passages
            for name in (passage.url, passage.id, passage.doc)
            if name and is_url(name)
        ]

    @cached_property
    def _shapes(self) -> set[str]:
        return {_shape(fold(name)) for name in self.ids}

    def named(self, name: str) -> list[int]:
        """The passages with this id, document, URL or title."""
        return self._by_name.get(name_key(name), []) if name else []

    def numbered(self, number: int) -> list[int]:
        """The passage with this number for an id, then the one at this position."""
        by_id = [
            index for index, passage in enumerate(self.passages) if str(number) in (passage.id, passage.doc)
        ]
        position = number - self.base
        is_inside = 0 <= position < len(self.passages) and position not in by_id
        return [*by_id, position] if is_inside else by_id or self._by_label.get(number, [])

    @cached_property
    def _by_label(self) -> dict[int, list[int]]:
        """Contexts recorded as the prompt had them begin with their own numbers, and may hold several."""
        return {
            int(label[1] or label[2]): [index]
            for index, passage in enumerate(self.passages)
            if _OWN_LABEL.match(passage.text or "")
            for label in _OWN_LABEL.finditer(passage.text or "")
        }

    def described(self, words: str) -> list[int]:
        """The passages whose title or text has these words, as in "(Source: World Bank)"."""
        return [
            index
            for index, passage in enumerate(self.passages)
            if words.lower() in (passage.title or "").lower() or words in (passage.text or "")
        ]

    @property
    def has_titles(self) -> bool:
        return any(" " in name or is_file_name(name) for name in self.ids) or any(
            passage.title for passage in self.passages
        )

    @property
    def may_know_urls(self) -> bool:
        """False for a window of bare ids, in which a link could be to anything."""
        return bool(self.urls) or all(passage.text is not None for passage in self.passages)

    def mentioning(self, address: str) -> list[int]:
        """The passages that spell out this address or, for a whole site, that come from it."""
        key = name_key(address)
        whole = re.compile(re.escape(key) + (r"(?![\w-]|/[\w-])" if "/" in key else r"(?![\w-])"))
        return [
            index
            for index, passage in enumerate(self.passages)
            if whole.search(f"{name_key(passage.url or '')} {(passage.text or '').lower()}")
            or f"{address} " in f"{passage.text} "
        ]

    def has_ids_like(self, name: str) -> bool:
        return _shape(fold(name)) in self._shapes

    def holding(self, words: str) -> int | None:
        """The first passage whose text has these words."""
        return next(
            (index for index, passage in enumerate(self.passages) if words in (passage.text or "")), None
        )


def is_file_name(name: str) -> bool:
    return bool(_FILE_ENDING.search(name.lower()))


def _names(passage: Passage) -> Iterator[str]:
    # A context given as a bare string may be an id.
    own = passage.id or (passage.text if len(passage.text or "") <= 100 else None)
    for name in filter(None, (own, passage.doc, passage.url, passage.title)):
        key = name_key(name)
        yield key
        # A file is also cited without its folder, its ending or its chunk number.
        file = key.partition("#")[0]
        if is_file_name(file):
            short = file.rpartition("/")[2]
            stem = _FILE_ENDING.sub("", short)
            yield from (file, short, _FILE_ENDING.sub("", file), stem, re.sub("[-_]", " ", stem))
