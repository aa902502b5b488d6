"""Timestamps that have a time zone, read so that the machine's own zone plays no part."""

import pyarrow as pa
import pyarrow.compute as pc

from alias_similarity.errors import AliasError

# The spelling of other timestamps: no zeros at the end of a fraction, and an offset of whole hours as +09.
_SHORTENINGS = {r"\.0+([-+])": r"\1", r"(\.\d*[1-9])0+([-+])": r"\1\2", r"([-+]\d\d):00$": r"\1"}


def is_zoned(kind: pa.DataType) -> bool:
    return pa.types.is_timestamp(kind) and kind.tz is not None


def in_zone(instants: pa.ChunkedArray, zone: str) -> pa.ChunkedArray:
    return instants.cast(pa.timestamp(instants.type.unit, zone))


def as_wall_clock(instants: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text that gives the time in the column's own zone, and that zone's offset.

    >>> as_wall_clock(pa.array([0, 500], pa.timestamp("ms", "America/New_York"))).to_pylist()
    ['1969-12-31 19:00:00-05', '1969-12-31 19:00:00.5-05']
    """
    try:
        texts = pc.strftime(instants, "%Y-%m-%d %H:%M:%S%Ez").cast(pa.large_string())
    except pa.ArrowInvalid as error:
        raise AliasError(f"A column's time zone cannot be used ({error}). Convert it to UTC or to text.") from None
    for pattern, replacement in _SHORTENINGS.items():
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts
