"""Whole processes, CSV in to CSV out, with a warm compile cache, beside Splink in the same run."""

import argparse
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

import alias_em
from benchmarks.lists import CACHE, Listing, generated
from benchmarks.processes import Measured, measure, medians
from benchmarks.report import heading, row

MILLION = 1_000_000
SPLINK = "benchmarks.peers.splink_customers"
OUT = CACHE / "out.csv"
HAND_WRITTEN = """format = 1
treat_as_missing = {"email": ["none@example.com", "unknown", "n/a"], "dob": ["1900-01-01"], "street": ["unknown"]}
if edit("email") >= 0.93:
    duplicate()
elif word_jaccard("street") >= 0.7 and edit("first_name") >= 0.8 and edit("surname") >= 0.8:
    duplicate()
elif days_apart("dob") <= 3 and difference("zip") <= 2 and edit("first_name") >= 0.75:
    duplicate()
else:
    distinct()
"""
GUARDED = """format = 1
treat_as_missing = {"dob": ["1900-01-01"], "zip": ["00000"]}
total = 3 * edit("first_name") + 2 * edit("street") + 2 * edit("email") + 3 * same("surname")
if ngram_cosine("street") >= 0.5 and edit("surname") >= 0.8 and same("dob") and same("city"):
    duplicate()
elif abbreviation("street") >= 0.3 and total >= 7 and same("zip") and edit("first_name") >= 0.75:
    duplicate()
else:
    distinct()
"""
SWAPPABLE = """format = 1
candidates = [same("email"), same("dob", "zip"), same("zip", "surname"), same("surname", "dob"), same("zip", "street")]
treat_as_missing = {"email": ["none@example.com", "unknown", "n/a"], "dob": ["1900-01-01"], "zip": ["00000"]}
if FUNCTION("first_name") >= 0.7 and FUNCTION("street") >= 0.7 and same("dob", "zip"):
    duplicate()
else:
    distinct()
"""


def learn(listing: Listing) -> Path:
    """A new project from 100 answers."""
    shutil.rmtree(project := listing.folder / "project", ignore_errors=True)
    measure("alias_em", "learn", *listing.files, "--id", "id", "--truth", listing.truth, "--project", project)
    return project / "rules.txt"


def applying(listing: Listing, rules: Path, *options: object, out: Path = OUT) -> list[object]:
    return ["alias_em", "apply", *listing.files, "--id", "id", "--rules", rules, "-o", out, *options]


def saved(name: str, rules: str) -> Path:
    (path := CACHE / f"{name}.txt").write_text(rules)
    return path


def figures(measured: Measured) -> list[str]:
    return [f"{measured.seconds:.1f} s", f"{measured.gigabytes:.2f} GB"]


def splink_model(listing: Listing) -> tuple[Path, str]:
    """Trained on the list, with the threshold that is best in hindsight on a million rows."""
    million = generated("customers", MILLION)
    for each in (million, listing):
        if not (model := each.folder / "splink.json").exists():
            measure(SPLINK, "train", *each.files, model)
    if not (tuned := million.folder / "splink-threshold.txt").exists():
        tuned.write_text(measure(SPLINK, "tune", *million.files, million.folder / "splink.json", million.truth).output)
    return model, tuned.read_text().split()[-3]


def beside_splink(rows: int, runs: int, *options: str) -> None:
    listing, theirs = generated("customers", rows), CACHE / "splink.csv"
    model, threshold = splink_model(listing)
    commands = {
        "Splink": [SPLINK, "apply", *listing.files, model, theirs, "--threshold", threshold],
        " ".join(["alias-em", *options]): applying(listing, learn(listing), *options),
    }
    found = medians(commands, runs)
    heading(f"{rows:,} customers", "Time", "Peak memory", "F1", "Speed-up")
    for (name, measured), output in zip(found.items(), (theirs, OUT), strict=True):
        f1 = alias_em.evaluate(output, listing.truth).f1
        row(name, *figures(measured), f"{f1:.4f}", f"{found['Splink'].seconds / measured.seconds:.2f}")


def compare(title: str, commands: dict[str, list[object]], runs: int) -> None:
    heading(title, "Time", "Peak memory")
    for name, measured in medians(commands, runs).items():
        row(name, *figures(measured))


def free_text(runs: int) -> None:
    listing = generated("products", MILLION)
    compare("1,000,000 product listings", {"learned rules": applying(listing, learn(listing))}, runs)
    row("F1", f"{alias_em.evaluate(OUT, listing.truth).f1:.4f}", "")


def hand_written(runs: int) -> None:
    listing, functions = generated("customers", MILLION), Path(__file__).with_name("own_functions.py")
    commands = {"edit, word and number thresholds, no `candidates`": applying(listing, saved("hand", HAND_WRITTEN))}
    for name in ("edit", "by_rapidfuzz", "by_numba", "by_python"):
        own = ["--functions", functions] * (name != "edit")
        commands[f"two columns by `{name}`"] = applying(listing, saved(name, SWAPPABLE.replace("FUNCTION", name)), *own)
    compare("Hand-written rules, 1,000,000 customers", commands, runs)


def skew(runs: int, rows: int = 100_000) -> None:
    ordinary = generated("customers", rows)
    as_text = pyarrow.csv.ConvertOptions(column_types={"zip": pa.string(), "dob": pa.string()})
    frame = pyarrow.csv.read_csv(ordinary.files[0], convert_options=as_text).to_pandas()
    first, hot = frame.iloc[(frame != "").all(axis=1).argmax()], np.arange(rows) % 10 < 3
    variants = {"every row identical": frame.assign(**first.drop("id"))}
    for name in ("phone", "surname", "zip"):
        variants[f"one {name} on 30% of the rows"] = frame.assign(**{name: frame[name].mask(hot, first[name])})
    commands = {"ordinary": applying(ordinary, rules := learn(ordinary))}
    for place, (name, variant) in enumerate(variants.items()):
        (folder := CACHE / f"skew-{place}").mkdir(exist_ok=True)
        variant.to_csv(folder / "records.csv", index=False)
        commands[name] = applying(Listing(folder), rules)
    compare(f"{rows:,} customers, the ordinary list's rules", commands, runs)


def learning(runs: int) -> None:
    heading("Learning, customers", "First question", "Next, median", "Next, slowest", "100 answers and rules")
    for rows, pause, repeats in ((5000, 1, 1), (5000, 0, runs), (MILLION, 0, runs)):
        command = ["benchmarks.questions", generated("customers", rows).folder, "--pause", pause]
        outputs = [measure(*command).output.split()[-4:] for _ in range(repeats)]
        row(
            f"{rows:,} rows, {pause} s to answer",
            *(f"{each:.2f} s" for each in np.median(np.array(outputs, float), axis=0)),
        )


def ablation(runs: int, rows: int = 20_000) -> None:
    """On a list short enough to be run with no grouping at all, and on a long one with the other two."""
    for count, switches in ((rows, ["nothing", "grouping"]), (MILLION, ["nothing", "ordering", "filters"])):
        arguments = applying(generated("customers", count), saved("guarded", GUARDED))[1:]
        commands = {f"{name} off": ["benchmarks.switched_off", name, *arguments] for name in switches}
        compare(f"ALIAS's optimisations, {count:,} customers", commands, runs)


PARTS: dict[str, Callable[[int], None]] = {
    "million": lambda runs: beside_splink(MILLION, runs),
    "free-text": free_text,
    "hand-written": hand_written,
    "skew": skew,
    "learning": learning,
    "ablation": ablation,
    "ten-million": lambda runs: beside_splink(10 * MILLION, 1, "--memory", "4GB"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--runs", type=int, default=5)
    given = parser.parse_args()
    for part in given.parts:
        PARTS[part](given.runs)


if __name__ == "__main__":
    main()
