"""The most that a list may hold. Past these, a run is refused at once."""

from alias_similarity.errors import AliasError

MOST_COLUMNS = 2000
MOST_CELL_BYTES = 250_000  # the time to compare two values by character grows with the square of their length
MOST_ROW_BYTES = 2_000_000  # in a text file
MOST_SHEET_ROWS, MOST_SHEET_CHARACTERS = 1_048_576, 32_767  # Excel's own
MOST_SHEET_CELLS = 100_000_000  # calamine's own
MOST_WORKBOOK_BYTES = 2_000_000_000  # unpacked


def check_width(columns: int, title: object) -> None:
    """Refuse a list with too many columns. `title` names it in the message."""
    if columns > MOST_COLUMNS:
        raise AliasError(f"{title} has more than {MOST_COLUMNS:,} columns, which is the limit. Export fewer.")
