"""Data frames and other tables in memory, as Arrow tables with the same values."""

import datetime
import sys
from contextlib import suppress
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from alias_engine.io.formats.cells import Columns
from alias_engine.io.limits import check_width
from alias_similarity.errors import AliasError
from alias_similarity.runtime.time_zones import in_zone, is_zoned


def is_pandas(source: Any) -> bool:
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


def is_polars(source: Any) -> bool:
    polars = sys.modules.get("polars")
    return polars is not None and isinstance(source, polars.DataFrame | polars.LazyFrame)


def read_frame(source: Any, title: str) -> pa.Table:
    """Convert a pandas or Polars frame, an Arrow table or a DuckDB relation. `title` names it in messages."""
    if is_pandas(source) and len(source.columns):
        check_width(len(source.columns), title)
        columns = [_from_pandas(column) for _, column in source.items()]
        return pa.Table.from_arrays(columns, [str(name) for name in source.columns])
    if is_polars(source):
        return _from_polars(source.lazy().collect())
    if not hasattr(source, "__arrow_c_stream__"):
        raise AliasError(
            f"Expected a path, a data frame, an Arrow table or a DuckDB relation, not {type(source).__name__}."
        )
    table = pa.RecordBatchReader.from_stream(source).read_all()
    if isinstance(source, duckdb.DuckDBPyRelation):  # its instants have no zone, and it labels them with the machine's
        columns = [in_zone(column, "UTC") if is_zoned(column.type) else column for column in table.columns]
        return pa.Table.from_arrays(columns, table.column_names)
    return table


def to_polars(table: pa.Table, like: Any) -> Any:
    """Convert a table to a Polars frame that is lazy if `like` is, and has its Enum and Categorical columns."""
    polars = sys.modules["polars"]
    frame, types = polars.from_arrow(table), like.collect_schema()
    frame = frame.with_columns(
        frame[name].cast(types[name])
        for name, kind in frame.schema.items()
        if kind == polars.Categorical
        and types.get(name) == polars.Enum
        and frame[name].drop_nulls().cast(polars.String).is_in(types[name].categories.to_list()).all()
    )
    return frame.lazy() if isinstance(like, polars.LazyFrame) else frame


def _from_polars(frame: Any) -> pa.Table:
    """A Polars frame as a table, with 128-bit integers and Python objects as text, since Arrow has neither."""
    polars = sys.modules["polars"]
    texts = [
        polars.Series(column.name, [None if value is None else str(value) for value in column], polars.String)
        for column in frame
        if str(column.dtype) in ("Int128", "UInt128", "Object")
    ]
    return frame.with_columns(texts).to_arrow()


def _from_pandas(column: Any) -> pa.Array | pa.ChunkedArray:
    pandas = sys.modules["pandas"]
    if isinstance(column.dtype, pandas.SparseDtype):
        return _from_pandas(column.sparse.to_dense())
    if isinstance(column.dtype, pandas.CategoricalDtype):
        codes, values = column.cat.codes.to_numpy(), _from_pandas(pandas.Series(column.cat.categories))
        values = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
        return pa.DictionaryArray.from_arrays(codes, values, mask=codes < 0, ordered=column.cat.ordered)
    if isinstance(column.dtype, pandas.IntervalDtype | pandas.PeriodDtype):
        column = column.astype(str).where(column.notna())
    if column.dtype != object and column.dtype.kind != "c":
        return pa.array(column)
    if pandas.api.types.infer_dtype(column) in ("string", "empty"):
        return pa.array(column, pa.large_string())
    return _from_objects(column.astype(object).where(column.notna(), None).tolist())


def _from_objects(values: list[Any]) -> pa.Array | pa.ChunkedArray:
    """A column of Python objects. Left to itself, Arrow would give all the type and time zone of the first."""
    if len({(type(value), getattr(value, "tzinfo", None)) for value in values if value is not None}) == 1:
        with suppress(pa.ArrowException, OverflowError, TypeError):
            if not isinstance((column := pa.array(values)).type, pa.ExtensionType):
                return column
    columns = Columns()
    for value in values:
        columns.add([_as_cell(value)])
    return columns.table(["values"]).column(0)


def _as_cell(value: Any) -> Any:
    """A Python object as one of the types that a sheet's cells have."""
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    has_zone = isinstance(value, datetime.datetime) and value.tzinfo
    return str(value) if has_zone or isinstance(value, list | dict) else value
