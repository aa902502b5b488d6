"""A list's distinct records, with each field and scorer prepared on first use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from alias_similarity.arrays import Hashes, Ids, Mask, Ragged, Scores, ids
from alias_similarity.compiled import Once, in_parallel
from alias_similarity.fields import ALL, Across, Column, Derived, Field, Joined
from alias_similarity.hashing import combine, number
from alias_similarity.kinds import Form, Kind, Schema
from alias_similarity.similarity import Call, Scorer, rounded
from alias_similarity.texts import Texts
from alias_similarity.values import Values


@dataclass(frozen=True, eq=False)
class DistinctRows:
    """Identical rows as one record each, numbered in order of first sight."""

    columns: Mapping[str, Values]  # as written
    record_of_row: Ids
    first_rows: Ids
    weights: Ids
    fingerprints: Hashes  # of a record's content: they break ties, whatever the order of the rows
    right_start: int | None  # in a link, the first record of the right list

    @classmethod
    def of(cls, columns: Mapping[str, Texts], left_rows: int | None = None) -> Self:
        """In a link, the first `left_rows` rows are the left list."""
        hashes = dict(zip(columns, in_parallel(Texts.hashes, columns.values()), strict=True))
        on_right = None if left_rows is None else np.arange(len(next(iter(columns.values())))) >= left_rows
        prints = fingerprint(hashes, on_right)
        record_of_row, firsts = number(prints)
        weights = ids(np.bincount(record_of_row))
        values = in_parallel(lambda name: Values.of(columns[name], firsts, weights, hashes[name]), columns)
        right_start = None if left_rows is None else int(np.searchsorted(firsts, left_rows))
        return cls(dict(zip(columns, values, strict=True)), record_of_row, firsts, weights, prints[firsts], right_start)


def fingerprint(hashes: Mapping[str, Hashes], on_right: Mask | None) -> Hashes:
    return combine(*(hashes[name] for name in sorted(hashes)), *([] if on_right is None else [on_right]))


class Records:
    """Distinct rows read by a schema. Learning, applying and explaining all score through it."""

    def __init__(self, rows: DistinctRows, schema: Schema, other_kinds: Mapping[str, Kind] | None = None) -> None:
        """`other_kinds` is for columns that rules name although `ALL` leaves them out."""
        self.rows = rows
        self.schema = schema
        self._kinds = {**(other_kinds or {}), **schema.kinds}
        self._cache = Once()

    def __len__(self) -> int:
        return len(self.rows.weights)

    def score(self, call: Call, left: Ids, right: Ids) -> Scores:
        scores = self.scorer(call).score(left, right)
        return scores if call.similarity.yes_no else rounded(scores)

    def scorer(self, call: Call) -> Scorer:
        return self._cache.get(call, lambda: self._prepare(call))

    def values(self, field: Field, form: Form | None = None) -> Values:
        if isinstance(field, Column) and form is self._kinds[field.name].form:
            form = None
        return self._cache.get((field, form), lambda: self._derive(field, form))

    def _prepare(self, call: Call) -> Scorer:
        similarity = call.similarity
        fields = self._spread(call.fields) if similarity.arity == "columns" else call.fields
        options = [] if similarity.option is None else [call.option or similarity.option]
        scorer = similarity.prepare(*(self.values(field, similarity.form) for field in fields), *options)
        return scorer if call.is_straight else _Crosswise(scorer, len(self), similarity.distance)

    def _spread(self, fields: Sequence[Field]) -> list[Field]:
        return [part for field in fields for part in (map(Column, self.schema.kinds) if field == ALL else [field])]

    def _derive(self, field: Field, form: Form | None) -> Values:
        match field:
            case Column(name):
                return self._normalise(name, form)
            case Derived(source=source):
                return self.values(source, form).map(field.apply)
            case Across((first, second)):
                return self.values(first, form).followed_by(self.values(second, form))
            case Joined() if form is Form.DATE:  # a year, a month and a day make a date only together
                return self.values(field, Form.WRITTEN).map(lambda texts: Form.DATE.apply(texts, None))
        parts = self._spread(field.parts if isinstance(field, Joined) else [field])
        return Values.join([self.values(part, form) for part in parts])

    def _normalise(self, name: str, form: Form | None) -> Values:
        def normalise(texts: Texts) -> Texts:
            return (form or self._kinds[name].form).apply(texts, self.schema.date_order.get(name))

        values = self.rows.columns[name].map(normalise)
        if form is not None:  # what is missing in one form is missing in all
            return values.without(self.values(Column(name)).codes < 0)
        if placeholders := self.schema.treat_as_missing.get(name):
            listed = np.isin(values.texts.hashes(), normalise(Texts.of(placeholders)).hashes())
            return values.without(values.per_record(listed, blank=False))
        return values


@dataclass(frozen=True)
class _Crosswise(Scorer):
    """Scores `across(a, b)`, whose values are every record's a and then every record's b."""

    stacked: Scorer
    records: int
    distance: bool

    def score(self, left: Ids, right: Ids) -> Scores:
        closer = np.fmin if self.distance else np.fmax
        return closer(self.stacked.score(left, right + self.records), self.stacked.score(left + self.records, right))

    def signatures(self, bound: float, records: Ids) -> Ragged | None:
        both = self.stacked.signatures(bound, ids(np.column_stack([records, records + self.records]).ravel()))
        return None if both is None else Ragged(both.offsets[::2].copy(), both.items)
