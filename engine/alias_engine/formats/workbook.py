"""The cells of a workbook's sheets, each with its own type.

openpyxl makes several objects for each cell, and is slow. The fast readers hide number formats, unsaved formulas and
the last digits of long numbers, each of which would change a list without a word.
"""

import datetime
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, partial
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser, fromstring
from zipfile import ZipFile

from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils import column_index_from_string, get_column_letter
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel, from_ISO8601

from alias_engine.limits import MOST_SHEET_ROWS, check_width
from alias_similarity.errors import AliasError

_BYTES_AT_ONCE = 1 << 16
_LONGEST_ID = 1e30
_PADDED = re.compile(r"0[0#]+([- /]+[0#]+)*")  # as postal codes and social security numbers are shown
_ESCAPED = re.compile(r"_x([0-9A-Fa-f]{4})_")  # as in _x000D_, for a character that XML cannot hold
_UNSAVED = "This formula has no saved result. Open the workbook in a spreadsheet program, and save it."
_EAST_ASIAN_DATES = dict.fromkeys([*range(27, 37), *range(50, 59)], "yyyy-mm-dd")  # built in, but not in openpyxl


@dataclass(frozen=True)
class Sheet:
    part: str
    visible: bool


class Workbook:
    def __init__(self, archive: ZipFile, title: str) -> None:
        self._archive, self._title = archive, title
        main = next(each.target for each in get_dependents(archive, "_rels/.rels") if _kind(each) == "officeDocument")
        related, book = get_dependents(archive, get_rels_path(main)), fromstring(archive.read(main))
        named = {name.lower(): name for name in archive.namelist()}
        self._parts = {_kind(each): named[each.target.lower()] for each in related if each.target.lower() in named}
        worksheets = {
            each.Id: named.get(each.target.lower(), each.target) for each in related if _kind(each) == "worksheet"
        }
        self.sheets = {
            sheet.attrib["name"]: Sheet(worksheets[value], sheet.get("state", "visible") == "visible")
            for sheet in book.iterfind("{*}sheets/{*}sheet")
            for name, value in sheet.items()
            if name.endswith("}id") and value in worksheets
        }
        from_1904 = any(each.get("date1904") in ("1", "true") for each in book.iterfind("{*}workbookPr"))
        self._epoch = MAC_EPOCH if from_1904 else WINDOWS_EPOCH
        # A library that cannot calculate may store 0 for each formula, and ask whoever opens the workbook to.
        uncalculated = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr"))
        self._placeholder = "0" if uncalculated else None
        self._namespace = book.tag.removesuffix("workbook")

    def rows(self, sheet: Sheet, strict: bool = True) -> Iterator[list[Any]]:
        """Each row up to its last value. If `strict`, an unsaved formula or too wide a row is an error."""
        stored, formula, inline = (self._namespace + tag for tag in ("v", "f", "is"))
        readers, count = self._readers(), 0
        for element in self._children(sheet.part, "*/{*}sheetData"):
            if (number := int(float(element.get("r") or count + 1))) > MOST_SHEET_ROWS:
                raise ValueError(f"it has a row {number:,}")
            yield from itertools.repeat([], number - count - 1)
            row: list[Any] = []
            count, column = max(number, count + 1), 0
            for cell in element:
                name, kind = cell.get("r"), cell.get("t", "n")
                column = column_index_from_string(name.rstrip("0123456789")) if name else column + 1
                if (text := cell.findtext(stored)) and (text != self._placeholder or cell.find(formula) is None):
                    value = readers[kind](text, cell.get("s"))
                elif kind == "inlineStr":
                    value = self._text(cell.find(inline))
                elif kind != "str" and cell.find(formula) is not None:
                    if strict:
                        raise AliasError(f"{self._title}, cell {get_column_letter(column)}{count}: {_UNSAVED}")
                    value = "="
                else:
                    continue
                if value is None:
                    continue
                if column == len(row) + 1:
                    row.append(value)
                else:
                    row += [None] * (column - len(row))
                    row[column - 1] = value
            if strict:
                check_width(len(row), self._title)
            yield row

    def _readers(self) -> dict[str, Callable[[str, str | None], Any]]:
        """For each type of cell, its value from its stored text and its style."""
        strings, formats = self._strings, self._formats
        return {
            "s": lambda text, style: strings[int(text)],
            "n": lambda text, style: formats.get(style or "0", _number)(text),
            "b": lambda text, style: text.lower() in ("1", "true"),
            "d": lambda text, style: _plainest(from_ISO8601(text)),
            **dict.fromkeys(["str", "e", "inlineStr"], lambda text, style: _unescaped(text)),
        }

    @cached_property
    def _strings(self) -> list[str | None]:
        part = self._parts.get("sharedStrings")
        return list(map(self._text, self._children(part, "*"))) if part else []

    @cached_property
    def _formats(self) -> dict[str, Callable[[str], Any]]:
        """The styles under which a number stands for something else."""
        if "styles" not in self._parts:
            return {}
        styles, found = fromstring(self._archive.read(self._parts["styles"])), dict[str, Callable[[str], Any]]()
        codes = _EAST_ASIAN_DATES | BUILTIN_FORMATS
        codes |= {int(each.attrib["numFmtId"]): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
        for place, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            if is_date_format(code := codes.get(int(style.get("numFmtId", 0)), "")):
                found[str(place)] = partial(_moment, self._epoch, is_timedelta_format(code))
            elif _PADDED.fullmatch(shown := re.sub(r'\[[^]]*]|_.|["\\]', "", code)):
                found[str(place)] = partial(_with_zeros, shown.count("0") + shown.count("#"))
        return found

    def _text(self, element: Element | None) -> str | None:
        """Plain, or in runs with their own fonts. A guide to its pronunciation is left out."""
        if element is None:
            return None
        tag = self._namespace + "t"
        text = element.findtext(tag) or "".join(run.findtext(tag, "") for run in element.findall(self._namespace + "r"))
        return _unescaped(text) or None

    def _children(self, part: str, parent: str) -> Iterator[Element]:
        """They are taken out of the tree as it grows, which is several times as fast as an event for each element."""
        builder = TreeBuilder()
        top, parser = builder.start("top", {}), XMLParser(target=builder)
        with self._archive.open(part) as file:
            while chunk := file.read(_BYTES_AT_ONCE):
                parser.feed(chunk)
                if (holder := top.find(parent)) is not None:
                    yield from holder[:-1]
                    del holder[:-1]
        parser.close()
        yield from top.iterfind(f"{parent}/*")


def _kind(relationship: Any) -> str:
    return str(relationship.Type.rpartition("/")[2])


def _unescaped(text: str) -> str:
    if "_x" not in text:
        return text
    units = _ESCAPED.sub(lambda found: chr(int(found[1], 16)), text)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # two may be halves of one character


def _number(text: str) -> int | float:
    if text.lstrip("-").isdigit():
        return int(text)
    value = float(text)  # a long id is stored as 1.2345678901234501E+16, and was typed as the shortest such number
    return int(Decimal(repr(value))) if value.is_integer() and abs(value) < _LONGEST_ID else value


def _with_zeros(width: int, text: str) -> str | float:
    return str(value).zfill(width) if isinstance(value := _number(text), int) and value >= 0 else value


def _moment(epoch: datetime.datetime, is_duration: bool, text: str) -> Any:
    try:
        return _plainest(from_excel(float(text), epoch, is_duration))
    except (OverflowError, ValueError):  # such as a phone number in a column that is styled as dates
        return _number(text)


def _plainest(moment: Any) -> Any:
    return moment.date() if isinstance(moment, datetime.datetime) and moment.time() == datetime.time() else moment
