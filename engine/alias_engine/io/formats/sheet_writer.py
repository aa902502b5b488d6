"""A table as a workbook of one sheet, written by XlsxWriter."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import xlsxwriter
from duckdb.sqltypes import DuckDBPyType
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from alias_engine.io.atomic import temporary_file
from alias_engine.io.formats.cells import LONGEST_WHOLE
from alias_engine.io.limits import MOST_SHEET_CHARACTERS, MOST_SHEET_ROWS
from alias_engine.io.source import Source
from alias_similarity.errors import AliasError
from alias_similarity.runtime.database import by_position, connect

_DATE_FORMATS = {"date": "yyyy-mm-dd", "timestamp": "yyyy-mm-dd h:mm:ss"}
_FIRST_DATE = "DATE '1900-03-01'"  # spreadsheets disagree on the days before
_CELLS_AT_ONCE = 200_000
_UNWRITABLE = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


class _Exact(float):
    """A float that is written with all its digits: it may need 17, and XlsxWriter keeps 16."""

    def __format__(self, _: str) -> str:
        return repr(self).removesuffix(".0")


class _Sheet(Worksheet):  # type: ignore[misc]
    @staticmethod
    def _escape_control_characters(value: object) -> str:
        """Escape what XML cannot hold. XlsxWriter garbles escapes that share an underscore, as in _x0041_x0042_."""
        return _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))


def write_workbook(table: pa.Table, draft: Path, target: Source) -> None:
    if len(table) >= MOST_SHEET_ROWS:
        most = f"{MOST_SHEET_ROWS - 1:,}"
        raise AliasError(f"{target}: a sheet holds {most} rows, not {len(table):,}. Write CSV or Parquet.")
    with temporary_file() as scratch:
        try:
            options = {"constant_memory": True, "use_zip64": True, "tmpdir": scratch.parent}
            with xlsxwriter.Workbook(draft, options) as book:
                _fill(book, table, target)
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError, such as that of a full disk


def _fill(book: Any, table: pa.Table, target: Source) -> None:
    sheet = book.add_worksheet(worksheet_class=_Sheet)
    sheet.freeze_panes(1, 0)
    formats = {kind: book.add_format({"num_format": code}) for kind, code in _DATE_FORMATS.items()}

    def write_text(row: int, column: int, text: str) -> None:
        if sheet.write_string(row, column, text):
            most = f"{MOST_SHEET_CHARACTERS:,} characters"
            raise AliasError(f"{target}, row {row + 1}: a cell of a sheet holds {most}. Write CSV or Parquet.")

    def write_number(style: Any, row: int, column: int, number: float) -> None:
        sheet.write_number(row, column, _Exact(number), style)

    for column, name in enumerate(table.column_names):
        write_text(0, column, name)
    with connect(output=by_position(table)) as connection:
        kinds = connection.table("output").types
        writers: list[Callable[[int, int, Any], None]] = [
            sheet.write_boolean if kind.id == "boolean" else partial(write_number, formats.get(_family(kind)))
            for kind in kinds
        ]
        cells = ", ".join(_typed_or_text(f"c{place}", kind) for place, kind in enumerate(kinds))
        batches = connection.sql(f"SELECT {cells} FROM output").to_arrow_reader(_CELLS_AT_ONCE // len(kinds))
        for row, values in enumerate(_rows(batches), 1):
            for column, (typed, text) in enumerate(zip(values[::2], values[1::2], strict=True)):
                if typed is not None:
                    writers[column](row, column, typed)
                elif text:
                    write_text(row, column, text)


def _rows(batches: pa.RecordBatchReader) -> Iterator[tuple[Any, ...]]:
    for batch in batches:
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _family(kind: DuckDBPyType) -> str:
    """The name of a type, which is the same for timestamps of any precision."""
    return kind.id.partition("_")[0]


def _typed_or_text(value: str, kind: DuckDBPyType) -> str:
    """SQL for two columns: the number that a sheet stores, if it holds the value exactly, and otherwise the text."""
    if kind.id in ("list", "array", "struct", "map"):
        return f"NULL, to_json({value})::VARCHAR"
    fits, number = "false", f"{value}::VARCHAR::DOUBLE"
    if kind.id == "boolean":
        fits, number = "true", value
    elif kind.id in ("float", "double"):
        fits = f"isfinite({value})"
    elif kind.id == "decimal" or kind.id.endswith(("int", "integer")):
        fits = rf"length(ltrim(regexp_replace({value}::VARCHAR, '\D', '', 'g'), '0')) <= {LONGEST_WHOLE}"
    elif _family(kind) in _DATE_FORMATS:
        number = f"(epoch({value}) - epoch(DATE '1899-12-30')) / 86400"
        whole_milliseconds = rf"NOT regexp_matches({value}::VARCHAR, '\.\d{{4}}')"
        fits = f"{value}::DATE BETWEEN {_FIRST_DATE} AND '9999-12-31' AND {whole_milliseconds}"
    return f"if({fits}, {number}, NULL), if({fits}, NULL, {value}::VARCHAR)"
