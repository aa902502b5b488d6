"""What every kernel stands on: flat arrays, texts, hashing, threads, spilling and DuckDB."""
