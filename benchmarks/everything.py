"""Every feature through the command line and Python, at several sizes. `benchmarks.page` times the page."""

import argparse
import shutil
import time
from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd
import polars as pl

import alias_em
from alias_engine.files import write_file
from alias_engine.table import Table
from alias_similarity.functions import BUILT_INS
from benchmarks.lists import Listing, generated
from benchmarks.own_functions import by_python
from benchmarks.processes import measure
from benchmarks.report import heading, row

SEED = 77
COLUMNS = {"difference": "paid", "relative_difference": "paid", "days_apart": "born", "km_apart": "place"}
COLUMNS |= {"range_overlap": "years", "nickname": "name", "name_likeness": "name", "jaro_winkler": "name"}
ONE_FUNCTION = """format = 1
candidates = [shared_by("name") <= 30, shared_by("phone") <= 30]
if (same("phone") or same("name")) and TEST:
    duplicate()
else:
    distinct()
"""
Timings = Iterator[tuple[str, float, float | None]]  # seconds, and for a process its peak in gigabytes


def command_line(listing: Listing, formats: list[str]) -> Timings:
    folder, data, truth = listing.folder, listing.files[0], listing.truth
    out, table, project = folder / "out.csv", Table.read(data).arrow, ["--project", folder / "project"]
    for name in ("project", "linked"):
        shutil.rmtree(folder / name, ignore_errors=True)
    for at, name in enumerate(("a.csv", "b.csv")):
        write_file(table.take(list(range(at, len(table), 2))), folder / name)
    write_file(table[: -(len(table) // 100)], folder / "old.csv")
    write_file(table[-(len(table) // 100) :], folder / "new.csv")
    link = [folder / "a.csv", folder / "b.csv", "--project", folder / "linked"]
    commands = {
        "--help": ["--help"],
        "learn": ["learn", data, "--id", "id", "--truth", truth, *project],
        "apply": ["apply", data, "-o", out, *project],
        "apply --pairs --report": [
            "apply",
            data,
            "-o",
            out,
            "--pairs",
            folder / "p.csv",
            "--report",
            folder / "r.html",
            *project,
        ],
        "apply --previous": ["apply", data, "-o", out, "--previous", out, *project],
        "evaluate": ["evaluate", out, "--truth", truth],
        "plan": ["plan", data, *project],
        "explain": ["explain", data, 1, 2, *project],
        "diff": ["diff", data, folder / "project" / "rules.txt", *project],
        "merge": ["merge", out, "-o", folder / "golden.csv", *project],
        "audit": ["audit", data, "--truth", truth, *project],
        "": ["apply", folder / "old.csv", "-o", folder / "before.csv", *project],
        "add 1%": ["add", folder / "new.csv", "--to", folder / "before.csv", "-o", folder / "grown.csv", *project],
        "learn, a link": ["learn", *link, "--id", "id", "--truth", truth],
        "apply, a link": ["apply", *link, "-o", folder / "links.csv"],
    }
    for suffix in formats:
        write_file(table, folder / f"in.{suffix}")
        commands[f"apply, .{suffix}"] = ["apply", folder / f"in.{suffix}", "-o", folder / f"out.{suffix}", *project]
    for name, arguments in commands.items():
        found = measure("alias_em", *arguments)
        if name:
            yield f"`{name}`", found.seconds, found.gigabytes


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def in_python(listing: Listing) -> Timings:
    data, options = listing.files[0], {"project": listing.folder / "project", "quiet": True}
    frames = {
        "pandas": pd.read_csv(data, dtype=str, keep_default_na=False),
        "Polars": pl.read_csv(data, infer_schema=False),
    }
    for name, frame in frames.items():
        yield f"`apply`, {name}", seconds(lambda frame=frame: alias_em.apply(frame, **options).table), None
        result = alias_em.apply(frame, **options)
        yield f"`merge`, {name}", seconds(lambda result=result: alias_em.merge(result).table), None
    for similarity in [*BUILT_INS.values(), by_python]:
        field = "ALL" if similarity.arity == "columns" else f'"{COLUMNS.get(similarity.name, "address")}"'
        test = f"{similarity.name}({field}) {'<=' if similarity.distance else '>='} 0.9"
        rules = ONE_FUNCTION.replace("TEST", test)
        work = partial(alias_em.apply, frames["Polars"], rules=rules, id="id", functions=[by_python], quiet=True)
        yield f"a rule on `{similarity.name}`", seconds(work), None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 100_000, 1_000_000])
    parser.add_argument("--formats", nargs="*", default=["parquet", "jsonl", "csv.gz", "xlsx"])
    given = parser.parse_args()
    warm = generated("members", 1000, SEED)
    list(command_line(warm, []))
    list(in_python(warm))
    found: dict[str, list[str]] = {}
    for rows in given.rows:
        listing = generated("members", rows, SEED)
        for name, taken, peak in [*command_line(listing, given.formats), *in_python(listing)]:
            found.setdefault(name, []).append(f"{taken:.2f} s{f', {peak:.2f} GB' if peak else ''}")
    heading("Rows", *(f"{rows:,}" for rows in given.rows))
    for name, cells in found.items():
        row(name, *cells)


if __name__ == "__main__":
    main()
