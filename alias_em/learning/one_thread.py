"""Limits BLAS to one thread while learning.

The learner's matrices are small. Threads gain nothing on them, and on a busy machine they spin for seconds.
"""

import functools
import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _controller().limit(limits=1, user_api="blas"):
        yield


@functools.cache
def _controller() -> Any:
    importlib.import_module("scipy.linalg")  # it has its own BLAS, which must be loaded to be found
    return importlib.import_module("threadpoolctl").ThreadpoolController()
