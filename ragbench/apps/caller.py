"""What the pipeline knows of a retriever, a generator or a system."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ragbench.errors import RagbenchError, describe
from ragbench.model import Json, Reply


@dataclass(frozen=True, slots=True)
class Caller:
    # Takes `(query, k)` for a retriever, `(query, passages)` for a generator and `(query)` for a system.
    call: Callable[..., Reply]
    concurrency: int = 1
    # What the settings do not show, such as a hash of the code. It goes in the manifest.
    identity: Json = field(default_factory=dict)


def attempt(call: Callable[..., Reply], *arguments: Any) -> Reply:
    """Make one call and time it. A failure becomes that reply's error, so that it never ends the run."""
    began = time.perf_counter()
    try:
        reply = call(*arguments)
    except RagbenchError:
        raise
    except (Exception, SystemExit) as error:
        reply = Reply(error=describe(error))
    if reply.latency_ms is None:
        reply.latency_ms = round((time.perf_counter() - began) * 1000, 3)
    return reply
