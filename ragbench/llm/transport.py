"""HTTP with retries, a limit on calls in flight, and secrets kept out of whatever comes back."""

import random
import re
import threading
import time
import weakref
from base64 import b64encode
from collections import defaultdict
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
_BLANKED = (
    "A reply held the value of an environment variable that the config names, and now reads [secret] there. "
    "That can change scores: if the value is no secret, write it in the config itself."
)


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
        self,
        *,
        timeout: float = 300,
        retries: int = 6,
        concurrency: int = 1024,
        secrets: Iterable[str] = (),
        note: Callable[[str], object] = str,
    ) -> None:
        timeout = min(timeout, 86_400)  # a far longer wait overflows the socket's clock
        self._timeout = timeout
        self._retries = retries
        self._limits = dict.fromkeys(("read", "write", "pool"), timeout) | {"connect": min(timeout, 10)}
        self._secrets = {s: _spellings(s) for s in sorted(filter(None, secrets), key=len, reverse=True)}
        self._real_secrets = [found for secret, found in self._secrets.items() if _is_real_secret(secret)]
        self._note = note
        self._slots = threading.Semaphore(concurrency)
        # By origin. Each serves one call at a time: threads that share one spend their time on its lock.
        self._idle: defaultdict[tuple[str, bytes], list[httpx.HTTPTransport]] = defaultdict(list)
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
                response = self._exchange(self._request(method, _parsed(url), content, sent))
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

    def _request(
        self, method: str, url: httpx.URL, content: bytes | None, headers: dict[str, str]
    ) -> httpx.Request:
        import httpx

        if url.userinfo:
            login = b64encode(f"{url.username}:{url.password}".encode()).decode()
            headers = headers | {"authorization": f"Basic {login}"}
        limits = {"timeout": self._limits}
        return httpx.Request(method, url, content=content, headers=headers, extensions=limits)

    def _exchange(self, request: httpx.Request) -> Response:
        """Not through an `httpx.Client`, which logs each URL and spends time on cookies and redirects."""
        with self._slots:
            self._pause(0)
            idle = self._idle[request.url.scheme, request.url.netloc]
            try:
                connection = idle.pop()
            except IndexError:
                connection = _connect(request.url)
            try:
                began = time.perf_counter()
                with closing(connection.handle_request(request)) as reply:
                    self._answered = True
                    body = _read(reply, began + self._timeout)
                latency_ms = round((time.perf_counter() - began) * 1000, 3)
            finally:
                idle.append(connection)
        for spellings in self._real_secrets if reply.is_success else self._secrets.values():
            body, blanked = spellings.subn(b"[secret]", body)
            if blanked and reply.is_success:
                self._note(_BLANKED)
        return Response(reply.status_code, body, reply.headers, latency_ms)

    def _redact(self, text: str) -> str:
        written = text.encode(errors="replace")
        for spellings in self._secrets.values():
            written = spellings.sub(b"[secret]", written)
        return written.decode(errors="replace")


def _is_real_secret(value: str) -> bool:
    """A site's bare address is none, and is often how the ids and links of its passages start."""
    return len(value) >= _SHORTEST_REAL_SECRET and not re.fullmatch(r"https?://[\w.:-]+/?", value)


def _spellings(secret: str) -> re.Pattern[bytes]:
    """The secret as it is, and as JSON or a URL may escape it."""
    pattern = "".join(
        re.escape(c) if c.isalnum() else rf"(?:\\?{re.escape(c)}|(?i:(?:\\u00|%){ord(c):02x}))"
        for c in secret
    )
    # A stand-in key such as "x" must not cut up the words by which an error is understood.
    return re.compile((rf"(?<!\w){pattern}(?!\w)" if len(secret) < 6 else pattern).encode())


def origin(url: str) -> str:
    """A URL for messages: without the parts that may hold a secret."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


@lru_cache(16)
def _parsed(url: str) -> httpx.URL:
    import httpx

    return httpx.URL(url)


def _read(reply: httpx.Response, deadline: float) -> bytes:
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
        except KeyError, ValueError:
            continue
    return otherwise


_CONTEXT_LOCK = threading.Lock()


@cache
def _ssl_context(secure: bool) -> ssl.SSLContext:
    import ssl

    import httpx

    # Loading the certificates takes longer than many calls do. The bare context trusts nobody.
    try:
        return httpx.create_ssl_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    except OSError as error:
        raise RagbenchError(
            f"The certificates for HTTPS cannot be loaded ({error}). Check SSL_CERT_FILE and SSL_CERT_DIR."
        ) from None


def _connect(url: httpx.URL) -> httpx.HTTPTransport:
    from urllib.request import getproxies, proxy_bypass

    import httpx

    with _CONTEXT_LOCK:
        context = _ssl_context(url.scheme == "https")
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(url.netloc.decode()) or proxy_bypass(url.host):
        return httpx.HTTPTransport(verify=context)
    try:
        return httpx.HTTPTransport(verify=context, proxy=proxy if "://" in proxy else f"http://{proxy}")
    except ImportError, ValueError, httpx.InvalidURL:
        raise RagbenchError(
            f"The proxy in {url.scheme.upper()}_PROXY or ALL_PROXY cannot be used. Check its URL (SOCKS "
            f"needs the socksio package), or add {url.host} to NO_PROXY."
        ) from None


def _close_all(idle: Mapping[Any, list[httpx.HTTPTransport]]) -> None:
    for connections in idle.values():
        for connection in connections:
            connection.close()
