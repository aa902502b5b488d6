"""Each feature through one interface, timed on a generated list of members."""

import time
from collections.abc import Callable, Iterator

Timings = Iterator[tuple[str, float, float | None]]  # a name, seconds, and for a process its peak in gigabytes


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
