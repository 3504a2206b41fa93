"""One row for each traced question, by the conventions of OpenInference and OpenTelemetry GenAI."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from ragbench.errors import RagbenchError, counted, describe
from ragbench.formats.cells import maybe_structure
from ragbench.formats.spans import Span, spans_in
from ragbench.formats.streams import OnBadLine, Records, refuse
from ragbench.formats.values import BadValue, plain
from ragbench.model import Json

_QUESTION_KEYS = ("question", "input", "query", "user_input", "query_str", "str_or_query_bundle", "message")
_ANSWER_KEYS = ("answer", "response", "output", "result", "output_text", "content", "text")
# Their input and output are prompts, queries and documents, not what the user asked and was told.
_STEP_KINDS = ("", "RETRIEVER", "RERANKER", "EMBEDDING", "LLM", "TOOL", "GUARDRAIL", "EVALUATOR", "PROMPT")
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError, BadValue)


def trace_records(records: Records, name: str, on_bad_line: OnBadLine) -> Records:
    """In order of time. A trace with no question, such as a health check, gives no row."""
    traces: dict[str, dict[str, Span]] = defaultdict(dict)
    for where, record in records:
        try:
            for span in spans_in(record, where):
                traces[span.trace][span.id] = span
        except _MALFORMED as error:
            refuse(f"{where}: not a span ({describe(error)}). Export the traces again.", on_bad_line)
    calls = sorted(
        (call for trace in traces.values() for call in _calls(trace)), key=lambda call: call[0].start
    )
    found = False
    for call in calls:
        try:
            record = _record(call)
        except _MALFORMED as error:
            problem = f"trace {call[0].trace} does not follow the conventions ({describe(error)})"
            refuse(f"{call[0].where}: {problem}. Remove it, or export it again.", on_bad_line)
            continue
        if record["question"]:
            found = True
            yield call[0].where, record
    if not found:
        raise RagbenchError(
            f"{name}: none of its {counted(len(traces), 'trace')} holds a question (input.value, "
            "gen_ai.retrieval.query.text or gen_ai.input.messages). Have the instrumentation record content."
        )


def _calls(trace: dict[str, Span]) -> list[list[Span]]:
    """A trace is one call of the app, unless several of its outermost chains each retrieve."""
    children: dict[str | None, list[Span]] = defaultdict(list)
    for span in sorted(trace.values(), key=lambda span: (span.start, -span.end)):
        children[span.parent if span.parent in trace else None].append(span)
    whole = list(_descend(children[None], children, lambda span: False))
    outermost = [span for span in _descend(children[None], children, _is_chain) if _is_chain(span)]
    chains = [list(_descend([span], children, lambda span: False)) for span in outermost]
    retrieving = [chain for chain in chains if _of_kind(chain, "RETRIEVER") and _of_kind(chain, "LLM")]
    return retrieving if len(retrieving) > 1 else [whole] if whole else []


def _descend(
    spans: list[Span], children: dict[str | None, list[Span]], is_leaf: Callable[[Span], bool]
) -> Iterator[Span]:
    """Each span before its children."""
    waiting = spans[::-1]
    while waiting:
        yield (span := waiting.pop())
        waiting += [] if is_leaf(span) else children[span.id][::-1]


def _is_chain(span: Span) -> bool:
    return span.kind not in _STEP_KINDS


def _of_kind(call: list[Span], kind: str) -> list[Span]:
    return [span for span in call if span.kind == kind]


def _outermost(call: list[Span], wanted: Iterable[Span]) -> list[Span]:
    """A retriever that calls others has the last word, and a model's wrapper counts the same tokens."""
    ids, inside = {span.id for span in wanted}, set[str]()
    for span in call:
        if span.parent in ids or span.parent in inside:
            inside.add(span.id)
    return [span for span in call if span.id in ids and span.id not in inside]


def _record(call: list[Span]) -> Json:
    root = call[0]
    chains = _outermost(call, filter(_is_chain, call))
    retrievers, models = (_outermost(call, _of_kind(call, kind)) for kind in ("RETRIEVER", "LLM"))
    steps = _outermost(call, [*chains, *retrievers, *models])
    answer = _first_text(map(_answer, [*steps[-1:], *reversed(models)]))
    failed = [root] if root.error or answer is not None else [*steps, *retrievers, *models]
    return {
        "question": _first_text(map(_question, [*filter(_is_chain, steps[:1]), *retrievers, *models])),
        "contexts": _contexts(call, retrievers),
        "answer": answer,
        "model": _attribute(
            reversed(_of_kind(call, "LLM")), "llm.model_name", "gen_ai.response.model", "gen_ai.request.model"
        ),
        "usage": _usage(models),
        "latency_ms": round(1000 * (root.end - root.start), 3) if root.end >= root.start > 0 else None,
        "time": datetime.fromtimestamp(root.start, UTC).isoformat() if root.start else None,
        "error": next((span.error for span in failed if span.error), None),
        "group": _attribute(call, "session.id", "gen_ai.conversation.id"),
        "trace_id": root.trace,
        "metadata": maybe_structure(_attribute([root, *steps[:1]], "metadata")),
    }


def _first_text(candidates: Iterable[Any]) -> str | None:
    return next((text for text in candidates if type(text) is str), None)


def _attribute(spans: Iterable[Span], *names: str) -> Any:
    return next((span.attributes[name] for span in spans for name in names if name in span.attributes), None)


def _decoded(value: Any) -> Any:
    """Attributes hold objects and lists as JSON."""
    try:
        return plain(json.loads(value)) if type(value) is str and value.startswith(("{", "[")) else value
    except json.JSONDecodeError:
        return value


def _text_in(value: Any, keys: tuple[str, ...], role: str) -> Any:
    """The text that a chain's input or output holds under a usual key, or as its last message."""
    if type(value) is list:
        messages = (
            item.get("data", item) | {"type": item.get("type")} for item in value if type(item) is dict
        )
        said = [one for one in messages if (one.get("role") or one["type"]) in role.split()]
        parts = (said[-1].get("parts") or [said[-1]]) if said else []
        texts = [
            part["content"]
            for part in parts
            if type(part.get("content")) is str and part.get("type") != "reasoning"
        ]
        return "".join(texts) or None
    if type(value) is not dict:
        return value
    inner = (value[key] for key in (*keys, "messages", "kwargs", "data") if key in value)
    return _first_text(_text_in(item, keys, role) for item in inner)


def _question(span: Span) -> Any:
    given = _attribute([span], "gen_ai.retrieval.query.text", "gen_ai.input.messages", "input.value")
    return _text_in(_decoded(given), _QUESTION_KEYS, "user human")


def _answer(span: Span) -> Any:
    if span.kind == "RETRIEVER":
        return None
    names = (
        "llm.output_messages.0.message.content",
        "llm.output_messages.0.message.contents.0.message_content.text",
    )
    if (message := _attribute([span], *names)) is not None:
        return message
    given = _attribute([span], "gen_ai.output.messages", "output.value")
    return _text_in(_decoded(given), _ANSWER_KEYS, "assistant ai")


def _contexts(call: list[Span], retrievers: list[Span]) -> list[Json] | None:
    """What the rerankers kept, or else what was retrieved. Each passage counts once."""
    sources = _outermost(call, _of_kind(call, "RERANKER")) or retrievers
    unique: dict[str, Json] = {}
    for passage in (passage for span in sources for passage in _documents(span)):
        unique.setdefault(repr([passage.get(key) for key in ("id", "content", "text", "metadata")]), passage)
    by_id = {passage.get("id"): passage for passage in unique.values()}
    kept = _source_nodes(call)
    if kept is not None and by_id.keys() >= set(kept):
        return [by_id[name] for name in kept]
    return list(unique.values()) if sources else None


def _source_nodes(call: list[Span]) -> list[str] | None:
    """LlamaIndex's post-processors filter and reorder in plain spans. Its response lists what they kept."""
    for span in filter(_is_chain, call):
        output = _decoded(span.attributes.get("output.value"))
        if type(output) is dict and type(nodes := output.get("source_nodes")) is list:
            names = re.findall(r"<NodeWithScore\(node=\w+\(id_=([^()]*)\)", str(nodes))
            return names if names and len(names) == len(nodes) else None
    return None


def _documents(span: Span) -> list[Json]:
    if (listed := span.attributes.get("gen_ai.retrieval.documents")) is not None:
        return [_decoded(item) for item in _decoded(listed)]
    documents: dict[int, Json] = defaultdict(dict)
    for key, value in span.attributes.items():
        if key.startswith(("retrieval.documents.", "reranker.output_documents.")):
            _, _, position, *_, field = key.split(".")
            documents[int(position)][field] = _decoded(value) if field == "metadata" else value
    return [documents[position] for position in sorted(documents)]


def _usage(models: list[Span]) -> Json | None:
    usage = {}
    for field, theirs in (("input_tokens", "prompt"), ("output_tokens", "completion")):
        counts = [_attribute([span], f"llm.token_count.{theirs}", f"gen_ai.usage.{field}") for span in models]
        if any(count is not None for count in counts):
            usage[field] = sum(int(float(count or 0)) for count in counts)
    return usage or None
