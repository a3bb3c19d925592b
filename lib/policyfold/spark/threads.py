"""Independent Spark actions, side by side: each spends much of its time on the driver alone."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
THREADS = 4


def thread_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS, thread_name_prefix="policyfold")


def in_parallel(*tasks: Callable[[], T]) -> list[T]:
    """Each task's result. No task is still running when this returns or raises."""
    with thread_pool() as pool:
        return list(pool.map(lambda task: task(), tasks))
