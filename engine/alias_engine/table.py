"""A list as the user gave it: its own values for the output, and each column as text for comparing."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from alias_engine.files import read_file
from alias_similarity.compiled import Once
from alias_similarity.database import connect, query
from alias_similarity.errors import AliasError, unknown
from alias_similarity.texts import Texts


def is_pandas(source: Any) -> bool:
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


def free_name(name: str, taken: Iterable[str]) -> str:
    """The name, with a suffix if it is taken in any letter case.

    >>> free_name("confidence", ["Confidence", "confidence_2"])
    'confidence_3'
    """
    folded, candidate, number = {each.casefold() for each in taken}, name, 1
    while candidate.casefold() in folded:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


class Table:
    def __init__(self, arrow: pa.Table, source: Any, title: str) -> None:
        self.arrow, self.source, self.title = arrow, source, title
        self.names: list[str] = []  # as rules refer to the columns: trimmed, never empty, never repeated
        written = [name.strip() for name in arrow.column_names]
        for place, name in enumerate(written, 1):
            usable = name and name not in self.names
            self.names.append(name if usable else free_name(name or f"column_{place}", [*written, *self.names]))
        self._cache = Once()

    @classmethod
    def read(cls, source: Any, encoding: str | None = None, title: str = "the list") -> Self:
        """From a path, a pandas or Polars frame, an Arrow table or a DuckDB relation."""
        if isinstance(source, str | os.PathLike):
            return cls(read_file(Path(source), encoding), Path(source), str(source))
        if is_pandas(source) and len(source.columns):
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
        return Texts.from_arrow(pc.utf8_trim_whitespace(self.text(name)))

    def row(self, place: int) -> dict[str, str]:
        return {name: self.text(name)[place].as_py() or "" for name in self.names}
