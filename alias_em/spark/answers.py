"""A project's answers in a list on Spark. Only the rows that they may be about come back to the driver."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from alias_em.data.dataset import Dataset
from alias_em.project.label_store import Label
from alias_em.project.row_finder import RowFinder
from alias_em.spark.census import row_numbers
from alias_engine.io.table import Table
from alias_similarity.records.distinct_rows import DistinctRows
from alias_similarity.records.sources import Sources
from alias_similarity.runtime.arrays import Array


@dataclass(frozen=True)
class PartColumns:
    """What the columns of a part are: the compared ones, and after them those that are left out."""

    compared: Mapping[str, Sequence[str]]  # for each column, its name in each list
    left_out: Mapping[str, Sequence[str]]
    id_column: str | None
    serial_columns: list[str]  # a few rows cannot show which they are
    titles: list[str]
    sources: Sources  # of the whole list's rows

    @classmethod
    def of(cls, sample: Dataset, rows: DistinctRows, sources: Sources) -> PartColumns:
        compared = {name: sample.columns[name] for name in rows.columns}
        left_out = {name: names for name, names in sample.columns.items() if name not in compared}
        titles = [f"a sample of {table.title}" for table in sample.tables]
        return cls(compared, left_out, sample.id_column, sample.serial_columns, titles, sources)

    @property
    def width(self) -> int:
        return len(self.compared) + len(self.left_out)

    def dataset(self, part: pa.Table) -> Dataset:
        """Some rows of the list, which are in order, under their own column names."""
        columns, tables = {**self.compared, **self.left_out}, []
        ranges = self.sources.among(row_numbers(part)).ranges(len(part))
        for at, (title, rows) in enumerate(zip(self.titles, ranges, strict=True)):
            names = [*filter(None, [self.id_column]), *(names[at] for names in columns.values())]
            own = part.slice(rows.start, len(rows)).drop_columns(["row"] if self.id_column else ["row", "id"])
            tables.append(Table(own.rename_columns(names), None, title))
        dataset = Dataset(tables, self.id_column, (), {name: names[-1] for name, names in columns.items()})
        dataset.serial_columns = self.serial_columns
        return dataset

    def answered_rows(self, labels: Sequence[Label], part: pa.Table, rows: DistinctRows) -> Array:
        """The rows of a part that the answers may be about, and the first row of each one's record."""
        found = RowFinder(labels, self.dataset(part), rows, row_numbers(part)).candidates()
        return np.union1d(found, rows.first_rows[rows.record_of_row[found]])
