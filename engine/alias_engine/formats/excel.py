"""Excel workbooks. openpyxl gives each cell's own type and number format, where faster readers coerce whole columns."""

import datetime
import itertools
import math
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from typing import Any, BinaryIO

import openpyxl
import pyarrow as pa
from openpyxl.cell import WriteOnlyCell

from alias_engine.formats.cells import Columns, as_text, is_long
from alias_engine.formats.layout import SAMPLE_ROWS, find_header
from alias_engine.limits import check_width
from alias_engine.source import Source
from alias_similarity.database import query
from alias_similarity.errors import AliasError, unknown

MOST_ROWS, MOST_CHARACTERS = 1_048_576, 32_767  # Excel's own limits
_MOST_UNPACKED_BYTES = 2_000_000_000
# A workbook spells a control character as _x000D_, and guards text that looks like that with _x005F_.
_ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_FIRST_DATE = datetime.date(1900, 3, 1)  # spreadsheets disagree on the days before


def read(path: Path, source: Source, encoding: str | None) -> pa.Table:
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # about styles and the like
            if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > _MOST_UNPACKED_BYTES:
                raise AliasError(f"{source} unpacks to over {_MOST_UNPACKED_BYTES // 10**9} GB. Export it as CSV.")
            book = openpyxl.load_workbook(file, read_only=True, keep_links=False)
            return _table(_rows(_choose_sheet(book, source), file, source), source)
    except (AliasError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets out whatever a damaged part raises
        raise AliasError(
            f"{source.path} cannot be read as an Excel workbook ({error}). Save it again as .xlsx, with no password."
        ) from None


def write(table: pa.Table, draft: Path, target: Source) -> None:
    if len(table) >= MOST_ROWS:
        raise AliasError(f"{target}: a sheet holds {MOST_ROWS - 1:,} rows, not {len(table):,}. Write CSV or Parquet.")
    table = pa.Table.from_arrays(list(map(_spelt_out, table.columns)), table.column_names)
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")
    sheet.freeze_panes = "A2"
    batches = (zip(*(column.to_pylist() for column in batch), strict=True) for batch in table.to_batches(10_000))
    with closing(sheet):
        for number, row in enumerate(itertools.chain([table.column_names], itertools.chain.from_iterable(batches)), 1):
            sheet.append([_cell(sheet, value, f"{target}, row {number}") for value in row])
    book.save(draft)


def _choose_sheet(book: Any, source: Source) -> Any:
    """The one that is named, or else the only visible one that holds a table."""
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if source.part:
        for title, sheet in sheets.items():
            if title.strip().casefold() == source.part.casefold():
                return sheet
        raise AliasError(f"{source.path}: {unknown('sheet', source.part, sheets)}")
    widths = {title: _width(sheet) for title, sheet in sheets.items() if sheet.sheet_state == "visible"}
    # A sheet of one column, beside a wider one, is notes.
    tables = [title for title in widths if widths[title] > 1] or [title for title in widths if widths[title]]
    if len(tables) > 1:
        raise AliasError(f'{source} has several sheets: {", ".join(tables)}. Name one, as in "{source}::{tables[0]}".')
    return sheets[tables[0]] if tables else book.worksheets[0]


def _cells(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # many programs state a wrong size, and rows past it would be dropped
    return itertools.islice(sheet.iter_rows(), MOST_ROWS)


def _width(sheet: Any) -> int:
    rows = itertools.islice(_cells(sheet), SAMPLE_ROWS)
    return max((sum(cell.value is not None for cell in row) for row in rows), default=0)


def _rows(sheet: Any, file: BinaryIO, source: Source) -> Iterator[list[Any]]:
    """Each row up to its last value. A formula stands for its saved result, which takes a second reader."""
    results: Iterator[tuple[int, tuple[Any, ...]]] | None = None
    for number, cells in enumerate(_cells(sheet), 1):
        if formulas := [place for place, cell in enumerate(cells) if cell.data_type == "f"]:
            results = results or enumerate(_cells(_with_results(file)[sheet.title]), 1)
            cells = next(row for place, row in results if place == number)
            for cell in (cells[place] for place in formulas):
                if cell.value is None and cell.data_type == "n":
                    raise AliasError(
                        f"{source}, cell {cell.coordinate}: This formula has no saved result. "
                        "Open the workbook in a spreadsheet program, and save it."
                    )
        row = list(map(_value, cells))
        while row and row[-1] is None:
            row.pop()
        check_width(len(row), source)
        yield row


def _with_results(file: BinaryIO) -> Any:
    return openpyxl.load_workbook(file, read_only=True, keep_links=False, data_only=True)


def _value(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), value) or None
    if isinstance(value, datetime.datetime):
        return value.date() if value.time() == datetime.time() else value
    if type(value) is float and value.is_integer() and not is_long(int(value)):
        value = int(value)
    if type(value) is int and value >= 0 and re.fullmatch("00+", cell.number_format):  # as postal codes are shown
        return str(value).zfill(len(cell.number_format))
    return value


def _table(rows: Iterator[list[Any]], source: Source) -> pa.Table:
    rows = itertools.dropwhile(lambda row: not row, rows)
    sample = list(itertools.islice(rows, SAMPLE_ROWS))
    width = max(map(len, sample), default=0)
    texts = [[as_text(value) or "" for value in row] + [""] * (width - len(row)) for row in sample]
    if (header := find_header(texts)) is None:
        raise AliasError(f"{source} is empty. Its first row should name the columns.")
    columns, empty_rows = Columns(), 0
    for row in itertools.chain(sample[header + 1 :], rows):
        if row:  # empty rows count only between others
            for each in [*[[]] * empty_rows, row]:
                columns.add(each)
        empty_rows = 0 if row else empty_rows + 1
    names = texts[header][: len(sample[header])]
    table = columns.table(names + [""] * (columns.width - len(names)))
    margin = next(place for place, name in enumerate(names) if name or table.column(place).null_count < len(table))
    return table.select(range(margin, table.num_columns))


def _spelt_out(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Bytes and intervals as CSV has them, and not as Python prints them."""
    if column.type in (pa.binary(), pa.large_binary(), pa.month_day_nano_interval()):
        return query("SELECT value::VARCHAR FROM input", value=column).column(0)
    return column


def _cell(sheet: Any, value: Any, place: str) -> Any:
    """A value that a sheet holds exactly keeps its type. Any other is text, and text is never a formula."""
    if value is None or _fits(value):
        return value
    text = _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", as_text(value) or "")
    if len(text) > MOST_CHARACTERS:
        raise AliasError(f"{place}: a cell of a sheet holds {MOST_CHARACTERS:,} characters. Write CSV or Parquet.")
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"
    return cell


def _fits(value: Any) -> bool:
    if isinstance(value, datetime.datetime):
        return value.tzinfo is None and value.date() >= _FIRST_DATE
    if isinstance(value, datetime.date):
        return value >= _FIRST_DATE
    if isinstance(value, Decimal):
        return value.is_finite() and not is_long(int("".join(map(str, value.as_tuple().digits))))
    return (isinstance(value, int) and not is_long(value)) or (isinstance(value, float) and math.isfinite(value))
