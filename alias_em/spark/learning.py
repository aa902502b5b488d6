"""Learning on a list in Spark. Only a grouped sample comes back, with the frequencies of the values that it holds."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Unpack

import numpy as np
import pyarrow as pa

from alias_em.learning.features import default_calls
from alias_em.learning.neighbours import Neighbourhoods
from alias_em.learning.pool import MOST_ANCHORS
from alias_em.learning.preparation import Lists, Prepared
from alias_em.learning.session import Session
from alias_em.options import SessionOptions
from alias_em.project.label_store import Label, LabelStore
from alias_em.spark.answers import PartColumns
from alias_em.spark.census import Census, Counts, ListSummary, Repeats, picked, repeated, row_numbers
from alias_em.spark.connection import translated
from alias_em.spark.reader import SparkReader
from alias_similarity.records.distinct_rows import DistinctRows
from alias_similarity.records.frequencies import Subject, Tally
from alias_similarity.records.records import Records
from alias_similarity.runtime.arrays import Hashes, Ids, ids
from alias_similarity.runtime.database import to_arrow
from alias_similarity.runtime.hashing import HashIndex
from alias_similarity.similarity import Similarity

_NEIGHBOURS = 12


class SampledSession(Session):
    """A `Session` on lists in Spark, which learns from an even sample and its nearest neighbours."""

    def __init__(
        self, data: Any, right: Any = None, *, master: str | None = None, **options: Unpack[SessionOptions]
    ) -> None:
        reader = SparkReader(master)
        with translated():
            super().__init__(Lists(data, right, reader.read_sample, partial(_with_neighbours, reader)), **options)


def _with_neighbours(
    reader: SparkReader, read: Prepared, labels: LabelStore, functions: Sequence[Similarity], seed: int
) -> Prepared:
    """A `Sampling` that adds the answered rows and the anchors' neighbours to the even sample that was read."""
    distributed, even = reader.lists, read.records
    layout = PartColumns.of(read.dataset, even.rows, distributed.sources)
    summary = ListSummary.of(even, read.dataset.sources, distributed.rows, distributed.sources)
    parts = distributed.parts(layout.compared, layout.id_column, layout.left_out)
    in_order = even.rows.fingerprints[np.random.default_rng(seed).permutation(len(even))]
    dataset = layout.dataset(_grouped_sample(parts, summary, layout, in_order, labels.all()))
    census = _Fetching(summary, parts, dataset.distinct_rows(layout.compared))
    census.fetch(summary.subjects(default_calls(even, functions)))
    size = round(distributed.rows * len(even) / max(even.row_count, 1))
    return Prepared(dataset, _Grouped(census, in_order, size), read.base)


def _grouped_sample(
    parts: Any, summary: ListSummary, layout: PartColumns, even: Hashes, labels: list[Label]
) -> pa.Table:
    """The even sample, the rows that answers are about, and the nearest rows to the first of the even sample."""
    if summary.rows <= len(next(iter(summary.sample.values()))):
        return picked(parts, layout.width, lambda part: part)
    shared = parts.context.broadcast(summary)

    def is_known(part: pa.Table) -> pa.Table:
        rows = shared.value.census.rows_of(part)
        drawn = np.isin(rows.fingerprints, even)
        # A second row of some records, so that identical rows can be asked about.
        later = np.setdiff1d(np.flatnonzero((drawn & (rows.weights > 1))[rows.record_of_row]), rows.first_rows)
        seconds = later[np.unique(rows.record_of_row[later], return_index=True)[1]]
        own = np.concatenate([rows.first_rows[drawn], seconds, layout.answered_rows(labels, part, rows)])
        return part.take(to_arrow(np.unique(own)))

    known = picked(parts, layout.width, is_known)
    drawn = summary.census.first_rows(known, lambda rows: np.isin(rows.fingerprints, even[:MOST_ANCHORS]))
    anchors = parts.context.broadcast(drawn)

    def nearest(*tables: pa.Table) -> pa.Table:
        table = _once_each([anchors.value, *tables])
        census = shared.value.census
        records = census.reading(census.rows_of(table), frozen=False)
        own = ids(records.rows.record_of_row[row_numbers(table).searchsorted(row_numbers(anchors.value))])
        _, found = Neighbourhoods(records, own, None).nearest(_NEIGHBOURS, 0, 0)
        return table.take(to_arrow(records.rows.first_rows[np.unique(found)]))

    # In a fixed order, as the nearest of the nearest depend on what they are found among.
    near = parts.map(nearest)
    while (tasks := near.getNumPartitions()) > 1:
        dealt = near.mapPartitionsWithIndex(lambda at, own: ((at // 8, table) for table in own))
        near = dealt.partitionBy((tasks + 7) // 8, int).values().glom().filter(len).map(lambda own: nearest(*own))
    return _once_each([known, *near.collect()])


def _once_each(tables: Sequence[pa.Table]) -> pa.Table:
    table = pa.concat_tables(tables)
    return table.take(to_arrow(np.unique(row_numbers(table), return_index=True)[1]))


class _Fetching(Census):
    """A census that counts in Spark on demand, but only the values and tokens that the sample has."""

    def __init__(self, summary: ListSummary, parts: Any, sample: DistinctRows) -> None:
        super().__init__(summary)
        self.sample, self._parts, self._shared = (
            self.reading(sample, frozen=False),
            parts,
            parts.context.broadcast(summary),
        )

    def tally(self, subject: Subject) -> Tally:
        return self._tallies.get(subject, lambda: self._count([subject])[0])

    def fetch(self, subjects: Sequence[Subject]) -> None:
        for subject, tally in zip(subjects, self._count(subjects), strict=True):
            self._tallies.get(subject, partial(lambda each: each, tally))

    def _count(self, subjects: Sequence[Subject]) -> list[Tally]:
        shared, wanted = self._shared, self._parts.context.broadcast([self.sample.count(each)[0] for each in subjects])

        def count(part: pa.Table) -> Iterator[Counts]:
            for own, (hashes, counts) in zip(wanted.value, shared.value.census.count_in(part, subjects), strict=True):
                kept = HashIndex(own).of(hashes) >= 0
                yield hashes[kept], counts[kept]

        with translated():
            return [Repeats(*counts) for counts in repeated(self._parts, count, len(subjects))]


class _Grouped(Records):
    """The records of a grouped sample: some are an even sample of the list, and the others their neighbours."""

    def __init__(self, census: _Fetching, even: Hashes, size: int) -> None:
        super().__init__(census.sample.rows, census.schema, census.kinds, census)
        self._even, self._size = HashIndex(self.rows.fingerprints).of(even), size

    @property
    def size_of_list(self) -> int:
        return self._size

    def in_random_order(self, seed: int) -> Ids:
        return self._even
