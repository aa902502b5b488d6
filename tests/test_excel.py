"""Cells of every type, read from workbooks and written to them."""

import datetime
import io
import re
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import alias_em
from alias_engine.files import read_file, write_file
from alias_engine.table import Table
from tests.helpers import rows_of, rule, table, workbook


def rewrite_sheet(path, old, new):
    with zipfile.ZipFile(path) as packed:
        parts = {name: packed.read(name) for name in packed.namelist()}
    assert old in parts["xl/worksheets/sheet1.xml"]
    with zipfile.ZipFile(path, "w") as packed:
        for name, content in parts.items():
            packed.writestr(name, content.replace(old, new))


def test_text_is_never_a_formula_in_excel():
    write_file(table(**{"=head": ["=1+1", '=HYPERLINK("x")', "+1", "@a", "#REF!", "007"]}), Path("out.xlsx"))
    assert {cell.data_type for (cell,) in openpyxl.load_workbook("out.xlsx").active} == {"s"}
    assert b"<f>" not in zipfile.ZipFile("out.xlsx").read("xl/worksheets/sheet1.xml")


def test_excel_keeps_numbers_and_dates_and_writes_as_text_what_a_sheet_would_round():
    day, moment = datetime.date(1980, 2, 3), datetime.datetime(2024, 1, 31, 9, 30)
    rows = [["n", "price", "born", "seen", "ok", "mixed"], [1, 0.1, day, moment, True, 7], [2, 3, day, day, False, "x"]]
    workbook("list.xlsx", Sheet=rows)
    alias_em.apply("list.xlsx", rules=rule('days_apart("born") <= 0')).write("out.xlsx")
    assert [row[:7] for row in rows_of("out.xlsx")[1:]] == [
        [1, 0.1, day, moment, True, "7", 1],
        [2, 3.0, day, datetime.datetime(1980, 2, 3), False, "x", 1],
    ]
    write_file(pa.table({"card": [4111111111111111123], "born": [datetime.date(1850, 1, 2)]}), Path("out.xlsx"))
    assert rows_of("out.xlsx")[1] == ["4111111111111111123", "1850-01-02"]


def test_excel_zeros_that_a_number_format_shows_are_kept_and_so_are_empty_rows_between_others():
    book = openpyxl.Workbook()
    for row in [["name", "zip"], ["Ann", 2134], [], ["Bob", 94110, "stray"]]:
        book.active.append(row)
    book.active["B2"].number_format = "00000"
    book.save("list.xlsx")
    rewrite_sheet("list.xlsx", b'ref="A1:C4"', b'ref="A1:A1"')
    assert rows_of("list.xlsx") == [["name", "zip", ""], ["Ann", "02134", None], [None] * 3, ["Bob", "94110", "stray"]]


def test_an_excel_formula_reads_as_its_saved_result():
    workbook("list.xlsx", Sheet=[["name", "total"], ["Ann", 1], ["Bob", "=B2+1"]])
    with pytest.raises(alias_em.AliasError, match="cell B3: This formula has no saved result"):
        read_file("list.xlsx")
    rewrite_sheet("list.xlsx", b"<v />", b"<v>2</v>")
    assert rows_of("list.xlsx")[1:] == [["Ann", 1], ["Bob", 2]]


def test_a_sheet_as_other_programs_write_it_reads_the_same():
    """Shared and formatted text, prefixed tags, cells that do not say where they are, and dates from 1904."""
    space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    book = openpyxl.Workbook()
    book.epoch, book.active["A1"].number_format = datetime.datetime(1904, 1, 1), "d/m/yy"
    book.save("empty.xlsx")
    strings = "<si><t>name</t></si><si><r><t>山</t></r><r><t>田_x000D_</t></r><rPh><t>ヤマダ</t></rPh></si>"
    rows = """<x:row><x:c t="s"><x:v>0</x:v></x:c><x:c t="str"><x:f>1</x:f><x:v>born</x:v></x:c>
              <x:c t="inlineStr"><x:is><x:t>card</x:t></x:is></x:c></x:row>
              <x:row><x:c t="s"><x:v>1</x:v></x:c><x:c s="1"><x:v>1</x:v></x:c><x:c t="e"><x:v>#N/A</x:v></x:c></x:row>
              <x:row><x:c t="str"><x:f>""</x:f><x:v/></x:c><x:c s="1"/><x:c><x:v>4111111111111111123</x:v></x:c>
              </x:row>"""
    relation = '<Relationship Id="s" Type="x/sharedStrings" Target="words.xml"/></Relationships>'
    with zipfile.ZipFile("empty.xlsx") as empty, zipfile.ZipFile("list.xlsx", "w") as packed:
        parts = {name: empty.read(name).decode() for name in empty.namelist()}
        parts["xl/_rels/workbook.xml.rels"] = parts["xl/_rels/workbook.xml.rels"].replace("</Relationships>", relation)
        parts["xl/words.xml"] = f'<sst xmlns="{space}">{strings}</sst>'
        parts["xl/worksheets/sheet1.xml"] = (
            f'<x:worksheet xmlns:x="{space}"><x:sheetData>{rows}</x:sheetData></x:worksheet>'
        )
        for name, content in parts.items():
            packed.writestr(name, content)
    assert rows_of("list.xlsx") == [
        ["name", "born", "card"],
        ["山田\r", datetime.date(1904, 1, 2), "#N/A"],
        [None, None, "4111111111111111123"],
    ]


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(
            st.text(st.sampled_from("_x000D5F\r\n\0<& é\uffff"), min_size=1),
            st.none() | st.integers(-(10**15) + 1, 10**15 - 1),
            st.floats(-1e12, 1e12),
            st.dates(datetime.date(1900, 3, 1)),
            st.datetimes(datetime.datetime(1900, 3, 1)).map(lambda moment: moment.replace(second=1, microsecond=0)),
            st.booleans(),
        ),
        min_size=1,
        max_size=4,
    )
)
def test_a_written_sheet_reads_back_here_and_in_openpyxl(rows):
    write_file(pa.table(dict(zip("abcdef", zip(*rows, strict=True), strict=True))), Path("out.xlsx"))
    assert rows_of("out.xlsx")[1:] == list(map(list, rows))
    theirs = list(openpyxl.load_workbook("out.xlsx").active.values)[1:]
    assert [(*row[1:3], row[3].date(), *row[4:]) for row in theirs] == [row[1:] for row in rows]


@pytest.mark.parametrize(
    ("value", "code", "expected"),
    [
        (21341234, r"00000\-0000", "021341234"),
        (2134, "[$-409]00000_ ", "02134"),
        (612345678, r"0#\ ##\ ##\ ##\ ##", "0612345678"),
        (5, "0.00", "5"),
        (12345678901234500, "General", "12345678901234500"),
        (datetime.timedelta(hours=36), "[h]:mm", "36:00:00"),
        ("a_x000d_b_xD83D__xDE00_", "General", "a\rb😀"),
    ],
)
def test_a_cell_reads_as_the_sheet_shows_it(value, code, expected):
    book = openpyxl.Workbook()
    book.active.append(["name", "value"])
    book.active.append(["Ann", value])
    book.active["B2"].number_format = code
    book.save("list.xlsx")
    assert Table.read("list.xlsx").row(0)["value"] == expected


def test_the_zero_that_a_library_stores_for_a_formula_is_not_its_result():
    book = openpyxl.Workbook()
    for row in (["count", "name"], [0, "=UPPER(A2)"]):
        book.active.append(row)
    book.save(packed := io.BytesIO())
    with zipfile.ZipFile(packed) as old, zipfile.ZipFile("list.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"</f><v ?/>|</f><v></v>", b"</f><v>0</v>", old.read(name)))
        assert b"</f><v>0" in new.read("xl/worksheets/sheet1.xml")
    with pytest.raises(alias_em.AliasError, match="cell B2: This formula has no saved result"):
        read_file("list.xlsx")


def test_a_time_that_a_sheet_would_round_is_written_as_text():
    write_file(pa.table({"until": [datetime.datetime.max]}), Path("out.xlsx"))
    assert read_file("out.xlsx")["until"].to_pylist() == ["9999-12-31 23:59:59.999999"]
