"""A stand-in model endpoint on loopback: OpenAI chat and embeddings, and Anthropic messages.

    with FakeEndpoint(respond) as endpoint:
        judge = {"type": "openai", "base_url": endpoint.url, "model": "judge"}

`respond(request)` returns the reply's text, a dict to send as JSON text, a `Raw` HTTP response, or None
for the usual reply: one that fits the schema asked for, or else a short cited answer.
"""

import json
import socketserver
import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

PROMPT_TOKENS, REPLY_TOKENS = 100, 10


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    number: int  # from 0, in order of arrival
    arrived: float

    @cached_property
    def text(self):
        """All that the model would read."""
        turns = [self.body.get("system", ""), *(turn["content"] for turn in self.body.get("messages", []))]
        parts = [part for turn in turns for part in (turn if isinstance(turn, list) else [{"text": turn}])]
        return "\n".join(filter(None, (part["text"] for part in parts)))

    @property
    def material(self):
        """What ragbench gave a judge to grade."""
        return json.loads(self.body["messages"][-1]["content"])

    @property
    def schema(self):
        openai = self.body.get("response_format", {}).get("json_schema", {})
        return (openai or self.body.get("output_config", {}).get("format", {})).get("schema")


@dataclass
class Raw:
    status: int = 200
    body: dict | str = ""
    headers: dict = field(default_factory=dict)
    cut: bool = False  # hang up halfway through the body


def refusal(status, message="no", **details):
    """An error in OpenAI's form, which asks for no wait before the next attempt."""
    return Raw(status, {"error": {"message": message, **details}}, {"retry-after-ms": "1"})


def completion(request, text, finish=None, **overrides):
    """A chat reply in the protocol of the request. `overrides` replace its top-level fields."""
    if request.path.endswith("/messages"):
        usage = {"input_tokens": PROMPT_TOKENS, "output_tokens": REPLY_TOKENS}
        body = {"content": [{"type": "text", "text": text}], "stop_reason": finish or "end_turn"}
    else:
        usage = {"prompt_tokens": PROMPT_TOKENS, "completion_tokens": REPLY_TOKENS}
        usage["total_tokens"] = PROMPT_TOKENS + REPLY_TOKENS
        message = {"role": "assistant", "content": text}
        body = {"choices": [{"index": 0, "message": message, "finish_reason": finish or "stop"}]}
    return Raw(200, {"id": "reply", "model": request.body["model"], "usage": usage, **body, **overrides})


def example(schema):
    """The most favourable value that fits a schema."""
    if "enum" in schema:
        return schema["enum"][0]
    match schema.get("type"):
        case "object":
            return {name: example(part) for name, part in schema["properties"].items()}
        case "array":
            return [example(schema["items"])] * schema.get("minItems", 1)
        case "integer" | "number":
            return schema.get("maximum", 1)
        case "boolean":
            return True
    return "It holds."


def embedding(text, size=32):
    """A bag of hashed words, so that texts with words in common lie close."""
    vector = [0.0] * size
    for word in text.lower().split() or [""]:
        vector[zlib.crc32(word.strip(".,?!").encode()) % size] += 1
    return vector


def usual_reply(request):
    if request.path.endswith("/embeddings"):
        texts = request.body["input"]
        texts = [texts] if isinstance(texts, str) else texts
        data = [{"index": n, "embedding": embedding(str(text))} for n, text in enumerate(texts)]
        usage = {"prompt_tokens": len(texts), "total_tokens": len(texts)}
        return Raw(200, {"model": request.body["model"], "data": data[::-1], "usage": usage})
    if request.schema and "verdicts" in request.schema["properties"]:
        claims = request.material["claims"]
        return {"verdicts": [{"claim": int(n), "passages": [1], "verdict": "supported"} for n in claims]}
    return example(request.schema) if request.schema else "The passage says so [1]."


class FakeEndpoint(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, respond=None, *, latency=0.0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/v1"
        self.respond = respond or usual_reply
        self.latency = latency  # of chat replies, in seconds
        self.requests = []
        self.peak = 0  # the most requests in flight at once
        self._in_flight = 0
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, path, headers, body):
        with self._lock:
            request = Request(path, headers, body, len(self.requests), time.monotonic())
            self.requests.append(request)
            self._in_flight += 1
            self.peak = max(self.peak, self._in_flight)
        try:
            reply = self.respond(request)
            reply = usual_reply(request) if reply is None else reply
            if not isinstance(reply, Raw):
                reply = completion(request, reply if isinstance(reply, str) else json.dumps(reply))
            if not path.endswith("/embeddings"):
                time.sleep(max(0, request.arrived + self.latency - time.monotonic()))
            return reply
        finally:
            with self._lock:
                self._in_flight -= 1


class _Handler(socketserver.StreamRequestHandler):
    """Only as much HTTP as the clients use: `http.server` would take the CPU that a benchmark measures."""

    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            while (line := self.rfile.readline()) and self._serve(line.split()[1].decode()):
                pass

    def _serve(self, path):
        headers = {}
        while line := self.rfile.readline().strip():
            name, _, value = line.decode().partition(":")
            headers[name.lower()] = value.strip()
        length = int(headers.get("content-length", 0))
        if not length or len(sent := self.rfile.read(length)) < length:
            return False
        reply = self.server.answer(path, headers, json.loads(sent))
        body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        fields = {"content-type": "application/json", "content-length": len(body), **reply.headers}
        head = f"HTTP/1.1 {reply.status} -\r\n" + "".join(f"{k}: {v}\r\n" for k, v in fields.items()) + "\r\n"
        self.wfile.write(head.encode() + (body[: len(body) // 2] if reply.cut else body))
        return not reply.cut
