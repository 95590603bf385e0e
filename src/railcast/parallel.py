"""One map over local threads, processes or a Dask cluster, with its progress bar."""

import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from operator import call
from threading import active_count
from typing import Any, TypeVar

from railcast.errors import InputError, require
from railcast.language import log, say, spoken_language

T = TypeVar("T")
R = TypeVar("R")
CONNECT_TIMEOUT_S = 10

_client: ContextVar[Any] = ContextVar("client", default=None)
_inside_task: ContextVar[bool] = ContextVar("inside_task", default=False)


def threads() -> int:
    """How many threads the caller may use: one inside a task, since nested pools slow each other many times over."""
    if _inside_task.get():
        return 1
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return int(os.environ.get("OMP_NUM_THREADS") or usable)


def alone() -> bool:
    """Whether this is the only Python thread."""
    return active_count() == 1


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Within this block, work that divides runs on the Dask scheduler at `address`. None keeps it local."""
    if address is None:
        yield
        return
    distributed = require("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
        client.wait_for_workers(1, timeout=CONNECT_TIMEOUT_S)
    except (OSError, ValueError) as error:
        raise InputError(
            "No Dask scheduler with a worker answers at {address}. Start `dask scheduler` and `dask worker` first.",
            address=address,
        ) from error
    token = _client.set(client)
    try:
        yield
    finally:
        _client.reset(token)
        client.close()


def map(
    work: Callable[[T], R],
    items: Iterable[T],
    label: str | None = None,
    *,
    local: bool = False,
    processes: bool = False,
) -> list[R]:
    """`work` of each item, in order, with a progress bar named `label` if standard error is a terminal.

    `work` must give the same result wherever and however often it runs: seed it from its item. `local` keeps it off
    the cluster, for work too small to be worth sending. `processes` is for work that holds Python's lock and lasts
    long enough to repay a second or two of starting them.
    """
    items = list(items)
    if _inside_task.get():
        return [work(item) for item in items]
    if not local and (client := _client.get()):
        results = _on_cluster(client, work, items)
    elif len(items) < 2 or threads() == 1:
        results = (work(item) for item in items)
    else:
        results = (_on_processes if processes else _on_threads)(work, items)
    return list(progress(results, len(items), label))


def together(tasks: Iterable[Callable[[], Any]], label: str | None = None) -> list[Any]:
    """The results of unlike tasks, in order, from local threads."""
    return map(call, tasks, label, local=True)


def progress(steps: Iterable[T], total: int, label: str | None) -> Iterable[T]:
    """`steps`, counted on a progress bar as they are taken."""
    if label is None or total < 2 or _inside_task.get() or log.level >= logging.WARNING or not sys.stderr.isatty():
        return steps
    from rich.console import Console
    from rich.progress import track

    return track(steps, say(label, spoken_language.get()), total, console=Console(stderr=True), transient=True)


def _on_threads(work: Callable[[T], R], items: list[T]) -> Iterator[R]:
    from threadpoolctl import threadpool_limits

    pool = ThreadPoolExecutor(threads())
    try:
        with threadpool_limits(1, user_api="blas"):
            for future in [pool.submit(copy_context().run, _as_task, work, item) for item in items]:
                yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _on_processes(work: Callable[[T], R], items: list[T]) -> Iterator[R]:
    # Unlike the standard library's pool, joblib's needs no `__main__` guard in the user's script.
    from joblib import Parallel, delayed

    return Parallel(min(threads(), len(items)), return_as="generator")(delayed(_Task(work, item))() for item in items)


def _on_cluster(client: Any, work: Callable[[T], R], items: list[T]) -> Iterator[R]:
    # Inputs travel inside the tasks, so the scheduler can run a lost worker's tasks again elsewhere.
    futures = [client.submit(_Task(work, item), pure=False) for item in items]
    return (future.result() for future in futures)


class _Task:
    """One call, to be sent to another process. Wrapped so, an item is not searched by Dask for tasks of its own."""

    def __init__(self, work: Callable[[Any], Any], item: Any) -> None:
        self.work, self.item = work, item

    def __call__(self) -> Any:
        return copy_context().run(_as_task, self.work, self.item)


def _as_task(work: Callable[[T], R], item: T) -> R:
    _inside_task.set(True)
    return work(item)
