"""Adding 1% of new rows beside a full run, and looking them up one at a time."""

import argparse
import statistics
import time
from pathlib import Path

import numpy as np

import alias_em
from alias_em.outputs.clustered import Written
from alias_engine.io.files import write_file
from alias_engine.io.table import Table
from alias_similarity.runtime.hashing import combine, number
from benchmarks.lists import CACHE, Listing, generated
from benchmarks.processes import measure, medians
from benchmarks.report import heading, row
from benchmarks.speed import applying, figures, learn

LOOKUPS = 2000


def split(listing: Listing, folder: Path) -> list[Listing]:
    """The old rows, a random 1% as the new ones, and both in that order."""
    table = Table.read(listing.files[0]).arrow
    order = np.random.default_rng(0).permutation(len(table))
    old, new = np.sort(order[len(table) // 101 :]), order[: len(table) // 101]
    parts = {"old": old, "new": new, "both": np.append(old, new)}
    for name, rows in parts.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        write_file(table.take(rows), folder / name / "records.csv")
    return [Listing(folder / name) for name in parts]


def agreement(first: np.ndarray, second: np.ndarray, old_rows: int) -> tuple[float, float]:
    """Of the pairs in a cluster in either result, the share that are in both: overall, and of those with a new row."""

    def pairs(rows: slice) -> np.ndarray:
        keys = ([first], [second], [first, second])
        sizes = (np.bincount(number(combine(*(part[rows] for part in key)))[0]) for key in keys)
        return np.array([each @ (each - 1) // 2 for each in sizes])

    every = pairs(slice(None))
    overall, with_new = (both / (one + other - both) for one, other, both in (every, every - pairs(slice(old_rows))))
    return overall, with_new


def adding(old: Listing, new: Listing, both: Listing, rules: Path, runs: int) -> None:
    before, full, added = (old.folder.with_name(f"{name}.csv") for name in ("before", "full", "added"))
    measure(*applying(old, rules, out=before))
    add = ["alias_em", "add", *new.files, "--to", before, "--id", "id", "--rules", rules, "-o", added]
    found = medians({"full run": applying(both, rules, out=full), "add": add}, runs)
    old_rows = len(Written(before))
    heading(f"{old_rows:,} rows and 1% more", "Time", "Peak memory", "Share of a full run")
    for name, measured in found.items():
        row(name, *figures(measured), f"{measured.seconds / found['full run'].seconds:.2f}")
    heading("Agreement on duplicate pairs", "On those with a new row")
    row(*(f"{share:.2%}" for share in agreement(Written(full).cluster_ids, Written(added).cluster_ids, old_rows)))


def looking_up(old: Listing, new: Listing, rules: Path) -> None:
    start = time.perf_counter()
    index = alias_em.Index(*old.files, id="id", rules=rules, quiet=True)
    built, times = time.perf_counter() - start, {True: [], False: []}
    for record in Table.read(new.files[0]).arrow.slice(0, LOOKUPS).to_pylist():
        start = time.perf_counter()
        found = index.find(record)
        times[bool(found)].append(1000 * (time.perf_counter() - start))
    every = [*times[True], *times[False]]
    heading(f"Index of {len(index):,} rows", "Lookups", "Median", "95th percentile")
    for name, each in {"all": every, "with a match": times[True], "without": times[False]}.items():
        row(name, len(each), f"{statistics.median(each):.2f} ms", f"{np.quantile(each, 0.95):.2f} ms")
    row("building it", "", f"{built:.1f} s", "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generator", default="customers", choices=["customers", "products"])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rules", type=Path, help="in place of learning them from 100 answers")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--folder", type=Path, default=CACHE / "upkeep", help="for the files that it makes")
    given = parser.parse_args()
    listing = generated(given.generator, given.rows)
    rules = given.rules or learn(listing)
    old, new, both = split(listing, given.folder)
    adding(old, new, both, rules, given.runs)
    looking_up(old, new, rules)


if __name__ == "__main__":
    main()
