"""What a retriever is built from."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from ragbench.cache import digest
from ragbench.errors import RagbenchError
from ragbench.model import Corpus, Passage
from ragbench.retrieval.chunkers import ChunkerSettings
from ragbench.retrieval.chunks import Chunks, chunk_corpus
from ragbench.retrieval.documents import hash_corpus, with_text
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
        content, _ = once(("corpus hash", id(corpus)), lambda: (hash_corpus(corpus), corpus))
        key = digest("chunks", content, self.chunker and dict(self.chunker), self.titles)
        return once(key, lambda: chunk_corpus(corpus, content, self.chunker, self.titles, self.workspace))

    def passage(self, item: Item, score: float | None) -> Passage:
        if isinstance(item, int):
            return self.chunks.passage(item, score)
        return with_text(replace(item, score=score), self.corpus or {})

    def key(self, item: Item) -> Hashable:
        """Equal for two retrievers' results when they are the same passage."""
        if isinstance(item, int):
            return self.chunks.id(item)
        passage = self.passage(item, None)
        if passage.id is None and passage.doc is None:  # a bare string may be another retriever's id
            return passage.text
        if passage.id is None:
            return passage.doc, passage.start, passage.end, passage.text
        # A document's id may stand on each of its chunks.
        document = (self.corpus or {}).get(passage.id)
        is_part = document and passage.text and passage.text.strip() != document.text.strip()
        return (passage.id, passage.text) if is_part else passage.id
