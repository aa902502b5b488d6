"""The values that the model is shown of a pair of records."""

from alias_em.learning.transitivity import Pair
from alias_em.tplm.text import Row, RowPair
from alias_similarity.fields import Column
from alias_similarity.records.records import Records


def rows_of(records: Records, pair: Pair) -> RowPair:
    """The compared columns as written, with placeholders blank. Within one list, content decides which comes first."""
    rows = records.rows
    first, second = sorted(pair, key=None if rows.sources.is_link else rows.fingerprints.__getitem__)
    return _row(records, first), _row(records, second)


def _row(records: Records, record: int) -> Row:
    return {
        name: records.rows.columns[name][records.rows.first_rows[record]].tobytes().decode()
        if records.values(Column(name)).codes[record] >= 0
        else ""
        for name in records.schema.kinds
    }
