"""Excel and OpenDocument workbooks: which sheet holds the list, and where on it."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from alias_engine.io.formats.cells import Columns, as_text
from alias_engine.io.formats.layout import SAMPLE_ROWS, find_header, skip_titles
from alias_engine.io.formats.sheet_writer import write_workbook as write
from alias_engine.io.formats.workbook import Workbook, open_workbook
from alias_engine.io.source import Source
from alias_similarity.errors import AliasError, unknown

__all__ = ["read", "write"]


def read(path: Path, source: Source, encoding: str | None, notes: list[str]) -> pa.Table:
    try:
        with open_workbook(path, source) as book:
            return _table(book.rows(_choose_sheet(book, source)), source, notes)
    except AliasError, MemoryError, OSError:
        raise
    except Exception as error:  # a damaged part can raise anything
        raise AliasError(
            f"{source.path} cannot be read as an Excel workbook ({error}). Save it again as .xlsx, with no password."
        ) from None


def _choose_sheet(book: Workbook, source: Source) -> str:
    """The title of the sheet that the user named, or else of the only visible one that holds a table."""
    if source.part:
        for title in book.titles:
            if title.strip().casefold() == source.part.casefold():
                return title
        raise AliasError(f"{source.path}: {unknown('sheet', source.part, book.titles)}")
    widths = {title: _width(book, title) for title in book.visible}
    # A sheet of one column, beside a wider one, is notes.
    tables = [title for title in widths if widths[title] > 1] or [title for title in widths if widths[title]]
    if len(tables) > 1:
        raise AliasError(f'{source} has several sheets: {", ".join(tables)}. Name one, as in "{source}::{tables[0]}".')
    return (tables or book.titles)[0]


def _width(book: Workbook, title: str) -> int:
    rows = itertools.islice(filter(None, book.rows(title, strict=False)), SAMPLE_ROWS)
    return max((len(row) - row.count(None) for row in rows), default=0)


def _table(rows: Iterator[list[Any]], source: Source, notes: list[str]) -> pa.Table:
    top, first = next(((place, row) for place, row in enumerate(rows) if row), (0, []))
    sample = [first, *itertools.islice(rows, SAMPLE_ROWS - 1)]
    width = max(map(len, sample))
    texts = [[as_text(value) or "" for value in row] + [""] * (width - len(row)) for row in sample]
    if (header := find_header(texts)) is None:
        raise AliasError(f"{source} is empty. Its first row should name the columns.")
    notes += skip_titles([[]] * top + texts, top + header, source)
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
