"""The frequencies of a list that no one machine holds: each task counts its part, and Spark adds the counts up."""

import pickle
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
from pyspark import cloudpickle

from alias_similarity.fields import Column
from alias_similarity.kind import Kind, Schema
from alias_similarity.records.distinct_rows import DistinctRows
from alias_similarity.records.frequencies import Subject, Tally
from alias_similarity.records.records import Records
from alias_similarity.records.sources import Sources
from alias_similarity.runtime.arrays import Array, Hashes, Ragged, Scores
from alias_similarity.runtime.compiled import Once
from alias_similarity.runtime.database import to_arrow, to_numpy
from alias_similarity.runtime.hashing import number
from alias_similarity.runtime.texts import Texts
from alias_similarity.similarity import Call

Counts = tuple[Hashes, Array]


class Repeats(Tally):
    """A tally of only what occurs more than once. Anything else is taken to occur once."""

    def counts_of(self, wanted: Hashes) -> Scores:
        return np.maximum(super().counts_of(wanted), 1)


@dataclass(frozen=True)
class ListSummary:
    """What a task must know of the whole list. A sample stands for it in how values are read."""

    sample: Mapping[str, Texts]
    sample_sources: Sources  # of the sample's rows
    schema: Schema
    kinds: Mapping[str, Kind]
    rows: int
    sources: Sources  # of the whole list's rows
    counts: Mapping[Hashable, Counts] = field(default_factory=dict)

    @classmethod
    def of(cls, sample: Records, sample_sources: Sources, rows: int, sources: Sources) -> Self:
        return cls(sample.rows.columns, sample_sources, sample.schema, sample.kinds, rows, sources)

    @cached_property
    def census(self) -> Census:
        """The sample's records with the whole list's counts. Each process makes its own."""
        return Census(self)

    def __reduce__(self) -> tuple[Any, ...]:
        # Kinds hold lambdas and the user's functions, which only cloudpickle can send. The census is not sent.
        reading = cloudpickle.dumps((self.schema, self.kinds))
        return _unpickled_summary, (reading, self.sample, self.sample_sources, self.rows, self.sources, self.counts)

    def subjects(self, calls: Iterable[Call]) -> list[Subject]:
        """What must be counted for these calls to score as they would on the whole list."""
        census = Census(self)
        records, first = census.reading(census.rows), np.zeros(min(len(census), 1), np.int32)
        for call in calls:
            records.score(call, first, first)
        for name in self.sample:  # for whether identical rows say enough
            _ = records.values(Column(name)).counts
        return list(census.asked)


def _unpickled_summary(reading: bytes, sample: Mapping[str, Texts], sample_sources: Sources, *rest: Any) -> ListSummary:
    schema, kinds = pickle.loads(reading)
    return ListSummary(sample, sample_sources, schema, kinds, *rest)


class Census(Records):
    """A sample's records, which answer with the whole list's frequencies.

    What was not counted only orders an index, for which the sample's counts serve as well.
    """

    def __init__(self, summary: ListSummary) -> None:
        super().__init__(DistinctRows.of(summary.sample, summary.sample_sources), summary.schema, summary.kinds)
        self.summary, self._tallies = summary, Once()
        self.asked: dict[Subject, None] = {}

    @property
    def row_count(self) -> int:
        return self.summary.rows

    def tally(self, subject: Subject) -> Tally:
        self.asked[subject] = None
        if subject not in self.summary.counts:
            return super().tally(subject)
        return self._tallies.get(subject, lambda: Repeats(*self.summary.counts[subject]))

    def rows_of(self, part: pa.Table) -> DistinctRows:
        columns = {name: Texts.from_arrow(part[str(place)]) for place, name in enumerate(self.summary.sample)}
        return DistinctRows.of(columns, self.summary.sources.among(row_numbers(part)))

    def read(self, part: pa.Table) -> Records:
        return self.reading(self.rows_of(part))

    def first_rows(self, part: pa.Table, choose: Callable[[DistinctRows], Array]) -> pa.Table:
        """One row for each of the part's records that are chosen."""
        rows = self.rows_of(part)
        return part.take(to_arrow(rows.first_rows[choose(rows)]))

    def count_in(self, part: pa.Table, subjects: Sequence[Subject]) -> Iterator[Counts]:
        """Each subject's counts in one part, by the part's own frequencies."""
        records = self.reading(self.rows_of(part), frozen=False)
        return map(records.count, subjects)


def row_numbers(part: pa.Table) -> Array:
    """The number of each of a part's rows in the whole list."""
    return to_numpy(part["row"], np.int64)


def picked(parts: Any, columns: int, pick: Callable[[pa.Table], pa.Table]) -> pa.Table:
    """A few rows from each part, on the driver and in order."""
    texts = ["id", *map(str, range(columns))]
    nothing = pa.schema([("row", pa.int64()), *((name, pa.large_string()) for name in texts)]).empty_table()
    return pa.concat_tables([nothing, *parts.map(pick).collect()]).sort_by("row")


def repeated(parts: Any, count: Callable[[pa.Table], Iterable[Counts]], kinds: int) -> list[Counts]:
    """For each of the kinds of thing that `count` counts in a part, those that the whole list has more than once."""
    tasks = parts.getNumPartitions()

    def deal(part: pa.Table) -> Iterator[tuple[int, tuple[int, Counts]]]:
        for kind, (hashes, counts) in enumerate(map(_added_up, ([each] for each in count(part)))):
            hands = Ragged.of_owners((hashes >> np.uint64(33)).astype(np.int32) % tasks, np.arange(len(hashes)), tasks)
            for task in range(tasks):
                yield task, (kind, (hashes[hands[task]], counts[hands[task]]))

    def add_up(hands: Iterable[tuple[int, tuple[int, Counts]]]) -> Iterator[list[Counts]]:
        own = [hand for _, hand in hands]
        totals = (_added_up([counts for each, counts in own if each == kind]) for kind in range(kinds))
        yield [(hashes[counts > 1], counts[counts > 1]) for hashes, counts in totals]

    found = parts.flatMap(deal).partitionBy(tasks, int).mapPartitions(add_up).collect()
    return [_end_to_end([each[kind] for each in found]) for kind in range(kinds)]


def _end_to_end(pieces: Sequence[Counts]) -> Counts:
    hashes, counts = zip((np.empty(0, np.uint64), np.empty(0, np.uint32)), *pieces, strict=True)
    return np.concatenate(hashes), np.concatenate(counts)


def _added_up(pieces: Sequence[Counts]) -> Counts:
    hashes, counts = _end_to_end(pieces)
    numbers, firsts = number(hashes)
    return hashes[firsts], np.bincount(numbers, counts).astype(np.uint32)
