"""A table as a workbook of one sheet. DuckDB spells the rows, and openpyxl makes the parts around them."""

import io
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

import numpy as np
import openpyxl
import pyarrow as pa
from duckdb.sqltypes import DuckDBPyType
from openpyxl.utils import get_column_letter

from alias_engine.formats.cells import LONGEST_WHOLE
from alias_engine.limits import MOST_SHEET_CHARACTERS, MOST_SHEET_ROWS
from alias_engine.source import Source
from alias_similarity.database import by_position, connect, to_arrow
from alias_similarity.errors import AliasError
from alias_similarity.texts import Texts

_PART = "xl/worksheets/sheet1.xml"
_OPENING = """<?xml version="1.0" encoding="UTF-8"?>
<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><dimension ref="A1:{}"/>\
<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>\
</sheetView></sheetViews><sheetData>"""
_STYLES = {"date": "yyyy-mm-dd", "timestamp": "yyyy-mm-dd h:mm:ss"}
_FIRST_DATE = "DATE '1900-03-01'"  # spreadsheets disagree on the days before
_CELLS_AT_ONCE = 500_000
# A workbook spells a control character as _x000D_, and guards text that looks like that with _x005F_.
_ESCAPE = r"""
    CREATE TEMP MACRO in_xml(text) AS replace(replace(replace(
        if(regexp_matches(text, '[\x00-\x08\x0b-\x1f\x{fffe}\x{ffff}]|_x[0-9A-Fa-f]{4}_'),
           array_to_string([if(regexp_matches(letter, '[\x00-\x08\x0b-\x1f\x{fffe}\x{ffff}]'),
                               printf('_x%04X_', unicode(letter)), letter)
                            FOR letter IN regexp_extract_all(
                                regexp_replace(text, '_(x[0-9A-Fa-f]{4})', '_x005F_\1', 'g'), '(?s).')], ''),
           text), '&', '&amp;'), '<', '&lt;'), '>', '&gt;')"""


def write_workbook(table: pa.Table, draft: Path, target: Source) -> None:
    if len(table) >= MOST_SHEET_ROWS:
        most = f"{MOST_SHEET_ROWS - 1:,}"
        raise AliasError(f"{target}: a sheet holds {most} rows, not {len(table):,}. Write CSV or Parquet.")
    header = pa.Table.from_arrays([Texts.of([name]).to_arrow() for name in table.column_names], table.column_names)
    # Not every spreadsheet opens the kind of zip file that very large parts need.
    may_be_huge = 7 * table.nbytes + 80 * len(table) * table.num_columns > ZIP64_LIMIT
    with _empty_workbook() as empty, ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name in empty.namelist():
            if name != _PART:
                archive.writestr(name, empty.read(name))
        with archive.open(_PART, "w", force_zip64=may_be_huge) as sheet:
            sheet.write(_OPENING.format(f"{get_column_letter(table.num_columns)}{len(table) + 1}").encode())
            for first, rows in enumerate([header, table], 1):
                sheet.writelines(_as_xml(rows, first, target))
            sheet.write(b"</sheetData></worksheet>")


def _empty_workbook() -> ZipFile:
    """Its styles are numbered from 1, in the order of `_STYLES`."""
    book, packed = openpyxl.Workbook(), io.BytesIO()
    sheet = book.worksheets[0]
    sheet.title = "Sheet1"
    for row, code in enumerate(_STYLES.values(), 1):
        sheet.cell(row, 1).number_format = code
    book.save(packed)
    return ZipFile(packed)


def _as_xml(table: pa.Table, first: int, target: Source) -> Iterator[memoryview]:
    numbered = by_position(table).append_column("number", to_arrow(np.arange(first, first + len(table))))
    with connect(output=numbered) as connection:
        connection.execute(_ESCAPE)
        kinds = connection.table("output").types[:-1]
        texts = [f"to_json(c{at})" if _is_nested(kind) else f"c{at}" for at, kind in enumerate(kinds)]
        longest = f"greatest({', '.join(f'length({text}::VARCHAR)' for text in texts)})"
        sql = f"SELECT min(number) FROM output WHERE {longest} > {MOST_SHEET_CHARACTERS}"
        if row := connection.sql(sql).fetchall()[0][0]:
            most = f"{MOST_SHEET_CHARACTERS:,} characters"
            raise AliasError(f"{target}, row {row}: a cell of a sheet holds {most}. Write CSV or Parquet.")
        cells = ", ".join(_cell(at, text, kind) for at, (text, kind) in enumerate(zip(texts, kinds, strict=True)))
        rows = connection.sql(f"""SELECT concat('<row r="', number, '">', {cells}, '</row>') FROM output""")
        for batch in rows.to_arrow_reader(_CELLS_AT_ONCE // len(kinds)):
            yield Texts.from_arrow(pa.chunked_array([batch.column(0)])).items.data


def _is_nested(kind: DuckDBPyType) -> bool:
    return kind.id in ("list", "array", "struct", "map")


def _cell(place: int, value: str, kind: DuckDBPyType) -> str:
    """SQL for a cell. A value that a sheet holds exactly keeps its type. Any other is text, and never a formula."""
    rest = f"""' t="inlineStr"><is><t xml:space="preserve">' || in_xml({value}::VARCHAR) || '</t></is></c>'"""
    if typed := _typed(value, kind.id):
        fits, attributes, stored = typed
        rest = f"if({fits}, '{attributes}><v>' || {stored} || '</v></c>', {rest})"
    return f"""'<c r="{get_column_letter(place + 1)}' || number || '"' || {rest}"""


def _typed(value: str, kind: str) -> tuple[str, str, str] | None:
    """When the value fits its type, the cell's attributes then, and what is stored."""
    if kind == "boolean":
        return "true", ' t="b"', f"{value}::INT"
    if kind in ("float", "double"):
        return f"isfinite({value})", "", value
    if kind == "decimal" or kind.endswith(("int", "integer")):
        return rf"length(ltrim(regexp_replace({value}::VARCHAR, '\D', '', 'g'), '0')) <= {LONGEST_WHOLE}", "", value
    if (plain := kind.partition("_")[0]) in _STYLES:
        days = f"(epoch({value}) - epoch(DATE '1899-12-30')) / 86400"
        fits = f"{value}::DATE BETWEEN {_FIRST_DATE} AND '9999-12-31' AND epoch_us({value}) % 1000 = 0"
        return fits, f' s="{[*_STYLES].index(plain) + 1}"', days
    return None
