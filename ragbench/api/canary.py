"""`canary`: should the rollout go back."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ragbench.api.result import Exit, Result
from ragbench.errors import RagbenchError
from ragbench.formats.options import input_settings
from ragbench.formats.tables import Source
from ragbench.model import Json
from ragbench.traffic.canary import (
    CHECKS,
    FEWEST_REQUESTS,
    choose_arms,
    compare_arms,
    independent,
    request_reader,
    split_arms,
)
from ragbench.traffic.limits import require_within
from ragbench.traffic.logs import read_log
from ragbench.traffic.times import Clock

if TYPE_CHECKING:
    from rich.console import Console


class CanaryResult(Result):
    @property
    def exit_code(self) -> Exit:
        return {"continue": Exit.FINE, "roll back": Exit.FAILED}.get(self["verdict"], Exit.INCONCLUSIVE)

    def show(self, console: Console) -> None:
        from ragbench.render.canary import show_canary

        show_canary(self, console)

    def records(self) -> Iterable[Json]:
        return [{"metric": name, **check} for name, check in self["metrics"].items()]


def canary(
    log: Source,
    *,
    canary: str | None = None,
    baseline: str | None = None,
    tolerance: float = 0.1,
    since: object = None,
    config: Any = None,
    timezone: str | None = None,
    day_first: bool | None = None,
    map: dict[str, str] | None = None,
    encoding: str | None = None,
    set: Json | None = None,
) -> CanaryResult:
    """Compare two arms of a log on abstentions, tool errors, failed requests and p95 latency.

    It may be asked again and again as the log grows. `tolerance` is the relative worsening to accept, and
    `config` supplies the system's own abstention phrases.
    """
    require_within("--tolerance", tolerance, 0, 10)
    phrases = []
    if config is not None:
        from ragbench.config import load_config

        phrases = load_config(config).graders.abstention_phrases
    whole = read_log(
        log, request_reader(phrases), input_settings(map, encoding, set), Clock(timezone, day_first)
    )
    baseline, canary = choose_arms(whole, baseline, canary)
    recent = whole.since(since)
    base_requests, canary_requests = split_arms(recent, baseline, canary)
    checks = compare_arms(base_requests, canary_requests, tolerance)
    worse = [name for name, check in checks.items() if check["worse"]]
    too_few = min(independent(base_requests), independent(canary_requests)) < FEWEST_REQUESTS
    if too_few and not worse:
        recent.notes.append(f"The log is too small: each arm needs {FEWEST_REQUESTS} independent requests.")
    elif list(checks) == ["error_rate"] and not any(request.error_rate for request in whole.entries):
        raise RagbenchError(
            f"{whole.name}: the arms have nothing to compare. Log answer, tool_calls or latency_ms in both, "
            "or name their columns with --map."
        )
    elif absent := [name for name in CHECKS if name not in checks]:
        recent.notes.append(f"Not compared, since an arm does not record it: {', '.join(absent)}.")
    return CanaryResult(
        verdict="roll back" if worse else "inconclusive" if too_few else "continue",
        worse=worse,
        baseline={"arm": baseline, "requests": len(base_requests)},
        canary={"arm": canary, "requests": len(canary_requests)},
        metrics=checks,
        tolerance=tolerance,
        log=recent.summary(),
        notes=recent.notes,
    )
