"""How plain the learned rules are, how far they repeat across seeds, and whether columns of noise get into them."""

import argparse
import itertools
import statistics
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from alias_engine.language.rules import RuleSet, Sum, calls, leaves
from alias_similarity.fields import ALL, Joined, columns_of
from benchmarks.accuracy import BEST_PEER, f1, learned
from benchmarks.lists import Listing, public_lists
from benchmarks.report import heading, row

NOISE = ("amount", "entered", "batch", "reference", "remark")


def with_noise(frame: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The list with five random columns: a sum of money, a date, a category, a code and a few words."""
    random, rows = np.random.default_rng(seed), len(frame)
    words = ["".join(random.choice(list("aeiouklmnprst"), 6)) for _ in range(300)]
    values = (
        [f"{each:.2f}" for each in random.lognormal(4, 1, rows)],
        (np.datetime64("2020-01-01") + random.integers(0, 1500, rows)).astype(str),
        random.choice(["north", "south", "east", "west"], rows),
        [f"R{each}" for each in random.integers(1000, 9999, rows)],
        [" ".join(each) for each in random.choice(words, (rows, 3))],
    )
    return frame.assign(**dict(zip(NOISE, values, strict=True)))


def reads_noise(rules: RuleSet) -> bool:
    """Whether a column of noise is named anywhere in the rules, or read as part of the whole row."""
    return bool(set(NOISE) & {*rules.columns(), *(rules.schema.kinds if rules.uses_whole_record else ())})


def subjects(rules: RuleSet) -> set[str]:
    """The columns that the tree and its points name. The whole row, with or without its noise, counts as one."""
    fields = [field for each in RuleSet(rules.tree).measures() for call in calls(each) for field in call.fields]
    wide = [field for field in fields if field == ALL or (isinstance(field, Joined) and len(field.parts) > 3)]
    return {name for field in fields for name in (["ALL"] if field in wide else columns_of(field))}


def noisy(listing: Listing, folder: Path, seed: int) -> Listing:
    copy = Listing(folder / listing.folder.parent.name / listing.name)
    copy.folder.mkdir(parents=True, exist_ok=True)
    copy.truth.write_bytes(listing.truth.read_bytes())
    for side, path in enumerate(listing.files):
        frame = pd.read_csv(path, dtype=str, keep_default_na=False)
        with_noise(frame, 2 * seed + side).to_csv(copy.folder / path.name, index=False)
    return copy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(BEST_PEER))
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    heading("Set", "Leaves", "Lines of points", "Words", "Columns in common", "Runs that read noise", "F1 with noise")
    for listing in map(public_lists().__getitem__, given.sets):
        texts = [learned(listing, 100, seed).project.rules() for seed in range(given.seeds)]
        rules = [each.parse() for each in texts]
        sums = [[each for each in RuleSet(own.tree).measures() if isinstance(each, Sum)] for own in rules]
        sizes = (
            [len(leaves(each.tree)) for each in rules],
            [len(each[0].terms) if each else 0 for each in sums],
            [len(each.plain().split()) for each in texts],
        )
        common = [len(a & b) / len(a | b) for a, b in itertools.combinations(map(subjects, rules), 2)]
        misled, scores = 0, []
        for seed in range(given.seeds):
            with tempfile.TemporaryDirectory() as folder:
                project = learned(copy := noisy(listing, Path(folder), seed), 100, seed).project
                misled += reads_noise(project.rules().parse())
                scores.append(f1(copy, project=project))
        shares = f"{statistics.mean(common or [1]):.2f}", misled, f"{statistics.mean(scores):.3f}"
        row(listing.name, *(", ".join(map(str, each)) for each in sizes), *shares)


if __name__ == "__main__":
    main()
