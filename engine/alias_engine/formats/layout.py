"""Where a table starts in a file or a sheet, and what separates a file's cells.

DuckDB's own sniffer is not used: it can drop a header or a short line without a word.
"""

import contextlib
import csv
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

SEPARATORS = ",\t;|"
SAMPLE_ROWS = 200
_MOST_ROWS_ABOVE = 20


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str]
    rows_above: int  # titles and empty lines before the header
    spaced: bool  # a space follows each separator, and belongs to it
    wrapped: bool  # the header, or a title, has a line break inside a cell


def find_layout(lines: Sequence[str]) -> Layout | None:
    """From a file's first lines. None if there is no header."""
    hint = re.fullmatch(r'"?sep=([^\r\n"])"?\s*', lines[0], re.IGNORECASE) if lines else None  # Excel's own
    samples = {separator: _rows(lines, separator) for separator in (hint[1] if hint else SEPARATORS)}
    separator = max(samples, key=lambda each: _regularity(samples[each]))
    rows = [[], *samples[separator][1:]] if hint else samples[separator]
    if (header := find_header(rows)) is None:
        return None
    spaced = len(rows[header]) > 1 and all(name.startswith(" ") for name in rows[header][1:])
    names = _rows(lines, separator, spaced)[header] if spaced else rows[header]
    wrapped = any("\n" in cell or "\r" in cell for row in rows[: header + 1] for cell in row)
    return Layout(separator, names, header, spaced, wrapped)


def find_header(rows: Sequence[Sequence[str]]) -> int | None:
    """The place of the row that names the columns, below any title, notes on the export or names of groups.

    >>> find_header([["Customers", "", ""], ["Exported", "May", ""], [], ["id", "name", "zip"], ["1", "Ann", "02134"]])
    3
    >>> find_header([["name", "", ""], ["Ann", "Leeds", "02134"]])
    0
    """
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    starts = [place for place, cells in enumerate(filled) if cells]
    if not starts or _usual_width(rows)[0] == 1:
        return next(iter(starts), None)
    width = max(map(len, filled))
    # Taking a row of data for the header would lose it, so a later row must read as names, below a sign of a title.
    for count, place in enumerate(starts[1:_MOST_ROWS_ABOVE], 1):
        names, above = filled[place], starts[:count]
        widest_above, values = max(len(filled[each]) for each in above), sum(map(_reads_as_value, names))
        set_apart = above[-1] < place - 1 and widest_above <= 2 and values < len(names) / 2
        spans_the_table = len(set(names)) >= max(width - 1, 3) and widest_above <= width / 2 and not values
        spaced = all(cell.startswith(" ") for cell in rows[place][1:])  # as in one column of "Leeds, Yorkshire, UK"
        wider_below = sum(len(cells) > widest_above for cells in filled[place + 1 :])
        starts_a_table = widest_above == 1 or (not values and wider_below >= max(len(filled[place + 1 :]) / 2, 1))
        if widest_above < len(names) and starts_a_table and (set_apart or (spans_the_table and not spaced)):
            return place
    return starts[0]


def _reads_as_value(cell: str) -> bool:
    return "@" in cell or not any(map(str.isalpha, cell))


def _rows(lines: Sequence[str], separator: str, spaced: bool = False) -> list[list[str]]:
    rows: list[list[str]] = []
    with contextlib.suppress(csv.Error):  # a cell over the module's limit: the rows before it are enough
        rows.extend(itertools.islice(csv.reader(lines, delimiter=separator, skipinitialspace=spaced), SAMPLE_ROWS))
    return rows


def _usual_width(rows: Sequence[Sequence[str]]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it. The first seen wins a tie."""
    return next(iter(Counter(len(row) for row in rows if row).most_common(1)), (0, 0))


def _regularity(rows: list[list[str]]) -> tuple[bool, int, int]:
    """A separator of cells shows in the header too, unlike a decimal comma."""
    width, count = _usual_width(rows)
    header = rows[place] if (place := find_header(rows)) is not None else []
    return (width > 1 and len(header) > 1, count if width > 1 else 0, width)
