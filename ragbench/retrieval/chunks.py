"""A corpus as chunks: three columns of numbers. A chunk's text is cut from its document when it is needed."""

import hashlib
from array import array
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from typing import Any

from ragbench.cache import digest
from ragbench.errors import RagbenchError
from ragbench.model import Corpus, Document, Passage
from ragbench.progress import track
from ragbench.retrieval.chunkers import ChunkerSettings, PythonChunker, Span, Split, TokenChunker
from ragbench.retrieval.reuse import code_version
from ragbench.workspace import Workspace


class Chunks:
    """Indexing gives the text that a chunk is searched by."""

    def __init__(self, corpus: Corpus, corpus_hash: str | None, table: array, titles: bool) -> None:
        self._documents = list(corpus.values())
        self._owners, self._starts, self._ends = table[0::3], table[1::3], table[2::3]
        self._titles = titles
        self._indexes: dict[Hashable, Any] = {}
        self.fingerprint = digest(corpus_hash, hashlib.sha256(table).hexdigest(), titles)

    def __len__(self) -> int:
        return len(self._owners)

    def __getitem__(self, row: int) -> str:
        document = self._documents[self._owners[row]]
        text = document.text[self._starts[row] : self._ends[row]]
        return titled(document.title, text) if self._titles else text

    def __iter__(self) -> Iterator[str]:
        return map(self.__getitem__, range(len(self)))

    def index[T](self, key: Hashable, build: Callable[[], T]) -> T:
        """Something large that is built from these chunks, and shared until `drop_indexes`."""
        if key not in self._indexes:
            self._indexes[key] = build()
        return self._indexes[key]

    def drop_indexes(self) -> None:
        self._indexes.clear()

    def id(self, row: int) -> str:
        """`doc#0`, `doc#1`..., or the document's own id for a chunk that holds all of it."""
        document, rows = self._documents[self._owners[row]], self._rows_of(self._owners[row])
        if (
            len(rows) == 1
            and not (document.text[: self._starts[row]] + document.text[self._ends[row] :]).strip()
        ):
            return document.id
        marks = "#"
        # A label that names the document "faq#1" must not be met by the second chunk of "faq".
        while (name := f"{document.id}{marks}{row - rows.start}") in self._numbers:
            marks += "#"
        return name

    def passage(self, row: int, score: float | None) -> Passage:
        document, start, end = self._documents[self._owners[row]], self._starts[row], self._ends[row]
        text = document.text[start:end]
        return Passage(self.id(row), text, document.id, start, end, score, document.url, document.title)

    def spans(self, doc_id: str) -> list[Span] | None:
        if doc_id not in self._numbers:
            return None
        return [(self._starts[row], self._ends[row]) for row in self._rows_of(self._numbers[doc_id])]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {document.id: number for number, document in enumerate(self._documents)}

    def _rows_of(self, owner: int) -> range:
        return range(bisect_left(self._owners, owner), bisect_left(self._owners, owner + 1))


def titled(title: str | None, text: str) -> str:
    return f"{title} {text}" if title else text


def chunk_corpus(
    corpus: Corpus, content: str | None, chunker: ChunkerSettings | None, titles: bool, workspace: Workspace
) -> Chunks:
    """`content` is the corpus's hash."""
    if chunker is None:
        table = _table(corpus, lambda document: [(0, len(document.text))])
    elif isinstance(chunker, PythonChunker):  # its code can change unseen, so it is never cached
        table = _table(corpus, chunker.build(workspace))
    else:
        tokenizer = chunker.definition(workspace) if isinstance(chunker, TokenChunker) else None
        key = f"chunking:{digest(code_version(), content, chunker.model_dump(), tokenizer)}"
        saved = workspace.cache.get(key)
        table = array("I", saved) if saved else _table(corpus, chunker.build(workspace))
        workspace.count("chunkings", reused=bool(saved), computed=not saved)
        if not saved:
            workspace.cache.put(key, table.tobytes())
    if not table:
        raise RagbenchError(
            "The corpus holds no text to search. Check `corpus`, and the chunker if it is yours."
        )
    return Chunks(corpus, content, table, titles)


def _table(corpus: Corpus, split: Split) -> array:
    """Each chunk's document number, start and end."""
    table = array("I")
    for number, document in enumerate(track(corpus.values(), "Chunking", len(corpus))):
        for span in split(document) if document.text.strip() else _title_alone(document):
            table.extend((number, *span))
    return table


def _title_alone(document: Document) -> list[Span]:
    return [(0, 0)] if document.title else []
