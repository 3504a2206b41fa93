"""Retrieval by embeddings."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, field_validator

from ragbench.cache import digest
from ragbench.errors import RagbenchError
from ragbench.model import Json, Query
from ragbench.retrieval.embedders import EmbedderSettings, Kind
from ragbench.retrieval.ranking import Ranking, Retriever, milliseconds_since
from ragbench.retrieval.reuse import cached_ranker, remembered
from ragbench.retrieval.source import Source
from ragbench.settings import Settings

if TYPE_CHECKING:
    from ragbench.retrieval.models.cached import Inputs, Outputs
    from ragbench.retrieval.vector_index import VectorIndex

_LOSS_QUERIES = 200


class ExactIndex(Settings):
    type: Literal["exact"] = "exact"


class HnswIndex(Settings):
    type: Literal["hnsw"] = "hnsw"
    m: int = Field(32, ge=2, le=1024, description="Links from each vector.")
    ef_construction: int = Field(40, ge=1, le=100_000, description="Candidates kept while building.")
    ef_search: int = Field(
        64, ge=1, le=100_000, description="Candidates kept while searching; at least depth."
    )


class IvfIndex(Settings):
    type: Literal["ivf"] = "ivf"
    nlist: int | None = Field(None, ge=1, description="Clusters. Default: the root of the number of chunks.")
    nprobe: int = Field(8, ge=1, le=10**6, description="Clusters searched for each query.")


IndexSettings = Annotated[ExactIndex | HnswIndex | IvfIndex, Field(discriminator="type")]


class Dense(EmbedderSettings):
    """Ranks chunks by the similarity of their embeddings to the question's."""

    type: Literal["dense"] = "dense"
    similarity: Literal["cosine", "dot"] | None = Field(None, description="Default: the model's own.")
    index: IndexSettings = Field(
        default_factory=ExactIndex, description="The report gives what an approximate index loses."
    )

    @field_validator("index", mode="before")
    @classmethod
    def _allow_a_bare_type(cls, given: Any) -> Any:
        return {"type": given} if isinstance(given, str) else given

    def retriever(self, source: Source) -> Retriever:
        source.require_corpus(self.type)
        search = _DenseSearch(self, source)
        return Retriever(search.rank, search.identity.copy, content=search.key)


class _DenseSearch:
    def __init__(self, settings: Dense, source: Source) -> None:
        self._workspace, self._index = source.workspace, settings.index
        self._embedder = embedder = settings.build(source.workspace, source.precision)
        self._chunks = source.chunks
        self._name = settings.endpoint.model if settings.endpoint else settings.model
        self._similarity = settings.similarity or embedder.similarity
        if self._similarity not in ("cosine", "dot"):
            raise RagbenchError(
                f'"{self._name}" compares by {self._similarity}. Set similarity to cosine or dot.'
            )
        if isinstance(self._index, IvfIndex) and (self._index.nlist or 0) > len(self._chunks):
            raise RagbenchError(
                f"index.nlist is {self._index.nlist}, but there are {len(self._chunks)} chunks."
            )
        model = {**embedder.identity, "prompts": embedder.prompts, "similarity": self._similarity}
        self.identity: Json = {"model": self._name, **model}
        self._vectors_key = digest("vectors", self._chunks.fingerprint, model)
        self.key = (self._vectors_key, self._index.model_dump())
        self._cached = cached_ranker(self._workspace, self.key, self._rank, exact=self._index.type == "exact")

    def rank(self, queries: Sequence[Query], depth: int) -> list[Ranking]:
        rankings = self._cached(queries, depth)
        if queries and "chunks_cut" not in self.identity and not self._embedder.placeholders:
            self._report_cuts()
            if self._index.type != "exact":
                self._report_loss([query.question for query in queries[:_LOSS_QUERIES]], depth)
        return rankings

    def _rank(self, questions: list[str], depth: int) -> list[Ranking]:
        from ragbench.retrieval.models.cached import check_width

        index, queries = self._vector_index(), self._embed(questions, "query")
        check_width(len(queries.values[0]), self._passages().values)
        began = time.perf_counter()
        found = index.search(queries.values, depth, self._breadth)
        share = milliseconds_since(began) / len(questions)
        return [
            Ranking(rows.tolist(), scores.round(6).tolist(), float(embedding) + share)
            for (rows, scores), embedding in zip(found, queries.milliseconds, strict=True)
        ]

    @property
    def _breadth(self) -> int | None:
        return getattr(self._index, "ef_search", None) or getattr(self._index, "nprobe", None)

    def _embed(self, texts: Inputs, kind: Kind) -> Outputs:
        from ragbench.retrieval.vector_index import normalise

        outputs = self._embedder.outputs(texts, kind)
        if self._similarity == "cosine":
            normalise(outputs.values)
        return outputs

    def _passages(self) -> Outputs:
        return self._chunks.index(self._vectors_key, lambda: self._embed(self._chunks, "passage"))

    def _vector_index(self) -> VectorIndex:
        from ragbench.retrieval.vector_index import VectorIndex

        shape: dict[str, Any] = self._index.model_dump(exclude={"ef_search", "nprobe"})
        return self._chunks.index(
            digest(self._vectors_key, shape), lambda: VectorIndex(self._passages().values, **shape)
        )

    def _report_cuts(self) -> None:
        cut = remembered(self._workspace, (self._vectors_key, "cut"), lambda: int(self._passages().cut.sum()))
        self.identity |= {"chunks": len(self._chunks), "chunks_cut": cut}
        if cut:
            self._workspace.note(
                f"{self._name} cut {cut:,} of {len(self._chunks):,} chunks short (truncated at its token "
                "limit), so their ends were not searched. Smaller chunks avoid that."
            )

    def _report_loss(self, questions: list[str], depth: int) -> None:
        def measure() -> float:
            index, queries = self._vector_index(), self._embed(questions, "query").values
            pairs = zip(
                index.search(queries, depth, self._breadth), index.search(queries, depth, None), strict=True
            )
            # By score, so that another of two equal chunks is no loss.
            shares = [(got[:10] >= best[:10][-1]).sum() / len(best[:10]) for (_, got), (_, best) in pairs]
            return float(sum(shares) / len(shares))

        kept = remembered(self._workspace, (self.key, questions, depth), measure)
        self.identity["recall_against_exact"] = round(kept, 4)
        self._workspace.note(
            f"The {self._index.type.upper()} index found {kept:.1%} of the top {min(depth, 10)} that exact "
            f"search finds, on {len(questions)} questions."
        )
