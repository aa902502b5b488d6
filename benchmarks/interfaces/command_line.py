"""Whole processes, from start to exit. The project that `learn` makes here serves the other interfaces."""

import shutil

from alias_engine.io.files import write_file
from alias_engine.io.table import Table
from benchmarks.interfaces import Timings
from benchmarks.lists import Listing
from benchmarks.processes import measure

FLOOR = "DuckDB alone copies the CSV"
FORMATS = ("parquet", "jsonl", "csv.gz", "xlsx")


def timings(listing: Listing) -> Timings:
    folder, data, truth = listing.folder, listing.files[0], listing.truth
    _write_inputs(listing)
    for name in ("project", "linked"):
        shutil.rmtree(folder / name, ignore_errors=True)
    out, project = folder / "out.csv", ["--project", folder / "project"]
    link, apply = [folder / "a.csv", folder / "b.csv", "--project", folder / "linked"], ["apply", data, "-o", out]
    commands = {
        "`learn`": ["learn", data, "--id", "id", "--truth", truth, *project],
        "`apply`": [*apply, *project],
        "`apply --pairs --report`": [*apply, "--pairs", folder / "p.csv", "--report", folder / "r.html", *project],
        "`apply --previous`": [*apply, "--previous", out, *project],
        "`evaluate`": ["evaluate", out, "--truth", truth],
        "`plan`": ["plan", data, *project],
        "`explain`": ["explain", data, 1, 2, *project],
        "`diff`": ["diff", data, folder / "project" / "rules.txt", *project],
        "`labels`": ["labels", data, *project],
        "`merge`": ["merge", out, "-o", folder / "golden.csv", *project],
        "`audit`": ["audit", data, "--truth", truth, *project],
        "": ["apply", folder / "old.csv", "-o", folder / "before.csv", *project],
        "`add` 1%": ["add", folder / "new.csv", "--to", folder / "before.csv", "-o", folder / "grown.csv", *project],
        "`learn`, a link": ["learn", *link, "--id", "id", "--truth", truth],
        "`apply`, a link": ["apply", *link, "-o", folder / "links.csv"],
    }
    for suffix in FORMATS:
        commands[f"`apply`, .{suffix}"] = ["apply", folder / f"in.{suffix}", "-o", folder / f"out.{suffix}", *project]
    floor = measure("benchmarks.interfaces.bare_copy", data, out)
    yield FLOOR, floor.seconds, floor.gigabytes
    for name, arguments in commands.items():
        found = measure("alias_em", *arguments)
        if name:
            yield name, found.seconds, found.gigabytes


def _write_inputs(listing: Listing) -> None:
    table = Table.read(listing.files[0]).arrow
    cut = len(table) - len(table) // 100
    tables = {name: table.take(list(range(at, len(table), 2))) for at, name in enumerate(("a.csv", "b.csv"))}
    tables |= {"old.csv": table[:cut], "new.csv": table[cut:], **{f"in.{suffix}": table for suffix in FORMATS}}
    for name, each in tables.items():
        if not (listing.folder / name).exists():
            write_file(each, listing.folder / name)
