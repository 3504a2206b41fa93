"""The ledger of model calls, in a sentence."""

from ragbench.errors import counted
from ragbench.model import Json
from ragbench.render.numbers import dollars, number


def usage_sentence(usage: Json | None) -> str:
    if usage is None:
        return "No model calls."
    calls, about = counted(usage["calls"], "model call"), "about " if usage["dry_run"] else ""
    parts = [f"Dry run: would make {calls}" if usage["dry_run"] else f"Made {calls}"]
    if usage["cached"]:
        parts[0] += f", with {usage['cached']:,} more from the cache"
    if usage["failed"]:
        parts.append(f"{usage['failed']:,} failed")
    if usage["calls"]:
        known = usage["input_tokens"] is not None
        tokens = known and f"{about}{usage['input_tokens']:,} tokens in and {usage['output_tokens']:,} out"
        parts.append(tokens or "tokens unknown")
        parts.append("cost unknown" if usage["cost"] is None else f"cost {about}{dollars(usage['cost'])}")
    if usage["latency_ms"]["p50"] is not None:
        latencies = (f"{rank} {number(value, 'latency_ms')}" for rank, value in usage["latency_ms"].items())
        parts.append(f"latency {', '.join(latencies)}")
    return "; ".join(parts) + "."
