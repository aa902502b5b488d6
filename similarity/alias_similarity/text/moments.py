"""Dates and times as seconds since 1970, in UTC where a zone is written."""

import re

import numpy as np

from alias_similarity.errors import AliasError
from alias_similarity.runtime.arrays import Mask, Scores
from alias_similarity.runtime.database import query, to_arrow, to_numpy
from alias_similarity.runtime.hashing import number
from alias_similarity.runtime.texts import Texts
from alias_similarity.text import parsing

_SECONDS_PER_DAY, _SECONDS_PER_HOUR = 86_400, 3600
_CLOCK = r"(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?"
_TIME = _CLOCK + " ?([ap]m)? *(.*)"
_MOST_MIDNIGHTS = 3  # in another zone, midnight moves with summer time
_OFFSET = re.compile(r"(?:utc|gmt)? ?([-+\u2212])(\d\d?):?(\d\d)?\b.*")
# Not CST, IST or BST, each of which stands for several zones.
_HOURS = {"": 0, "z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3}
_HOURS |= {"jst": 9, "aest": 10, "aedt": 11, "est": -5, "edt": -4, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}


def seconds(name: str, texts: Texts, order: parsing.DateOrder | None) -> Scores:
    """NaN where a text of the column `name` is no date. Refuses times that cannot be put in order."""
    moments, _, zones = _parse(texts, order)
    if (unknown := [zone for zone in zones if _offset(zone) is None]) and sum(map(bool, zones)) > 1:
        raise AliasError(
            f'"{name}" has times in several zones, and "{min(unknown).upper()}" does not say how far it is from UTC. '
            "Export the times in UTC, or with offsets such as +02:00."
        )
    return moments


def as_moment(texts: Texts, order: parsing.DateOrder | None) -> Texts:
    """The seconds in digits, and blank for anything but a date with a time of day.

    >>> as_moment(Texts.of(["1970-01-01 00:01:02.5", "1 Jan 1970 2:00 am +01:00", "1970-01-01"]), None).strings()
    ['62.5', '3600.0', '']
    """
    moments, timed, _ = _parse(texts, order)
    sql = "SELECT if(isnan(value), '', value::VARCHAR) FROM input"
    return Texts.from_arrow(query(sql, value=to_arrow(np.where(timed, moments, np.nan))).column(0))


def have_times(texts: list[str]) -> bool:
    """Whether they show several times of day, and not only the midnight that an export adds to a date."""
    return len({found[0] for text in texts if (found := re.search(_CLOCK, text))}) > _MOST_MIDNIGHTS


def _parse(texts: Texts, order: parsing.DateOrder | None) -> tuple[Scores, Mask, list[str]]:
    """The seconds, which texts have a time of day, and the zones that the dates name. An unknown one counts as UTC."""
    sql = f"""SELECT coalesce(3600 * if(t.half = '', hour, hour % 12 + if(t.half = 'pm', 12, 0))
                              + 60 * try_cast(t.m AS INT) + coalesce(try_cast(t.s AS DOUBLE), 0), 'nan'::DOUBLE),
                     t.zone, left(value, length(value) - length(t.zone))
              FROM (SELECT value, regexp_extract(lower(value), '{_TIME}', ['h', 'm', 's', 'half', 'zone']) AS t,
                           try_cast(t['h'] AS INT) AS hour FROM input)"""
    clock, zones, local = query(sql, value=texts.to_arrow()).columns
    moments = parsing.days(parsing.as_date(Texts.from_arrow(local), order)) * _SECONDS_PER_DAY
    dated, clock = np.flatnonzero(~np.isnan(moments)), to_numpy(clock, np.float64)
    zones = Texts.from_arrow(zones).take(dated)
    numbers, firsts = number(zones.hashes())
    written = zones.take(firsts).strings()
    moments[dated] += np.nan_to_num(clock[dated]) - np.array([_offset(zone) or 0 for zone in written])[numbers]
    return moments, ~np.isnan(clock), written


def _offset(zone: str) -> int | None:
    """Seconds ahead of UTC.

    >>> [_offset(zone) for zone in ("z", "+05:30", "-0800", "gmt+2", "cst")]
    [0, 19800, -28800, 7200, None]
    """
    if found := _OFFSET.fullmatch(zone):
        return (1 if found[1] == "+" else -1) * (int(found[2]) * _SECONDS_PER_HOUR + int(found[3] or 0) * 60)
    return _HOURS[zone] * _SECONDS_PER_HOUR if zone in _HOURS else None
