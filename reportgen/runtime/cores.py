"""Using more than one core."""

import multiprocessing
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from .signals import leave_to_parent

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
# Below this many rows, threads spend longer passing the interpreter around than NumPy spends without it.
WORTH_THREADS = 50_000
MOST_THREADS = 4


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_over_rows(work: Callable[[Item], Outcome], items: Sequence[Item], rows: int) -> Iterator[Outcome]:
    """`map`, for work that NumPy does on long columns."""
    return map(work, items) if rows < WORTH_THREADS or len(items) < 2 else map_on_threads(work, items)


def map_on_threads(work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """In order. Only a few items and results exist at a time, since each may be large."""
    threads = min(cores(), MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        under_way: deque[Future[Outcome]] = deque()
        for item in items:
            under_way.append(pool.submit(work, item))
            if len(under_way) > threads:
                yield under_way.popleft().result()
        while under_way:
            yield under_way.popleft().result()


@contextmanager
def processes(count: int, tidy_after: Callable[[int], None] | None = None) -> Iterator[ProcessPoolExecutor]:
    """Forking spares each worker a start of its own, and is safe before any library has begun its threads.

    An exception kills the workers where they are. `tidy_after` gets the process id of each one that was killed.
    """
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(count, context, _tie_to_parent)
    # Filled as they start. Before Python 3.14 a pool has no public way to end its workers.
    workers = pool._processes
    try:
        yield pool
        pool.shutdown(cancel_futures=True)
    except BaseException as error:
        killed = list(workers.values())
        for worker in killed:
            worker.kill()
        for worker in killed:
            worker.join()
        # The pool's thread may be waiting for the rest of a result that will never come, so only an error waits.
        pool.shutdown(wait=isinstance(error, Exception), cancel_futures=True)
        raise
    finally:
        for pid, worker in list(workers.items()):
            if tidy_after and worker.exitcode != 0:
                tidy_after(pid)


def _tie_to_parent() -> None:
    """A worker whose parent is killed would otherwise wait for ever."""

    def follow() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    leave_to_parent()
    threading.Thread(target=follow, daemon=True).start()
