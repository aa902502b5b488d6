"""CSV and Parquet, in and out. Every CSV value is text, so nothing is changed on the way through."""

import csv
import glob
import io
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pyarrow as pa

from alias_engine.csv_layout import SAMPLE_CHARACTERS, find_layout
from alias_similarity.database import by_position, connect
from alias_similarity.errors import AliasError
from alias_similarity.spill import limit, spill_table

_BATCH_ROWS = 100_000
PARQUET_SUFFIXES = (".parquet", ".pq")
_OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".ndjson", ".gz", ".zip", ".zst", ".duckdb", ".db")


def read_file(path: Path, encoding: str | None = None) -> pa.Table:
    check_format(path)
    if not path.is_file():
        raise AliasError(f"{path} is not a file." if path.exists() else f"There is no file {path}.")
    if path.suffix.lower() in PARQUET_SUFFIXES:
        import pyarrow.parquet as pq

        try:
            source = pq.ParquetFile(path)
            batches = pa.RecordBatchReader.from_batches(source.schema_arrow, source.iter_batches(_BATCH_ROWS))
            return spill_table(batches) if limit() else source.read()
        except pa.ArrowException as error:
            raise AliasError(f"{path} cannot be read as Parquet: {error}") from error
    with path.open("rb") as file:
        encoding = encoding or json.detect_encoding(file.read(4))  # by the byte-order mark; else UTF-8
    try:
        if encoding in ("utf-8", "utf-8-sig"):
            return _read_csv(path, path)
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "utf-8.csv")
            with (
                path.open(encoding=encoding, newline="") as source,
                copy.open("w", encoding="utf-8", newline="") as target,
            ):
                shutil.copyfileobj(source, target)
            return _read_csv(copy, path)
    except (UnicodeError, LookupError) as error:
        raise AliasError(f"{path} cannot be read as {encoding}: {error}. Pass another --encoding.") from error


def write_file(table: pa.Table, path: Path) -> None:
    check_format(path)
    with replacing(path) as draft:
        if path.suffix.lower() in PARQUET_SUFFIXES:
            import pyarrow.parquet as pq

            pq.write_table(table, draft)
            return
        # DuckDB would rename columns whose names are empty or differ only in case, so it is handed the header.
        separator, line = "\t" if path.suffix.lower() == ".tsv" else ",", io.StringIO()
        csv.writer(line, delimiter=separator).writerow(table.column_names)
        header = line.getvalue().removesuffix("\r\n") + "\n"
        if not len(table):
            draft.write_bytes(header.encode())
            return
        sql = """COPY output TO $1 (FORMAT csv, HEADER false, COMPRESSION none, USE_TMP_FILE false,
                                    DELIMITER $2, PREFIX $3, SUFFIX $4)"""
        try:
            with connect(output=by_position(table)) as connection:
                connection.execute(sql, [str(draft), separator, header, "\n"])
        except duckdb.IOException as error:
            raise AliasError(f"{path} cannot be written: {error}") from error


def check_format(path: Path) -> None:
    if path.suffix.lower() in _OTHER_FORMATS:
        raise AliasError(f"{path}: alias-em reads and writes CSV, TSV and Parquet, not {path.suffix} files.")


def check_target(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise AliasError(f"{path} is not an ordinary file. Name a file to write.")
    if not path.resolve().parent.is_dir():
        raise AliasError(f"{path} cannot be written: there is no folder {path.parent}.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft beside `path` that takes its place only once it is whole."""
    check_target(path)
    target = path.resolve()
    draft = target.with_name(f".{target.name[:100]}.{os.getpid()}.part")
    try:
        draft.touch()
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _read_csv(path: Path, shown: Path) -> pa.Table:
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        layout = find_layout(file.read(SAMPLE_CHARACTERS))
    if layout is None:
        raise AliasError(f"{shown} is empty. Its first line should name the columns.")
    if re.search("[\0\udc80-\udcff]", "".join(layout.names)):
        raise AliasError(f"{shown}, line {layout.lines_above + 1}: {_NOT_UTF8}")
    columns = {f"c{place}": "VARCHAR" for place in range(len(layout.names))}
    sql = f"""FROM read_csv(?, delim = ?, skip = ?, columns = {columns}, header = true, auto_detect = false,
                            quote = '"', escape = '"', compression = 'none', hive_partitioning = false)"""
    try:
        with connect() as connection:
            arguments = [glob.escape(str(path.resolve())), layout.separator, layout.lines_above]
            rows = connection.sql(sql, params=arguments)
            table = spill_table(rows.to_arrow_reader(_BATCH_ROWS)) if limit() else rows.to_arrow_table()
            return table.rename_columns(layout.names)
    except (duckdb.Error, OSError) as error:
        raise AliasError(f"{shown}{_describe(str(error))}") from error


_NOT_UTF8 = "This is not UTF-8 text. Save the file as UTF-8, or name its encoding, as in --encoding cp1252."


def _describe(error: str) -> str:
    """DuckDB's message in the user's terms: its own advice is about options that they cannot set."""
    place = f", line {line[1]}" if (line := re.search(r"Line: (\d+)", error)) else ""
    if widths := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", error):
        more = "more" if int(widths[2]) > int(widths[1]) else "fewer"
        cause = f"This row has {more} cells than the header's {widths[1]}. Quote any value that holds a separator."
    elif "unicode" in error.lower():
        cause = _NOT_UTF8
    elif "unterminated quote" in error:
        cause = 'A quoted value does not end where its cell does. Inside quotes, write " as "".'
    elif "Maximum line size" in error:
        cause = "A row is over 2 MB, which is the limit. Is a closing quote missing?"
    else:
        cause = error.partition("\n")[0]
    return f"{place}: {cause}"
