"""The shape of a generated list: which rows repeat an entity, their order and their files."""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.random import Generator

from benchmarks.generators.noise import Columns, chance, zipf_weights

REPEAT_SHARE = 0.30
EXACT_COPY_SHARE = 0.08
MOST_REPEATS = 20


def group_members(sizes: np.ndarray, total: int) -> tuple[np.ndarray, np.ndarray]:
    """Fill groups of the given sizes with `total` members; return each one's group and rank in it."""
    starts = np.cumsum(sizes) - sizes
    group = np.repeat(np.arange(len(sizes)), sizes)[:total]
    return group, np.arange(total) - starts[group]


def draw_entities(rng: Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's entity, in ascending order, and whether the row repeats an earlier one."""
    repeats = int(rows * REPEAT_SHARE)
    repeats_per_entity = 1 + rng.choice(MOST_REPEATS, repeats, p=zipf_weights(MOST_REPEATS, 2.5))
    repeated, _ = group_members(repeats_per_entity, repeats)
    sizes = 1 + rng.permutation(np.bincount(repeated, minlength=rows - repeats))
    entity, rank = group_members(sizes, rows)
    return entity, rank > 0


def shuffle_and_number(
    rng: Generator, columns: Columns, entity: np.ndarray, is_repeat: np.ndarray
) -> tuple[pa.Table, pa.Table]:
    """Turn some repeats into exact copies, then return (records, truth) in an order that tells nothing."""
    rows = len(entity)
    is_copy = is_repeat & chance(rng, rows, EXACT_COPY_SHARE)
    source = np.maximum.accumulate(np.where(is_copy, 0, np.arange(rows)))
    order = rng.permutation(source)
    ids = np.arange(1, rows + 1)
    records = pa.table({"id": ids} | {name: column.take(order) for name, column in columns.items()})
    return records, pa.table({"id": ids, "entity": entity[order] + 1})


def run_command_line(generate: Callable[[int, int], tuple[pa.Table, pa.Table]]) -> None:
    parser = argparse.ArgumentParser(description=generate.__doc__)
    parser.add_argument("rows", type=int)
    parser.add_argument("folder", type=Path, help="where records.csv and truth.csv go")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.rows < 1 or arguments.seed < 0:
        parser.error("rows must be at least 1 and the seed at least 0")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    records, truth = generate(arguments.rows, arguments.seed)
    options = pyarrow.csv.WriteOptions(quoting_header="none")
    pyarrow.csv.write_csv(records, arguments.folder / "records.csv", options)
    pyarrow.csv.write_csv(truth, arguments.folder / "truth.csv", options)
