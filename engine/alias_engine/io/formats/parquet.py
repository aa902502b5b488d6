"""Parquet, whose columns keep their types."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from alias_engine.io.formats.batches import BATCH_ROWS
from alias_engine.io.limits import check_width
from alias_engine.io.source import Source
from alias_similarity.errors import AliasError
from alias_similarity.runtime.spill import limit, spill_table


def read(path: Path, source: Source, encoding: str | None, notes: list[str]) -> pa.Table:
    try:
        with pq.ParquetFile(path) as file:
            check_width(len(file.schema_arrow), source)
            batches = pa.RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches(BATCH_ROWS))
            return spill_table(batches) if limit() else file.read()
    except pa.ArrowException as error:
        raise AliasError(f"{source} cannot be read as Parquet: {error}") from error


def write(table: pa.Table, draft: Path, target: Source) -> None:
    try:
        pq.write_table(table, draft)
    except pa.ArrowNotImplementedError as error:
        raise AliasError(f"{target} cannot be written: {error}. Make that column text, or write CSV.") from None
