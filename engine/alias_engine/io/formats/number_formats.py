"""Spreadsheet number formats under which a stored number stands for something else, such as 2134 for 02134."""

import datetime
import functools
import operator
import re
from contextlib import suppress
from decimal import Decimal

from openpyxl.styles import numbers
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from alias_engine.io.formats.cells import as_text

# Dates in East Asian editions have built-in formats that openpyxl and calamine do not know.
EAST_ASIAN_DATES = dict.fromkeys([*range(27, 37), *range(50, 59)], "yyyy-mm-dd")
BUILT_IN = EAST_ASIAN_DATES | numbers.BUILTIN_FORMATS

_LITERAL = r'"[^"]*"|[\\_*].|\[[^]]*]'
_CONDITION = re.compile(r"\[([<>=]+)\s*(-?\d+\.?\d*)]")
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "<>": operator.ne}
_MOST_DAYS = 366  # a larger number under a time's format is a date whose day is hidden


def shown(number: float, code: str, from_1904: bool) -> str | datetime.date | None:
    """What a number stands for under the format `code`, or None if it stands for itself.

    `from_1904` is whether the workbook counts its dates from that year.

    >>> [shown(2134, code, False) for code in ("00000;@", "[<=999]000;00000", '"0"#', "0.00")]
    ['02134', '02134', '02134', None]
    >>> shown(1, "h:mm", False)
    '24:00:00'
    """
    if not _is_date(code):
        return _with_zeros(number, _section_for(number, code)) if number >= 0 else None
    with suppress(OverflowError, ValueError):  # such as a phone number in a column that is styled as dates
        span = from_excel(number, timedelta=True)
        if numbers.is_timedelta_format(code) or (_is_time(code) and 0 != abs(span.days) < _MOST_DAYS):
            return as_text(span)
        moment = from_excel(number, MAC_EPOCH if from_1904 else WINDOWS_EPOCH)
        return moment if isinstance(moment, datetime.date) else as_text(moment)
    return None


@functools.lru_cache(maxsize=1024)
def is_special(code: str) -> bool:
    """Whether the format shows leading zeros, or a time with no date."""
    return _is_time(code) if _is_date(code) else any(map(_padding, _sections(code)))


@functools.lru_cache(maxsize=1024)
def _is_date(code: str) -> bool:
    return numbers.is_date_format(code)


def _is_time(code: str) -> bool:
    letters = set(re.sub(_LITERAL, "", code).lower())
    return bool(letters & set("hs")) and not letters & set("dy")


@functools.lru_cache(maxsize=1024)
def _sections(code: str) -> list[str]:
    return re.findall(rf"(?:^|;)((?:{_LITERAL}|[^;])*)", code)


def _section_for(number: float, code: str) -> str:
    """The first section whose condition holds. Without conditions, they are for positive, negative and zero."""
    sections = _sections(code)
    if number == 0 and len(sections) > 2 and "@" not in sections[2] and not _CONDITION.search(code):
        return sections[2]
    for section in sections:
        if not (condition := _CONDITION.search(section)) or _TESTS[condition[1]](number, float(condition[2])):
            return section
    return ""


@functools.lru_cache(maxsize=1024)
def _padding(section: str) -> tuple[str, int, int] | None:
    """The zeros that are typed before the number, and the least digits before and after its point."""
    bare = re.sub(_LITERAL, "", section)
    if re.search(r"[%?]|[eE][-+]|,(?![0#])", bare):  # a percentage, a fraction, a power of ten or thousands
        return None
    whole, _, fraction = bare.partition(".") if bare.count(".") == 1 else (bare, "", "")
    width = len(re.sub("[^0#]", "", whole).lstrip("#"))
    typed = re.match(r'(?:\[[^]]*]|\\?[( ])*("\(?0+[-) ]*"|(?:\\0)+)', section)
    zeros = "0" * typed[1].count("0") if typed and re.search("[0#]|General", bare) else ""
    return (zeros, width, fraction.count("0")) if zeros or width > 1 else None


def _with_zeros(number: float, section: str) -> str | None:
    """A number's digits with the zeros that its format adds. A dash or a bracket between them is left out."""
    if not (padding := _padding(section)):
        return None
    zeros, width, decimals = padding
    whole, _, fraction = f"{Decimal(repr(number)):f}".partition(".")
    return f"{zeros}{whole.zfill(width)}.{fraction.rstrip('0').ljust(decimals, '0')}".removesuffix(".")
