"""The five sets of ready-made pairs, as a pool that the learner can ask from."""

import csv
import sys

import numpy as np

from alias_em.data.dataset import Dataset, read_tables
from alias_em.learning.features import default_calls
from alias_em.learning.pool import Pool
from alias_em.tplm.rows import rows_of
from alias_em.tplm.text import RowPair
from alias_engine.language.rules import Leaf, RuleSet
from alias_similarity.runtime.arrays import Array, Ids, ids
from benchmarks.lists import PUBLIC_DATA

NO_RULES = RuleSet(Leaf("distinct", 0))


class PairSet(Pool):
    """Its pool is the train split. Pair n is (2n, 2n + 1): no two share an end, so no label follows from another."""

    def __init__(self, name: str) -> None:
        if not (folder := PUBLIC_DATA / "pairs" / name).is_dir():
            sys.exit(f"There is no {folder}. Set ALIAS_EM_DATA to the folder of the public lists.")
        dataset = Dataset(read_tables(folder / "left.csv", folder / "right.csv", None), "id")
        self.records = dataset.infer_records(NO_RULES)
        self.calls = default_calls(self.records, [])
        record_of = {dataset.id_of(row): record for row, record in enumerate(self.records.rows.record_of_row)}
        train, test = (
            list(csv.DictReader((folder / f"{split}.csv").read_text(encoding="utf-8").splitlines()))
            for split in ("train", "test")
        )
        self._record_at = ids([record_of[line[side]] for line in train + test for side in ("left_id", "right_id")])
        self.train_labels, self.test_labels = (
            np.array([line["label"] == "1" for line in each]) for each in (train, test)
        )
        self.test_left = ids(2 * np.arange(len(train), len(train) + len(test)))
        self.left = self.right = np.empty(0, np.int32)
        self.scores = np.empty((len(self.calls), 0), np.float32)
        self.anchors = ids(2 * np.arange(len(train)))
        self.extend(self.anchors, self.anchors + 1, self.score(self.anchors, self.anchors + 1))

    def score(self, left: Ids, right: Ids) -> Array:
        return super().score(self._record_at[left], self._record_at[right])

    def rows(self, pair: tuple[int, int]) -> RowPair:
        return rows_of(self.records, (self._record_at[pair[0]], self._record_at[pair[1]]))

    @property
    def test_pairs(self) -> list[tuple[int, int]]:
        return [(left, left + 1) for left in self.test_left.tolist()]
