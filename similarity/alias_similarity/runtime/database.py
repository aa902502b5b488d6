"""The process's DuckDB, and the bridge between its Arrow data and numpy."""

import atexit
import functools
import shutil
import tempfile
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from alias_similarity.runtime.arrays import Array
from alias_similarity.runtime.compiled import thread_count
from alias_similarity.runtime.time_zones import as_wall_clock, is_zoned

NO_LOCAL_TIME = "SET TimeZone = 'UTC'; SET Calendar = 'gregorian'"  # both follow the machine otherwise


@functools.cache
def _database() -> duckdb.DuckDBPyConnection:
    spill_folder = tempfile.mkdtemp(prefix="alias-em-")
    atexit.register(shutil.rmtree, spill_folder, ignore_errors=True)
    return duckdb.connect(
        config={
            "autoinstall_known_extensions": False,  # nothing here touches the network
            "autoload_known_extensions": False,
            "arrow_large_buffer_size": True,
            "temp_directory": spill_folder,
            "threads": thread_count(),
        }
    )


def connect(**tables: Any) -> duckdb.DuckDBPyConnection:
    """A connection for one thread, in which the given tables go by their keywords."""
    connection = _database().cursor()
    connection.execute("SET enable_progress_bar = false")
    schemas = [table.schema for table in tables.values() if isinstance(table, pa.Table)]
    if any("tz=" in str(kind) for schema in schemas for kind in schema.types):  # in a list or a struct too
        connection.execute(NO_LOCAL_TIME)
    for name, table in tables.items():
        connection.register(name, _in_known_types(table) if isinstance(table, pa.Table) else table)
    return connection


def _in_known_types(table: pa.Table) -> pa.Table:
    """DuckDB lacks two of Parquet's types, and forgets a column's time zone."""
    for place, field in enumerate(table.schema):
        kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
        if is_zoned(kind) and kind != pa.timestamp("us", "UTC"):  # that one is DuckDB's own, and may be infinite
            table = table.set_column(place, field.name, as_wall_clock(table.column(place).cast(kind)))
        elif pa.types.is_float16(kind) or pa.types.is_decimal256(kind):
            wider = pa.float32() if pa.types.is_float16(kind) else pa.large_string()
            table = table.set_column(place, field.name, table.column(place).cast(wider))
    return table


def by_position(table: pa.Table) -> pa.Table:
    """The table with columns c0, c1..., so that no name of the user's reaches SQL."""
    return table.rename_columns([f"c{place}" for place in range(table.num_columns)])


def query(sql: str, **columns: pa.Array | pa.ChunkedArray) -> pa.Table:
    """Run SQL over the table `input`, which has the given columns."""
    with connect(input=pa.Table.from_arrays(list(columns.values()), list(columns))) as connection:
        return connection.sql(sql).to_arrow_table()


# pyarrow's own converters import pandas, which takes longer than a small run does.
def to_arrow(values: Array) -> pa.Array:
    """Numbers as an Arrow array, with NaN as null."""
    values = np.ascontiguousarray(values)
    valid = pa.py_buffer(np.packbits(~np.isnan(values), bitorder="little")) if values.dtype.kind == "f" else None
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [valid, pa.py_buffer(values)])


def to_numpy(column: pa.ChunkedArray, dtype: type[np.generic]) -> Array:
    """A column of numbers that has no nulls."""
    return np.concatenate([np.empty(0, dtype), *(np.from_dlpack(chunk) for chunk in column.chunks if len(chunk))])
