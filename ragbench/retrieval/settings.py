"""The `retrieval` block of the config."""

from pydantic import Field

from ragbench.retrieval.bm25 import Bm25
from ragbench.retrieval.chunkers import ChunkerSettings
from ragbench.retrieval.reranker import RerankerSettings
from ragbench.retrieval.retrievers import RetrieverSettings
from ragbench.retrieval.source import Precision
from ragbench.settings import Settings


class RetrievalSettings(Settings):
    chunker: ChunkerSettings | None = Field(None, description="Omit it to keep documents whole.")
    retriever: RetrieverSettings = Field(default_factory=Bm25)
    reranker: RerankerSettings | None = Field(None, description="A cross-encoder for the top passages.")
    titles: bool = Field(True, description="Search each chunk with its document's title in front.")
    precision: Precision | None = Field(
        None, description="Of local embedders and rerankers. By default full in a run, fastest in a sweep."
    )
    k: int = Field(5, ge=1, le=10**9, description="How many passages the window holds.")
    budget: int | None = Field(
        None, ge=1, le=10**9, description="The window's size in characters, in place of k."
    )
    cut_last: bool = Field(False, description="Fill the budget exactly, by cutting the last passage short.")
    depth: int | None = Field(
        None,
        ge=1,
        le=10**9,
        description="Passages to retrieve. By default the largest of k, 10 and any cut-off.",
    )
    metrics: list[str] | None = Field(None, description="The measures to report, such as recall@5.")
