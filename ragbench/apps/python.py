"""The user's Python function, or framework object, as a retriever, a generator or a whole system."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from ragbench.apps.frameworks import framework_retriever, framework_system
from ragbench.apps.loading import call_sync, signature_of
from ragbench.apps.replies import to_passages, to_reply
from ragbench.errors import RagbenchError
from ragbench.model import Json, Passage, Query, Reply


class ShownPassage(dict[str, Any]):
    """A passage as a generator gets it: `passage["text"]` and `passage.text` both work."""

    def __getattr__(self, name: str) -> Any:
        if name in self:
            return self[name]
        raise AttributeError(name)

    def __str__(self) -> str:
        return self["text"] or ""


def _copied(value: Any) -> Any:
    """So that code which changes its arguments cannot change the next case. A live client is shared."""
    if type(value) is dict:
        return {key: _copied(item) for key, item in value.items()}
    return list(map(_copied, value)) if type(value) is list else value


def _bound(target: Any, name: str, params: Json, *positional: str) -> Callable[..., Any]:
    """`target` with its params, and `history` if it asks for it. A wrong signature is refused at once."""
    expected = f"f({', '.join(positional)})"
    if not callable(target):
        raise RagbenchError(f'call: "{name}" is a {type(target).__name__}; it must be a function {expected}.')
    signature = signature_of(target)
    wants_history = "history" in signature.parameters
    try:
        signature.bind(*positional, **params, **({"history": []} if wants_history else {}))
    except TypeError as error:
        given = f" with params {', '.join(params)}" if params else ""
        raise RagbenchError(f'call: "{name}" cannot be called as {expected}{given}: {error}.') from None

    def call(query: Query, *arguments: Any) -> Any:
        keywords = _copied(params | ({"history": query.history} if wants_history else {}))
        return call_sync(target, query.question, *arguments, **keywords)

    return call


def _refuse_params(name: str, params: Json) -> None:
    if params:
        raise RagbenchError(f'call: "{name}" takes no params. Wrap it in a function that does.')


def python_retriever(target: Any, name: str, params: Json) -> Callable[[Query, int], Reply]:
    if retrieve := framework_retriever(target):
        _refuse_params(name, params)
        return lambda query, k: Reply(contexts=to_passages(retrieve(query.question), name)[:k])
    call = _bound(target, name, params, "question", "k")
    return lambda query, k: Reply(contexts=to_passages(call(query, k), name)[:k])


def python_generator(target: Any, name: str, params: Json) -> Callable[[Query, list[Passage]], Reply]:
    call = _bound(target, name, params, "question", "passages")
    return lambda query, passages: to_reply(call(query, [ShownPassage(asdict(p)) for p in passages]), name)


def python_system(target: Any, name: str, params: Json, input_key: str | None) -> Callable[[Query], Reply]:
    if ask := framework_system(target, input_key):
        _refuse_params(name, params)
        return ask
    call = _bound(target, name, params, "question")
    return lambda query: to_reply(call(query), name)
