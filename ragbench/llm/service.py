"""One model endpoint: its credentials and rate limits, and which of its errors end the run."""

import re
import threading
import time
from collections.abc import Callable
from typing import Any

from ragbench.errors import CaseError, RagbenchError
from ragbench.llm.settings import Endpoint
from ragbench.llm.transport import Response, Transport, origin, passing_fault
from ragbench.model import Json
from ragbench.workspace import Workspace

_NO_CREDIT = (
    r"insufficient_quota|credit.balance|billing_error|billing_not_active|budget_exceeded"
    r"|(spend|usage|billing|hard|monthly|budget)\w*_limit_(exceeded|reached)"
    r"|reached your .{0,40}(usage|spend) limit"
)
_BAD_KEY = r"invalid_api_key|authentication_error|api.key not valid|(incorrect|invalid) api.key"
_NO_MODEL = r"model_not_found|deploymentnotfound|(unknown|invalid) model|model .{0,200}(not found|not exist)"
_FILTERED = r"moderation|content.(filter|policy)|flagged"
# So many calls in a row that use up their retries say more of the endpoint than of their cases.
_OUTAGE = 100


def estimate_tokens(text: str) -> int:
    """About four bytes to a token. Counting bytes allows for the scripts that take more tokens than Latin."""
    return -(-len(text.encode()) // 4)


def error_message(response: Response) -> str:
    body = response.json()
    error = body.get("error", body) if isinstance(body, dict) else None
    message = error.get("message", error.get("detail")) if isinstance(error, dict) else error
    return " ".join(message.split())[:300] if isinstance(message, str) else response.excerpt()


def complaint(response: Response) -> str:
    """An error's message and codes, in lower case, to look for signs in."""
    # Some servers quote the request after the message, and that could hold any words.
    parts = [error_message(response).partition('"input"')[0]]
    match response.json():
        case {"error": dict(error)}:
            parts += [str(error[key]) for key in ("type", "code", "param") if error.get(key)]
    return " ".join(parts).lower()


class _Pace:
    """Spaces uses evenly. Providers enforce a limit for a minute over much shorter spans, so no bursts."""

    def __init__(self, per_minute: float | None) -> None:
        self._seconds_each = 60 / per_minute if per_minute else 0.0
        self._free_at = 0.0
        self._lock = threading.Lock()

    def wait_for(self, amount: int) -> float:
        with self._lock:
            now = time.monotonic()
            start = max(now, self._free_at)
            self._free_at = start + amount * self._seconds_each
        return start - now


class Service:
    def __init__(self, endpoint: Endpoint, path: str, workspace: Workspace) -> None:
        self._endpoint = endpoint
        base, mark, query = endpoint.url.partition("?")
        base = base.rstrip("/").removesuffix(path)
        if endpoint.type == "anthropic" and not base.endswith("/v1"):
            base += "/v1"
        self._url = base + path + mark + query

        key = endpoint.api_key()
        extra = {header: endpoint.secret(variable) for header, variable in endpoint.headers_env.items()}
        if endpoint.type == "anthropic":
            self._headers = {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {}) | extra
        else:
            self._headers = ({"authorization": f"Bearer {key}"} if key else {}) | extra
        self._sends_key = bool(key or extra)
        self._transport = Transport(
            timeout=endpoint.timeout,
            retries=endpoint.retries,
            concurrency=endpoint.concurrency,
            secrets=[key or "", *extra.values(), *(value.split()[-1] for value in extra.values())],
            note=workspace.note,
        )
        # After Ctrl-C or an error, threads that wait their turn must not go on spending.
        workspace.on_close.append(lambda: self._transport.stop("The command has ended."))
        self._requests = _Pace(endpoint.requests_per_minute)
        self._tokens = _Pace(endpoint.tokens_per_minute)
        self._failures_in_a_row = 0

    def post(self, body: Json, tokens: int, is_whole: Callable[[Any], bool]) -> Response:
        """A success whose JSON `is_whole`, or a refusal of this one request."""

        def fault(response: Response) -> str | None:
            if response.ok and is_whole(response.json()):
                return None
            self._stop_if_hopeless(response)
            return (
                f"the reply is cut or malformed: {response.excerpt()}"
                if response.ok
                else passing_fault(response)
            )

        def delay() -> float:
            return max(self._requests.wait_for(1), self._tokens.wait_for(tokens))

        try:
            response = self._transport.send(self._url, body, headers=self._headers, fault=fault, delay=delay)
        except CaseError as error:
            self._failures_in_a_row += 1
            if self._failures_in_a_row < _OUTAGE:
                raise
            raise self._transport.stop(
                f"{origin(self._url)} failed {_OUTAGE} calls in a row, the last with {error}. "
                "Finished calls are cached, so run again when it is back."
            ) from None
        self._failures_in_a_row = 0
        return response

    def _stop_if_hopeless(self, response: Response) -> None:
        """Some refusals would meet every other call too."""
        status = response.status

        def says(pattern: str) -> bool:
            return 400 <= status < 500 and bool(re.search(pattern, complaint(response)))

        if status == 402 or says(_NO_CREDIT):
            problem = "has no credit left, or has reached a spending limit. Finished calls are cached"
        elif status == 401 or (status == 403 and not says(_FILTERED)) or says(_BAD_KEY):
            advice = (
                "Check the key" if self._sends_key else "No key was sent: name its variable in api_key_env"
            )
            problem = f"refused the credentials. {advice}"
        elif status in (404, 405) or 300 <= status < 400 or (status != 429 and says(_NO_MODEL)):
            problem = (
                f'does not serve "{self._endpoint.model}". Check `model`, and `base_url` (most end in /v1)'
            )
        else:
            return
        raise RagbenchError(
            f"{origin(self._url)} {problem}. It said: HTTP {status}: {error_message(response)}"
        )
