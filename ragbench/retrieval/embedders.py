"""Texts to vectors, by a local model or an endpoint. Each text is embedded once, and cached by content."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import batched
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from ragbench.llm.settings import EmbeddingEndpoint
from ragbench.model import Json
from ragbench.retrieval.models.settings import LocalModelSettings
from ragbench.retrieval.ranking import milliseconds_since
from ragbench.workspace import Workspace

if TYPE_CHECKING:
    import numpy as np

    from ragbench.llm.embeddings import EmbeddingClient
    from ragbench.llm.model_files import ModelFiles
    from ragbench.retrieval.models.cached import Inputs, Outputs
    from ragbench.retrieval.models.output import Input, Output

Kind = Literal["query", "passage"]


@dataclass(frozen=True, slots=True)
class Embedder:
    # Takes the kind of text, its prompt and the texts.
    compute: Callable[[str, str, Iterable[Input]], Iterable[Output]]
    prompts: dict[Kind, str]
    similarity: str
    identity: Json
    workspace: Workspace
    # In a dry run, an endpoint is not asked.
    placeholders: bool = False

    def embed(self, texts: Inputs, kind: Kind) -> np.ndarray:
        """One float32 row for each text."""
        return self.outputs(texts, kind).values

    def outputs(self, texts: Inputs, kind: Kind) -> Outputs:
        from ragbench.retrieval.models.cached import cached_outputs

        compute = partial(self.compute, kind, self.prompts[kind])
        model = (self.identity, kind, self.prompts[kind])
        return cached_outputs(
            "embeddings", model, texts, compute, self.workspace, placeholders=self.placeholders
        )


class EmbedderSettings(LocalModelSettings):
    model: str = Field(
        "sentence-transformers/all-MiniLM-L6-v2",
        min_length=1,
        description="A sentence-transformers model, by Hugging Face name or folder.",
    )
    endpoint: EmbeddingEndpoint | None = Field(None, description="An endpoint to ask, in place of `model`.")
    query_prompt: str | None = Field(None, description="Put before each query. Default: the model's own.")
    passage_prompt: str | None = Field(None, description="Put before each passage. Default: the model's own.")

    def build(self, workspace: Workspace, precision: str = "full") -> Embedder:
        if self.endpoint:
            identity = self.endpoint.model_dump(include={"model", "revision", "params"}) | {
                "url": self.endpoint.url
            }
            ask = partial(_ask, self.endpoint.connect(workspace))
            return Embedder(ask, self._prompts("", ""), "cosine", identity, workspace, workspace.dry_run)

        from ragbench.retrieval.models.local import open_model

        model = open_model(self, "embed", precision, workspace)
        similarity = model.files.json("config_sentence_transformers.json").get("similarity_fn_name")
        prompts = self._prompts(*_own_prompts(model.files))
        return Embedder(
            partial(model.run, workspace), prompts, similarity or "cosine", model.identity, workspace
        )

    def _prompts(self, query: str, passage: str) -> dict[Kind, str]:
        return {
            "query": query if self.query_prompt is None else self.query_prompt,
            "passage": passage if self.passage_prompt is None else self.passage_prompt,
        }


def _own_prompts(files: ModelFiles) -> tuple[str, str]:
    config = files.json("config_sentence_transformers.json")
    prompts = {name: prompt for name, prompt in (config.get("prompts") or {}).items() if prompt}
    # The E5 models were trained with these, and their files do not say so.
    if not prompts and re.search(r"\be5-(small|base|large)(?!.*instruct)", files.name.lower()):
        return "query: ", "passage: "
    default = prompts.get(config.get("default_prompt_name"), "")
    passage = next((prompts[name] for name in ("document", "passage", "corpus") if name in prompts), default)
    return prompts.get("query", default), passage


def _ask(client: EmbeddingClient, kind: str, prompt: str, texts: Iterable[Input]) -> Iterator[Output]:
    import numpy as np

    from ragbench.retrieval.models.output import Output

    for batch in batched(texts, client.endpoint.batch_size * client.endpoint.concurrency * 16):
        began, round_trip = time.perf_counter(), 0.0
        for vector in client.embed([f"{prompt}{text}" for text in batch]):
            round_trip = round_trip or milliseconds_since(began)
            yield Output(np.array(vector, np.float32), False, round_trip)
