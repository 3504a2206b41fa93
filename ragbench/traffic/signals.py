"""What a logged request says of how it went: the user's next move, and its tool calls."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

_BAD = re.compile(
    r"retr(?:y|ie)|rephras|reformulat|regenerat|escalat|hand.?o(?:ff|ver)|abandon|complain|dislike|unhelpful"
    r"|not.?helpful|thumbs?.?(?:down|-1)|down.?vote|negative|👎|^(?:down|bad|-1)$|[ =](?:down|bad|-1)$"
)
_FAILED = re.compile(r"error|fail|time.?d?.?out|exception|[45]\d\d$")
_FALSE = ("", "false", "none", "null", "no", "0", "0.0")


def signal_names(signal: Any) -> list[str]:
    """`retry`, `["copy", "retry"]`, `{"retry": true}` and `{"thumbs": "down"}` as lists of names."""
    if isinstance(signal, list):
        return [name for item in signal for name in signal_names(item)]
    if isinstance(signal, dict):
        named = {key: _text(value) for key, value in signal.items()}
        return [
            key.lower() if text == "true" else f"{key.lower()}={text}"
            for key, text in named.items()
            if text not in _FALSE
        ]
    return [] if signal is None or signal == "" else [_text(signal)]


def is_bad(name: str, own: Sequence[str]) -> bool:
    """Whether a signal shows that the answer failed its reader. The user's `own` names replace ours."""
    return name in map(_text, own) if own else _looks_bad(name)


@lru_cache(maxsize=1024)
def _looks_bad(name: str) -> bool:
    return bool(_BAD.search(name))


def flag(value: Any) -> bool | None:
    """A logged yes or no, in JSON or in a CSV cell. None when nothing was logged."""
    return None if value is None else bool(value) and _text(value) not in _FALSE


def tool_failed(call: Any) -> bool:
    if not isinstance(call, dict):
        return isinstance(call, str) and bool(_FAILED.match(call.lower()))
    return (
        any(flag(call.get(key)) for key in ("error", "is_error", "isError", "failed", "exception"))
        or any(flag(call.get(key)) is False for key in ("ok", "success"))
        or any(tool_failed(call[key]) for key in ("result", "output") if isinstance(call.get(key), dict))
        or any(
            _FAILED.search(_text(call[key])) for key in ("status", "status_code", "outcome") if key in call
        )
    )


def _text(value: Any) -> str:
    return str(value).strip().lower()
