"""Chat calls: cached as each completes, counted in the ledger, and asked again when a reply is of no use."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from weakref import WeakValueDictionary

import orjson

from ragbench.cache import digest
from ragbench.errors import CaseError, counted
from ragbench.llm import quirks
from ragbench.llm.ledger import cost_of, ledger_of
from ragbench.llm.protocols import PROTOCOLS
from ragbench.llm.service import Service, error_message, estimate_tokens
from ragbench.llm.settings import ChatEndpoint
from ragbench.llm.structured import UnusableReply, as_data, final_object
from ragbench.model import Json
from ragbench.workspace import Workspace

_MOST_ASKS = 5
# What estimates assume of a reply.
_ANSWER_TOKENS, _VERDICT_TOKENS = 200, 100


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
        self._service = None if workspace.dry_run else Service(endpoint, self._protocol.path, workspace)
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
            return Completion(
                filler(digest(messages, repeat), self.endpoint.max_tokens), None, None, None, []
            )

    def ask_json[T](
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
        _, value = self._call(
            messages, schema, repeat, lambda text: read(final_object(text, schema, material))
        )
        return value

    def _call[T](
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

    def _recall[T](self, key: str, read: Callable[[str], T]) -> tuple[Completion, T] | None:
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

    def _ask_until_usable[T](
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
            body = quirks.without(wanted, refused)
            response = service.post(body, sum(estimate.values()), self._protocol.is_whole)
            if response.ok:
                break
            name = quirks.refused_parameter(response, body)
            if name is None or name in refused:
                raise CaseError(f"HTTP {response.status}: {error_message(response)}")
            with self._lock:
                self._refused |= {name}
        reply = response.json()
        said = self._protocol.read(reply)
        self._ledger.charge(self.endpoint, said.usage, estimate, response.latency_ms)
        if said.problem:
            raise CaseError(said.problem)
        if said.usage:
            self._check_prompt_was_read(messages, said.usage["input_tokens"], estimate["input_tokens"])
        model = reply["model"] if isinstance(reply.get("model"), str) else None
        dropped = sorted(wanted.keys() & refused & quirks.OPTIONAL.keys())
        return Completion(said.text, model, said.usage, response.latency_ms, dropped)

    def _check_prompt_was_read(self, messages: list[Json], read: int, estimate: int) -> None:
        if not quirks.read_too_little(messages, read, estimate):
            return
        if read >= quirks.SMALLEST_WINDOW:
            raise CaseError(
                f"the prompt was truncated: the endpoint read {read:,} tokens of about {estimate:,}. "
                "Raise its context window (in Ollama, OLLAMA_CONTEXT_LENGTH)"
            )
        # So low a count is more likely a server that leaves out the tokens it had cached.
        self._workspace.note(
            f'"{self.endpoint.model}" reports far fewer prompt tokens than were sent. '
            "Check that its context window holds the prompts, or they may have been truncated."
        )

    def cost(self, completion: Completion) -> float | None:
        return cost_of(self.endpoint, completion.usage)


def filler(key: str, max_tokens: int | None) -> str:
    """An answer of a usual length, from which a dry run can count the judge's calls and tokens."""
    sentence = f"Reply {key[:8]} stands in for a sentence of the answer [1]. "
    return sentence * max(1, min(_ANSWER_TOKENS, max_tokens or _ANSWER_TOKENS) // estimate_tokens(sentence))


def _some_text(text: str) -> str:
    if not text.strip():
        raise UnusableReply("it is empty")
    return text
