"""Rows read a batch at a time, so that a run under a memory limit never holds them all."""

from concurrent.futures import ThreadPoolExecutor

import duckdb
import pyarrow as pa

from alias_similarity.runtime.spill import limit, spill_table

BATCH_ROWS = 100_000


def fetch(connection: duckdb.DuckDBPyConnection, rows: duckdb.DuckDBPyRelation) -> pa.Table:
    """Run a query, and return its rows as a table, which is spilled to disk under a memory limit.

    DuckDB does not hear Ctrl-C during a query, so this thread only waits, and stops the query if it comes.
    """
    with ThreadPoolExecutor(1) as pool:
        table = pool.submit(lambda: spill_table(rows.to_arrow_reader(BATCH_ROWS)) if limit() else rows.to_arrow_table())
        try:
            return table.result()
        except KeyboardInterrupt:
            connection.interrupt()
            raise
