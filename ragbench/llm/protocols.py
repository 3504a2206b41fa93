"""The requests and replies of the two chat protocols."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ragbench.llm.settings import ChatEndpoint
from ragbench.model import Json

TRUNCATED = "the reply was truncated at the output limit; raise max_tokens"
_ENDINGS = {
    "length": TRUNCATED,
    "max_tokens": TRUNCATED,
    "model_context_window_exceeded": "the reply was truncated: the model's context window is full",
    "content_filter": "the endpoint's content filter withheld the reply",
    "refusal": "the model refused to reply",
}


@dataclass(frozen=True, slots=True)
class Said:
    text: str  # without any reasoning
    usage: Json | None
    problem: str | None  # why the text is no answer


@dataclass(frozen=True, slots=True)
class Protocol:
    path: str
    request: Callable[[ChatEndpoint, list[Json], Json | None], Json]
    is_whole: Callable[[Any], bool]
    read: Callable[[Json], Said]


def without_reasoning(text: str) -> str:
    """Some chat templates open the `<think>` themselves, so that the reply only closes it."""
    opened = re.match(r"\s*<(think|thinking|reasoning)>", text)
    tag = opened[1] if opened else "think"
    head, closed, rest = text.partition(f"</{tag}>")
    if opened or (closed and not text.lstrip().startswith(("{", "```"))):
        said_before, opening, _ = head.partition(f"<{tag}>")
        return ((said_before if opening else "") + rest).strip()
    return text


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        blocks = [block for block in content if isinstance(block, dict) and block.get("type") == "text"]
        content = "".join(str(block.get("text") or "") for block in blocks)
    return without_reasoning(content) if isinstance(content, str) else ""


def token_count(record: Any, key: str) -> int | None:
    value = record.get(key) if isinstance(record, dict) else None
    return value if isinstance(value, int) and value >= 0 else None


def _usage(input_tokens: int | None, output_tokens: int | None, **cached: int | None) -> Json | None:
    # No prompt is empty, so a count of 0 is a server that does not count.
    if not input_tokens or output_tokens is None:
        return None
    counts = {name: count for name, count in cached.items() if count}
    return {"input_tokens": input_tokens, "output_tokens": output_tokens, **counts}


def _request(endpoint: ChatEndpoint, **fields: Any) -> Json:
    body = {"model": endpoint.model, "temperature": endpoint.temperature, **fields, **endpoint.params}
    return {name: value for name, value in body.items() if value is not None}


def _openai_request(endpoint: ChatEndpoint, messages: list[Json], schema: Json | None) -> Json:
    # Ollama ignores the newer name without a word; an endpoint that refuses the older one says so.
    limit = "max_completion_tokens" if endpoint.at_maker else "max_tokens"
    shape = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema, "strict": True}}
    return _request(
        endpoint, messages=messages, response_format=schema and shape, **{limit: endpoint.max_tokens}
    )


def _openai_is_whole(body: Any) -> bool:
    match body:
        # The server gave up partway, and sent what it had.
        case {"choices": [{"finish_reason": "error" | "abort" | "insufficient_system_resource"}, *_]}:
            return False
        case {"choices": [{"message": dict()} | {"finish_reason": "content_filter"}, *_]}:
            return True
    return False


def _openai_read(body: Json) -> Said:
    choice, counts = body["choices"][0], body.get("usage")
    message = choice.get("message") or {}
    details = counts.get("prompt_tokens_details") if isinstance(counts, dict) else None
    read, written, total = (
        token_count(counts, f"{kind}_tokens") for kind in ("prompt", "completion", "total")
    )
    # Some servers count reasoning in the total alone, and bill it as output.
    if read and total and written is not None:
        written = max(written, total - read)
    usage = _usage(read, written, cache_read_tokens=token_count(details, "cached_tokens"))
    refusal = f"{_ENDINGS['refusal']}: {message['refusal']!s:.200}" if message.get("refusal") else None
    return Said(
        _text_of(message.get("content")), usage, refusal or _ENDINGS.get(str(choice.get("finish_reason")))
    )


def _without_bounds(schema: Any) -> Any:
    """Anthropic's structured output refuses these keywords."""
    if not isinstance(schema, dict):
        return schema
    bounds = ("minItems", "maxItems", "minimum", "maximum")
    return {key: _without_bounds(value) for key, value in schema.items() if key not in bounds}


def _anthropic_request(endpoint: ChatEndpoint, messages: list[Json], schema: Json | None) -> Json:
    return _request(
        endpoint,
        system="\n\n".join(turn["content"] for turn in messages if turn["role"] == "system") or None,
        messages=[turn for turn in messages if turn["role"] != "system"],
        max_tokens=endpoint.max_tokens or 4096,
        output_config=schema and {"format": {"type": "json_schema", "schema": _without_bounds(schema)}},
    )


def _anthropic_is_whole(body: Any) -> bool:
    return isinstance(body, dict) and isinstance(body.get("content"), list)


def _anthropic_read(body: Json) -> Said:
    counts = body.get("usage")
    # Its `input_tokens` leaves out what the prompt cache read and wrote.
    fresh, read, written = (
        token_count(counts, f"{kind}input_tokens") or 0 for kind in ("", "cache_read_", "cache_creation_")
    )
    output = token_count(counts, "output_tokens")
    usage = _usage(fresh + read + written, output, cache_read_tokens=read, cache_write_tokens=written)
    return Said(_text_of(body["content"]), usage, _ENDINGS.get(str(body.get("stop_reason"))))


PROTOCOLS = {
    "openai": Protocol("/chat/completions", _openai_request, _openai_is_whole, _openai_read),
    "anthropic": Protocol("/messages", _anthropic_request, _anthropic_is_whole, _anthropic_read),
}
