"""A standalone master and two workers on loopback: equality with the local engine, a lost worker, and Splink."""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb
import psutil
import pyspark

import alias_em
from benchmarks.lists import CACHE, Listing, generated
from benchmarks.processes import Measured, measure
from benchmarks.report import heading, row
from benchmarks.speed import MILLION, OUT, applying, learn, splink_model

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Cluster:
    url: str
    workers: list[subprocess.Popen[bytes]]
    logs: Path

    def events(self) -> Iterator[dict[str, object]]:
        """Of the latest application."""
        for log in sorted(self.logs.iterdir())[-1:]:
            with log.open() as lines, suppress(json.JSONDecodeError):
                yield from map(json.loads, lines)

    def shuffled_bytes(self) -> int:
        ends = (event for event in self.events() if "Task Metrics" in event)
        return sum(event["Task Metrics"]["Shuffle Write Metrics"]["Shuffle Bytes Written"] for event in ends)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


def kill(process: subprocess.Popen[bytes]) -> None:
    """With its executors and their Python workers."""
    with suppress(psutil.NoSuchProcess):
        for each in [root := psutil.Process(process.pid), *root.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()


@contextmanager
def standalone() -> Iterator[Cluster]:
    with tempfile.TemporaryDirectory() as folder:
        (logs := Path(folder, "events")).mkdir()
        settings = {
            "eventLog.enabled": "true",
            "eventLog.dir": logs,
            "eventLog.compress": "false",
            "eventLog.rolling.enabled": "false",
            "executor.memory": "3g",
            "driver.memory": "4g",
            "ui.enabled": "false",
            "sql.shuffle.partitions": "10",
            "default.parallelism": "2",
        }
        Path(folder, "spark-defaults.conf").write_text("".join(f"spark.{k} {v}\n" for k, v in settings.items()))
        os.environ.update(SPARK_CONF_DIR=folder, SPARK_LOCAL_IP=LOOPBACK, PYSPARK_PYTHON=sys.executable)

        def start(role: str, *arguments: object) -> subprocess.Popen[bytes]:
            home, name = Path(pyspark.__file__).parent, f"org.apache.spark.deploy.{role.lower()}.{role}"
            command = [home / "bin" / "spark-class", name, "--host", LOOPBACK, "--webui-port", free_port(), *arguments]
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            return subprocess.Popen(list(map(str, command)), env=os.environ | {"SPARK_HOME": str(home)}, **quiet)

        url = f"spark://{LOOPBACK}:{(port := free_port())}"
        master = start("Master", "--port", port)
        workers = [start("Worker", "-c", 1, "-m", "4g", "-d", Path(folder, f"work-{at}"), url) for at in range(2)]
        try:
            time.sleep(15)  # so that no run is timed while they start
            yield Cluster(url, workers, logs)
        finally:
            for process in (*workers, master):
                kill(process)


def differing(first: Path, second: Path, ordered: bool) -> int:
    """Rows that one file has and the other lacks, or has in another place."""
    a, b = (
        duckdb.read_csv(str(path), all_varchar=True).select("*" + ", row_number() OVER ()" * ordered)
        for path in (first, second)
    )
    return len(a.except_(b)) + abs(len(a) - len(b))


def on_spark(cluster: Cluster, listing: Listing, rules: Path, *options: object) -> Measured:
    where = ["--engine", "spark", "--master", cluster.url]
    return measure(*applying(listing, rules, *where, *options, out=CACHE / "spark.csv"))


def compared(summary: str) -> int:
    return int(summary.partition("pairs compared")[2].split()[0].replace(",", ""))


def lose_a_worker(cluster: Cluster, listing: Listing, rules: Path) -> None:
    """It is killed once six stages have ended, when it holds cached parts and shuffle files."""
    before, done = len(list(cluster.logs.iterdir())), threading.Event()

    def watch() -> None:
        while not done.wait(0.5):
            stages = sum(event["Event"] == "SparkListenerStageCompleted" for event in cluster.events())
            if len(list(cluster.logs.iterdir())) > before and stages >= 6:
                return kill(cluster.workers[0])
        return None

    threading.Thread(target=watch).start()
    try:
        on_spark(cluster, listing, rules, "--pairs", CACHE / "spark-pairs.csv")
    finally:
        done.set()
    measure(*applying(listing, rules, "--pairs", CACHE / "pairs.csv"))
    rows, pairs = (
        differing(OUT, CACHE / "spark.csv", ordered=True),
        differing(CACHE / "pairs.csv", CACHE / "spark-pairs.csv", ordered=False),
    )
    killed = cluster.workers[0].poll() is not None
    print(f"\nA worker was killed: {killed}. Rows that differ from the local engine's: {rows}. Pairs: {pairs}.")
    if rows or pairs or not killed:
        sys.exit(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[MILLION, 5 * MILLION])
    parser.add_argument("--without-splink", action="store_true")
    given = parser.parse_args()
    first = generated("customers", given.rows[0])
    rules = learn(first)
    with standalone() as cluster:
        heading("Rows", "Engine", "Time", "F1", "Shuffled bytes per row", "Comparisons per row")
        for rows in given.rows:
            listing = generated("customers", rows)
            for name, out in (("local", OUT), ("Spark", CACHE / "spark.csv")):
                found = on_spark(cluster, listing, rules) if name == "Spark" else measure(*applying(listing, rules))
                f1 = alias_em.evaluate(out, listing.truth).f1
                shuffled = f"{cluster.shuffled_bytes() / rows:.0f}" if name == "Spark" else ""
                row(
                    f"{rows:,}",
                    name,
                    f"{found.seconds:.0f} s",
                    f"{f1:.4f}",
                    shuffled,
                    f"{compared(found.output) / rows:.1f}",
                )
        if not given.without_splink:
            model, threshold = splink_model(first)
            found = measure(
                "benchmarks.peers.splink_spark", cluster.url, *first.files, model, CACHE / "splink.csv", threshold
            )
            f1, rows = alias_em.evaluate(CACHE / "splink.csv", first.truth).f1, given.rows[0]
            row(
                f"{rows:,}",
                "Splink on Spark",
                f"{found.seconds:.0f} s",
                f"{f1:.4f}",
                f"{cluster.shuffled_bytes() / rows:.0f}",
                "",
            )
        lose_a_worker(cluster, first, rules)


if __name__ == "__main__":
    main()
