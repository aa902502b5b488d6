"""Numbers, dates and coordinates out of text. DuckDB does the parsing."""

from decimal import Decimal
from typing import Literal

import numpy as np

from alias_similarity.runtime.arrays import Mask, Scores
from alias_similarity.runtime.database import query, to_arrow, to_numpy
from alias_similarity.runtime.texts import Texts
from alias_similarity.text.normalise import as_parts, as_punctuated, as_words

DateOrder = Literal["day-first", "month-first"]
DATE_ORDERS: tuple[DateOrder, ...] = ("day-first", "month-first")

NUMBER = r"[-+]?[$€£¥]? ?[-+]?(?:\d+(?:[.,' ]\d{3})*(?:[.,]\d+)?|[.,]\d+) ?[$€£¥%]?"
EXPONENT = r"[-+]?\d(?:[.,]\d+[eE][-+]?|[eE][-+])\d\d?"
COORDINATES = r"\(?(-?\d{1,2}(?:\.\d+)?)[,; ]+(-?\d{1,3}(?:\.\d+)?)\)?"
_PLAIN = r"[1-9]\d*(\.(\d\d?|\d{4,}))?|0(\.\d+)?"  # most are, and these need no slower pattern
_DECIMAL_COMMA = r",(\d{1,2}|\d{4,})\D*$|^\D*0,|\.\d{3},"
_DECIMAL_POINT = r"\.(\d{1,2}|\d{4,})\D*$|^\D*0\.|,\d{3}\."

# A two-digit year is tried first, or it would be read as one of the first century.
_DATES = [
    each.format(month, year) for each in ("%d {} {}", "{} %d {}") for month in ("%b", "%B") for year in ("%y", "%Y")
]
_USUAL_YEAR = 1985  # the middle of the century of two-digit years, where no year is written in full
_YEAR_FIRST = ["%Y %m %d", "%Y %b %d"]
_ORDERED_DATES = {"day-first": ["%d %m %y", "%d %m %Y"], "month-first": ["%m %d %y", "%m %d %Y"]}


def _texts(texts: Texts, sql: str, **others: Texts) -> Texts:
    columns = {name: column.to_arrow() for name, column in {"value": texts, **others}.items()}
    return Texts.from_arrow(query(sql, **columns).column(0))


def _numbers(texts: Texts, *expressions: str, found: str = "NULL") -> list[Scores]:
    """Each expression may use `value`, and what is `found` in it. NaN where it gives no number."""
    casts = ", ".join(f"coalesce(try_cast({each} AS DOUBLE), 'nan'::DOUBLE)" for each in expressions)
    columns = query(f"SELECT {casts} FROM (SELECT value, {found} AS found FROM input)", value=texts.to_arrow()).columns
    return [np.nan_to_num(to_numpy(each, np.float64), False, np.nan, np.nan, np.nan) for each in columns]


def as_number(texts: Texts) -> Texts:
    """One spelling per number, with every digit kept.

    Where `1,200` could be either, the column shows its decimal mark.

    >>> as_number(Texts.of(["$1,200.50", "007", "1997.0", "-.5", "(5)", "N/A"])).strings()
    ['1200.5', '7', '1997', '-0.5', '-5', 'n a']
    """
    sql = f"""SELECT if(plain, if(point, rtrim(rtrim(value, '0'), '.'), value), NULL), (plain AND point)::TINYINT
              FROM (SELECT value, regexp_full_match(value, '{_PLAIN}') AS plain,
                           contains(value, '.') AS point FROM input)"""
    found = query(sql, value=texts.to_arrow())
    spelt, points = Texts.from_arrow(found.column(0)), int(to_numpy(found.column(1), np.int8).sum())
    rest = np.flatnonzero((spelt.sizes() == 0) & (texts.sizes() > 0))
    return spelt.replace(rest, _as_number_in_any_style(texts.take(rest), points)) if len(rest) else spelt


def _as_number_in_any_style(texts: Texts, other_points: int) -> Texts:
    words, texts = as_words(texts), _plain_digits(texts)
    tally = ", ".join(f"count(*) FILTER (regexp_matches(value, '{mark}'))" for mark in (_DECIMAL_COMMA, _DECIMAL_POINT))
    commas, points = (column[0].as_py() for column in query(f"SELECT {tally} FROM input", value=texts.to_arrow()))
    usual = "," if commas > points + other_points else "."
    sql = rf"""
        SELECT CASE WHEN NOT regexp_full_match(value, $re${NUMBER}$re$) OR len(parts) > 2 THEN words
                    ELSE if(contains(value, '-') AND whole || fraction != '', '-', '') || if(whole = '', '0', whole)
                         || if(fraction = '', '', '.' || fraction) END
        FROM (SELECT value, words,
                     CASE WHEN regexp_matches(value, '{_DECIMAL_COMMA}') THEN ','
                          WHEN regexp_matches(value, '{_DECIMAL_POINT}') THEN '.' ELSE '{usual}' END AS mark,
                     string_split(replace(regexp_replace(value, '[^0-9.,]', '', 'g'), if(mark = '.', ',', '.'), ''),
                                  mark) AS parts,
                     ltrim(parts[1], '0') AS whole, rtrim(coalesce(parts[2], ''), '0') AS fraction FROM input)"""
    return _texts(texts, sql, words=words)


def _plain_digits(texts: Texts) -> Texts:
    """ASCII digits, spaces and minus signs, and no exponent. Accountants write -5 as (5) or 5-."""
    minus = rf"regexp_replace(replace(value, chr(8722), '-'), $re$^(?:\(({NUMBER})\)|({NUMBER})-)$$re$, '-\1\2')"
    texts = _texts(as_punctuated(texts), f"SELECT {minus} FROM input")
    found = query(f"SELECT regexp_full_match(value, '{EXPONENT}')::TINYINT FROM input", value=texts.to_arrow())
    rows = np.flatnonzero(to_numpy(found.column(0), np.int8))
    written_out = (f"{Decimal(text.replace(',', '.')):f}" for text in texts.take(rows).strings())
    # Four more decimals show that the point is no thousands mark.
    return texts.replace(rows, Texts.of(f"{text}0000" if "." in text else text for text in written_out))


def as_date(texts: Texts, order: DateOrder | None) -> Texts:
    """Dates as `YYYY-MM-DD`. What is no date, or could be two dates, keeps its parts as they were written.

    >>> as_date(Texts.of(["3rd Feb 1980", "19800203", "25/02/1980", "03/02/1980", "16-Oct-56"]), None).strings()
    ['1980-02-03', '1980-02-03', '1980-02-25', '03-02-1980', '1956-10-16']
    """
    day_first, month_first = (f"try_strptime(spelt, {_ORDERED_DATES[each]})" for each in DATE_ORDERS)
    ordered = {
        "day-first": f"coalesce({day_first}, {month_first})",
        "month-first": f"coalesce({month_first}, {day_first})",
        None: f"if({day_first} != {month_first}, NULL, coalesce({day_first}, {month_first}))",
    }[order]
    sql = rf"""
        SELECT CASE WHEN regexp_full_match(value, '\d{{4}} \d\d \d\d') THEN replace(value, ' ', '-')
               ELSE coalesce(strftime(if(regexp_matches(spelt, '^\d{{4}} '), try_strptime(spelt, {_YEAR_FIRST}),
                                         coalesce({ordered}, try_strptime(spelt, {_DATES}))), '%Y-%m-%d'),
                             replace(padded, ' ', '-')) END,
               regexp_full_match(spelt, '(\d\d?|[a-z]+) \w+ \d\d?')::TINYINT
        FROM (SELECT value, regexp_replace(value, '^(\d{{4}})(\d\d)(\d\d)$', '\1 \2 \3') AS spaced,
                     regexp_replace(spaced, '^(\d+) ?[年년] ?(\d+) ?[月월] ?(\d+) ?[日일]', '\1 \2 \3') AS unmarked,
                     regexp_replace(unmarked, '^(\d\d?)([a-z]{{3}})(\d+)$', '\1 \2 \3') AS parted,
                     replace(regexp_replace(parted, '(\d)(st|nd|rd|th)( of)?\b', '\1'), 'sept ', 'sep ') AS plain,
                     regexp_replace(plain, '^(mon|tue|wed|thu|fri|sat|sun)[a-z]* ', '') AS dated,
                     regexp_replace(dated, '^(\w+ \w+ \d+)[ t]\d\d? \d\d.*$', '\1') AS spelt,
                     regexp_replace(spelt, '\b(\d)\b', '0\1', 'g') AS padded FROM input)"""
    found = query(sql, value=as_parts(texts).to_arrow())
    dates, short = Texts.from_arrow(found.column(0)), to_numpy(found.column(1), np.int8) > 0
    return _with_centuries(dates, short) if short.any() else dates


def _with_centuries(dates: Texts, short: Mask) -> Texts:
    """A `short` year takes the century of the same date written in full, or else the nearest to the column's years."""
    sql = rf"""
        WITH dates AS (SELECT *, try_cast(regexp_extract(value, '^(\d{{4}})-\d\d-\d\d$', 1) AS INT) AS year,
                              value[3:] AS rest FROM input),
             written AS (FROM dates WHERE short = 0 AND year BETWEEN 1000 AND 2200),
             span AS (SELECT coalesce(list_avg(quantile_disc(year, [0.05, 0.95])), {_USUAL_YEAR}) AS middle
                      FROM written),
             twins AS (SELECT rest, arg_min(year, [abs(year - middle), year]) AS twin FROM written, span GROUP BY rest)
        SELECT if(short = 1 AND year IS NOT NULL AND rest != '00-02-29',
                  coalesce(twin, year + 100 * round((middle - year) / 100)::INT) || value[5:], value)
        FROM dates CROSS JOIN span LEFT JOIN twins USING (rest) ORDER BY place"""
    columns = {"short": to_arrow(short.astype(np.int8)), "place": to_arrow(np.arange(len(dates)))}
    return Texts.from_arrow(query(sql, value=dates.to_arrow(), **columns).column(0))


def numbers(texts: Texts) -> Scores:
    """NaN where a text is no number."""
    return _numbers(as_number(texts), "value")[0]


def days(dates: Texts) -> Scores:
    """Days since 1970, from the spelling that `as_date` gives."""
    return _numbers(dates, r"try_cast(regexp_extract(value, '^\d{4}-\d\d-\d\d$') AS DATE) - DATE '1970-01-01'")[0]


def coordinates(texts: Texts) -> tuple[Scores, Scores]:
    """Latitude and longitude, from `41.88, -87.63` and the like."""
    found = f"regexp_extract(value, '^{COORDINATES}$', ['north', 'east'])"
    latitude, longitude = _numbers(texts, "found.north", "found.east", found=found)
    latitude[(np.abs(latitude) > 90) | (np.abs(longitude) > 180)] = np.nan
    return latitude, longitude


def ranges(texts: Texts) -> tuple[Scores, Scores]:
    """The ends of the first range of whole numbers. A lone number is both; `299-31` borrows its hundreds."""
    found = r"regexp_extract(value, '(\d+)(?:\s*(?:\p{Pd}+|to)\s*(\d+))?', ['a', 'b'])"
    last = "left(found.a, greatest(len(found.a) - len(found.b), 0)) || found.b"
    start, end = _numbers(texts, "found.a", last, found=found)
    return np.minimum(start, end), np.maximum(start, end)
