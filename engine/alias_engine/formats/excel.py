"""Excel workbooks: which sheet holds the list, and where on it."""

import itertools
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from alias_engine.formats.cells import Columns, as_text
from alias_engine.formats.layout import SAMPLE_ROWS, find_header
from alias_engine.formats.sheet_writer import write_workbook as write
from alias_engine.formats.workbook import Sheet, Workbook
from alias_engine.source import Source
from alias_similarity.errors import AliasError, unknown

__all__ = ["read", "write"]

_MOST_UNPACKED_BYTES = 2_000_000_000


def read(path: Path, source: Source, encoding: str | None) -> pa.Table:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > _MOST_UNPACKED_BYTES:
                raise AliasError(f"{source} unpacks to over {_MOST_UNPACKED_BYTES // 10**9} GB. Export it as CSV.")
            book = Workbook(archive, str(source))
            return _table(book.rows(_choose_sheet(book, source)), source)
    except (AliasError, MemoryError):
        raise
    except Exception as error:  # a damaged part can raise anything
        raise AliasError(
            f"{source.path} cannot be read as an Excel workbook ({error}). Save it again as .xlsx, with no password."
        ) from None


def _choose_sheet(book: Workbook, source: Source) -> Sheet:
    """The one that is named, or else the only visible one that holds a table."""
    if source.part:
        for title, sheet in book.sheets.items():
            if title.strip().casefold() == source.part.casefold():
                return sheet
        raise AliasError(f"{source.path}: {unknown('sheet', source.part, book.sheets)}")
    widths = {title: _width(book, sheet) for title, sheet in book.sheets.items() if sheet.visible}
    # A sheet of one column, beside a wider one, is notes.
    tables = [title for title in widths if widths[title] > 1] or [title for title in widths if widths[title]]
    if len(tables) > 1:
        raise AliasError(f'{source} has several sheets: {", ".join(tables)}. Name one, as in "{source}::{tables[0]}".')
    return book.sheets[(tables or list(book.sheets))[0]]


def _width(book: Workbook, sheet: Sheet) -> int:
    rows = itertools.islice(book.rows(sheet, strict=False), SAMPLE_ROWS)
    return max((len(row) - row.count(None) for row in rows), default=0)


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
