"""Chat calls: cached as each completes, counted in the ledger, and asked again when a reply is of no use."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import orjson

from ragbench.cache import digest
from ragbench.errors import CaseError, counted
from ragbench.llm.ledger import cost_of, ledger_of
from ragbench.llm.protocols import PROTOCOLS
from ragbench.llm.service import Service, complaint, error_message, estimate_tokens
from ragbench.llm.settings import ChatEndpoint
from ragbench.llm.structured import UnusableReply, as_data, final_object
from ragbench.llm.transport import Response
from ragbench.model import Json
from ragbench.workspace import Workspace

T = TypeVar("T")

_MOST_ASKS = 5
# What estimates assume of a reply.
_ANSWER_TOKENS, _VERDICT_TOKENS = 200, 100
_OUTPUT_LIMITS = ("max_tokens", "max_completion_tokens")
# A call can do without these. Each has the pattern by which a refusal names it.
_OPTIONAL = {
    "temperature": "temperature",
    "response_format": "response.format|json.schema|structured.output",
    "output_config": "output.config|output.format|structured.output",
}


@dataclass(slots=True)
class Completion:
    """The cache keeps all of this, so that a rerun reports the latency and usage of the real call."""

    text: str
    model: str | None
    usage: Json | None
    latency_ms: float | None
    dropped: list[str]


class NotSent(CaseError):
    """A dry run counted the call, and has no reply to give."""


class ChatClient:
    """Raises CaseError when one call fails, and RagbenchError when every call would."""

    def __init__(self, endpoint: ChatEndpoint, workspace: Workspace) -> None:
        self.endpoint = endpoint
        self._workspace = workspace
        self._ledger = ledger_of(workspace)
        self._protocol = PROTOCOLS[endpoint.type]
        self._service = None if workspace.dry_run else Service(endpoint, self._protocol.path)
        self._identity = digest(endpoint.identity, endpoint.url, endpoint.max_tokens)
        self._refused: frozenset[str] = frozenset()
        self._planned: set[str] = set()
        self._in_flight: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    def complete(self, messages: list[Json], *, repeat: int = 0) -> Completion:
        """The reply to `{"role", "content"}` messages. A dry run gives filler of a usual length."""
        try:
            return self._call(messages, None, repeat, _some_text)[0]
        except NotSent:
            sentence = f"Reply {digest(messages, repeat)[:8]} stands in for a sentence of the answer [1]. "
            sentences = (self._estimate(messages, None)["output_tokens"] // estimate_tokens(sentence)) or 1
            return Completion(sentence * sentences, None, None, None, [])

    def ask_json(
        self, instructions: str, material: Json, schema: Json, read: Callable[[Json], T], *, repeat: int = 0
    ) -> T:
        """What `read` makes of the JSON reply. It raises UnusableReply to have the model asked again.

        Some servers ignore `schema`, so the instructions must describe it, and `read` must check it.
        A dry run raises NotSent, unless the reply is in the cache.
        """
        messages = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": as_data(material)},
        ]
        return self._call(messages, schema, repeat, lambda text: read(final_object(text, schema, material)))[
            1
        ]

    def _call(
        self, messages: list[Json], schema: Json | None, repeat: int, read: Callable[[str], T]
    ) -> tuple[Completion, T]:
        key = "chat:" + digest(self._identity, messages, schema, repeat)
        # Equal requests wait for each other, so that they get one reply, as they would in a rerun.
        with self._lock:
            turn = self._in_flight.setdefault(key, threading.Lock())
        with turn:
            result = self._recall(key, read)
            cached = result is not None
            if result is None:
                if self._service is None:
                    self._plan(key, messages, schema)
                    raise NotSent("a dry run sends nothing")
                try:
                    result = self._ask_until_usable(self._service, key, messages, schema, read)
                except CaseError:
                    self._ledger.failed(self.endpoint)
                    raise
        completion = result[0]
        self._ledger.served(self.endpoint, completion.model, completion.dropped, cached=cached)
        self._workspace.count("model calls", reused=cached, computed=not cached)
        for name in completion.dropped:
            self._workspace.note(f'"{self.endpoint.model}" refuses `{name}`, so it was called without it.')
        return result

    def _recall(self, key: str, read: Callable[[str], T]) -> tuple[Completion, T] | None:
        if (stored := self._workspace.cache.get(key)) is None:
            return None
        completion = Completion(**orjson.loads(stored))
        try:
            return completion, read(completion.text)
        except UnusableReply:
            return None

    def _plan(self, key: str, messages: list[Json], schema: Json | None) -> None:
        if key not in self._planned:
            self._planned.add(key)
            estimate = self._estimate(messages, schema)
            self._ledger.charge(self.endpoint, estimate, estimate, None)

    def _estimate(self, messages: list[Json], schema: Json | None) -> Json:
        usual = _VERDICT_TOKENS if schema else _ANSWER_TOKENS
        return {
            "input_tokens": sum(estimate_tokens(turn["content"]) + 4 for turn in messages),
            "output_tokens": min(usual, self.endpoint.max_tokens or usual),
        }

    def _ask_until_usable(
        self, service: Service, key: str, messages: list[Json], schema: Json | None, read: Callable[[str], T]
    ) -> tuple[Completion, T]:
        asks = min(_MOST_ASKS, self.endpoint.retries + 1)
        sent, earlier = messages, None
        for _ in range(asks):
            estimate = self._estimate(sent, schema)
            # The cap stops a run only when nothing is reserved, so a reply that was paid for is cached first.
            with self._ledger.reserve(self.endpoint, estimate):
                completion = self._ask(service, sent, schema, estimate)
                try:
                    value = read(completion.text)
                except UnusableReply as error:
                    problem = error
                else:
                    self._workspace.cache.put(key, orjson.dumps(completion))
                    return completion, value
            # One bad reply may be chance. The same one twice is not, and needs a different question.
            if schema and completion.text == earlier:
                reminder = f"\n\nYour last reply could not be used: {problem}. Reply with the JSON alone."
                sent = [{**messages[0], "content": messages[0]["content"] + reminder}, *messages[1:]]
            earlier = completion.text
        raise CaseError(f"unusable reply ({counted(asks, 'attempt')}): {problem}: {completion.text[:200]!r}")

    def _ask(self, service: Service, messages: list[Json], schema: Json | None, estimate: Json) -> Completion:
        wanted = self._protocol.request(self.endpoint, messages, schema)
        while True:
            refused = self._refused
            body = _without(wanted, refused)
            response = service.post(body, sum(estimate.values()), self._protocol.is_whole)
            if response.ok:
                break
            name = _refused_parameter(response, body)
            if name is None or name in refused:
                raise CaseError(f"HTTP {response.status}: {error_message(response)}")
            with self._lock:
                self._refused |= {name}
        reply = response.json()
        said = self._protocol.read(reply)
        self._ledger.charge(self.endpoint, said.usage, estimate, response.latency_ms)
        if problem := said.problem or _dropped_prompt(messages, said.usage, estimate):
            raise CaseError(problem)
        model = reply["model"] if isinstance(reply.get("model"), str) else None
        dropped = sorted(wanted.keys() & refused & _OPTIONAL.keys())
        return Completion(said.text, model, said.usage, response.latency_ms, dropped)

    def cost(self, completion: Completion) -> float | None:
        return cost_of(self.endpoint, completion.usage)


def _some_text(text: str) -> str:
    if not text.strip():
        raise UnusableReply("it is empty")
    return text


def _without(request: Json, refused: frozenset[str]) -> Json:
    """The request without what the endpoint refuses. A refused output limit goes by its other name."""
    body: dict[str, Any] = {name: value for name, value in request.items() if name not in refused}
    for name, other in (_OUTPUT_LIMITS, _OUTPUT_LIMITS[::-1]):
        if name in request and name in refused:
            body[other] = request[name]
    return body


def _refused_parameter(response: Response, body: Json) -> str | None:
    if response.status not in (400, 422):
        return None
    message = complaint(response)
    if re.search(r"unsupported|not support|unrecognized|unknown|unexpected|not permitted|instead", message):
        for name in _OUTPUT_LIMITS:
            if name in body and name in message:
                return name
    return next((name for name, sign in _OPTIONAL.items() if name in body and re.search(sign, message)), None)


def _dropped_prompt(messages: list[Json], usage: Json | None, estimate: Json) -> str | None:
    """Ollama cuts a prompt to its window with no error. Only the count of tokens read gives it away."""
    read = usage["input_tokens"] if usage else 0
    # No model's window is under 1,000 tokens, so a lower count means something else.
    if not 1000 <= read < 0.75 * estimate["input_tokens"]:
        return None
    # No tokenizer makes fewer tokens than this of a text, however it packs rules and white space.
    pieces = sum(len(re.findall(r"[\u3040-\u9fff]{1,2}|\w{1,12}", turn["content"])) for turn in messages)
    if read >= 0.9 * pieces:
        return None
    return (
        f"the prompt was truncated: the endpoint read {read:,} tokens of about {estimate['input_tokens']:,}. "
        "Raise its context window (in Ollama, OLLAMA_CONTEXT_LENGTH)"
    )
