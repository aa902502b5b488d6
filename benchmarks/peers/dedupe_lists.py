"""dedupe's own active learning on a public list: prints the seconds to its first question, and its F1.

It needs an environment of its own: pip install dedupe==3.0.3 BTrees==6.1
"""

import argparse
import csv
import random
import time
from collections import Counter
from pathlib import Path

from benchmarks.lists import public_lists

FIELDS = {
    "cora": {"author": "String", "title": "String", "venue": "String", "year": "ShortString", "pages": "ShortString"},
    "restaurants": {"name": "String", "address": "String", "city": "ShortString", "cuisine": "ShortString"},
    "chicago-sites": {"Site name": "String", "Address": "String", "Zip": "Exact", "Phone": "String"},
}


def read(path: Path) -> dict[str, dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


def pairs_within(groups: list[object]) -> int:
    return sum(size * (size - 1) // 2 for size in Counter(groups).values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=FIELDS)
    parser.add_argument("--seed", type=int, default=0)
    given, start = parser.parse_args(), time.perf_counter()

    import dedupe
    import numpy as np

    random.seed(given.seed)
    np.random.seed(given.seed)
    listing, fields = public_lists()[given.set], FIELDS[given.set]
    entity = {key: row["entity"] for key, row in read(listing.truth).items()}
    records = {
        key: {"id": key} | {name: " ".join(row[name].lower().split()) or None for name in fields}
        for key, row in read(listing.files[0]).items()
    }
    variables = [
        getattr(dedupe.variables, kind)(name, has_missing=any(row[name] is None for row in records.values()))
        for name, kind in fields.items()
    ]
    deduper, first_question = dedupe.Dedupe(variables), None
    deduper.prepare_training(records)
    for _ in range(100):
        pair = deduper.uncertain_pairs()[0]
        first_question = first_question or time.perf_counter() - start
        same = entity[pair[0]["id"]] == entity[pair[1]["id"]]
        deduper.mark_pairs({"match": [pair] * same, "distinct": [pair] * (not same)})
    deduper.train()
    cluster = {key: place for place, (keys, _) in enumerate(deduper.partition(records, 0.5)) for key in keys}
    correct = pairs_within([(cluster[key], entity[key]) for key in records])
    f1 = 2 * correct / (pairs_within(list(cluster.values())) + pairs_within(list(entity.values())))
    print(f"{given.set}: first question after {first_question:.1f} s, F1 {f1:.3f}")


if __name__ == "__main__":
    main()
