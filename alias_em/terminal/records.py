"""Two records side by side, with their differences marked."""

import re
from collections.abc import Mapping
from difflib import SequenceMatcher

from rich import box
from rich.table import Table
from rich.text import Text

from alias_em.terminal.reporter import printable

_LONGEST = 400
_DIFFERENT = "bold underline yellow"


def side_by_side(left: Mapping[str, str], right: Mapping[str, str], left_id: str, right_id: str) -> Table:
    """A table of two rows, with differences marked by colour and, for a terminal without it, by a middle column."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column("", style="dim", overflow="fold")
    for title in (left_id, "", right_id):
        table.add_column(Text(printable(title)), overflow="fold")
    for name in left:
        a, b = shown(left[name]), shown(right[name])
        if a and b:
            sides = marked(a, b)
            sign = "=" if left[name].strip().casefold() == right[name].strip().casefold() else "≠"
            table.add_row(Text(printable(name)), sides[0], sign, sides[1])
        elif a or b:
            table.add_row(Text(printable(name)), Text(a), "", Text(b))
    return table


def shown(value: str) -> str:
    """A value as one printable line, cut short if it is long."""
    text = " ".join(printable(value[: 4 * _LONGEST]).split())
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"


def marked(a: str, b: str) -> tuple[Text, Text]:
    """Two values with their differences styled: by character if they are close, as after a typo, or else by word."""
    close = SequenceMatcher(None, a.lower(), b.lower(), autojunk=False).ratio() >= 0.75
    pieces = [list(value) if close else re.findall(r"\w+|\W", value) for value in (a, b)]
    first, second = ([piece.lower() for piece in each] for each in pieces)
    texts = Text(), Text()
    for change, *ends in SequenceMatcher(None, first, second, autojunk=False).get_opcodes():
        for text, own, start, stop in zip(texts, pieces, ends[::2], ends[1::2], strict=True):
            text.append("".join(own[start:stop]), None if change == "equal" else _DIFFERENT)
    return texts
