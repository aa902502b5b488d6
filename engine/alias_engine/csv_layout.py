"""Where a delimited file's table starts and what separates its cells.

DuckDB's own sniffer is not used: it can drop a header or a short line without a word.
"""

import contextlib
import csv
import io
import itertools
from collections import Counter
from dataclasses import dataclass

SEPARATORS = ",\t;|"
SAMPLE_CHARACTERS = 1 << 20
_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str]
    lines_above: int  # titles and empty lines before the header


def find_layout(sample: str) -> Layout | None:
    """None if there is no header."""
    if sample[:4].lower() == "sep=" and sample[5:6] in "\r\n":  # Excel's own hint
        return _layout(sample[4], _rows(sample, sample[4]), skip=1)
    rows = {separator: _rows(sample, separator) for separator in SEPARATORS}
    separator = max(SEPARATORS, key=lambda each: _regularity(rows[each]))
    return _layout(separator, rows[separator])


def _rows(sample: str, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with contextlib.suppress(csv.Error):  # a cell over the module's limit: the rows before it are enough
        rows.extend(itertools.islice(csv.reader(io.StringIO(sample, newline=""), delimiter=separator), _SAMPLE_ROWS))
    return rows


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it. The first seen wins a tie."""
    return next(iter(Counter(len(row) for row in rows if row).most_common(1)), (0, 0))


def _regularity(rows: list[list[str]]) -> tuple[bool, int, int]:
    """A separator of cells shows in the header too, unlike a decimal comma."""
    width, count = _usual_width(rows)
    header = next((row for row in rows if row), [])
    return (width > 1 and len(header) > 1, count if width > 1 else 0, width)


def _layout(separator: str, rows: list[list[str]], skip: int = 0) -> Layout | None:
    width, _ = _usual_width(rows[skip:])
    filled = [sum(1 for cell in row if cell.strip()) for row in rows]
    starts = [place for place in range(skip, len(rows)) if filled[place]]
    if not starts:
        return None
    # A title is one cell above a wider table. With two columns, only an empty line after it tells it from a header.
    header = next((place for place in starts[:10] if filled[place] > 1), starts[0])
    if header != starts[0] and width == 2 and len(rows[starts[0]]) == 2 and filled[header - 1]:
        header = starts[0]
    if width == 1:
        header = starts[0]
    return Layout(separator, rows[header], header)
