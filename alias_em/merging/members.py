"""The rows of each cluster, and what tells a better value or row from a worse."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from alias_em.clustered import Written
from alias_similarity import parsing
from alias_similarity.arrays import Array, Hashes, Mask, Scores, ids
from alias_similarity.compiled import Once, in_parallel
from alias_similarity.database import query, to_numpy
from alias_similarity.errors import AliasError
from alias_similarity.hashing import combine, number
from alias_similarity.inference import date_order, profile
from alias_similarity.kinds import Kind, Schema
from alias_similarity.normalise import as_code, as_punctuated
from alias_similarity.texts import Texts
from alias_similarity.values import Values

_SECONDS_PER_DAY = 86_400
_TIME = r"(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?"


class Members:
    def __init__(self, written: Written, schema: Schema) -> None:
        self.written, self._schema, self._cache = written, schema, Once()
        self.cluster_of, self.firsts = number(combine(written.cluster_ids))

    def column(self, name: str) -> pa.ChunkedArray:
        table = self.written.table
        return table.arrow.column(table.require(name))

    def texts(self, name: str) -> Texts:
        return self._cache.get(("texts", name), lambda: self.written.texts(name))

    def informative(self, name: str) -> Mask:
        """Which rows hold more than a blank, mere punctuation or a placeholder."""

        def find() -> Mask:
            values, schema = self._values(name), self._schema
            blanks = schema.treat_as_missing.get(name, ())
            if name not in schema.kinds:  # otherwise the rules' list is whole, and the user's to edit
                blanks = (*blanks, *profile(values, Kind.CODE).placeholders)
            useless = np.isin(as_code(values.texts).hashes(), as_code(Texts.of(["", *blanks])).hashes())
            return values.per_record(~useless, blank=False)

        return self._cache.get(("informative", name), find)

    def votes(self, name: str) -> Array:
        """How many rows of each row's cluster have its informative value, whatever its case, accents and spacing."""
        return self._cache.get(
            ("votes", name), lambda: self.agreeing(as_punctuated(self.texts(name)).hashes()) * self.informative(name)
        )

    def agreeing(self, hashes: Hashes) -> Array:
        groups = number(combine(self.cluster_of, hashes))[0]
        return np.bincount(groups)[groups]

    def moments(self, name: str) -> Scores:
        """A column of dates, with or without times, or else of numbers. What is neither comes before all."""
        values = self._values(name)
        order = self._schema.date_order.get(name) or date_order(values.texts)
        days, numbers = parsing.days(parsing.as_date(values.texts, order)), parsing.numbers(values.texts)
        if np.isnan(days).sum() > np.isnan(numbers).sum():
            moments = values.per_record(numbers)
        else:
            moments = values.per_record(days * _SECONDS_PER_DAY + _seconds(values.texts))
        moments = np.where(self.informative(name), moments, np.nan)
        if len(values.texts) and np.isnan(moments).all():
            example = values.texts[0].tobytes().decode()[:40]
            raise AliasError(f'"{name}" holds no dates that can be told apart: it begins with "{example}".')
        return np.nan_to_num(moments, nan=-np.inf)

    def best(self, merits: Iterable[Array]) -> Array:
        """Each cluster's row with the highest first merit, then the highest second, and so on."""
        rows = np.arange(len(self.cluster_of))
        for merit in merits:
            own, clusters = merit[rows].astype(np.float64), self.cluster_of[rows]
            highest = np.full(len(self.firsts), -np.inf)
            np.maximum.at(highest, clusters, own)
            rows = rows[own == highest[clusters]]
        chosen = np.full(len(self.firsts), len(self.cluster_of))
        np.minimum.at(chosen, self.cluster_of[rows], rows)
        return chosen

    def best_rows(self, names: Sequence[str], precedence: Sequence[Array]) -> Array:
        """Among the rows that take precedence, the fullest, and then the one that the others agree with most."""
        votes = in_parallel(self.votes, names)
        merits = [np.sum(each, axis=0) for each in ([each > 0 for each in votes], votes) if each]
        ties = [self.texts(name).hashes() for name in self.written.names]
        return self.best([*precedence, *merits, self.confidence, *([combine(*ties)] if ties else [])])

    @cached_property
    def confidence(self) -> Scores:
        return np.nan_to_num(self.written.confidence)

    def _values(self, name: str) -> Values:
        """Each row counts twice, so that a placeholder is known even where it occurs once."""
        rows = ids(np.arange(len(self.cluster_of)))
        return self._cache.get(("values", name), lambda: Values.of(self.texts(name), rows, np.full_like(rows, 2)))


def _seconds(texts: Texts) -> Scores:
    """Since midnight, or 0 where no time is written."""
    sql = f"""SELECT coalesce(3600 * if(t.half = '', hour, hour % 12 + if(t.half = 'pm', 12, 0))
                              + 60 * try_cast(t.m AS INT) + coalesce(try_cast(t.s AS DOUBLE), 0), 0)
              FROM (SELECT regexp_extract(lower(value), '{_TIME}', ['h', 'm', 's', 'half']) AS t,
                           try_cast(t['h'] AS INT) AS hour FROM input)"""
    return to_numpy(query(sql, value=texts.to_arrow()).column(0), np.float64)
