"""How compiled work runs: serial kernels that release the GIL, on a pool of threads."""

import os
import threading
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar, cast

import numba

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use. A kernel calls only kernels of its own file: numba's cache watches no other."""
    try:
        return cast(Callable[P, R], numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    except RuntimeError:  # no folder to keep compiled code in
        return cast(Callable[P, R], numba.njit(nogil=True, error_model="numpy")(function))


def thread_count() -> int:
    return int(os.environ.get("ALIAS_EM_THREADS") or numba.config.NUMBA_DEFAULT_NUM_THREADS)  # type: ignore[attr-defined]


def in_parallel(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Map over all cores, keeping the order. An error or Ctrl-C cancels the work not yet begun."""
    items = list(items)
    if len(items) <= 1:
        return [function(item) for item in items]
    pool = ThreadPoolExecutor(thread_count())
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(cancel_futures=True)


class Once:
    """A cache in which threads that want the same entry wait for the one that builds it."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def get(self, key: Hashable, build: Callable[[], R]) -> R:
        if key not in self._entries:
            with self._locks.setdefault(key, threading.Lock()):
                if key not in self._entries:
                    self._entries[key] = build()
        return cast(R, self._entries[key])
