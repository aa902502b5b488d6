"""Rows with their clusters: as a run hands them out, and as they are read back."""

import re
import sys
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from alias_em.data.arguments import Location
from alias_em.data.dataset import SIDES, Dataset
from alias_em.data.locations import check_outputs
from alias_engine.io.column_names import free_name, respelt
from alias_engine.io.files import write_file
from alias_engine.io.frames import is_pandas, is_polars, to_polars
from alias_engine.io.table import Table
from alias_similarity.errors import AliasError
from alias_similarity.runtime.arrays import Array, Mask, Scores
from alias_similarity.runtime.database import query, to_arrow, to_numpy
from alias_similarity.runtime.spill import memory_limit
from alias_similarity.runtime.texts import Texts


def added_columns(taken: list[str], is_link: bool) -> dict[str, str]:
    """The name that each column added to an output gets, so that it clashes with none that is `taken`."""
    return {name: free_name(name, taken) for name in ["cluster_id", "confidence", *["source"] * is_link]}


def renaming_notes(added: dict[str, str]) -> list[str]:
    return [
        f'The list has its own "{name}", so the added one is "{new}".' for name, new in added.items() if new != name
    ]


class Output:
    """A table that a command made. `sources` are its inputs, and `memory` is the limit for writing it."""

    def __init__(self, sources: list[Any], memory: str | int | None = None) -> None:
        self.sources, self._memory = sources, memory

    def to_arrow(self) -> pa.Table:
        """The rows as an Arrow table."""
        raise NotImplementedError

    @cached_property
    def table(self) -> Any:
        """The rows, as the kind of table that came in, or as a pandas frame if that was a file."""
        return self._like_input(self.to_arrow())

    def write(self, path: Location) -> None:
        """Write the rows to `path`, in the format that its ending names, or else as CSV."""
        self._write(self.to_arrow(), path)

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        """The rows as an Arrow stream, so that this can be passed wherever a table can."""
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def _write(self, table: pa.Table, path: Location) -> None:
        check_outputs([path], self.sources)
        with memory_limit(self._memory):
            write_file(table, Path(path))

    def _like_input(self, table: pa.Table) -> Any:
        source = self.sources[0]
        if isinstance(source, Output):
            return source._like_input(table)
        if is_polars(source):
            return to_polars(table, source)
        if isinstance(source, duckdb.DuckDBPyRelation):
            return duckdb.from_arrow(table)
        return table.to_pandas() if is_pandas(source) or isinstance(source, Path) else table


class Clustered(Output):
    """A list with its clusters: every row in order, with `cluster_id`, `confidence` and in a link `source`."""

    def __init__(
        self, dataset: Dataset, cluster_ids: Array, confidence: Scores, memory: str | int | None = None
    ) -> None:
        super().__init__([table.source for table in dataset.tables], memory)
        self.dataset, self.cluster_ids, self.confidence = dataset, cluster_ids, confidence
        taken = [name for table in dataset.tables for name in (*table.names, *table.arrow.column_names)]
        self.added_columns = added_columns(taken, dataset.is_link)

    @cached_property
    def table(self) -> Any:
        """The rows, as the kind of table that came in, or as a pandas frame if that was a file."""
        sources = self.sources
        if not all(map(is_pandas, sources)):
            return self._like_input(self.to_arrow())
        frame = sys.modules["pandas"].concat(sources, ignore_index=True) if self.dataset.is_link else sources[0]
        return frame.assign(**{name: column.to_numpy(zero_copy_only=False) for name, column in self._added().items()})

    def to_arrow(self) -> pa.Table:
        table = self.dataset.stacked()
        for name, column in self._added().items():
            table = table.append_column(name, column)
        return table

    def _added(self) -> dict[str, pa.Array]:
        columns = [to_arrow(self.cluster_ids), to_arrow(self.confidence)]
        if self.dataset.is_link:
            columns.append(
                Texts.of(SIDES).take(self.dataset.sources.source_of(np.arange(len(self.dataset)))).to_arrow()
            )
        return dict(zip(self.added_columns.values(), columns, strict=True))


class Written:
    """An output of `apply`, read back from a file or a table, and parted into the list's columns and the added ones."""

    def __init__(self, output: Any, encoding: str | None = None) -> None:
        self.table = table = Table.read(output, encoding, title="the output")
        if not (clusters := self._last("cluster_id", table.names)):
            raise AliasError(f"{table.title} has no cluster_id column. Name a file that `apply` wrote.")
        later = table.names[table.names.index(clusters) :]
        self.cluster_column, self._confidence_column = clusters, self._last("confidence", later)
        source = self._last("source", later)
        self.on_right = None if source is None else _sides(table.texts(source))
        added = {clusters, self._confidence_column, None if self.on_right is None else source}
        self.names = [name for name in table.names if name not in added]

    def __len__(self) -> int:
        return len(self.table)

    def answer_to(self, names: list[str]) -> None:
        """Let the list's own columns go by these names, where its header only spells them otherwise."""
        renamed = dict(zip(self.names, respelt(self.names, names), strict=True))
        self.table.names = [renamed.get(name, name) for name in self.table.names]
        self.names = list(renamed.values())

    def texts(self, name: str) -> Texts:
        """A column's trimmed values, of any length: one too long to compare can still be merged, or known again."""
        return Texts.trimmed(self.table.text(name))

    @cached_property
    def own(self) -> Table:
        """The list without the added columns."""
        table = self.table
        own = Table(table.arrow.select(list(map(table.require, self.names))), table.source, table.title)
        own.answer_to(self.names)
        return own

    @cached_property
    def cluster_ids(self) -> Array:
        texts = self.table.text(self.cluster_column)
        sql = r"SELECT if(regexp_full_match(value, ' *\d{1,18} *'), try_cast(value AS BIGINT), -1) FROM input"
        numbers = to_numpy(query(sql, value=texts).column(0), np.int64)
        if len(bad := np.flatnonzero(numbers < 0)):
            raise AliasError(
                f'{self.table.title}: row {bad[0] + 1} has "{texts[bad[0]].as_py() or ""}" for its '
                f"{self.cluster_column}. Each row needs a whole number there, as `apply` writes."
            )
        return numbers

    @cached_property
    def confidence(self) -> Scores:
        """Each row's confidence, which is NaN for a row alone."""
        if self._confidence_column is None:
            return np.full(len(self), np.nan)
        sql = "SELECT coalesce(try_cast(value AS DOUBLE), 'nan'::DOUBLE) FROM input"
        return to_numpy(query(sql, value=self.table.text(self._confidence_column)).column(0), np.float64)

    @staticmethod
    def _last(name: str, names: list[str]) -> str | None:
        """The last column with this name and any suffix. An added column comes after the list's own of that name."""
        return next((each for each in reversed(names) if re.fullmatch(rf"{name}(_\d+)?", each)), None)


def _sides(sources: Texts) -> Mask | None:
    left, right = (sources.hashes() == side for side in Texts.of(SIDES).hashes())
    return right if (left | right).all() else None
