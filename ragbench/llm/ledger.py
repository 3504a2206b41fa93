"""What the model calls of one command used and cost, and the cap on that."""

import math
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from ragbench.errors import RagbenchError, counted
from ragbench.llm.settings import Endpoint
from ragbench.model import Json
from ragbench.workspace import Workspace


@dataclass(slots=True)
class _Account:
    """One requested model. Tokens and cost cover the calls that were sent, not those read from the cache."""

    calls: int = 0
    cached: int = 0
    failed: int = 0
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    cost: float | None = 0.0
    dearest_call: float | None = None
    latencies: list[float] = field(default_factory=list)
    returned: set[str] = field(default_factory=set)
    dropped: set[str] = field(default_factory=set)


class Ledger:
    def __init__(self, dry_run: bool) -> None:
        self.max_cost: float | None = None
        self._dry_run = dry_run
        self._accounts: defaultdict[str, _Account] = defaultdict(_Account)
        self._changed = threading.Condition()
        # Towards the cap, a call that reports no usage counts as its estimate.
        self._spent = 0.0
        self._reserved: list[float] = []

    @contextmanager
    def reserve(self, endpoint: Endpoint, estimate: Json) -> Iterator[None]:
        """Hold room under the cap for one call, or stop the run once the calls in flight have ended."""
        if self.max_cost is None:
            yield
            return
        if endpoint.price is None:
            raise RagbenchError(
                f'max_cost is set, but "{endpoint.model}" has no price. '
                "Add `price: {input: ..., output: ...}`, for a million tokens, beside its `model`."
            )
        with self._changed:
            account = self._accounts[endpoint.model]
            while True:
                room = max(endpoint.price.of(estimate), account.dearest_call or 0)
                fits = self._spent + sum(self._reserved) + room <= self.max_cost + 1e-12
                # Until one call has shown what a call costs, they go one at a time.
                if fits and (account.dearest_call is not None or not self._reserved):
                    break
                if not self._reserved:
                    raise self._cap_reached()
                self._changed.wait()
            self._reserved.append(room)
        try:
            yield
        finally:
            with self._changed:
                self._reserved.remove(room)
                self._changed.notify_all()

    def _cap_reached(self) -> RagbenchError:
        calls = sum(account.calls for account in self._accounts.values())
        return RagbenchError(
            f"Stopped at the spending cap: {counted(calls, 'call')} cost {self._spent:.4g}, and the next "
            f"could pass max_cost ({self.max_cost:g}). Finished calls are cached, so running again, "
            "or with a higher max_cost, goes on from here."
        )

    def charge(
        self, endpoint: Endpoint, usage: Json | None, estimate: Json, latency_ms: float | None
    ) -> None:
        """Record one call that the endpoint answered, whether or not the reply was of use."""
        with self._changed:
            account = self._accounts[endpoint.model]
            account.calls += 1
            account.input_tokens = _plus(account.input_tokens, usage and usage["input_tokens"])
            account.output_tokens = _plus(account.output_tokens, usage and usage["output_tokens"])
            account.cost = _plus(account.cost, cost_of(endpoint, usage))
            if latency_ms is not None:
                account.latencies.append(latency_ms)
            if (cost := cost_of(endpoint, usage or estimate)) is not None:
                self._spent += cost
                account.dearest_call = max(cost, account.dearest_call or 0)

    def failed(self, endpoint: Endpoint) -> None:
        with self._changed:
            self._accounts[endpoint.model].failed += 1

    def served(self, endpoint: Endpoint, returned: str | None, dropped: list[str], *, cached: bool) -> None:
        """Record a reply that was used: the name that the model gave, and what it would not take."""
        with self._changed:
            account = self._accounts[endpoint.model]
            account.cached += cached
            account.returned.update(filter(None, [returned]))
            account.dropped.update(dropped)

    def summary(self) -> Json | None:
        """None when no model was called. Tokens and cost are None where any part of them is unknown."""
        with self._changed:
            accounts = dict(sorted(self._accounts.items()))
            if not accounts:
                return None
            return {
                "dry_run": self._dry_run,
                **_totals(list(accounts.values())),
                "max_cost": self.max_cost,
                "dropped_parameters": {name: sorted(a.dropped) for name, a in accounts.items() if a.dropped},
                "by_model": {name: _totals([account]) for name, account in accounts.items()},
            }


def ledger_of(workspace: Workspace) -> Ledger:
    return workspace.once("ledger", lambda: Ledger(workspace.dry_run))


def cost_of(endpoint: Endpoint, usage: Json | None) -> float | None:
    return endpoint.price.of(usage) if endpoint.price and usage else None


def _plus(total: Any, amount: Any) -> Any:
    return None if total is None or amount is None else total + amount


def _totals(accounts: list[_Account]) -> Json:
    totals = {
        name: reduce(_plus, (getattr(account, name) for account in accounts))
        for name in ("calls", "cached", "failed", "input_tokens", "output_tokens", "cost")
    }
    latencies = sorted(latency for account in accounts for latency in account.latencies)
    percentiles = {
        f"p{rank}": latencies[math.ceil(rank * len(latencies) / 100) - 1] if latencies else None
        for rank in (50, 95, 99)
    }
    return totals | {
        "cost": totals["cost"] and round(totals["cost"], 10),
        "latency_ms": percentiles,
        "models": sorted({name for account in accounts for name in account.returned}),
    }
