"""A canary arm against the baseline: is any of its health checks worse, beyond chance and the tolerance."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ragbench.errors import RagbenchError, counted, nearest, some_of
from ragbench.grading.abstention import abstains
from ragbench.model import Json, Row
from ragbench.stats.intervals import estimate, percentile
from ragbench.stats.sample import sample_of
from ragbench.stats.sequential import anytime_p
from ragbench.traffic.logs import Log
from ragbench.traffic.signals import flag, tool_failed

# The chance of ever rolling back a healthy canary, shared among the checks.
FALSE_ALARMS = 0.05
FEWEST_REQUESTS = 30

_CANARY_NAMES = (
    "canary",
    "candidate",
    "treatment",
    "experiment",
    "challenger",
    "variant",
    "test",
    "new",
    "b",
)
_BASE_NAMES = (
    "baseline",
    "base",
    "control",
    "stable",
    "production",
    "prod",
    "primary",
    "champion",
    "main",
    "current",
    "old",
    "a",
)


class Request(NamedTuple):
    """None is a check that the row does not record."""

    arm: str | None
    group: str | None
    abstention_rate: bool | None
    tool_error_rate: bool | None
    error_rate: bool
    latency_p95: float | None


CHECKS = Request._fields[2:]


def request_reader(phrases: Sequence[str]) -> Callable[[Row], Request]:
    declines = lru_cache(maxsize=4096)(lambda answer: abstains(answer, phrases))

    def request_of(row: Row) -> Request:
        abstained = flag(row.metadata.get("abstained", row.recorded_scores.get("abstention")))
        if abstained is None and row.answer is not None and not row.error:
            abstained = declines(row.answer)
        failed = flag(row.metadata.get("tool_error"))
        if row.tool_calls is not None:
            failed = failed or any(map(tool_failed, row.tool_calls))
        return Request(row.arm, row.group, abstained, failed, bool(row.error), row.latency_ms)

    return request_of


def choose_arms(log: Log[Request], baseline: str | None, canary: str | None) -> tuple[str | None, str | None]:
    """The baseline and the canary. One of them is None while the log holds no request of it."""
    counts = Counter(request.arm for request in log.entries)
    arms = [arm for arm, _ in counts.most_common() if arm]
    if not arms:
        raise RagbenchError(f'{log.name}: no row has an "arm". Name its column with --map arm=COLUMN.')
    if counts[None]:
        log.notes.append(f"Left out {counted(counts[None], 'row')} with no arm.")
    for option, name in (("--baseline", baseline), ("--canary", canary)):
        if name is not None and name not in arms and len(arms) > 1:
            raise RagbenchError(
                f'{option}: {log.name} has no arm "{name}"{nearest(name, arms)}, only {some_of(arms)}.'
            )
    if baseline is not None and baseline == canary:
        raise RagbenchError(f'--baseline and --canary both name "{canary}".')
    canary = canary or _only([arm for arm in arms if arm.lower() in _CANARY_NAMES and arm != baseline])
    baseline = baseline or _only([arm for arm in arms if arm.lower() in _BASE_NAMES and arm != canary])
    others = [arm for arm in arms if arm not in (baseline, canary)]
    if baseline and canary:
        if others:
            log.notes.append(f"Other arms were left out: {some_of(others)}.")
    elif len(others) > 1:
        raise RagbenchError(
            f"{log.name}: which of the arms {some_of(arms)} is the canary, and which its baseline? "
            "Name them with --canary and --baseline."
        )
    return (baseline, canary or _only(others)) if baseline else (_only(others), canary)


def _only(names: list[str]) -> str | None:
    return names[0] if len(names) == 1 else None


def split_arms(
    log: Log[Request], baseline: str | None, canary: str | None
) -> tuple[list[Request], list[Request]]:
    """Each arm's requests. Yesterday's outage of the baseline must not excuse today's canary."""
    in_base, in_canary = (
        np.array([bool(arm) and request.arm == arm for request in log.entries]) for arm in (baseline, canary)
    )
    if (in_canary & log.dated).any():
        earlier = in_base & (log.times < np.nanmin(log.times[in_canary]))
        if earlier.sum() >= FEWEST_REQUESTS:
            if (in_base & ~earlier).sum() >= max(FEWEST_REQUESTS, in_canary.sum() / 2):
                in_base &= ~earlier
                log.notes.append(
                    f"Left out {counted(int(earlier.sum()), 'baseline request')} older than the canary."
                )
            else:
                log.notes.append(
                    "The baseline includes requests from before the canary's first, as it has few since."
                )
    return log.select(in_base).entries, log.select(in_canary).entries


def independent(requests: list[Request]) -> int:
    """The requests of one `group` count once."""
    return len({request.group or index for index, request in enumerate(requests)})


def compare_arms(base: list[Request], canary: list[Request], tolerance: float) -> dict[str, Json]:
    """By check, for those that both arms record."""
    checks = {}
    for name in CHECKS:
        arms = _recorded(base, name), _recorded(canary, name)
        if name == "tool_error_rate" and (arms[0].values.size or arms[1].values.size):
            # Many logs leave `tool_calls` out of a request that made none.
            arms = _recorded(base, name, False), _recorded(canary, name, False)
        if all(arm.values.size for arm in arms):
            checks[name] = (_latency if name == "latency_p95" else _rate)(*arms, tolerance)
    return {
        name: {**check, "worse": check["p"] <= FALSE_ALARMS / len(CHECKS)} for name, check in checks.items()
    }


class _Arm(NamedTuple):
    values: np.ndarray
    groups: list[str | None]

    def effective(self, events: np.ndarray) -> tuple[float, float]:
        """The count of events and of requests, were the requests of one `group` independent."""
        sample = sample_of(events, groups=self.groups)
        n = len(sample) if sample.groups is None else sample.effective_n
        return events.sum() * (n / len(sample)), n


def _recorded(requests: list[Request], name: str, otherwise: bool | None = None) -> _Arm:
    values = [otherwise if (value := getattr(request, name)) is None else value for request in requests]
    groups = [request.group for request, value in zip(requests, values, strict=True) if value is not None]
    return _Arm(np.array([value for value in values if value is not None], float), groups)


def _rate(base: _Arm, canary: _Arm, tolerance: float) -> Json:
    return {
        "baseline": estimate(base.values, groups=base.groups),
        "canary": estimate(canary.values, groups=canary.groups),
        "p": anytime_p(*base.effective(base.values), *canary.effective(canary.values), tolerance),
    }


def _latency(base: _Arm, canary: _Arm, tolerance: float) -> Json:
    """The canary's p95 is too high when more of its requests pass the baseline's p95 plus the tolerance."""
    slow = np.quantile(base.values, 0.95, method="lower")
    events = base.effective(base.values > slow), canary.effective(canary.values > slow * (1 + tolerance))
    before, after = (percentile(arm.values, 95, groups=arm.groups) for arm in (base, canary))
    # Where latencies tie, the tail can grow while the p95 stays.
    p95_rose = (after["value"] or 0) > (before["value"] or 0) * (1 + tolerance)
    return {
        "baseline": before,
        "canary": after,
        "p": anytime_p(*events[0], *events[1], 0) if p95_rose else 1.0,
    }
