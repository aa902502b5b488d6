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

from alias_similarity.errors import AliasError

SEPARATORS = ",\t;|"
SAMPLE_ROWS = 200
_MOST_ROWS_ABOVE = 20
_MOST_TITLE_LINES = 5  # of one shape: more are a list


@dataclass(frozen=True)
class Layout:
    """How a delimited file is laid out: its separator, its header, and what stands above that."""

    separator: str
    names: list[str]
    rows_above: int  # titles and empty lines before the header
    spaced: bool  # a space follows each separator, and belongs to it
    wrapped: bool  # the header, or a title, has a line break inside a cell
    sample: list[list[str]]  # the first rows, from the top of the file


def find_layout(lines: Sequence[str]) -> Layout | None:
    """Find a delimited file's layout from its first lines. None if there is no header."""
    hint = re.fullmatch(r'"?sep=([^\r\n"])"?\s*', lines[0], re.IGNORECASE) if lines else None  # Excel's own
    samples = {separator: _rows(lines, separator) for separator in (hint[1] if hint else SEPARATORS)}
    separator = max(samples, key=lambda each: _regularity(samples[each]))
    rows = [[], *samples[separator][1:]] if hint else samples[separator]
    if (header := find_header(rows)) is None:
        return None
    spaced = len(rows[header]) > 1 and all(name.startswith(" ") for name in rows[header][1:])
    names = _rows(lines, separator, spaced)[header] if spaced else rows[header]
    wrapped = any("\n" in cell or "\r" in cell for row in rows[: header + 1] for cell in row)
    return Layout(separator, names, header, spaced, wrapped, rows)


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
        names, above, below = filled[place], starts[:count], starts[count + 1 :]
        widest_above, values = max(len(filled[each]) for each in above), sum(map(_reads_as_value, names))
        set_apart = above[-1] < place - 1 and widest_above <= 2 and values < len(names) / 2
        spans_the_table = len(set(names)) >= max(width - 1, 3) and widest_above <= width / 2 and not values
        spaced = all(cell.startswith(" ") for cell in rows[place][1:])  # as in one column of "Leeds, Yorkshire, UK"
        wider_below = sum(len(filled[each]) > widest_above for each in below) >= max(len(below) / 2, 1)
        lone_title = set_apart and count == widest_above == 1
        starts_a_table = lone_title or (wider_below and (widest_above == 1 or not values))
        if widest_above < len(names) and starts_a_table and (set_apart or (spans_the_table and not spaced)):
            return starts[0] if _recurs(rows[place], [rows[each] for each in below]) else place
    return starts[0]


def skip_titles(rows: Sequence[Sequence[str]], header: int, source: object) -> list[str]:
    """A note for the user on any rows above the `header` row. Rows there that may be data are an error."""
    above = [row for row in rows[:header] if _shape(row)]
    if not above:
        return []
    if _may_be_data(above[0], above[1:], rows[header], rows[header + 1 :], set_apart=not _shape(rows[header - 1])):
        raise AliasError(
            f"{source}: row {header + 1} ({_quoted(rows[header])}) looks like a header, but the rows above it look "
            "like data. Delete them if they are not. If they are, keep one header, in the first row."
        )
    return [f"{source}: the header is row {header + 1}. Left out above it: {'; '.join(map(_quoted, above))}."]


def _may_be_data(
    first: Sequence[str],
    later: Sequence[Sequence[str]],
    names: Sequence[str],
    below: Sequence[Sequence[str]],
    set_apart: bool,
) -> bool:
    """Whether the rows above the header are more like each other, or like the table, than like a title."""
    # A detail of an export has a label, as in "Printed: May", or is a comment.
    shapes = [_shape(row) for row in later if not re.match(r"\s*#|[^\d:]+:(\s|$)", next(filter(str.strip, row)))]
    if not shapes:
        return False
    counts = Counter(cell for row in below for cell in _shape(row))
    usual = {cell for cell, count in counts.items() if count > len(list(filter(_shape, below))) / 2}
    like_the_table = [shape for shape in shapes if shape <= usual and any(kind != "words" for _, kind in shape)]
    return (
        _cells(first) <= _cells(names)  # the header of an earlier export
        or max(Counter(shapes).values()) >= _MOST_TITLE_LINES
        or len(like_the_table) > len(shapes) / 2
        or (not set_apart and all(kind == "words" for _, kind in usual))  # nothing tells the names from a row
    )


def _recurs(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether cells turn up again in their columns, as values do. A repeat of the whole row may be a header's."""
    cells = _cells(row)
    return sum(0 < len(cells & _cells(other)) < len(cells) for other in below) > 1


def _cells(row: Sequence[str]) -> set[tuple[int, str]]:
    return {(place, cell.strip().casefold()) for place, cell in enumerate(row) if cell.strip()}


def _shape(row: Sequence[str]) -> frozenset[tuple[int, str]]:
    """Which cells are filled, and with what."""
    return frozenset((place, _kind(cell)) for place, cell in _cells(row))


def _kind(cell: str) -> str:
    if "@" in cell:
        return "email"
    return "words" if any(map(str.isalpha, cell)) else re.sub(r"\d+", "0", cell)


def _reads_as_value(cell: str) -> bool:
    return _kind(cell) != "words"


def _quoted(row: Sequence[str]) -> str:
    text = " ".join(", ".join(filter(str.strip, row)).split())
    return f'"{text[:60]}{"..." * (len(text) > 60)}"'


def _rows(lines: Sequence[str], separator: str, spaced: bool = False) -> list[list[str]]:
    rows: list[list[str]] = []
    with contextlib.suppress(csv.Error):  # a cell over the module's limit: the rows before it are enough
        rows.extend(itertools.islice(csv.reader(lines, delimiter=separator, skipinitialspace=spaced), SAMPLE_ROWS))
    return rows


def _usual_width(rows: Sequence[Sequence[str]]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it. The first seen wins a tie."""
    return next(iter(Counter(len(row) for row in rows if row).most_common(1)), (0, 0))


def _regularity(rows: list[list[str]]) -> tuple[bool, int, int]:
    """How well a separator split these rows. A true one shows in the header too, unlike a decimal comma."""
    width, count = _usual_width(rows)
    header = rows[place] if (place := find_header(rows)) is not None else []
    return (width > 1 and len(header) > 1, count if width > 1 else 0, width)
