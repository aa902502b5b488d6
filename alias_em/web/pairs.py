"""Two rows as the page shows them."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol

from rich.text import Text

from alias_em.terminal.records import marked, shown


class Shown(Protocol):
    """Any pair of rows that the page can show, such as a question or an explanation."""

    @property
    def left(self) -> Mapping[str, str]: ...
    @property
    def right(self) -> Mapping[str, str]: ...
    @property
    def left_id(self) -> str: ...
    @property
    def right_id(self) -> str: ...


def pair_json(pair: Shown) -> dict[str, Any]:
    """A pair of rows as JSON. Each value is a list of pieces, each with whether it differs from the other side."""
    fields = []
    for name, left in pair.left.items():
        right = pair.right[name]
        a, b = shown(left), shown(right)
        state = (
            "blank" if not (a and b) else "same" if left.strip().casefold() == right.strip().casefold() else "differs"
        )
        sides = marked(a, b) if state == "differs" else (Text(a), Text(b))
        fields.append({"name": name, "state": state, "values": [_pieces(side) for side in sides]})
    own = {name: getattr(pair, name, None) for name in ("rows", "answer")}
    return {"ids": [pair.left_id, pair.right_id], "fields": fields, **own}


def pairs_json(pairs: Iterable[Shown]) -> list[dict[str, Any]]:
    return [pair_json(pair) for pair in pairs]


def _pieces(text: Text) -> list[tuple[str, bool]]:
    ends = [0, *(end for span in text.spans for end in (span.start, span.end)), len(text)]
    pieces = [(text.plain[ends[at] : ends[at + 1]], at % 2 == 1) for at in range(len(ends) - 1)]
    return [piece for piece in pieces if piece[0]]
