"""Keyword retrievers: Lucene's BM25, and rank-bm25's Okapi variant."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from ragbench.model import Json
from ragbench.progress import track
from ragbench.retrieval.languages import language_name, may_be_english
from ragbench.retrieval.ranking import Ranking, Retriever, milliseconds_since
from ragbench.retrieval.reuse import cached_ranker
from ragbench.retrieval.source import Source
from ragbench.retrieval.terms import Analyser
from ragbench.settings import Settings

if TYPE_CHECKING:
    import numpy as np

# A question's score for every chunk, and the rows of the chunks that match it.
Scorer = Callable[[str], "tuple[np.ndarray, np.ndarray]"]

_PREFIX = 5

Language = Annotated[
    str,
    BeforeValidator(lambda given: "no" if given is False else given),  # YAML reads Norwegian's code as false
    AfterValidator(language_name),
    Field(description="The stemmer, by name or ISO code, or none. Scripts without spaces need no setting."),
]
K1 = Annotated[float, Field(ge=0, le=1000, description="How much a term's repeats count.")]
B = Annotated[float, Field(ge=0, le=1, description="How much a long chunk is marked down.")]


class Bm25(Settings):
    """BM25 as Lucene scores it, with Anserini's defaults."""

    type: Literal["bm25"] = "bm25"
    language: Language | None = None
    prefix: int | None = Field(
        None,
        ge=0,
        le=100,
        description="Also match words by this many first letters. Default: 0 in English, else 5.",
    )
    k1: K1 = 0.9
    b: B = 0.4

    def retriever(self, source: Source) -> Retriever:
        source.require_corpus(self.type)
        documents = list((source.corpus or {}).values())
        sample = (document.text[:2000] for document in documents[:: 1 + len(documents) // 200])
        english = self.language == "english" if self.language else may_be_english(sample)
        prefix = (0 if english else _PREFIX) if self.prefix is None else self.prefix
        settled = {"language": "english" if english else self.language, "prefix": prefix}
        return _keyword_retriever(self.model_copy(update=settled), source, settled)

    def scorer(self, source: Source) -> Scorer:
        from ragbench.retrieval.term_index import TermIndex

        chunks, analyse = source.chunks, Analyser(self.language, self.prefix or 0)
        index = chunks.index(
            ("terms", self.language, self.prefix),
            lambda: TermIndex(track(chunks, "Indexing", len(chunks)), analyse),
        )

        def score(question: str) -> tuple[np.ndarray, np.ndarray]:
            scores = index.bm25(question, self.k1, self.b)
            return scores, (scores > 0).nonzero()[0]

        return score


class Bm25Okapi(Settings):
    """rank-bm25's BM25Okapi with its defaults, for systems that rank with it in production."""

    type: Literal["bm25-okapi"] = "bm25-okapi"
    tokens: Literal["terms", "lowercase", "whitespace"] = Field(
        "terms", description="The terms of `bm25`, or `text.lower().split()`, or `text.split()`."
    )
    language: Language = "english"
    k1: Annotated[K1, Field(gt=0)] = 1.5
    b: B = 0.75
    epsilon: float = Field(0.25, ge=0, description="The idf of very common terms, as a share of the mean.")

    def retriever(self, source: Source) -> Retriever:
        source.require_corpus(self.type)
        return _keyword_retriever(self, source, {})

    def scorer(self, source: Source) -> Scorer:
        import numpy as np
        from rank_bm25 import BM25Okapi

        splitters: dict[str, Callable[[str], list[str]]] = {
            "terms": Analyser(self.language),
            "lowercase": lambda text: text.lower().split(),
            "whitespace": str.split,
        }
        split, chunks = splitters[self.tokens], source.chunks

        def build() -> Any:
            # rank-bm25 divides by the number of terms, so a chunk with none gets one that nothing matches.
            texts = (split(text) or [""] for text in track(chunks, "Indexing", len(chunks)))
            return BM25Okapi(texts, k1=self.k1, b=self.b, epsilon=self.epsilon)

        index = chunks.index(self, build)

        def score(question: str) -> tuple[np.ndarray, np.ndarray]:
            terms = split(question)
            # Okapi's idf can be 0 or negative, so the score does not show whether a chunk matches.
            matches = [not counts.keys().isdisjoint(terms) for counts in index.doc_freqs]
            return index.get_scores(terms), np.flatnonzero(matches)

        return score


def _keyword_retriever(settings: Bm25 | Bm25Okapi, source: Source, identity: Json) -> Retriever:
    import Stemmer

    def rank(questions: list[str], depth: int) -> list[Ranking]:
        from ragbench.retrieval.term_index import best_rows

        score, rankings = settings.scorer(source), []
        for question in questions:
            began = time.perf_counter()
            scores, matches = score(question)
            rows = best_rows(scores, matches, depth)
            rounded = scores[rows].astype(float).round(6)
            rankings.append(Ranking(rows.tolist(), rounded.tolist(), milliseconds_since(began)))
        return rankings

    index = (source.chunks.fingerprint, settings.model_dump(), Stemmer.version())
    return Retriever(cached_ranker(source.workspace, index, rank), identity.copy, content=index)
