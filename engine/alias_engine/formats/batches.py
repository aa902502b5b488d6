"""Rows read a batch at a time, so that a run under a memory limit never holds them all."""

import duckdb
import pyarrow as pa

from alias_similarity.spill import limit, spill_table

BATCH_ROWS = 100_000


def fetch(rows: duckdb.DuckDBPyRelation) -> pa.Table:
    return spill_table(rows.to_arrow_reader(BATCH_ROWS)) if limit() else rows.to_arrow_table()
