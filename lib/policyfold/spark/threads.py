"""Runs independent Spark actions side by side, since each spends much of its time on the driver alone."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
THREADS = 4


def thread_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS, thread_name_prefix="policyfold")


def in_parallel(*tasks: Callable[[], T]) -> list[T]:
    """Call the functions in threads, and return their results. None is still running when this ends."""
    with thread_pool() as pool:
        return list(pool.map(lambda task: task(), tasks))
