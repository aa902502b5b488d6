"""Cells of every type, read from workbooks and written to them."""

import datetime
import io
import re
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

import alias_em
from alias_engine.io.files import read_file, write_file
from alias_engine.io.table import Table
from tests.helpers import rows_of, rule, table, workbook


def rewrite_sheet(path, old, new, part="xl/worksheets/sheet1.xml"):
    with zipfile.ZipFile(path) as packed:
        parts = {name: packed.read(name) for name in packed.namelist()}
    assert old in parts[part]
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
        (2134, "00000;@", "02134"),
        (2134, r"[<=99999]00000;00000\-0000", "02134"),
        (21341234, r"[<=99999]00000;00000\-0000", "021341234"),
        (1234567890, r"000\.000\.000\-00", "01234567890"),
        (191, r'00"."000"."000"/"0000"-"00', "00000000000191"),
        (42, '"No; "0000;[Red]-0000', "0042"),
        (7911123456, '"0"General', "07911123456"),
        (7911123456, r"\0#", "07911123456"),
        (8.45, "000.00", "008.45"),
        (-5, "000", "-5"),
        (5551234, r"[<=9999999]###\-####;\(###\)\ ###\-####", "5551234"),
        (0.05, "00%", "0.05"),
        (1234, "#,##0;(#,##0)", "1234"),
        (1, "h:mm", "24:00:00"),
        (1, "[h]:mm:ss", "24:00:00"),
        (0.99999999999, "h:mm", "24:00:00"),
        (0.5, "h:mm", "12:00:00"),
        (45000.5, "h:mm", "2023-03-15 12:00:00"),
        (-365, "yyyy-mm-dd", "1898-12-30"),
        (4155551234, "yyyy-mm-dd", "4155551234"),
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


def test_zeros_are_kept_where_their_format_first_appears_far_down():
    book = openpyxl.Workbook()
    for row in [["name", "zip"], *[["Ann", 94110]] * 3000, ["Bob", 2134]]:
        book.active.append(row)
    book.active["B3002"].number_format = "00000"
    book.save("list.xlsx")
    assert rows_of("list.xlsx")[-2:] == [["Ann", "94110"], ["Bob", "02134"]]


def test_a_date_in_a_built_in_east_asian_format_is_a_date():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "born", 45000
    book.active["A2"].number_format = "mm-dd-yy"
    book.save("list.xlsx")
    rewrite_sheet("list.xlsx", b'numFmtId="14"', b'numFmtId="31"', "xl/styles.xml")
    assert rows_of("list.xlsx") == [["born"], [datetime.date(2023, 3, 15)]]


def test_plain_text_followed_by_rich_text_is_whole():
    workbook("list.xlsx", Sheet=[["name"], ["Ann"]])
    rewrite_sheet(
        "list.xlsx", b"<t>Ann</t>", b"<t>Ann </t><r><rPr><b/></rPr><t>Lee</t></r><r><t> </t></r><r><t>Jr</t></r>"
    )
    assert rows_of("list.xlsx") == [["name"], ["Ann Lee Jr"]]


def test_rows_that_are_stored_out_of_order_take_their_own_places():
    workbook("list.xlsx", Sheet=[["name"], ["Ann"], ["Bob"]])
    header = b'<row r="1"><c r="A1" t="inlineStr"><is><t>name</t></is></c></row>'
    rewrite_sheet("list.xlsx", header, b"")
    rewrite_sheet("list.xlsx", b"</sheetData>", header + b"</sheetData>")
    rewrite_sheet("list.xlsx", b'<row r="2"', b'<row r="2.0"')
    assert rows_of("list.xlsx") == [["name"], ["Ann"], ["Bob"]]


def test_only_the_sheet_that_is_read_needs_its_formulas_saved():
    workbook("list.xlsx", People=[["name", "zip"]], Sums=[[], [None, "a", "b"], [None, 1, "=B3"]])
    assert rows_of("list.xlsx::People") == [["name", "zip"]]
    with pytest.raises(alias_em.AliasError, match="cell C3: This formula"):
        read_file("list.xlsx::Sums")


@pytest.mark.parametrize("name", ["list.xls", "export"])
def test_an_xls_file_keeps_its_zeros_dates_and_errors(name):
    book = xlwt.Workbook()
    sheet = book.add_sheet("People")
    cells = {"name": ("Zoë", "General"), "zip": (2134, "00000;@"), "born": (29254, "d/m/yy"), "old": (-365, "d/m/yy")}
    for place, (title, (value, code)) in enumerate(cells.items(), 1):
        sheet.write(1, place, title)
        sheet.write(2, place, value, xlwt.easyxf(num_format_str=code))
    sheet.row(2).set_cell_error(5, "#REF!")
    book.save(name)
    assert rows_of(name) == [
        [*cells, ""],
        ["Zoë", "02134", datetime.date(1980, 2, 3), datetime.date(1898, 12, 30), "#REF!"],
    ]


def write_ods(*rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    cell = "<table:table-cell {}><text:p>{}</text:p></table:table-cell>"
    cells = ["".join(cell.format(*each).replace("<text:p></text:p>", "") for each in row) for row in rows]
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
    with zipfile.ZipFile("list.ods", "w") as packed:
        packed.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        packed.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        packed.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="People">'
            f"{body}</table:table></office:spreadsheet></office:body></office:document-content>",
        )


@pytest.mark.parametrize(
    ("attributes", "text", "expected"),
    [
        ('office:value-type="float" office:value="2134"', "02134", "02134"),
        ('office:value-type="float" office:value="21341234"', "02134-1234", "021341234"),
        ('office:value-type="float" office:value="8.45"', "008.45", "008.45"),
        ('office:value-type="float" office:value="0.05"', "0.05", 0.05),
        ('office:value-type="float" office:value="0"', "0.00", 0),
        ('office:value-type="float" office:value="2" table:formula="of:=1+1"', "2", 2),
        ('office:value-type="date" office:date-value="1980-02-03"', "03/02/80", datetime.date(1980, 2, 3)),
        ('office:value-type="time" office:time-value="PT24H00M00S"', "24:00", "24:00:00"),
        ('office:value-type="time" office:time-value="PT09H30M00S"', "09:30", "09:30:00"),
        ('office:value-type="string" office:string-value="" calcext:value-type="error"', "#N/A", "#N/A"),
        ('office:value-type="string"', '007<text:s text:c="2"/><text:span>Bond</text:span>', "007  Bond"),
    ],
)
def test_an_ods_cell_reads_as_the_sheet_shows_it(attributes, text, expected):
    names = [('office:value-type="string"', name) for name in "ab"]
    write_ods(names, [(f'{attributes} table:number-columns-repeated="2"', text)])
    assert rows_of("list.ods") == [["a", "b"], [expected, expected]]


def test_an_ods_formula_needs_its_saved_result():
    write_ods([('office:value-type="string"', "sum")], [('table:formula="of:=1+1"', "")])
    with pytest.raises(alias_em.AliasError, match="cell A2: This formula has no saved result"):
        read_file("list.ods")


def test_text_that_looks_like_an_escape_and_a_float_of_17_digits_are_written_as_they_are():
    rows = {"text": ["_x0041_x0042_", "_x0041\r"], "number": [0.1 + 0.2, 1e-7]}
    write_file(pa.table(rows), Path("out.xlsx"))
    assert read_file("out.xlsx").to_pydict() == rows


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
