"""Spans in one shape, from OTLP JSON, the SDK's console exporter and Phoenix's tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from ragbench.formats.cells import maybe_structure
from ragbench.model import Json

_TRACE_ID = ("context.trace_id", "traceId", "trace_id")
_SPAN_ID = ("context.span_id", "spanId", "span_id")
_PARENT_ID = ("parent_id", "parentSpanId", "parent_span_id")
# Only these are kept, since every span of a file is held until its trace is whole.
_KEPT = (
    *("openinference.span.kind", "input.value", "output.value", "retrieval.documents", "reranker.output_"),
    *("llm.output_messages", "llm.model_name", "llm.token_count", "gen_ai.", "session.id", "metadata"),
)
_KINDS = {"retrieval": "RETRIEVER", "chat": "LLM", "text_completion": "LLM", "generate_content": "LLM"}


@dataclass(slots=True)
class Span:
    where: str
    trace: str
    id: str
    parent: str | None
    start: float  # seconds since 1970
    end: float
    kind: str  # OpenInference's name for it, or empty for a span that is not about a model
    attributes: Json  # flat: "retrieval.documents.0.document.id"
    error: str | None


def holds_spans(record: Json) -> bool:
    if "resourceSpans" in record or "resource_spans" in record:
        return True
    if "question" in record:  # a row that also names its span
        return False
    has_attributes = any(key.partition(".")[0] == "attributes" for key in record)
    context = record.get("context")
    return has_attributes and (
        (type(context) is dict and "span_id" in context) or bool(_first(record, _SPAN_ID))
    )


def spans_in(record: Json, where: str) -> Iterator[Span]:
    resources = _first(record, ("resourceSpans", "resource_spans"))
    if resources is None:
        yield _span(record, where)
    for resource in resources or []:
        for scope in _first(resource, ("scopeSpans", "scope_spans")) or []:
            yield from (_span(span, where) for span in scope.get("spans", []))


def _first(record: Json, keys: tuple[str, ...]) -> Any:
    return next((record[key] for key in keys if record.get(key) not in (None, "")), None)


def _span(record: Json, where: str) -> Span:
    if type(record.get("attributes")) is list:
        record = {**record, "attributes": _any_value({"kvlistValue": {"values": record["attributes"]}})}
    flat = dict(_flattened("", record))
    attributes = {
        name: value
        for key, value in flat.items()
        if (name := key.removeprefix("attributes.")) != key and name.startswith(_KEPT)
    }
    if (trace := _first(flat, _TRACE_ID)) is None:
        raise KeyError("trace_id")
    operation = attributes.get("gen_ai.operation.name")
    kind = attributes.get("openinference.span.kind") or flat.get("span_kind")
    status = str(_first(flat, ("status.status_code", "status.code", "status_code"))).upper()
    message = _first(flat, ("status.description", "status.message", "status_message"))
    return Span(
        where,
        str(trace).removeprefix("0x"),
        str(_first(flat, _SPAN_ID)),
        None if (parent := _first(flat, _PARENT_ID)) is None else str(parent),
        _seconds(_first(flat, ("start_time", "startTimeUnixNano", "start_time_unix_nano"))),
        _seconds(_first(flat, ("end_time", "endTimeUnixNano", "end_time_unix_nano"))),
        _KINDS.get(operation, "CHAIN") if operation and not kind else str(kind or "").upper(),
        attributes,
        str(message or "the span ended in an error") if status == "2" or status.endswith("ERROR") else None,
    )


def _any_value(value: Json) -> Any:
    """OTLP wraps each value in the name of its type."""
    kind = next(iter(value), "")
    inner: Any = value.get(kind)
    if kind.startswith("kvlist"):
        return {entry["key"]: _any_value(entry.get("value", {})) for entry in inner.get("values", [])}
    if kind.startswith("array"):
        return [_any_value(item) for item in inner.get("values", [])]
    return int(inner) if kind.startswith("int") else inner


def _flattened(prefix: str, value: Any) -> Iterator[tuple[str, Any]]:
    # Saved as CSV, Phoenix's lists are text.
    if prefix.endswith(("attributes", "retrieval.documents", "output_documents", "llm.output_messages")):
        value = maybe_structure(value)
    if "gen_ai." in prefix and (type(value) is list or prefix.endswith("documents")):
        yield prefix, value
    elif isinstance(value, dict) and not prefix.endswith("metadata"):
        for key, item in value.items():
            yield from _flattened(f"{prefix}.{key}" if prefix else key, item)
    elif type(value) is list:
        for position, item in enumerate(value):
            yield from _flattened(f"{prefix}.{position}", item)
    elif value is not None:
        yield prefix, value


def _seconds(moment: Any) -> float:
    if moment is None:
        return 0.0
    if type(moment) is str and not moment.isdecimal():
        parsed = datetime.fromisoformat(moment)
        return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    # OTLP counts nanoseconds, and pandas' JSON counts milliseconds.
    seconds = float(moment)
    while 1e11 < seconds < 1e20:
        seconds /= 1000
    return seconds
