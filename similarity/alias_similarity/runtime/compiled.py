"""How compiled work runs: serial kernels that release the GIL, on a pool of threads."""

import functools
import os
import threading
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast

lazy import numba
lazy from numba.core import event

from alias_similarity.errors import AliasError

# Each is called before a kernel is compiled, which takes seconds, rather than read from numba's cache.
before_compiling: list[Callable[[], None]] = []


def kernel[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use. A kernel calls only kernels of its own file: numba's cache watches no other."""
    return cast(Callable[P, R], _Kernel(function))


class _Kernel:
    """Stands in for a kernel until its file's first is called, so that importing one does not import numba."""

    _lock = threading.Lock()

    def __init__(self, function: Any) -> None:
        self.function = function

    def __call__(self, *arguments: Any) -> Any:
        module = self.function.__globals__
        with self._lock:
            module.update({name: _jit(each.function) for name, each in module.items() if isinstance(each, _Kernel)})
        return module[self.function.__name__](*arguments)


def _jit(function: Any) -> Any:
    try:
        return _njit()(function, cache=True)
    except RuntimeError:  # no folder to keep compiled code in
        return _njit()(function)


@functools.cache
def _njit() -> Callable[..., Any]:
    class Notice(event.Listener):
        def on_start(self, compilation: Any) -> None:
            function = compilation.data["dispatcher"].py_func
            if function.__module__.startswith("alias_") and function.__name__ in function.__globals__:
                for listener in before_compiling:
                    listener()

        def on_end(self, compilation: Any) -> None:
            pass

    event.register("numba:compile", Notice())  # type: ignore[no-untyped-call]
    return functools.partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True)


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    one_of_many = "SPARK_REUSE_WORKER" in os.environ  # Spark runs a worker process on each core
    chosen = os.environ.get("ALIAS_EM_THREADS") or str(1 if one_of_many else cores or 1)
    if not chosen.isdecimal() or int(chosen) < 1:
        raise AliasError(f'ALIAS_EM_THREADS is "{chosen}". Set it to a whole number from 1, or unset it.')
    return int(chosen)


def in_parallel[T, R](function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Map over all cores, keeping the order. An error or Ctrl-C cancels the work not yet begun."""
    items = list(items)
    if len(items) <= 1:
        return [function(item) for item in items]
    pool = ThreadPoolExecutor(thread_count())
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(cancel_futures=True)


def meanwhile[R](main: Callable[[], R], aside: Callable[[], object]) -> R:
    """Run `main` in this thread and `aside` in another, and wait for both."""
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(aside)
        result = main()
        other.result()
    return result


class Once:
    """A cache in which threads that want the same entry wait for the one that builds it."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def get[R](self, key: Hashable, build: Callable[[], R]) -> R:
        if key not in self._entries:
            with self._locks.setdefault(key, threading.Lock()):
                if key not in self._entries:
                    self._entries[key] = build()
        return cast(R, self._entries[key])
