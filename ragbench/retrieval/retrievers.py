"""The table of retrievers, and the one that is made of others."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from ragbench.model import Query
from ragbench.retrieval.bm25 import Bm25, Bm25Okapi
from ragbench.retrieval.dense import Dense
from ragbench.retrieval.fusion import Points, fuse, reciprocal_ranks, scaled_scores
from ragbench.retrieval.outside import Http, Python, Recorded
from ragbench.retrieval.ranking import Ranking, Retriever
from ragbench.retrieval.source import Source
from ragbench.settings import Settings, with_type


def _default_pair() -> list[RetrieverSettings]:
    return [Bm25(), Dense()]


class Hybrid(Settings):
    """Fuses the rankings of any retrievers."""

    type: Literal["hybrid"] = "hybrid"
    retrievers: list[RetrieverSettings] = Field(
        default_factory=_default_pair, min_length=2, description="By default bm25 and dense."
    )
    fusion: Literal["rrf", "weighted"] = Field(
        "rrf", description="Add reciprocal ranks, or scores scaled from 0 to 1 within each ranking."
    )
    weights: list[Annotated[float, Field(ge=0)]] | None = Field(None, description="One for each retriever.")
    rrf_k: float = Field(60, ge=0, description="Added to each rank. The larger, the less the top counts.")
    depth: int = Field(
        100, ge=1, le=10**9, description="How many passages each retriever is asked for, at least."
    )

    @field_validator("retrievers", mode="before")
    @classmethod
    def _allow_short_forms(cls, given: Any) -> Any:
        return [with_type(part, "bm25") for part in given] if isinstance(given, list) else given

    @model_validator(mode="after")
    def _one_weight_each(self) -> Self:
        if self.weights is not None and (len(self.weights) != len(self.retrievers) or not any(self.weights)):
            raise ValueError(
                f"weights needs {len(self.retrievers)} numbers, one for each retriever, not all 0"
            )
        return self

    def retriever(self, source: Source) -> Retriever:
        given = self.weights or [1.0] * len(self.retrievers)
        parts = [
            each.retriever(source) for each, weight in zip(self.retrievers, given, strict=True) if weight
        ]
        weights = [weight for weight in given if weight]
        points: Points = partial(reciprocal_ranks, self.rrf_k) if self.fusion == "rrf" else scaled_scores

        def rank(queries: Sequence[Query], depth: int) -> list[Ranking]:
            found = [part.rank(queries, max(depth, self.depth)) for part in parts]
            return [fuse(each, weights, points, source.key).top(depth) for each in zip(*found, strict=True)]

        return Retriever(
            rank,
            lambda: {"retrievers": [part.identity() for part in parts]},
            any(part.reads_chunks for part in parts),
            contents if all(contents := [part.content for part in parts]) else None,
        )


RetrieverSettings = Annotated[
    Bm25 | Bm25Okapi | Dense | Hybrid | Recorded | Python | Http, Field(discriminator="type")
]
