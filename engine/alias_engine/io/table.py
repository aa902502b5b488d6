"""A list as the user gave it: its own values for the output, and each column as text for comparing."""

import os
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alias_engine.io.column_names import respelt, usable_names
from alias_engine.io.files import read_file
from alias_engine.io.frames import read_frame
from alias_engine.io.limits import MOST_CELL_BYTES, check_width
from alias_engine.io.source import Source
from alias_similarity.errors import AliasError, unknown
from alias_similarity.runtime.arrays import Mask
from alias_similarity.runtime.compiled import Once, in_parallel
from alias_similarity.runtime.database import query
from alias_similarity.runtime.spill import limit
from alias_similarity.runtime.texts import SPACE, Texts

_MOST_SMALL_BYTES = 2**31 - 1  # of text in one Arrow array that is not of a large type


class Table:
    """One list in memory, with the names by which rules refer to its columns.

    `arrow` holds the values, `source` is the path or frame that they came from, and `title` names it in messages.
    """

    sampled_from: int | None = None  # the rows of the whole list, if these are a sample of it

    def __init__(self, arrow: pa.Table, source: Any, title: str, notes: Iterable[str] = ()) -> None:
        self.arrow, self.source, self.title = arrow, source, title
        self.notes = list(notes)  # sentences for the user on what reading left out
        check_width(arrow.num_columns, title)
        self.names = usable_names(arrow.column_names)
        self._cache = Once()

    @classmethod
    def read(cls, source: Any, encoding: str | None = None, title: str = "the list") -> Self:
        """Read a file (see `Source`), a pandas or Polars frame, an Arrow table or a DuckDB relation.

        `encoding` is that of a text file that is not Unicode. `title` names the list in messages, unless it is a file.
        """
        if not isinstance(source, str | os.PathLike):
            return cls(_in_usable_types(read_frame(source, title)), source, title)
        named, notes = Source.named(source), list[str]()
        arrow = _in_one_piece(_in_usable_types(read_file(source, encoding, notes)))
        return cls(arrow, named.path, str(named), notes)

    def __len__(self) -> int:
        return int(self.arrow.num_rows)

    def answer_to(self, names: Iterable[str | None]) -> None:
        """Let columns go by these names, where the header only spells them otherwise. The output keeps the header."""
        self.names = respelt(self.names, filter(None, names))

    def with_rows(self, arrow: pa.Table) -> Table:
        """A table of other rows, whose columns go by the same names."""
        table = Table(arrow, None, self.title)
        table.names = self.names
        return table

    def require(self, name: str) -> int:
        """The position of a column. An unknown name is an error that offers the nearest."""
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
        """Which rows have more than spaces in a column."""
        return Texts.trimmed(self.text(name)).sizes() > 0

    def row(self, place: int) -> dict[str, str]:
        return {name: self.text(name)[place].as_py() or "" for name in self.names}


def _in_usable_types(table: pa.Table) -> pa.Table:
    """The table with large text in place of views and of over 2 GB of small text, whose rows Arrow cannot take."""
    fields = [
        _with_large_text(field) if "_view" in str(field.type) or column.nbytes > _MOST_SMALL_BYTES else field
        for field, column in zip(table.schema, table.columns, strict=True)
    ]
    schema = pa.schema(fields, table.schema.metadata)
    return table if schema == table.schema else table.cast(schema)


def _with_large_text(field: pa.Field) -> pa.Field:
    kind = field.type
    if pa.types.is_struct(kind):
        kind = pa.struct(map(_with_large_text, kind))
    elif pa.types.is_list(kind) or pa.types.is_large_list(kind):
        kind = pa.large_list(_with_large_text(kind.value_field))
    elif pa.types.is_fixed_size_list(kind):
        kind = pa.list_(_with_large_text(kind.value_field), kind.list_size)
    elif pa.types.is_dictionary(kind):
        kind = pa.dictionary(kind.index_type, _with_large_text(field.with_type(kind.value_type)).type, kind.ordered)
    elif kind in (pa.string(), pa.string_view()):
        kind = pa.large_string()
    elif kind in (pa.binary(), pa.binary_view()):
        kind = pa.large_binary()
    return field.with_type(kind)


def _in_one_piece(table: pa.Table) -> pa.Table:
    """The table with each column in one buffer, unless it is spilled. `Table.texts` then need not copy it."""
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
