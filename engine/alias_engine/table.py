"""A list as the user gave it: its own values for the output, and each column as text for comparing."""

import os
import sys
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from alias_engine.files import read_file
from alias_engine.limits import MOST_CELL_BYTES, check_width
from alias_engine.names import free_name as free_name
from alias_engine.names import usable_names
from alias_engine.source import Source
from alias_similarity.compiled import Once
from alias_similarity.database import connect, query
from alias_similarity.errors import AliasError, unknown
from alias_similarity.texts import Texts


def is_pandas(source: Any) -> bool:
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


class Table:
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
            return cls(read_file(source, encoding), named.path, str(named))
        if is_pandas(source) and len(source.columns):
            check_width(len(source.columns), title)
            # DuckDB, unlike pyarrow, takes a column of mixed types: as text.
            numbered = source.set_axis([f"c{place}" for place in range(source.shape[1])], axis="columns")
            with connect(frame=numbered) as connection:
                connection.execute(f"SET pandas_analyze_sample = {len(source) + 1}")
                arrow = connection.sql("FROM frame").to_arrow_table()
            return cls(arrow.rename_columns([str(name) for name in source.columns]), source, title)
        if hasattr(source, "__arrow_c_stream__"):
            return cls(pa.RecordBatchReader.from_stream(source).read_all(), source, title)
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
        texts = Texts.from_arrow(pc.utf8_trim_whitespace(self.text(name)))
        if (sizes := texts.sizes()).max(initial=0) > MOST_CELL_BYTES:
            raise AliasError(
                f'{self.title}: row {sizes.argmax() + 1} has {sizes.max():,} bytes in "{name}", and the most that can '
                f"be compared is {MOST_CELL_BYTES:,}. Shorten it, or leave the column out with --ignore."
            )
        return texts

    def row(self, place: int) -> dict[str, str]:
        return {name: self.text(name)[place].as_py() or "" for name in self.names}
