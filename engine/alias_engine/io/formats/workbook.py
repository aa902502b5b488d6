"""The cells of a workbook's sheets, each with its own type, as calamine reads them."""

import datetime
import io
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

import xlrd
from openpyxl.utils import get_column_letter
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from alias_engine.io.atomic import temporary_file
from alias_engine.io.files import XLS_BEGINNING
from alias_engine.io.formats.number_formats import is_special, shown
from alias_engine.io.formats.workbook_repair import UNSAVED, repair
from alias_engine.io.limits import MOST_COLUMNS, MOST_SHEET_CELLS, MOST_WORKBOOK_BYTES, check_width
from alias_engine.io.source import Source
from alias_similarity.errors import AliasError

_LONGEST_ID = 1e30


class Workbook:
    """An open workbook. `xls` is the same file as xlrd reads it, if it is in that old format."""

    def __init__(self, book: CalamineWorkbook, source: Source, xls: xlrd.Book | None = None) -> None:
        self._book, self._source, self._xls = book, source, xls
        self._loaded: dict[str, CalamineSheet] = {}
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.titles = [sheet.name for sheet in sheets]
        self.visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]

    def rows(self, title: str, strict: bool = True) -> Iterator[list[Any]]:
        """Yield a sheet's rows, each to its last value. If `strict`, refuse an unsaved formula or too wide a sheet."""
        sheet = self._sheet(title)
        if sheet.start is None:
            return
        if strict:
            check_width(sheet.width, self._source)
        margin = [None] * sheet.start[1]
        for place, cells in enumerate(sheet.iter_rows(preserve_errors=True, empty_as_none=True)):
            row = margin + [(cell or None) if type(cell) is str else _plainest(cell) for cell in cells]
            if self._xls:
                _apply_formats(self._xls, title, place, row)
            while row and row[-1] is None:
                row.pop()
            if strict and UNSAVED in row:
                raise AliasError(
                    f"{self._source}, cell {get_column_letter(row.index(UNSAVED) + 1)}{place + 1}: This formula has "
                    "no saved result. Open the workbook in a spreadsheet program, and save it."
                )
            yield row

    def _sheet(self, title: str) -> CalamineSheet:
        if title not in self._loaded:
            try:
                self._loaded[title] = self._book.get_sheet_by_name(title, load_merged_cells=False)
            except CalamineError as error:
                if "limit exceeded" not in str(error):
                    raise
                raise AliasError(
                    f'{self._source.path}: the sheet "{title}" spans more than {MOST_COLUMNS:,} columns or '
                    f"{MOST_SHEET_CELLS:,} cells. Delete any stray cell far from the table, or export it as CSV."
                ) from None
        return self._loaded[title]


@contextmanager
def open_workbook(path: Path, source: Source) -> Iterator[Workbook]:
    """Open an .xlsx, .ods or .xls file, whatever its name. `source` names it in messages."""
    with ExitStack() as stack:
        with path.open("rb") as file:
            is_xls = file.read(len(XLS_BEGINNING)) == XLS_BEGINNING
        if is_xls:
            content = path.read_bytes()
            xls = xlrd.open_workbook(file_contents=content, formatting_info=True, on_demand=True, logfile=io.StringIO())
            yield Workbook(CalamineWorkbook.from_filelike(io.BytesIO(content)), source, xls)
            return
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MOST_WORKBOOK_BYTES:
                raise AliasError(f"{source} unpacks to over {MOST_WORKBOOK_BYTES // 10**9} GB. Export it as CSV.")
            copy = repair(archive, stack.enter_context(temporary_file()).parent)
        yield Workbook(stack.enter_context(CalamineWorkbook.from_path(copy)), source)


def _apply_formats(book: xlrd.Book, title: str, place: int, row: list[Any]) -> None:
    """Change a row of an .xls file to what its number formats show, which only xlrd can tell."""
    for column, cell in enumerate(book.sheet_by_name(title).row(place)):
        if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            code = book.format_map[book.xf_list[cell.xf_index].format_key].format_str or ""
            if (cell.value < 0 or is_special(code)) and (value := shown(cell.value, code, bool(book.datemode))):
                row[column] = _plainest(value)


def _plainest(cell: Any) -> Any:
    """A cell in its simplest type: a whole number as an int, a midnight as a date, and an error as its name."""
    if type(cell) is float:
        # A long id is stored as 1.2345678901234501E+16, and was typed as the shortest such number.
        return int(Decimal(repr(cell))) if cell.is_integer() and abs(cell) < _LONGEST_ID else cell
    if type(cell) is datetime.datetime and cell.time() == datetime.time():
        return cell.date()
    return cell.value if type(cell) is CellError else cell
