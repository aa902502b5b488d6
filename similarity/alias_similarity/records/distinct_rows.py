"""A list with its identical rows counted as one record."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from alias_similarity.records.sources import ONE_LIST, Sources
from alias_similarity.records.values import Values
from alias_similarity.runtime.arrays import Hashes, Ids, ids
from alias_similarity.runtime.compiled import Once, in_parallel
from alias_similarity.runtime.hashing import combine, number
from alias_similarity.runtime.spill import spill
from alias_similarity.runtime.texts import Texts

_SAMPLE_RECORDS = 20_000
_WORTH_THREADS = 10_000  # rows


@dataclass(frozen=True, eq=False)
class DistinctRows:
    """Identical rows as one record each, numbered in order of first sight."""

    columns: Mapping[str, Texts]  # as written, one text per row
    record_of_row: Ids
    first_rows: Ids
    weights: Ids
    fingerprints: Hashes  # of a record's content: they break ties, whatever the order of the rows
    sources: Sources  # of the records
    _cache: Once = dataclasses.field(default_factory=Once, repr=False)

    @classmethod
    def of(cls, columns: Mapping[str, Texts], sources: Sources = ONE_LIST) -> Self:
        """Find the records among rows that come from `sources`. Rows of different lists are never one record."""
        count = len(next(iter(columns.values()), ()))
        prints = fingerprint(columns, sources.source_of(np.arange(count)) if sources.is_link else None)
        record_of_row, firsts = number(prints)
        weights = ids(np.bincount(record_of_row))
        own = sources.among(firsts)
        return cls(columns, spill(record_of_row), spill(firsts), spill(weights), spill(prints[firsts]), own)

    def keep(self, records: Ids) -> DistinctRows:
        """Only these records, which ascend. The other rows have the record -1."""
        numbers = np.full(len(self.weights), -1, np.int32)
        numbers[records] = np.arange(len(records))
        sources = self.sources.among(records)
        first_rows, weights, prints = self.first_rows[records], self.weights[records], self.fingerprints[records]
        return DistinctRows(self.columns, numbers[self.record_of_row], first_rows, weights, prints, sources)

    def of_records(self, records: Ids) -> DistinctRows:
        """A short list with one row for each of these records, which is quicker to prepare than the whole."""
        rows = self.first_rows.take(records)
        return DistinctRows.of({name: texts.take(rows) for name, texts in self.columns.items()})

    def sampled(self, name: str) -> Values:
        """A column as written, in an even sample of the records that does not depend on their order."""
        if len(self.weights) <= _SAMPLE_RECORDS:
            return self.written(name)
        share = np.uint64(_SAMPLE_RECORDS / len(self.weights) * 2**64)
        drawn = self._cache.get(_SAMPLE_RECORDS, lambda: np.flatnonzero(self.fingerprints < share))
        return Values.of(
            self.columns[name].take(self.first_rows[drawn]), ids(np.arange(len(drawn))), self.weights[drawn]
        )

    def written(self, name: str) -> Values:
        return self._cache.get(name, lambda: Values.of(self.columns[name], self.first_rows, self.weights))


def fingerprint(columns: Mapping[str, Texts], source_of_row: Ids | None) -> Hashes:
    """A hash of each row's values and, in a link, of the number of its list."""
    ordered = [columns[name] for name in sorted(columns)]
    few = all(len(texts) < _WORTH_THREADS for texts in ordered)
    hashes = list(map(Texts.hashes, ordered)) if few else in_parallel(lambda texts: spill(texts.hashes()), ordered)
    return combine(*hashes, *([] if source_of_row is None else [source_of_row]))
