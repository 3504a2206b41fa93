"""Calling LangChain and LlamaIndex objects as they are. Neither library is a dependency."""

from collections.abc import Callable
from typing import Any

from ragbench.apps.replies import to_passages, to_reply
from ragbench.model import Query, Reply

_QUESTION_KEYS = ("question", "input", "query")
_HISTORY_KEYS = ("chat_history", "history")


def _comes_from(target: Any, package: str) -> bool:
    return any(kind.__module__.startswith(package) for kind in type(target).__mro__)


def framework_retriever(target: Any) -> Callable[[str], Any] | None:
    if _comes_from(target, "langchain_core"):
        return target.invoke
    return target.retrieve if _comes_from(target, "llama_index") else None


def framework_system(target: Any, input_key: str | None) -> Callable[[Query], Reply] | None:
    if _comes_from(target, "langchain_core"):
        return _chain(target, input_key)
    if _comes_from(target, "llama_index"):
        return lambda query: _query_engine_reply(target.query(query.question))
    return None


def _query_engine_reply(response: Any) -> Reply:
    # `str` also drains a streamed response.
    return to_reply((str(response), response.source_nodes), "the query engine")


def _chain(chain: Any, input_key: str | None) -> Callable[[Query], Reply]:
    from langchain_core.callbacks import BaseCallbackHandler

    class LastRetrieval(BaseCallbackHandler):
        """A chain that returns only text still shows what its outermost retriever found."""

        documents: Any = None

        def on_retriever_end(self, documents: Any, **_: Any) -> None:
            self.documents = documents

    keys = list(chain.get_input_jsonschema().get("properties", {}))
    question_key = input_key or next((key for key in _QUESTION_KEYS if key in keys), None)
    history_key = next((key for key in _HISTORY_KEYS if key in keys), _HISTORY_KEYS[0])

    def ask(query: Query) -> Reply:
        given = {question_key: query.question, history_key: query.history} if question_key else query.question
        retrieval = LastRetrieval()
        reply = to_reply(chain.invoke(given, {"callbacks": [retrieval]}), "the chain")
        if reply.contexts is None and retrieval.documents is not None:
            reply.contexts = to_passages(retrieval.documents, "the chain's retriever")
        return reply

    return ask
