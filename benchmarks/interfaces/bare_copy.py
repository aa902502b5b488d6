"""The least that any command must do: DuckDB reads a CSV file into memory as text, and writes it again."""

import sys

import duckdb

if __name__ == "__main__":
    rows = duckdb.read_csv(sys.argv[1], all_varchar=True).to_arrow_table()
    duckdb.from_arrow(rows).write_csv(sys.argv[2])
