"""The user's retriever, generator or system behind HTTP."""

import os
import re
from collections.abc import Callable
from typing import Any, Literal
from urllib.parse import quote, urlencode

import jmespath
import orjson
from jmespath.exceptions import JMESPathError

from ragbench.apps.replies import to_passages, to_reply
from ragbench.errors import CaseError, RagbenchError, nearest
from ragbench.llm.transport import Response, Transport, origin, passing_fault
from ragbench.model import Json, Query, Reply, set_fields

Role = Literal["retriever", "generator", "system"]

_PLACEHOLDER = re.compile(r"\{\{\s*([\w.-]+)\s*\}\}")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_ROLE_VALUES = {"retriever": ["k"], "generator": ["passages"], "system": []}


class HttpApp:
    def __init__(
        self,
        role: Role,
        *,
        url: str,
        method: str,
        headers: dict[str, str],
        body: Any,
        params: Json,
        answer: str,
        contexts: str | None,
        timeout: float,
        retries: int,
        note: Callable[[str], None],
    ) -> None:
        secrets: list[str] = []
        self.role, self.method, self.params = role, method, params
        self.url = _from_environment(url, secrets)
        # Messages name the URL as it was written, without what the environment filled in.
        self.name = origin(url) if "://" in url else url
        if not re.match(r"https?://[^/\s]", self.url):
            raise RagbenchError(f'url: "{url}" must start with http:// or https://.')
        self.headers = {name: _from_environment(value, secrets) for name, value in headers.items()}
        known = ["question", *_ROLE_VALUES[role], *params]
        self.sends_history = body is None
        body = {name: f"{{{{{name}}}}}" for name in known} if body is None else body
        _check_placeholders([body, url], [*known, "history", "messages"])
        self.body = _map_strings(body, lambda text: _from_environment(text, secrets))
        if method == "GET" and not isinstance(self.body, dict):
            raise RagbenchError(
                f"{self.name}: with GET, the body must be keys and values, for the query string."
            )
        self.contexts_required = role == "retriever" or contexts is not None
        self.answer = _path("answer", answer)
        self.contexts = _path(
            "contexts", contexts or ("contexts || @" if role == "retriever" else "contexts")
        )
        self.transport = Transport(timeout=timeout, retries=retries, secrets=secrets, note=note)

    def __call__(self, query: Query, argument: Any = None) -> Reply:
        values = {**self.params, "question": query.question, "history": query.history}
        values["messages"] = [*query.history, {"role": "user", "content": query.question}]
        if self.role == "retriever":
            values["k"] = argument
        elif self.role == "generator":
            values["passages"] = [set_fields(passage) for passage in argument]
        response = self._send(values)
        reply = self._read(response, argument)
        reply.latency_ms = response.latency_ms
        return reply

    def _send(self, values: Json) -> Response:
        # Values go into the parsed body in one pass, so no question can add a key or a placeholder.
        body = _map_strings(self.body, lambda text: _filled(text, values))
        if self.sends_history and values["history"]:
            body["history"] = values["history"]
        url = _PLACEHOLDER.sub(lambda found: quote(_as_text(values[found[1]]), safe=""), self.url)
        if self.method == "GET":
            url += ("&" if "?" in url else "?") + urlencode(
                {key: _as_text(value) for key, value in body.items()}
            )
            body = None
        return self.transport.send(url, body, method=self.method, headers=self.headers, fault=self._fault)

    def _fault(self, response: Response) -> str | None:
        if response.status == 401:
            raise RagbenchError(
                f"{self.name}: HTTP 401: {response.excerpt()}. Check the credentials in headers."
            )
        return passing_fault(response)

    def _read(self, response: Response, argument: Any) -> Reply:
        if not response.ok:
            raise CaseError(f"HTTP {response.status}: {response.excerpt()}")
        if (data := response.json()) is None:
            raise CaseError(f"the reply is not JSON: {response.excerpt()}")
        contexts = self.contexts.search(data)
        if self.role == "retriever" and isinstance(contexts, dict) and contexts.get("contexts") == []:
            contexts = []
        if self.contexts_required and not isinstance(contexts, list):
            raise CaseError(f'"{self.contexts.expression}" finds no list of passages in {response.excerpt()}')
        if self.role == "retriever":
            return Reply(contexts=to_passages(contexts, self.name)[:argument])
        if (answer := self.answer.search(data)) is None:
            raise CaseError(f'"{self.answer.expression}" finds no answer in {response.excerpt()}')
        beside = data if isinstance(data, dict) else {}
        return to_reply({**beside, "answer": answer, "contexts": contexts}, self.name)


def _from_environment(text: str, secrets: list[str]) -> str:
    def value(found: re.Match[str]) -> str:
        secret = os.environ.get(found[1], "").strip()
        if not secret or not (secret.isascii() and secret.isprintable()):
            raise RagbenchError(
                f"The config names ${{{found[1]}}}, which is not set to one line of ASCII. Export it."
            )
        secrets.append(secret)
        return secret

    return _VARIABLE.sub(value, text)


def _path(key: str, expression: str) -> Any:
    try:
        return jmespath.compile(expression)
    except JMESPathError:
        raise RagbenchError(
            f'{key}: "{expression}" is not JMESPath. An example: "data.sources[].text".'
        ) from None


def _check_placeholders(template: Any, known: list[str]) -> None:
    names = _PLACEHOLDER.findall(orjson.dumps(template, option=orjson.OPT_NON_STR_KEYS).decode())
    for name in names:
        if name not in known:
            raise RagbenchError(
                f"body: unknown placeholder {{{{{name}}}}}{nearest(name, known)}; use {', '.join(known)}."
            )
    if not {"question", "messages"} & set(names):
        raise RagbenchError('body: the question is never sent. Add "{{question}}", in quotes.')


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def _map_strings(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, dict):
        return {str(key): _map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _filled(template: str, values: Json) -> Any:
    if whole := _PLACEHOLDER.fullmatch(template):
        return values[whole[1]]
    return _PLACEHOLDER.sub(lambda found: _as_text(values[found[1]]), template)
