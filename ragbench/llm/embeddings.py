"""Embeddings from an OpenAI-compatible endpoint. Whoever asks for them caches them."""

from collections.abc import Iterator, Sequence
from typing import Any

from ragbench.errors import CaseError, RagbenchError
from ragbench.llm.ledger import ledger_of
from ragbench.llm.protocols import token_count
from ragbench.llm.service import Service, error_message, estimate_tokens
from ragbench.llm.settings import EmbeddingEndpoint
from ragbench.parallel import ordered_map, threads
from ragbench.workspace import Workspace

# OpenAI takes 300,000 in a request, and the estimate can be half the truth.
_BATCH_TOKENS = 120_000


class EmbeddingClient:
    def __init__(self, endpoint: EmbeddingEndpoint, workspace: Workspace) -> None:
        self.endpoint = endpoint
        self._ledger = ledger_of(workspace)
        self._service = None if workspace.dry_run else Service(endpoint, "/embeddings", workspace)

    def embed(self, texts: Sequence[str]) -> Iterator[list[float]]:
        """One vector for each text, in order, as the requests complete. A dry run gives `[1.0]` for each."""
        for vectors in ordered_map(self._request, self._batches(texts), threads(self.endpoint.concurrency)):
            yield from vectors

    def _batches(self, texts: Sequence[str]) -> Iterator[list[str]]:
        batch: list[str] = []
        tokens = 0
        for text in texts:
            size = estimate_tokens(text)
            if batch and (len(batch) == self.endpoint.batch_size or tokens + size > _BATCH_TOKENS):
                yield batch
                batch, tokens = [], 0
            batch.append(text or " ")  # OpenAI refuses an empty string
            tokens += size
        if batch:
            yield batch

    def _request(self, texts: list[str]) -> list[list[float]]:
        endpoint = self.endpoint
        estimate = {"input_tokens": sum(map(estimate_tokens, texts)), "output_tokens": 0}
        if self._service is None:
            self._ledger.charge(endpoint, estimate, estimate, None)
            return [[1.0] for _ in texts]
        body = {"model": endpoint.model, "input": texts, **endpoint.params}
        with self._ledger.reserve(endpoint, estimate):
            try:
                response = self._service.post(
                    body, estimate["input_tokens"], lambda reply: len(_vectors(reply)) == len(texts)
                )
                if not response.ok:
                    raise CaseError(f"HTTP {response.status}: {error_message(response)}")
            except CaseError as error:
                # An index with holes in it would give wrong scores, so this ends the run.
                raise RagbenchError(f'"{endpoint.model}" could not embed a batch of texts: {error}') from None
            reply = response.json()
            tokens = token_count(reply.get("usage"), "prompt_tokens")
            usage = {"input_tokens": tokens, "output_tokens": 0} if tokens else None
            self._ledger.charge(endpoint, usage, estimate, response.latency_ms)
        self._ledger.served(endpoint, reply.get("model"), [], cached=False)
        return _vectors(reply)


def _vectors(reply: Any) -> list[list[float]]:
    """In the order of their `index`; none when the reply is malformed."""
    try:
        by_index = {item.get("index", n): item["embedding"] for n, item in enumerate(reply["data"])}
        vectors = [by_index[index] for index in range(len(by_index))]
    except AttributeError, KeyError, TypeError:
        return []
    return vectors if all(isinstance(vector, list) and vector for vector in vectors) else []
