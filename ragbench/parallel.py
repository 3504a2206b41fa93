"""The one ordered `map` that all parallel work goes through: serial, threads, processes or Ray."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from ragbench.errors import RagbenchError, require_extra

Submit = Callable[[Any], Future[Any]]


@dataclass(frozen=True, slots=True)
class Pool:
    """Where work runs. `ahead` is how many items may wait or run at once, which bounds memory."""

    start: Callable[[Callable[[Any], Any]], AbstractContextManager[Submit]] | None = None
    ahead: int = 1


SERIAL = Pool()


def ordered_map[T, R](function: Callable[[T], R], items: Iterable[T], pool: Pool = SERIAL) -> Iterator[R]:
    """`map`, with results in the order of the items. Processes and Ray need a function that pickles."""
    if pool.start is None:
        yield from map(function, items)
        return
    pending: deque[Future[R]] = deque()
    with pool.start(function) as submit:
        for item in items:
            pending.append(submit(item))
            while pending and (len(pending) >= pool.ahead or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def threads(count: int) -> Pool:
    """For work that waits on a service. It looks far ahead, so that one slow call does not idle the rest."""

    @contextmanager
    def start(function: Callable[[Any], Any]) -> Iterator[Submit]:
        executor = ThreadPoolExecutor(count)
        # The queue grows by one with each item done: filling it at once would hold up the first calls.
        room = threading.Semaphore(2 * count)

        def submit(item: Any) -> Future[Any]:
            room.acquire()
            future = executor.submit(function, item)
            future.add_done_callback(lambda _: room.release(2))
            return future

        try:
            yield submit
        finally:
            executor.shutdown(wait=False, cancel_futures=True)

    return Pool(start, ahead=max(1024, 16 * count)) if count > 1 else SERIAL


def processes(*, busy_driver: bool = False) -> Pool:
    """For Python work that keeps a core busy. Starting it costs about half a second."""
    # loky, unlike multiprocessing, needs no `__main__` guard in the user's script and never forks threads.
    import loky

    cores = loky.cpu_count()
    count = cores - busy_driver

    @contextmanager
    def start(function: Callable[[Any], Any]) -> Iterator[Submit]:
        one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        executor = loky.ProcessPoolExecutor(
            count, env=one_thread, initializer=_end_with, initargs=(os.getpid(),)
        )
        try:
            yield partial(executor.submit, function)
        finally:
            executor.shutdown(kill_workers=True)

    return Pool(start, ahead=3 * cores) if cores > 1 else SERIAL


def _end_with(driver: int) -> None:
    """A worker whose driver is killed would wait for ever, and hold the caller's pipes open."""

    def watch() -> None:
        while os.getppid() == driver:
            time.sleep(0.5)
        os._exit(1)

    # On Windows, a process keeps the id of its first parent, which may be a launcher.
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def ray_cluster(address: str) -> Iterator[Pool]:
    """Connect to a running cluster. Ray runs a task again when its worker or node dies."""
    require_extra("ray", "ray", "--ray")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    connected_here = not ray.is_initialized()
    if connected_here:
        try:
            ray.init(address=address, log_to_driver=False, logging_level="ERROR")
        except (ConnectionError, ValueError) as error:
            raise RagbenchError(f"--ray {address}: no Ray cluster answers there ({error}).") from None
    call = ray.remote(max_retries=8)(lambda function, item: function(item))

    @contextmanager
    def start(function: Callable[[Any], Any]) -> Iterator[Submit]:
        stored = ray.put(function)
        yield lambda item: call.remote(stored, item).future()

    try:
        yield Pool(start, ahead=3 * int(ray.cluster_resources().get("CPU", 1)))
    finally:
        if connected_here:
            ray.shutdown()
