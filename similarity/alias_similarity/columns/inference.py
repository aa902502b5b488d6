"""What a column holds, told from its values. Nothing here depends on the order of the rows."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pyarrow as pa

from alias_similarity.kind import ColumnSample, Kind
from alias_similarity.kinds import kind_of
from alias_similarity.records.values import Values
from alias_similarity.runtime.database import query
from alias_similarity.runtime.texts import Texts
from alias_similarity.text import parsing

_SAMPLE_SIZE = 1000
_NEARLY_ALL = 20  # to one: typos account for that many dates in the other order, but a second source for more
_SERIAL = re.compile(r"(\D{0,8})(\d{1,15})")


def infer_kind(name: str, written: Values, placeholders: Collection[str] = (), own: Iterable[Kind] = ()) -> Kind:
    """The kind of the column `name`, going by its values other than the placeholders. `own` are the user's kinds."""
    texts = [text for text in sample_of(written) if text not in placeholders]
    return kind_of(ColumnSample(name, texts, len(written.texts), written.rows), own)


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
