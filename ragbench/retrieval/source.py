"""What a retriever is built from."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from ragbench.cache import digest
from ragbench.errors import RagbenchError
from ragbench.model import Corpus, Passage
from ragbench.retrieval.chunkers import ChunkerSettings
from ragbench.retrieval.chunks import Chunks, chunk_corpus, corpus_hash
from ragbench.retrieval.ranking import Item
from ragbench.workspace import Workspace

Precision = Literal["full", "fastest", "bfloat16", "int8"]


@dataclass(frozen=True)
class Source:
    workspace: Workspace
    corpus: Corpus | None
    chunker: ChunkerSettings | None
    titles: bool
    precision: Precision

    def require_corpus(self, retriever: str) -> None:
        if not self.corpus:
            problem = "is empty" if self.corpus is not None else "is not given"
            raise RagbenchError(
                f"The {retriever} retriever searches the corpus, which {problem}. "
                "Set `corpus` to a file or a folder of documents."
            )

    @cached_property
    def chunks(self) -> Chunks:
        corpus, once = self.corpus or {}, self.workspace.once
        # The corpus is kept beside its hash, so that no other object can take its id.
        content, _ = once(("corpus hash", id(corpus)), lambda: (corpus_hash(corpus), corpus))
        key = digest("chunks", content, self.chunker and dict(self.chunker), self.titles)
        return once(key, lambda: chunk_corpus(corpus, content, self.chunker, self.titles, self.workspace))

    def passage(self, item: Item, score: float | None) -> Passage:
        if isinstance(item, int):
            return self.chunks.passage(item, score)
        passage = replace(item, score=score)
        document = (self.corpus or {}).get(item.doc or item.id or "")
        # An id alone, or a document with offsets, names text that the corpus holds.
        if document and item.text is None and (item.start is not None or item.id in (None, document.id)):
            passage.text = document.text[item.start : item.end]
            passage.doc, passage.start = document.id, item.start or 0
            passage.end = passage.start + len(passage.text)
            passage.title, passage.url = item.title or document.title, item.url or document.url
        return passage

    def key(self, item: Item) -> Hashable:
        """Equal for two retrievers' results when they are the same passage."""
        if isinstance(item, int):
            return self.chunks.id(item)
        if item.start is None and (name := item.id or (item.text is None and item.doc)):
            return name
        return item.id or (item.doc, item.start, item.end, item.text)
