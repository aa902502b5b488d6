"""A copy of an .xlsx or .ods file in which the few cells that calamine would misread are spelt out.

calamine hides number formats, unsaved formulas, dates before 1900 and the last digits of long numbers. openpyxl shows
them, but is several times as slow, so a search of the XML finds just those cells.
"""

import datetime
import posixpath
import re
from decimal import Decimal
from pathlib import Path
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

from alias_engine.io.formats.cells import LONGEST_WHOLE
from alias_engine.io.formats.number_formats import BUILT_IN, EAST_ASIAN_DATES, is_special, shown

UNSAVED = "\ufdd0unsaved formula"  # Unicode keeps its first character for a program's own use
_ROOT = re.compile(rb"<(\w+:|)(\w+)")
_ODS_CELL = re.compile(
    rb'<table:table-cell\b(?=[^>]*(?:table:formula=|"error"|time-value=)|[^>]*>\s*<text:p>[^\d<]*0[^<]*\d)'
    rb"([^>]*?)(?:/>|>(.*?)</table:table-cell>)",
    re.DOTALL,
)


def repair(archive: ZipFile, folder: Path) -> Path:
    """Write a repaired copy of a workbook in the folder, under the ending that tells calamine its format."""
    is_ods = "content.xml" in archive.namelist()
    path = folder / ("copy.ods" if is_ods else "copy.xlsx")
    with ZipFile(path, "w") as copy:
        (_copy_ods if is_ods else _copy_xlsx)(archive, copy)
    return path


def _copy_ods(archive: ZipFile, copy: ZipFile) -> None:
    for name in ("mimetype", "META-INF/manifest.xml"):
        copy.writestr(name, archive.read(name))
    copy.writestr("content.xml", _ODS_CELL.sub(_ods_cell, archive.read("content.xml")))


def _ods_cell(found: re.Match[bytes]) -> bytes:
    """An .ods cell's XML, with the text that it shows in place of a value that calamine would misread."""
    attributes, content = found[1].decode(), (found[2] or b"").decode()
    text = "".join(re.findall("<text:p>([^<]*)", content)[-1:])
    value, digits = _attribute(attributes, "office:value"), re.sub(r"\D", "", text)
    span = re.fullmatch(r"(-?)PT(\d+)H(\d\d)M(\d\d(?:\.\d+)?)S", _attribute(attributes, "office:time-value"))
    is_error = _attribute(attributes, "calcext:value-type") == "error"
    is_padded_fraction = value and re.fullmatch(r"0\d+\.\d+", text) and float(text) == float(value)
    if " table:formula=" in attributes and not _attribute(attributes, "office:value-type") and "text:p" not in content:
        text = UNSAVED
    elif span and (span[1] or int(span[2]) >= 24):
        text = span.expand(r"\1\2:\3:\4")
    elif digits.startswith("0") and digits.lstrip("0") == value:
        text = digits
    elif not (is_error or is_padded_fraction):
        return found[0]
    repeats = _attribute(attributes, "table:number-columns-repeated") or "1"
    cell = f'table:number-columns-repeated="{repeats}" office:value-type="string"><text:p>{text}</text:p>'
    return f"<table:table-cell {cell}</table:table-cell>".encode()


def _copy_xlsx(archive: ZipFile, copy: ZipFile) -> None:
    roots = {name: _root(archive, name) for name in archive.namelist()}
    parts = {tag: name for name, (_, tag) in roots.items()}
    cells = _XlsxCells(archive.read(parts["workbook"]), archive.read(parts.get("styleSheet", parts["workbook"])))
    for name, (prefix, tag) in roots.items():
        content = archive.read(name)
        if tag in ("worksheet", "sst"):  # or the space between two runs of rich text is lost
            content = content.replace(f"<{prefix}t>".encode(), f'<{prefix}t xml:space="preserve">'.encode())
        if tag == "worksheet":
            content = cells.repaired(content, prefix)
        usual = {"sst": "sharedStrings.xml", "styleSheet": "styles.xml"}.get(tag)  # calamine looks nowhere else
        copy.writestr(posixpath.join(posixpath.dirname(parts["workbook"]), usual) if usual else name, content)


def _root(archive: ZipFile, name: str) -> tuple[str, str]:
    """The prefix and the name of a part's first tag."""
    with archive.open(name) as part:
        found = _ROOT.search(part.read(4096))
    return (found[1].decode(), found[2].decode()) if found else ("", "")


class _XlsxCells:
    """Rewrites the cells of an .xlsx sheet that calamine would misread, given the workbook's styles."""

    def __init__(self, workbook: bytes, stylesheet: bytes) -> None:
        self._from_1904 = bool(re.search(rb"date1904=.(1|true)", workbook))
        # A library that cannot calculate may store 0 for each formula, and ask whoever opens the workbook to.
        self._placeholder = "0" if re.search(rb"fullCalcOnLoad=.(1|true)", workbook) else None
        styles = fromstring(stylesheet)
        own = {int(each.attrib["numFmtId"]): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
        formats = [int(style.get("numFmtId", 0)) for style in styles.iterfind("{*}cellXfs/{*}xf")]
        self._codes = {str(style): own.get(each, BUILT_IN.get(each, "")) for style, each in enumerate(formats)}
        self._special = [
            style
            for (style, code), each in zip(self._codes.items(), formats, strict=True)
            if is_special(code) or each in EAST_ASIAN_DATES
        ]

    def repaired(self, sheet: bytes, prefix: str) -> bytes:
        suspects = [rf"[^>]*+>\s*<{prefix}(?:f\b|v>(?:-|\d{{{LONGEST_WHOLE + 1}}}))"]
        if self._special:
            suspects.append(rf"""[^>]*\ss=["'](?:{"|".join(self._special)})["']""")
        if "0" in self._special:  # the style of a cell that names none
            suspects.append(r"(?![^>]*\ss=)")
        cell = rf"<({prefix})c\b(?={'|'.join(suspects)})([^>]*+)(?<!/)>(.*?)</\1c>"
        sheet = re.sub(rf'(<{prefix}row r="\d+)\.0"'.encode(), rb'\1"', sheet)
        return re.sub(cell.encode(), self._cell, sheet, flags=re.DOTALL)

    def _cell(self, found: re.Match[bytes]) -> bytes:
        prefix, attributes, content = map(bytes.decode, found.groups())
        if (value := self._value(prefix, attributes, content)) is None:
            return found[0]
        kind, text = ("str", value) if isinstance(value, str) else ("d", value.isoformat())
        place = f' r="{name}"' if (name := _attribute(attributes, "r")) else ""
        return f'<{prefix}c{place} t="{kind}"><{prefix}v>{text}</{prefix}v></{prefix}c>'.encode()

    def _value(self, prefix: str, attributes: str, content: str) -> str | datetime.date | None:
        """The value to put in a cell, or None if calamine reads it rightly."""
        kind, written = _attribute(attributes, "t") or "n", content.partition(f"<{prefix}v>")[2].partition("<")[0]
        if f"<{prefix}f" in content and kind not in ("str", "inlineStr") and written in ("", self._placeholder):
            return UNSAVED
        if kind != "n" or not written:
            return None
        number = int(written) if written.lstrip("-").isdigit() else float(written)
        value = shown(number, self._codes.get(_attribute(attributes, "s") or "0", ""), self._from_1904)
        is_rounded = isinstance(number, int) and Decimal(repr(float(written))) != number
        return written if value is None and is_rounded else value


def _attribute(attributes: str, name: str) -> str:
    found = re.search(rf"""\s{name}=["']([^"']*)""", attributes)
    return found[1] if found else ""
