"""Whole processes, timed from start to exit, with their peak memory."""

import statistics
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

# A child's peak memory starts from its parent's, so a small process stands between.
_STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


@dataclass(frozen=True)
class Measured:
    seconds: float
    gigabytes: float
    output: str


def measure(module: str, *arguments: object) -> Measured:
    """Run `python -m module`."""
    command = [sys.executable, "-c", _STOPWATCH, sys.executable, "-m", module, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{command[3:]} failed:\n{done.stderr}")
    seconds, peak = map(float, done.stderr.split()[-2:])
    return Measured(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e9, done.stdout)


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
