"""What a column holds, told from its values. Nothing here depends on the order of the rows."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np
import pyarrow as pa

from alias_similarity.kinds import parsing
from alias_similarity.kinds.kind import Kind
from alias_similarity.records.values import Values
from alias_similarity.runtime.database import query
from alias_similarity.runtime.texts import Texts

_SAMPLE_SIZE = 1000
_NEARLY_ALL = 20  # to one: typos account for that many dates in the other order, but a second source for more
_SERIAL = re.compile(r"(\D{0,8})(\d{1,15})")


def infer_kind(written: Values, placeholders: Collection[str] = ()) -> Kind:
    return kind_of([text for text in sample_of(written) if text not in placeholders], len(written.texts), written.rows)


def numbers_the_rows(texts: pa.ChunkedArray, rows: int | None = None) -> bool:
    """Whether every row has its own serial number, such as 1, 2, 3 or C-1001, C-1002, with few gaps or blanks.

    If the texts are a sample, `rows` is the length of the whole list.
    """
    ends = [text.strip() for text in texts.slice(0, 50).to_pylist() if text]
    if len(ends) < 2 or len(set(ends)) < len(ends) or not all(map(_SERIAL.fullmatch, ends)):
        return False
    sql = f"""SELECT count(*), count(DISTINCT number), count(DISTINCT part['prefix']), min(number), max(number)
              FROM (SELECT regexp_extract(trim(value), '^{_SERIAL.pattern}$', ['prefix', 'digits']) AS part,
                           try_cast(part['digits'] AS BIGINT) AS number FROM input WHERE value != '')"""
    filled, distinct, prefixes, lowest, highest = (column[0].as_py() for column in query(sql, value=texts))
    # A handful of close numbers may be ages or years, unless they count from the start.
    plausible = filled > len(texts) / 2 and (filled >= 30 or lowest <= 1)
    return bool(distinct == filled and prefixes == 1 and highest - lowest < 2 * (rows or filled) and plausible)


def date_order(texts: Texts) -> parsing.DateOrder | None:
    """The order that the unambiguous dates show, if nearly all of them show the same one."""
    sql = r"""SELECT count(*) FILTER (first > 12 AND second <= 12), count(*) FILTER (second > 12 AND first <= 12)
              FROM (SELECT regexp_extract(value, '^(\d\d?)\D+(\d\d?)\D+\d\d', ['a', 'b']) AS part,
                           try_cast(part['a'] AS INT) AS first, try_cast(part['b'] AS INT) AS second FROM input)"""
    day_first, month_first = (column[0].as_py() for column in query(sql, value=texts.to_arrow()))
    if day_first > _NEARLY_ALL * month_first:
        return "day-first"
    return "month-first" if month_first > _NEARLY_ALL * day_first else None


def sample_of(written: Values) -> list[str]:
    """Distinct values, drawn by their hashes with a chance that grows with their counts."""
    draws = written.texts.hashes() / np.maximum(written.counts, 1e-9)
    chosen = np.argpartition(draws, _SAMPLE_SIZE)[:_SAMPLE_SIZE] if len(draws) > _SAMPLE_SIZE else np.arange(len(draws))
    return [text[:1000] for text in written.texts.take(chosen).strings()]


def kind_of(sample: list[str], distinct: int, rows: int) -> Kind:
    """The kind of a column with so many distinct values and rows, from a sample of the values."""

    def share(pattern: str) -> float:
        return sum(1 for text in sample if re.fullmatch(pattern, text, re.DOTALL)) / len(sample)

    if not sample:
        return Kind.SHORT_TEXT
    words = np.mean([len(text.split()) for text in sample])
    with_digits = share(r".*\d.*")
    if share(rf"(?=.*\.\d.*\.\d){parsing.COORDINATES}") >= 0.8:
        return Kind.COORDINATES
    if with_digits >= 0.7 and _share_of_dates(sample) >= 0.7:
        return Kind.DATE
    if share(f"{parsing.NUMBER}|{parsing.EXPONENT}") >= 0.9 and share(r"\+.*|.*\d \d.*") < 0.5:
        widths = Counter(len(text) for text in sample if re.fullmatch(r"\d{5,}", text))
        fixed_width = max(widths.values(), default=0) >= 0.8 * len(sample)
        return Kind.CODE if fixed_width or share(r"0\d{3,}|\d{8,}") >= 0.1 else Kind.NUMBER
    if share(r"\S+[@.]\S+\.\S+") >= 0.8 or (with_digits >= 0.7 and (words < 1.3 or share(r".*[^\W\d]{4}.*") < 0.2)):
        return Kind.CODE
    if words >= 6:
        return Kind.LONG_TEXT
    few_categories = distinct <= 12 and rows >= 100
    return Kind.NAME if with_digits < 0.1 and words <= 3 and not few_categories else Kind.SHORT_TEXT


def _share_of_dates(sample: list[str]) -> float:
    days = parsing.days(parsing.as_date(Texts.of(sample), "day-first"))
    year = 1970 + days / 365.25
    return float(np.mean((year > 1000) & (year < 2200)))
