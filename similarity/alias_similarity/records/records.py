"""A list's distinct records, with each field and scorer prepared on first use."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from alias_similarity.fields import (
    ALL,
    TRANSFORMS,
    Across,
    Column,
    Derived,
    Field,
    Joined,
    SourceList,
    WholeRecord,
    columns_of,
    has_whole_record,
)
from alias_similarity.kind import Kind, Schema
from alias_similarity.records.distinct_rows import DistinctRows
from alias_similarity.records.frequencies import Subject, Tally
from alias_similarity.records.values import Frequencies, Values
from alias_similarity.records.wrappers import ByAlphabet, Crosswise
from alias_similarity.runtime.arrays import Array, Hashes, Ids, Scores, ids
from alias_similarity.runtime.compiled import Once
from alias_similarity.runtime.texts import Texts
from alias_similarity.similarity import Call, Scorer, rounded
from alias_similarity.text.alphabets import alphabets_of, romanise
from alias_similarity.text.forms import Form

_READS_TEXT, _USUAL_BYTES = 40, 16


class Records(Frequencies):
    """Distinct rows read by a schema. Learning, applying and explaining all score through it."""

    def __init__(
        self,
        rows: DistinctRows,
        schema: Schema,
        other_kinds: Mapping[str, Kind] | None = None,
        whole: Records | None = None,
        frozen: bool = True,
    ) -> None:
        """`other_kinds` is for columns that rules name although `ALL` leaves them out.

        With `whole`, values are read as in that list. If `frozen`, rarity is that list's too.
        """
        self._whole, self._frequencies = whole, whole if frozen else None
        self.rows = rows
        self.schema = schema
        self.kinds = {**(other_kinds or {}), **schema.kinds}
        self._cache = Once()

    def __len__(self) -> int:
        return len(self.rows.weights)

    @property
    def row_count(self) -> int:
        return len(self.rows.record_of_row)

    def tally(self, subject: Subject) -> Tally:
        return self._cache.get(subject, lambda: Tally(*self.count(subject)))

    def count(self, subject: Subject) -> tuple[Hashes, Scores]:
        return subject.counter(*(self.values(*source) for source in subject.sources), *subject.options)

    def reading(self, rows: DistinctRows, frozen: bool = True) -> Records:
        """Other rows, read as these are and, if `frozen`, scored by this list's frequencies."""
        return Records(rows, self.schema, self.kinds, self if self._whole is None else self._whole, frozen)

    @property
    def size_of_list(self) -> int:
        """In records. It is more than there are here, if these are a sample."""
        return len(self)

    def in_random_order(self, seed: int) -> Ids:
        """Records of which any first few are an even sample of the list."""
        return ids(np.random.default_rng(seed).permutation(len(self)))

    def score(self, call: Call, left: Ids, right: Ids) -> Scores:
        scores = self.scorer(call).score(left, right)
        return scores if call.similarity.yes_no else rounded(scores)

    def cost(self, call: Call) -> float:
        """Rough nanoseconds per pair. A function that reads the text costs more on long values."""
        if call.similarity.cost < _READS_TEXT:
            return call.similarity.cost
        columns = [name for field in self._spread(call.fields) for name in columns_of(field)]
        size = sum(len(texts.items) / max(len(texts), 1) for texts in map(self.rows.columns.__getitem__, columns))
        return call.similarity.cost * max(size / _USUAL_BYTES, 1) * (1 if call.is_straight else 2)

    def scorer(self, call: Call) -> Scorer:
        return self._cache.get(call, lambda: self._prepare(call))

    def values(self, field: Field, form: Form | None = None, distinct: bool = True) -> Values:
        """Joined texts are nearly all different, so they are made `distinct` only for those who need that."""
        form, distinct = self._plainest(field, form), distinct or not isinstance(field, Joined | WholeRecord)

        def derive() -> Values:
            values = self._derive(field, form, distinct)
            if self._frequencies is None:
                return values
            frozen = self._frequencies, (field, form, distinct)
            return Values(values.texts, values.codes, values.weights, frozen, values.details)

        return self._cache.get((field, form, distinct), derive)

    def _plainest(self, field: Field, form: Form | None) -> Form | None:
        """The simplest form that gives the same values, so that they are prepared once."""
        kind = self.kinds[field.name] if isinstance(field, Column) else None
        if form is Form.IDENTITY and kind and (kind.identity or kind.details):
            return form
        if form in (Form.IDENTITY, Form.LATIN) and not self._in_mixed_alphabets([field]):
            return None
        return None if kind and form is kind.form else form

    def _prepare(self, call: Call) -> Scorer:
        similarity = call.similarity
        if similarity.arity == "records":
            return similarity.prepare(self, call.fields, call.option)
        fields = self._spread(call.fields) if similarity.arity == "columns" else call.fields
        options: list[object] = [] if similarity.option is None else [call.option or similarity.option]
        options += [call.words] * similarity.takes_words

        def in_form(form: Form | None) -> Scorer:
            return similarity.prepare(*(self.values(each, form, not similarity.by_tokens) for each in fields), *options)

        scorer = in_form(similarity.form)
        if similarity.form is None and self._in_mixed_alphabets(fields):
            scorer = ByAlphabet(scorer, in_form(Form.LATIN), self._alphabets(fields))
        return scorer if call.is_straight else Crosswise(scorer, len(self), similarity.distance)

    def _in_mixed_alphabets(self, fields: Sequence[Field]) -> list[str]:
        """The columns of these fields that mix alphabets."""
        named = {name for field in fields for name in columns_of(field)}
        whole = self.schema.kinds if any(map(has_whole_record, fields)) else ()
        return [name for name in self.schema.mixed_alphabets if name in named or name in whole]

    def _alphabets(self, fields: Sequence[Field]) -> Array:
        """For each record, a number for the alphabets that these fields are in."""
        if isinstance(fields[0], Across):
            return np.concatenate([self._alphabets([part]) for part in fields[0].parts])
        found = np.zeros(len(self), np.uint8)
        for name in self._in_mixed_alphabets(fields):
            found |= self.values(Column(name), Form.WRITTEN).prepared(_alphabet_of_each)
        return found

    def _spread(self, fields: Sequence[Field]) -> list[Field]:
        return [part for field in fields for part in (map(Column, self.schema.kinds) if field == ALL else [field])]

    def _derive(self, field: Field, form: Form | None, distinct: bool) -> Values:
        if form is Form.IDENTITY:
            return self._identity(field)
        match field:
            case Column() if form is Form.LATIN:
                return self.values(field).map(romanise)
            case Column(name):
                return self._normalise(name, form)
            case SourceList():
                sources = self.rows.sources.source_of(np.arange(len(self)))
                return Values.of(Texts.of(["left", "right"]), sources, self.rows.weights)
            case Derived() if field.is_part:
                return self.values(field).map(romanise) if form is Form.LATIN else self._part(field)
            case Derived(source=source):
                return self.values(source, form).map(field.apply)
            case Across((first, second)):
                return self.values(first, form).followed_by(self.values(second, form))
            case Joined() if form in (Form.DATE, Form.MOMENT):  # a year, a month and a day make a date only together
                return self.values(field, Form.WRITTEN).map(partial(form.apply, date_order=None))
        if distinct:
            return self.values(field, form, distinct=False).map(lambda texts: texts)
        parts = self._spread(field.parts if isinstance(field, Joined) else [field])
        return Values.join([self.values(part, form) for part in parts])

    def _part(self, field: Derived) -> Values:
        source, normalise = field.source, TRANSFORMS[field.transform].after
        if isinstance(source, Column) and normalise == self.kinds[source.name].form:
            return self.values(source).map(field.apply)
        written = self.values(source, Form.WRITTEN)
        return (written.map(normalise) if normalise else written).map(field.apply)

    def _identity(self, field: Field) -> Values:
        """Values that are equal where two records may have the same one, with the details that can still part them."""
        kind = self.kinds[field.name] if isinstance(field, Column) else None

        def identity(form: Form | None) -> Values:
            values = self.values(field, form)
            return values.map(kind.identity) if kind and kind.identity else values

        details = [*filter(len, (self._detail(field, extract) for extract in (kind.details if kind else ())))]
        if self._in_mixed_alphabets([field]):
            details.append(identity(None).as_detail(self._alphabets([field])))
        values = identity(Form.LATIN)
        return Values(values.texts, values.codes, values.weights, details=tuple(details)) if details else values

    def _detail(self, column: Field, extract: Callable[[Texts], Texts]) -> Hashes:
        """For each record, a detail of its value. It is empty if no two records differ in it."""
        assert isinstance(column, Column)
        found = extract(self.rows.columns[column.name])
        stated = found.take(np.flatnonzero(found.sizes())).hashes()
        if (stated == stated[:1]).all():
            return stated[:0]
        return Values.of(found, self.rows.first_rows, self.rows.weights).as_detail()

    def _normalise(self, name: str, form: Form | None) -> Values:
        whole, used = self._whole or self, form or self.kinds[name].form
        normalise, blanks = whole._cache.get((name, form), lambda: whole._normaliser(name, form))
        if used in (Form.DATE, Form.MOMENT, Form.NUMBER):  # slow enough to do once per value
            written = self.rows.written(name)
            texts = written.parsed(normalise, None if whole is self else whole.rows.written(name))
            values = Values.of(texts, written.codes, written.weights, blanks)
        else:
            values = Values.of(normalise(self.rows.columns[name]), self.rows.first_rows, self.rows.weights, blanks)
        # What is missing in a column's own form is missing in all.
        return values.without(self.values(Column(name)).codes < 0) if form else values

    def _normaliser(self, name: str, form: Form | None) -> tuple[Callable[[Texts], Texts], Hashes]:
        """With the hashes of what counts as blank once it has run."""
        normalise = partial(
            form.apply if form else self.kinds[name].normalise, date_order=self.schema.date_order.get(name)
        )
        blanks = Texts.of(() if form else self.schema.treat_as_missing.get(name, ()))
        return normalise, np.unique(Texts.of([""]).followed_by(normalise(blanks) if blanks else blanks).hashes())


def _alphabet_of_each(written: Values) -> Array:
    return written.per_record(alphabets_of(written.texts), blank=0)
