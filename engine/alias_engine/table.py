"""A list as the user gave it: its own values for the output, and each column as text for comparing."""

import os
import sys
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alias_engine.files import read_file
from alias_engine.limits import MOST_CELL_BYTES, check_width
from alias_engine.names import usable_names
from alias_engine.source import Source
from alias_similarity.arrays import Mask
from alias_similarity.compiled import Once, in_parallel
from alias_similarity.database import connect, query
from alias_similarity.errors import AliasError, unknown
from alias_similarity.spill import limit
from alias_similarity.texts import SPACE, Texts


def is_pandas(source: Any) -> bool:
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


class Table:
    sampled_from: int | None = None  # the rows of the whole list, if these are a sample of it

    def __init__(self, arrow: pa.Table, source: Any, title: str) -> None:
        self.arrow, self.source, self.title = arrow, source, title
        check_width(arrow.num_columns, title)
        self.names = usable_names(arrow.column_names)
        self._cache = Once()

    @classmethod
    def read(cls, source: Any, encoding: str | None = None, title: str = "the list") -> Self:
        """From a file (see `Source`), a pandas or Polars frame, an Arrow table or a DuckDB relation."""
        if isinstance(source, str | os.PathLike):
            named = Source.named(source)
            return cls(_in_one_piece(read_file(source, encoding)), named.path, str(named))
        if is_pandas(source) and len(source.columns):
            check_width(len(source.columns), title)
            # DuckDB, unlike pyarrow, takes a column of mixed types: as text.
            numbered = source.set_axis([f"c{place}" for place in range(source.shape[1])], axis="columns")
            with connect(frame=numbered) as connection:
                connection.execute(f"SET pandas_analyze_sample = {len(source) + 1}")
                arrow = connection.sql("FROM frame").to_arrow_table()
            return cls(arrow.rename_columns([str(name) for name in source.columns]), source, title)
        if hasattr(source, "__arrow_c_stream__"):
            arrow = pa.RecordBatchReader.from_stream(source).read_all()
            plain = pa.schema(map(_without_views, arrow.schema), arrow.schema.metadata)
            return cls(arrow if plain == arrow.schema else arrow.cast(plain), source, title)
        raise AliasError(
            f"Expected a path, a data frame, an Arrow table or a DuckDB relation, not {type(source).__name__}."
        )

    def __len__(self) -> int:
        return int(self.arrow.num_rows)

    def require(self, name: str) -> int:
        if name not in self.names:
            raise AliasError(f"{self.title}: {unknown('column', name, self.names)}")
        return self.names.index(name)

    def text(self, name: str) -> pa.ChunkedArray:
        """A column as large strings. A whole float reads as a whole number, as pandas makes one of the other."""
        column = self.arrow.column(self.require(name))
        if column.type == pa.large_string():
            return column
        cast = "value::VARCHAR"
        if pa.types.is_floating(column.type):
            cast = rf"if(isnan(value), NULL, regexp_replace({cast}, '\.0$', ''))"
        return self._cache.get(name, lambda: query(f"SELECT {cast} FROM input", value=column).column(0))

    def texts(self, name: str) -> Texts:
        """A column's values, trimmed. Where that changes nothing, they share the column's memory."""
        column = self.text(name)
        texts = _shared(column) or Texts.trimmed(column)
        if (sizes := texts.sizes()).max(initial=0) > MOST_CELL_BYTES:
            raise AliasError(
                f'{self.title}: row {sizes.argmax() + 1} has {sizes.max():,} bytes in "{name}", and the most that can '
                f"be compared is {MOST_CELL_BYTES:,}. Shorten it, or leave the column out with --ignore."
            )
        return texts

    def filled(self, name: str) -> Mask:
        return Texts.trimmed(self.text(name)).sizes() > 0

    def row(self, place: int) -> dict[str, str]:
        return {name: self.text(name)[place].as_py() or "" for name in self.names}


def _without_views(field: pa.Field) -> pa.Field:
    """Polars hands text over as views, which Arrow cannot take rows from."""
    if pa.types.is_struct(kind := field.type):
        return field.with_type(pa.struct(map(_without_views, kind)))
    if pa.types.is_large_list(kind):
        return field.with_type(pa.large_list(_without_views(kind.value_field)))
    return field.with_type({pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(kind, kind))


def _in_one_piece(table: pa.Table) -> pa.Table:
    """Each column in one buffer, unless the table is spilled. `Table.texts` then need not copy it."""
    if limit():
        return table
    return pa.Table.from_arrays(in_parallel(pa.ChunkedArray.combine_chunks, table.columns), schema=table.schema)


def _shared(column: pa.ChunkedArray) -> Texts | None:
    """The column's own buffers, if they hold just what trimming would give."""
    if column.num_chunks != 1 or not len(column) or (chunk := column.chunk(0)).offset:
        return None
    _, offset_buffer, data = chunk.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64, len(chunk) + 1)
    items = np.frombuffer(data or b"", np.uint8)[: offsets[-1]]
    # Kernels are compiled for arrays that can be written.
    if not (len(items) and items.flags.writeable and offsets.flags.writeable):
        return None
    ends = np.concatenate([items.take(offsets[:-1], mode="clip"), items.take(offsets[1:] - 1, mode="clip")])
    may_be_space = ends.min() <= SPACE or ends.max() >= 0x80
    kept = pc.binary_length(pc.utf8_trim_whitespace(chunk) if may_be_space else chunk)
    return Texts(offsets, items) if pc.sum(kept).as_py() == len(items) else None
