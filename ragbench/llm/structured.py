"""Asking a model for JSON about text that must not be able to speak for itself."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from ragbench.errors import CaseError
from ragbench.model import Json


class UnusableReply(CaseError):
    """The reply is not what was asked for. The message is also shown to the model, when it is asked again."""


def object_schema(**properties: Json) -> Json:
    """Strict structured output needs every property required, and no others allowed."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def as_data(material: Json) -> str:
    """The material as JSON, which no text can break out of, with chat templates' control tokens escaped."""
    text = orjson.dumps(material, default=str).decode()
    return re.sub(r"<(?=[|｜/A-Za-z])|\[(?=/?[A-Z_]{3,}\])", lambda mark: f"\\u{ord(mark[0]):04x}", text)


def final_object(reply: str, schema: Json, material: Json) -> Json:
    """The last JSON object that the model wrote itself: not a draft, and not a quotation of the material."""
    spans = list(_object_spans(reply, schema["properties"]))
    if spans and not spans[-1].endswith("}") and (fence := reply.rfind("```json")) > 0:
        # A draft that was never closed had swallowed the rest.
        spans = list(_object_spans(reply[fence:], schema["properties"]))
    texts = [text for text in _strings(material) if "{" in text]
    quoted = [found for text in texts for found in objects_in(text)]
    # An object nested in another, or after a brace that never closes, is found only by its characters.
    squeezed = "".join("".join(texts).split())
    for span in reversed(spans):
        found = _parse(span)
        if found in quoted or "".join(span.split()) in squeezed:
            continue
        if found is None:
            raise UnusableReply("its JSON is cut or malformed")
        if not found.keys().isdisjoint(schema["properties"]):
            return found
    raise UnusableReply("it holds no JSON object of the shape asked for")


def objects_in(text: str) -> list[Json]:
    return [found for span in _object_spans(text) if (found := _parse(span)) is not None]


def _object_spans(text: str, keys: Iterable[str] = ()) -> Iterator[str]:
    """Each outermost `{"...": ...}` outside reasoning. One never closed runs to the end, and ends in dots."""
    # One that starts with a bare key is no JSON, but it is an attempt, and what came before it was a draft.
    bare = "".join(rf"|{key}\s*+:" for key in keys)
    openings = re.compile(rf"""\{{\s*+(?:["']|${bare})|<(think|thinking|reasoning)>""")
    tokens = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[{}]')
    position = 0
    while opening := openings.search(text, position):
        if opening[1]:
            if (position := text.find(f"</{opening[1]}>", opening.end())) < 0:
                return
            continue
        depth = 0
        for token in tokens.finditer(text, opening.start()):
            depth += {"{": 1, "}": -1}.get(token[0], 0)
            if depth == 0:
                break
        if depth:
            yield text[opening.start() :] + "…"
            return
        position = token.end()
        yield text[opening.start() : position]


def _parse(span: str) -> Json | None:
    try:
        return orjson.loads(span)
    except orjson.JSONDecodeError:
        return None


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
