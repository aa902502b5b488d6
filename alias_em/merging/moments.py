"""Dates and times as seconds since 1970, in UTC where a zone is written, so that the latest can be found."""

import re

import numpy as np

from alias_similarity import parsing
from alias_similarity.arrays import Scores
from alias_similarity.database import query, to_numpy
from alias_similarity.errors import AliasError
from alias_similarity.hashing import number
from alias_similarity.texts import Texts

_SECONDS_PER_DAY, _SECONDS_PER_HOUR = 86_400, 3600
_TIME = r"(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)? *(.*)"
_OFFSET = re.compile(r"(?:utc|gmt)? ?([-+\u2212])(\d\d?):?(\d\d)?\b.*")
# Not CST, IST or BST, each of which stands for several zones.
_HOURS = {"": 0, "z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3}
_HOURS |= {"jst": 9, "aest": 10, "aedt": 11, "est": -5, "edt": -4, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}


def seconds(name: str, texts: Texts, order: parsing.DateOrder | None) -> Scores:
    """NaN where a text of the column `name` is no date."""
    sql = f"""SELECT coalesce(3600 * if(t.half = '', hour, hour % 12 + if(t.half = 'pm', 12, 0))
                              + 60 * try_cast(t.m AS INT) + coalesce(try_cast(t.s AS DOUBLE), 0), 0),
                     t.zone, left(value, length(value) - length(t.zone))
              FROM (SELECT value, regexp_extract(lower(value), '{_TIME}', ['h', 'm', 's', 'half', 'zone']) AS t,
                           try_cast(t['h'] AS INT) AS hour FROM input)"""
    clock, zones, local = query(sql, value=texts.to_arrow()).columns
    moments = parsing.days(parsing.as_date(Texts.from_arrow(local), order)) * _SECONDS_PER_DAY
    dated = np.flatnonzero(~np.isnan(moments))
    moments[dated] += to_numpy(clock, np.float64)[dated] - _offsets(name, Texts.from_arrow(zones).take(dated))
    return moments


def _offsets(name: str, zones: Texts) -> Scores:
    numbers, firsts = number(zones.hashes())
    written = zones.take(firsts).strings()
    offsets = list(map(_offset, written))
    if None in offsets and sum(map(bool, written)) > 1:  # times that are all in one zone need no offset
        zone = min(zone for zone, offset in zip(written, offsets, strict=True) if offset is None)
        raise AliasError(
            f'"{name}" has times in several zones, and "{zone.upper()}" does not say how far it is from UTC. '
            "Export the times in UTC, or with offsets such as +02:00."
        )
    return np.array([offset or 0 for offset in offsets], np.float64)[numbers]


def _offset(zone: str) -> int | None:
    """Seconds ahead of UTC.

    >>> [_offset(zone) for zone in ("z", "+05:30", "-0800", "gmt+2", "cst")]
    [0, 19800, -28800, 7200, None]
    """
    if found := _OFFSET.fullmatch(zone):
        return (1 if found[1] == "+" else -1) * (int(found[2]) * _SECONDS_PER_HOUR + int(found[3] or 0) * 60)
    return _HOURS[zone] * _SECONDS_PER_HOUR if zone in _HOURS else None
