"""Builds typed columns from cells that each have their own type, as in a sheet or a JSON object."""

import contextlib
import datetime
import itertools
import json
import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from alias_similarity.runtime.spill import limit, spill_table
from alias_similarity.runtime.texts import Texts

_BATCH_ROWS = 10_000
LONGEST_WHOLE = 15  # the digits that a float, and so a spreadsheet, holds exactly
LITERAL = pa.json_(pa.large_string())
_LITERALS = {bool, int, float, Decimal, list, dict}
_TYPES: list[tuple[set[type], pa.DataType]] = [
    ({bool}, pa.bool_()),
    ({int}, pa.int64()),
    ({int, float}, pa.float64()),
    ({datetime.date}, pa.date32()),
    ({datetime.date, datetime.datetime}, pa.timestamp("us")),
]


def _as_json(value: Any) -> str:
    """A value as JSON text. The standard encoder cannot write a Decimal as a number."""
    if isinstance(value, Decimal):
        return str(value)
    with contextlib.suppress(TypeError):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, list):
        return f"[{', '.join(map(_as_json, value))}]"
    return "{" + ", ".join(f"{_as_json(key)}: {_as_json(each)}" for key, each in value.items()) + "}"


def _in_hours(span: datetime.timedelta) -> str:
    """A duration as hours, minutes and seconds.

    >>> _in_hours(datetime.timedelta(hours=36)), _in_hours(datetime.timedelta(hours=-6, seconds=-1.5))
    ('36:00:00', '-6:00:01.500000')
    """
    hours, rest = divmod(abs(span), datetime.timedelta(hours=1))
    return f"{'-' * (span.days < 0)}{hours}{str(rest)[1:]}"


_SPELLINGS: dict[type, Callable[[Any], str]] = {
    **dict.fromkeys([bool, list, dict], _as_json),
    float: lambda number: repr(number) if math.isfinite(number) else _as_json(number),
    datetime.timedelta: _in_hours,
}


def as_text(value: Any) -> str | None:
    return None if value is None else _SPELLINGS.get(type(value), str)(value)


def is_long(whole: int) -> bool:
    """Whether a whole number has more digits than a float is sure to hold."""
    return bool(abs(whole) >= 10**LONGEST_WHOLE)


class Columns:
    """Collects rows into a table. A column of one type keeps it, and any other is text, so that no cell changes."""

    def __init__(self) -> None:
        self._waiting: list[Sequence[Any]] = []
        self._batches: list[pa.Table] = []
        self._types: list[set[type]] = []

    def add(self, row: Sequence[Any]) -> None:
        """Append a row. A short one is blank in the later columns."""
        self._waiting.append(row)
        if len(self._waiting) == _BATCH_ROWS:
            self._flush(0)

    @property
    def width(self) -> int:
        return max([len(self._types), *map(len, self._waiting)])

    def table(self, names: list[str]) -> pa.Table:
        self._flush(len(names))
        texts = pa.concat_tables(self._batches, promote_options="default")
        return pa.Table.from_arrays(list(map(_typed, texts.columns, self._types, strict=False)), names)

    def _flush(self, least: int) -> None:
        self._types += [set() for _ in range(max(self.width, least) - len(self._types))]
        columns, transposed = {}, itertools.zip_longest(*self._waiting)
        for place, types in enumerate(self._types):
            cells = next(transposed, (None,) * len(self._waiting))
            types |= (found := set(map(type, cells)) - {type(None)})
            if int in found and any(type(cell) is int and is_long(cell) for cell in cells):
                types.add(Decimal)
            columns[str(place)] = _as_strings(cells if found <= {str} else list(map(as_text, cells)))
        batch = pa.Table.from_arrays(list(columns.values()), list(columns))
        self._batches.append(spill_table(batch.to_reader()) if limit() else batch)
        self._waiting = []


def _as_strings(cells: Sequence[str | None]) -> pa.Array:
    return Texts.of([cell or "" for cell in cells]).to_arrow(np.array([cell is not None for cell in cells], np.bool_))


def _typed(texts: pa.ChunkedArray, types: set[type]) -> pa.ChunkedArray:
    if not types:
        return texts
    literal = LITERAL if types <= _LITERALS else texts.type
    return texts.cast(next((kind for allowed, kind in _TYPES if types <= allowed), literal))
