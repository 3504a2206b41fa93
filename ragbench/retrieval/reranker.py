"""A cross-encoder that puts the top of a ranking in a better order."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from pydantic import Field, model_validator

from ragbench.errors import RagbenchError
from ragbench.model import Json, Query
from ragbench.retrieval.chunks import titled
from ragbench.retrieval.models.settings import LocalModelSettings
from ragbench.retrieval.ranking import Item, Ranking
from ragbench.retrieval.source import Source


class RerankerSettings(LocalModelSettings):
    model: str = Field(
        "cross-encoder/ms-marco-MiniLM-L6-v2", min_length=1, description="A cross-encoder, by name or folder."
    )
    depth: int = Field(
        30, ge=1, le=10**9, description="How many passages it reorders. The rest follow as they were."
    )

    @model_validator(mode="before")
    @classmethod
    def _allow_a_bare_model(cls, given: Any) -> Any:
        return {"model": given} if isinstance(given, str) else given


class Reranker:
    def __init__(self, settings: RerankerSettings, source: Source) -> None:
        from ragbench.retrieval.models.local import open_model

        self.depth, self._source = settings.depth, source
        self._model = open_model(settings, "rerank", source.precision, source.workspace)
        config = self._model.files.json("config.json")
        # Any other model would be given a random scoring layer, without a word.
        scores = "".join(config.get("architectures") or []).endswith(("SequenceClassification", "CausalLM"))
        if not scores or len(config.get("id2label", [0])) != 1:
            raise RagbenchError(
                f'retrieval.reranker.model: "{settings.model}" is not a cross-encoder with one score. '
                "Use one such as cross-encoder/ms-marco-MiniLM-L6-v2."
            )
        self.identity: Json = {"model": settings.model, **self._model.identity}

    def rerank(self, queries: Sequence[Query], rankings: list[Ranking]) -> list[Ranking]:
        from ragbench.retrieval.models.cached import cached_outputs

        workspace = self._source.workspace
        pairs = [
            (query.question, self._text(item))
            for query, ranking in zip(queries, rankings, strict=True)
            for item in ranking.items[: self.depth]
        ]
        compute = partial(self._model.run, workspace, "pair", "")
        outputs = cached_outputs("reranker scores", self._model.identity, pairs, compute, workspace)
        if outputs.cut.any():
            workspace.note(
                f"{self.identity['model']} cut some passages short, so their ends were not scored."
            )
        reranked, at = [], 0
        for ranking in rankings:
            own = slice(at, at := at + min(self.depth, len(ranking.items)))
            scores = outputs.values[own].astype(float).round(6).ravel().tolist()
            reranked.append(_reordered(ranking, scores, float(outputs.milliseconds[own].sum())))
        return reranked

    def _text(self, item: Item) -> str:
        passage = self._source.passage(item, None)
        if passage.text is None:
            raise RagbenchError(
                f'The reranker needs the text of passage "{passage.id or passage.doc}". '
                "Return it from the retriever, or set a `corpus` that holds that id."
            )
        return titled(passage.title if self._source.titles else None, passage.text)


def _reordered(ranking: Ranking, scores: list[float], milliseconds: float) -> Ranking:
    """The rest keep their places and lose their scores, which are on another scale."""
    order = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)
    rest = ranking.items[len(scores) :]
    return Ranking(
        [*(ranking.items[place] for place in order), *rest],
        [*(scores[place] for place in order), *[None] * len(rest)],
        (ranking.latency_ms or 0) + milliseconds,
        ranking.error,
    )
