"""Whole processes, timed from start to exit, with their peak memory."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Measured:
    seconds: float
    gigabytes: float
    output: str


def measure(module: str, *arguments: object) -> Measured:
    """Run `python -m module`."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, "-m", module, *map(str, arguments)], stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        output.seek(0)
        if status:
            raise RuntimeError(f"{process.args} failed:\n{output.read()}")
        return Measured(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9, output.read())


def medians(commands: Mapping[str, Sequence[object]], runs: int) -> dict[str, Measured]:
    """The commands take turns, so that a slow spell of the machine falls on all of them."""
    rounds = [{name: measure(*command) for name, command in commands.items()} for _ in range(runs)]
    return {
        name: Measured(
            statistics.median(each[name].seconds for each in rounds),
            max(each[name].gigabytes for each in rounds),
            rounds[-1][name].output,
        )
        for name in commands
    }
