"""Every feature through the command line, Python and the page, at several sizes, the slowest for its work first."""

import argparse
import os
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path
from unittest import mock

from alias_em.cli.main import set_up_process
from benchmarks.lists import generated
from benchmarks.processes import measure
from benchmarks.report import heading, row

SEED = 77


def start_up(runs: int) -> None:
    """What an empty compile cache adds to the first command."""

    def demo(cache: str) -> float:
        with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
            return measure("alias_em", "demo", "--folder", Path(folder)).seconds

    def cold_and_warm() -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as cache:
            return demo(cache), demo(cache)

    cold, warm = map(statistics.median, zip(*(cold_and_warm() for _ in range(runs)), strict=True))
    heading("Start-up", "Seconds")
    row("`--help`", f"{statistics.median(measure('alias_em', '--help').seconds for _ in range(runs)):.2f}")
    row("`demo`, the first run after installing", f"{cold:.1f}")
    row("`demo` again", f"{warm:.1f}")


def main() -> None:
    set_up_process()

    from benchmarks.interfaces import command_line, page, python

    interfaces = {"commands": command_line, "python": python, "page": page}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 100_000, 1_000_000])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--without", nargs="+", choices=["start-up", "python", "page"], default=[])
    given = parser.parse_args()
    if "start-up" not in given.without:
        start_up(given.runs)

    seconds: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    peaks: dict[str, dict[int, float]] = defaultdict(dict)
    for turn, rows in enumerate([1000, *given.rows * given.runs]):
        for interface in (each for name, each in interfaces.items() if name not in given.without):
            for name, taken, peak in interface.timings(generated("members", rows, SEED)):
                if turn:  # the first only fills the caches
                    seconds[name][rows].append(taken)
                    peaks[name][rows] = max(peaks[name].get(rows, 0), peak or 0)

    medians = {name: [statistics.median(each[rows]) for rows in given.rows] for name, each in seconds.items()}
    floor, (smaller, larger) = medians[command_line.FLOOR][-1], [given.rows[0], *given.rows][-2:]
    heading("Seconds at", *(f"{rows:,}" for rows in given.rows), "Copies", "Peak, GB", "Time grows", "Memory grows")
    for name, own in sorted(medians.items(), key=lambda each: -each[1][-1]):
        peak, growth = peaks[name], own[-1] / [own[0], *own][-2]
        memory = (f"{peak[larger]:.1f}", f"{peak[larger] / peak[smaller]:.1f}x") if peak[larger] else ("", "")
        row(name, *(f"{each:.2f}" for each in own), f"{own[-1] / floor:.1f}", memory[0], f"{growth:.1f}x", memory[1])


if __name__ == "__main__":
    main()
