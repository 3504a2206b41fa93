"""HTTP with retries, a limit on calls in flight, and secrets kept out of whatever comes back."""

import random
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import orjson

from ragbench.errors import CaseError, RagbenchError, counted

if TYPE_CHECKING:
    import ssl

    import httpx

MAX_REPLY_BYTES = 256 * 2**20
_HEADERS = {
    "content-type": "application/json",
    "accept": "*/*",
    "accept-encoding": "gzip",
    "user-agent": "ragbench",
}
_LONGEST_WAIT = 120.0
# A shorter secret, such as "ollama", may well be a word of a good reply.
_SHORTEST_REAL_SECRET = 16


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    body: bytes
    headers: Mapping[str, str]
    latency_ms: float  # of this attempt alone, without the waits before it

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    def json(self) -> Any:
        """The body as JSON, or None when it is not."""
        try:
            return orjson.loads(self.body)
        except orjson.JSONDecodeError:
            return None

    def excerpt(self) -> str:
        return " ".join(self.body[:2000].decode(errors="replace").split())[:300]


def passing_fault(response: Response) -> str | None:
    """What went wrong, when sending the same request again may mend it."""
    retry = response.status in (408, 409, 429) or response.status >= 500
    retry = {"true": True, "false": False}.get(response.headers.get("x-should-retry", ""), retry)
    return f"HTTP {response.status}: {response.excerpt()}" if retry and not response.ok else None


class Transport:
    """One service, called from many threads."""

    def __init__(
        self, *, timeout: float = 300, retries: int = 6, concurrency: int = 1024, secrets: Iterable[str] = ()
    ) -> None:
        self._timeout = timeout
        self._retries = retries
        self._secrets = sorted(filter(None, secrets), key=len, reverse=True)
        self._slots = threading.Semaphore(concurrency)
        # One client serves one call at a time: threads that share a client spend their time on its lock.
        self._idle: list[httpx.Client] = []
        weakref.finalize(self, _close_all, self._idle)
        self._answered = False
        self._stopped = threading.Event()
        self._stop_message = ""

    def send(
        self,
        url: str,
        body: Any = None,
        *,
        method: str = "POST",
        headers: Mapping[str, str] | None = None,
        fault: Callable[[Response], str | None] = passing_fault,
        delay: Callable[[], float] = float,
    ) -> Response:
        """Send `body` as JSON, and return the first response, of any status, in which `fault` finds none.

        Raises CaseError when the attempts run out, and RagbenchError when the service was never reached.
        A RagbenchError, also one from `fault`, stops every other call. `delay` gives the seconds to wait
        before an attempt.
        """
        import httpx

        content = None if body is None else orjson.dumps(body)
        sent = _HEADERS | {name.lower(): value for name, value in (headers or {}).items()}
        wait = 0.0
        for attempt in range(self._retries + 1):
            self._pause(wait)
            self._pause(delay())
            wait = min(8.0, 0.25 * 2**attempt) * random.uniform(0.5, 1)
            try:
                # Not built by a client, which takes longer and would carry one case's cookies to the next.
                response = self._exchange(httpx.Request(method, _parsed(url), content=content, headers=sent))
                if (problem := fault(response)) is None:
                    return response
                wait = _asked_wait(response.headers, wait)
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                problem = f"no connection ({error})"
                if not self._answered and attempt == min(3, self._retries):
                    raise self.stop(f"{origin(url)}: {problem}. Check the URL, and that it is up.") from None
            except httpx.TimeoutException:
                problem = f"timed out after {self._timeout:g} s"
            except httpx.RequestError as error:
                problem = f"{type(error).__name__}: {error}"
            except httpx.InvalidURL as error:
                raise CaseError(self._redact(f"the URL cannot be used: {error}")) from None
            except RagbenchError as error:
                raise self.stop(str(error)) from None
        raise CaseError(self._redact(f"{problem} ({counted(self._retries + 1, 'attempt')})"))

    def stop(self, message: str) -> RagbenchError:
        """Refuse all further calls, and wake those that wait. Returns the error to raise."""
        self._stop_message = self._stop_message or self._redact(message)
        self._stopped.set()
        return RagbenchError(self._stop_message)

    def _pause(self, seconds: float) -> None:
        if self._stopped.wait(seconds) if seconds > 0 else self._stopped.is_set():
            raise RagbenchError(self._stop_message)

    def _exchange(self, request: "httpx.Request") -> Response:
        with self._slots:
            self._pause(0)
            try:
                client = self._idle.pop()
            except IndexError:
                client = _new_client(self._timeout, secure=request.url.scheme == "https")
            try:
                began = time.perf_counter()
                with closing(client.send(request, stream=True)) as reply:
                    self._answered = True
                    body = _read(reply, began + self._timeout)
                latency_ms = round((time.perf_counter() - began) * 1000, 3)
            finally:
                self._idle.append(client)
        for secret in self._secrets:
            if not reply.is_success or len(secret) >= _SHORTEST_REAL_SECRET:
                body = body.replace(secret.encode(), b"[secret]")
        return Response(reply.status_code, body, reply.headers, latency_ms)

    def _redact(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[secret]")
        return text


def origin(url: str) -> str:
    """A URL for messages: without the parts that may hold a secret."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


@lru_cache(16)
def _parsed(url: str) -> "httpx.URL":
    import httpx

    return httpx.URL(url)


def _read(reply: "httpx.Response", deadline: float) -> bytes:
    """httpx times each read alone, so a reply that drips would never time out."""
    import httpx

    body = bytearray()
    for piece in reply.iter_bytes():
        body += piece
        if len(body) > MAX_REPLY_BYTES:
            raise CaseError(f"the reply is over the limit of {MAX_REPLY_BYTES // 2**20} MB")
        if time.perf_counter() > deadline:
            raise httpx.ReadTimeout("")
    return bytes(body)


def _asked_wait(headers: Mapping[str, str], otherwise: float) -> float:
    from email.utils import parsedate_to_datetime

    readers: list[Callable[[], float]] = [
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(),
    ]
    for read in readers:
        try:
            return min(_LONGEST_WAIT, max(0.0, read()))
        except (KeyError, ValueError):
            continue
    return otherwise


_CONTEXT_LOCK = threading.Lock()


@cache
def _ssl_context(secure: bool) -> "ssl.SSLContext":
    import ssl

    import httpx

    # Loading the certificates takes longer than many calls do. The bare context trusts nobody.
    return httpx.create_ssl_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _new_client(timeout: float, *, secure: bool) -> "httpx.Client":
    import httpx

    with _CONTEXT_LOCK:
        context = _ssl_context(secure)
    return httpx.Client(verify=context, timeout=httpx.Timeout(timeout, connect=min(timeout, 10)))


def _close_all(clients: list["httpx.Client"]) -> None:
    for client in clients:
        client.close()
