"""Keeps a run under a memory limit: long-lived arrays live in files, whose pages are given back when it is near."""

import mmap
import re
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
lazy import psutil

from alias_similarity.errors import AliasError

SMALLEST_SPILLED = 1 << 20  # bytes
_RELEASE_FROM, _CHECK_SECONDS = 0.7, 0.02
_maps: list[weakref.ref[mmap.mmap]] = []
_limits: list[int] = []  # of the runs in progress


def parse_size(size: str | int) -> int:
    """Bytes.

    >>> parse_size("4GB"), parse_size("1.5 GiB")
    (4000000000, 1610612736)
    """
    if not (found := re.fullmatch(r"(\d+\.?\d*) ?(?:([kmgt])(i?))?b?", str(size).strip().lower())):
        raise AliasError(f'"{size}" is not an amount of memory. Write it as in 4GB or 800MB.')
    return int(float(found[1]) * (1024 if found[3] else 1000) ** " kmgt".index(found[2] or " "))


def limit() -> int | None:
    return min(_limits, default=None)


@contextmanager
def memory_limit(size: str | int | None) -> Iterator[None]:
    if size is None:
        yield
        return
    most, done, process = parse_size(size), threading.Event(), psutil.Process()

    def watch() -> None:
        while not done.wait(_CHECK_SECONDS):
            if process.memory_info().rss > _RELEASE_FROM * most:
                release()

    _limits.append(most)
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()
        _limits.remove(most)


def release() -> None:
    """Give back the pages of every spilled array. They are read from their files again when next touched."""
    for reference in list(_maps):
        if (mapped := reference()) is not None and hasattr(mmap, "MADV_DONTNEED"):  # Windows trims such pages by itself
            mapped.madvise(mmap.MADV_DONTNEED)


def spill(array: NDArray[Any]) -> NDArray[Any]:
    """The array, in a file if there is a limit."""
    if not _limits or array.nbytes < SMALLEST_SPILLED or _is_spilled(array):
        return array
    return spill_parts([array]).reshape(array.shape)


def spill_parts(parts: Iterable[NDArray[Any]]) -> NDArray[Any]:
    """One or more flat arrays of one type, end to end. Under a limit, only one is in memory at a time."""
    if not _limits and isinstance(parts, list):
        return np.concatenate(parts)
    if not _limits:  # it grows in place, so that the parts and the whole are never both held
        whole = bytearray()
        for part in parts:
            whole += np.ascontiguousarray(part).data
        return np.frombuffer(whole, part.dtype)
    with tempfile.TemporaryFile() as file:
        for part in parts:
            file.write(np.ascontiguousarray(part).data)
        return np.frombuffer(_mapped(file), part.dtype) if file.tell() else part


def spill_table(batches: pa.RecordBatchReader) -> pa.Table:
    with tempfile.TemporaryFile() as file:
        with pa.ipc.new_stream(file, batches.schema) as writer:
            for batch in batches:
                writer.write_batch(batch)
        return pa.ipc.open_stream(pa.py_buffer(_mapped(file))).read_all()


def _mapped(file: BinaryIO) -> mmap.mmap:
    file.flush()
    _maps.append(weakref.ref(mapped := mmap.mmap(file.fileno(), 0), _maps.remove))
    return mapped


def _is_spilled(array: Any) -> bool:
    while isinstance(array, np.ndarray):
        array = array.base
    return isinstance(array, memoryview) and isinstance(array.obj, mmap.mmap)
