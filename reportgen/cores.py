"""Using more than one core."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
# Below this many rows, threads spend longer passing the interpreter around than NumPy spends without it.
WORTH_THREADS = 50_000


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_over_rows(work: Callable[[Item], Outcome], items: Sequence[Item], rows: int) -> Iterator[Outcome]:
    """`map`, for work that NumPy does on long columns. Only a few results exist at a time, since each may be large."""
    threads = min(cores(), 4, len(items))
    if rows < WORTH_THREADS or threads < 2:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        for start in range(0, len(items), threads):
            yield from pool.map(work, items[start : start + threads])
