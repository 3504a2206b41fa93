"""Numbers as people read them, the same on every page and in the terminal."""

from ragbench.metrics import metric
from ragbench.model import Estimate

NOT_APPLICABLE = "n/a"


def percent(share: float | None) -> str:
    """`64.2%`. Only none reads as 0%, and only all as 100%."""
    if share is None:
        return NOT_APPLICABLE
    if share in (0, 1):
        return f"{share:.0%}"
    return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(text := f"{share:.1%}", text)


def number(value: float | None, name: str = "") -> str:
    """A value of the metric `name`, in its unit: `0.642`, `1,250 ms`, `$0.0031`."""
    if value is None:
        return NOT_APPLICABLE
    match metric(name).field:
        case "latency_ms":
            return f"{value:,.0f} ms" if abs(value) >= 10 else f"{value:.2f} ms"
        case "cost":
            return dollars(value)
    # One fault in thousands must not read as none.
    places = next((places for places in range(3, 8) if round(value, places) not in (0, 1)), 3)
    return f"{value:.{places}f}"


def signed(delta: float | None, name: str = "") -> str:
    """A change in the metric `name`: `+0.012`, `-40 ms`."""
    if not delta:
        return number(delta, name)
    return ("+" if delta > 0 else "-") + number(abs(delta), name)


def dollars(amount: float) -> str:
    if abs(amount) >= 1 or amount == 0:
        return f"${amount:,.2f}"
    return f"${amount:.4f}" if abs(amount) >= 0.001 else f"${amount:.6f}"


def interval(estimate: Estimate, name: str = "") -> str:
    """`0.598–0.684`, or nothing where there is no interval."""
    if estimate["low"] is None or estimate["high"] is None:
        return ""
    return f"{number(estimate['low'], name)}–{number(estimate['high'], name)}"


def percent_interval(estimate: Estimate) -> str:
    """`59.8%–68.4%`, or nothing where there is no interval."""
    if estimate["low"] is None or estimate["high"] is None:
        return ""
    return f"{percent(estimate['low'])}–{percent(estimate['high'])}"


def estimate_text(estimate: Estimate, name: str = "") -> str:
    """`0.642 (0.598–0.684, n=480)`."""
    parts = filter(None, (interval(estimate, name), f"n={estimate['n']:,}"))
    return f"{number(estimate['value'], name)} ({', '.join(parts)})"
