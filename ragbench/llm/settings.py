"""Where a model is served, and how it may be called."""

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from ragbench.errors import RagbenchError
from ragbench.model import Json
from ragbench.settings import Settings
from ragbench.workspace import Workspace

if TYPE_CHECKING:
    from ragbench.llm.chat import ChatClient
    from ragbench.llm.embeddings import EmbeddingClient

# By type: the maker's own URL, and the variable that holds its key.
_MAKERS = {
    "openai": ("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "anthropic": ("https://api.anthropic.com", "ANTHROPIC_API_KEY"),
}
_SECRET_NAME = r"(api.?key|(access|auth|api|bearer).?token|secret(.?key)?|password)$"


def written_secrets(value: Any, name: str = "") -> Iterator[str]:
    """The names, at any depth, under which a secret is written out."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from written_secrets(item, str(key))
    elif isinstance(value, list):
        for item in value:
            yield from written_secrets(item, name)
    elif isinstance(value, str) and value and "${" not in value and re.search(_SECRET_NAME, name.lower()):
        yield name


class Price(Settings):
    """What a million tokens cost, in any one currency."""

    input: float = Field(ge=0, description="A million input tokens.")
    output: float | None = Field(None, ge=0, description="A million output tokens, reasoning included.")
    cache_read: float | None = Field(None, ge=0, description="Input read from the prompt cache, if cheaper.")
    cache_write: float | None = Field(None, ge=0, description="Input written to the prompt cache, if dearer.")

    def of(self, usage: Json) -> float:
        total = usage["input_tokens"] * self.input + usage["output_tokens"] * (self.output or 0)
        for kind, price in (("cache_read_tokens", self.cache_read), ("cache_write_tokens", self.cache_write)):
            if price is not None:
                total += usage.get(kind, 0) * (price - self.input)
        return total / 1e6


class Endpoint(Settings):
    """What chat and embedding endpoints share."""

    type: Literal["openai", "anthropic"] = Field(
        "openai", description="The protocol. Azure, vLLM, Ollama and llama.cpp speak `openai`."
    )
    model: str = Field(min_length=1, description="The model's name, as the endpoint knows it.")
    base_url: str | None = Field(None, description="Such as http://localhost:8000/v1. Default: the maker's.")
    api_key_env: str | None = Field(
        None, description="The environment variable that holds the key. The maker's URL has a default."
    )
    headers_env: dict[str, str] = Field(
        {}, description="Further headers, each with the environment variable that holds its value."
    )
    revision: str | int | None = Field(
        None, description="Part of the cache key: change it when the model behind the name changes."
    )
    params: dict[str, Any] = Field({}, description="Further fields of the request, such as seed.")
    price: Price | None = Field(None, description="Without it, cost is unknown and max_cost is refused.")
    concurrency: int = Field(8, ge=1, le=1024, description="Calls in flight at once.")
    requests_per_minute: float | None = Field(None, gt=0, description="Requests are spaced to keep under it.")
    tokens_per_minute: float | None = Field(None, gt=0, description="The same, by estimated tokens.")
    timeout: float = Field(300, gt=0, le=86_400, description="Seconds to wait for one reply.")
    retries: int = Field(6, ge=0, le=100, description="Further attempts after a passing fault.")

    @field_validator("base_url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if (
            parts.username
            or parts.password
            or re.search(r"(?i)(key|token|secret|sig|password|\bcode)=", parts.query)
        ):
            raise ValueError("settings are saved with the run, so name the secret in api_key_env instead")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError(f'expected a URL such as http://localhost:8000/v1, but found "{url}"')
        return url.rstrip("/")

    # Before the check of types, whose error would show what it found.
    @field_validator("api_key_env", "headers_env", mode="before")
    @classmethod
    def _check_names(cls, value: Any) -> Any:
        for name in value.values() if isinstance(value, dict) else filter(None, [value]):
            # What was found is not shown: it may be the key itself.
            if not isinstance(name, str) or not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[a-z_]+", name):
                raise ValueError("expected the name of an environment variable, such as MY_KEY, not a key")
        return value

    @field_validator("headers_env")
    @classmethod
    def _check_headers(cls, headers: dict[str, str]) -> dict[str, str]:
        if not all(re.fullmatch(r"[A-Za-z0-9_.-]+", header) for header in headers):
            raise ValueError("expected the name of a header, such as api-key, before each variable")
        return headers

    @field_validator("params")
    @classmethod
    def _check_params(cls, params: Json) -> Json:
        named = any(re.fullmatch(r"(?i)(x-)?api.?key|authorization|(extra_)?headers", key) for key in params)
        if named or any(written_secrets(params)):
            raise ValueError("settings are saved with the run, so name secrets in api_key_env or headers_env")
        if params.get("stream"):
            raise ValueError("replies are read whole, so leave out stream")
        return params

    @property
    def url(self) -> str:
        return self.base_url or _MAKERS[self.type][0]

    @property
    def at_maker(self) -> bool:
        return urlsplit(self.url)[:2] == urlsplit(_MAKERS[self.type][0])[:2]

    def api_key(self) -> str | None:
        """The maker's key goes to the maker alone, unless the config names its variable."""
        name = self.api_key_env or (_MAKERS[self.type][1] if self.at_maker else None)
        return self.secret(name) if name else None

    def secret(self, variable: str) -> str:
        value = os.environ.get(variable, "").strip()
        if not value:
            raise RagbenchError(f'The environment variable {variable} is not set; "{self.model}" needs it.')
        if not (value.isascii() and value.isprintable()):
            raise RagbenchError(f"{variable} holds characters that no key has. Copy the key again.")
        return value


class ChatEndpoint(Endpoint):
    temperature: float | None = Field(0, ge=0, description="null leaves it to the endpoint.")
    max_tokens: int | None = Field(
        None, ge=1, description="The longest reply. Default: the endpoint's own, or 4096 for anthropic."
    )

    @field_validator("price")
    @classmethod
    def _check_price(cls, price: Price | None) -> Price | None:
        if price and price.output is None:
            raise ValueError("give the price of output too, or cost and max_cost would leave the replies out")
        return price

    @property
    def identity(self) -> Json:
        """What changes the model's replies."""
        return self.model_dump(include={"type", "model", "revision", "params", "temperature"})

    def connect(self, workspace: Workspace) -> ChatClient:
        from ragbench.llm.chat import ChatClient

        # Equal settings share one client, and so one set of limits.
        shared = self.model_dump_json(include=set(ChatEndpoint.model_fields))
        return workspace.once(("chat", shared), lambda: ChatClient(self, workspace))


class EmbeddingEndpoint(Endpoint):
    type: Literal["openai"] = Field("openai", description="Any endpoint that speaks OpenAI's protocol.")
    batch_size: int = Field(128, ge=1, le=2048, description="Texts in one request.")

    def connect(self, workspace: Workspace) -> EmbeddingClient:
        from ragbench.llm.embeddings import EmbeddingClient

        return workspace.once(
            ("embeddings", self.model_dump_json()), lambda: EmbeddingClient(self, workspace)
        )
