"""What the user's code returned, in whichever usual shape, as a Reply."""

from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from typing import Any

from ragbench.errors import CaseError, RagbenchError
from ragbench.formats.rows import parse_passages, parse_row
from ragbench.formats.values import BadValue, plain
from ragbench.model import Json, Passage, Reply, set_fields

_ANSWER_NAMES = ("answer", "result", "response", "output", "output_text", "text", "content")
_CONTEXT_NAMES = (
    "contexts",
    "context",
    "sources",
    "source_documents",
    "source_nodes",
    "documents",
    "docs",
    "passages",
)
_OTHER_FIELDS = ("citations", "model", "usage", "cost", "prompt", "error")


def _field(value: Any, names: Iterable[str]) -> Any:
    for name in names:
        found = value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)
        if found is not None and (isinstance(found, str) or not callable(found)):
            return found
    return None


def _text(value: Any) -> str | None:
    """A string, a stream of strings, a chat message or an object that holds an answer."""
    if value is None or isinstance(value, str):
        return value and str(value)
    if isinstance(value, int | float):
        return str(value)
    if isinstance(value, Iterator):
        return "".join(_text(part) or "" for part in value)
    return _text(_field(value, _ANSWER_NAMES))


def _passage(item: Any) -> Any:
    """LangChain documents, LlamaIndex nodes and `(passage, score)` pairs as plain fields."""
    if isinstance(item, Passage):
        return set_fields(item)
    if _is_pair(item) and isinstance(item[1], Real):
        passage = _passage(item[0])
        if not isinstance(passage, Mapping):
            passage = {"text" if isinstance(passage, str) else "id": passage}
        return {**passage, "score": item[1]}
    if hasattr(item, "page_content"):
        start = item.metadata.get("start_index")
        fields = _from_metadata(item.metadata, item.id, item.page_content)
        return fields | (
            {"start": start, "end": start + len(item.page_content)} if start not in (None, -1) else {}
        )
    if hasattr(item, "node"):
        node = item.node
        fields = _from_metadata(node.metadata, node.node_id, node.get_content()) | {"score": item.score}
        offsets = {"start": getattr(node, "start_char_idx", None), "end": getattr(node, "end_char_idx", None)}
        return fields | offsets | {"doc": node.ref_doc_id or fields["doc"]}
    if isinstance(item, str | Real | Mapping):
        return item
    fields = {name: _field(item, [name]) for name in Passage.__slots__}
    return fields | {"text": _field(item, ("text", "content"))}


def _is_pair(value: Any) -> bool:
    """A named tuple is read by its names."""
    return isinstance(value, tuple) and len(value) == 2 and not hasattr(value, "_fields")


def _from_metadata(metadata: Json, own_id: str | None, text: str) -> Json:
    return {
        "id": metadata.get("id", own_id),
        "text": text,
        "doc": _field(metadata, ("doc", "doc_id", "document_id", "source")),
        "title": metadata.get("title"),
        "url": metadata.get("url"),
    }


def to_passages(value: Any, returner: str) -> list[Passage]:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if not isinstance(value, list | tuple | Iterator):
        inner = _field(value, _CONTEXT_NAMES)
        if not isinstance(inner, list | tuple):
            raise CaseError(f"{returner} returned {value!r:.80}, where a list of passages was expected.")
        value = inner
    try:
        return parse_passages([_passage(item) for item in value], returner)
    except RagbenchError as error:
        raise CaseError(str(error)) from None


def to_reply(value: Any, returner: str) -> Reply:
    """From an answer alone, `(answer, contexts)`, or a dict or an object with those fields."""
    if _is_pair(value):
        value = {"answer": value[0], "contexts": value[1]}
    reply = Reply(_text(value), **dict(_other_fields(value, returner)))
    # A chain's `context` is often the passages already joined into its prompt, which is no ranking.
    if (contexts := _field(value, _CONTEXT_NAMES)) is not None and not isinstance(contexts, str):
        reply.contexts = to_passages(contexts, returner)
    if reply.answer is None and reply.error is None:
        reply.error = f'{returner} returned {value!r:.80}, which holds no "answer".'
    return reply


def _other_fields(value: Any, returner: str) -> Iterator[tuple[str, Any]]:
    """An unreadable field fails the case only if a verdict rests on it: `model` may mean something else."""
    for name in _OTHER_FIELDS:
        if isinstance(found := _field(value, [name]), str | int | float | list | dict):
            try:
                yield name, getattr(parse_row({"id": "reply", name: plain(found)}, returner), name)
            except (RagbenchError, BadValue) as error:
                if name in ("citations", "error"):
                    raise CaseError(str(error)) from None
