"""Whether a reader who has only the plain text judges pairs near the boundary as the engine does.

`write` makes a sheet for each list, and a key beside it. The reader saves NAME.answers with a y or an n for each pair.
Near the boundary are the pairs whose verdict the dial can change. Half are drawn from each side.
"""

import argparse
from pathlib import Path

import numpy as np

from alias_em.rules.dial import NOTCHES
from alias_engine.execution import least_wanted
from alias_engine.language.rules import leaves
from alias_engine.matching.batch import Batch
from benchmarks.accuracy import learned
from benchmarks.lists import Listing, generated, public_lists
from benchmarks.report import heading, row

SETS = ["customers", "restaurants", "chicago-sites", "cora", "historical-50k", "dblp-acm"]
PAIRS = 40


def write(listing: Listing, sheet: Path, seed: int) -> None:
    session = learned(listing, 100, seed)
    rules, pool, random = session.project.rules().edit(), session.learner.pool, np.random.default_rng(seed)
    batch = Batch(pool.records, pool.left, pool.right)

    def accepted(notches: int) -> np.ndarray:
        tree = rules.dial(notches).parsed.tree
        return np.array([leaf.probability for leaf in leaves(tree)])[batch.leaves(tree)] >= least_wanted(pool.records)

    now = accepted(0)
    sides = [random.permutation(np.flatnonzero(now != accepted(end)))[: PAIRS // 2] for end in (-NOTCHES, NOTCHES)]
    lines = [rules.plain()]
    for number, pair in enumerate(drawn := random.permutation(np.concatenate(sides)), 1):
        rows = pool.records.rows.first_rows[[pool.left[pair], pool.right[pair]]]
        left, right = map(session.dataset.row, rows.tolist())
        values = [(name, left[name] or "", right[name] or "") for name in session.kinds]
        lines += [f"\nPair {number}", *(f"  {name}: {a} | {b}" for name, a, b in values if a or b)]
    sheet.write_text("\n".join(lines) + "\n")
    sheet.with_suffix(".key").write_text(" ".join("y" if each else "n" for each in now[drawn]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["write", "score"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    if given.step == "score":
        heading("Set", "Pairs", "The reader agrees")
    for name in given.sets:
        sheet = given.folder / f"{name}.txt"
        if given.step == "write":
            write(public_lists().get(name) or generated(name, 5000), sheet, given.seed)
        else:
            key, answers = (sheet.with_suffix(end).read_text().split() for end in (".key", ".answers"))
            row(name, len(key), f"{np.mean([a == b for a, b in zip(key, answers, strict=True)]):.0%}")


if __name__ == "__main__":
    main()
