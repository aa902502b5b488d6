"""The rows of each cluster, and what tells a better value or row from a worse."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from alias_em.merging.spellings import meanings
from alias_em.merging.topics import topic_of
from alias_em.merging.typos import are_typos
from alias_em.outputs.clustered import Written
from alias_similarity.columns.inference import date_order, infer_kind, numbers_the_rows
from alias_similarity.columns.placeholders import placeholders_in
from alias_similarity.errors import AliasError
from alias_similarity.kind import Kind, Schema, Topic
from alias_similarity.kinds.date import DATE
from alias_similarity.records.values import Values
from alias_similarity.runtime.arrays import Array, Hashes, Ids, Mask, Scores, ids
from alias_similarity.runtime.compiled import Once, in_parallel
from alias_similarity.runtime.hashing import combine, number
from alias_similarity.runtime.texts import Texts
from alias_similarity.text import parsing
from alias_similarity.text.moments import seconds
from alias_similarity.text.normalise import as_punctuated, as_words

BLANK = 0  # the variant of a row with no informative value
_LONG = 30  # rows: in fewer, house numbers may count 1, 2, 3 by chance


class Members:
    """The rows that have others in their cluster: only among them is there a choice.

    Every array here has an item for each such row, or for each such cluster. `rows` gives their places in the list.
    """

    def __init__(self, written: Written, schema: Schema) -> None:
        self.written, self._schema, self._cache = written, schema, Once()
        self.all_cluster_of, self.all_firsts = number(combine(written.cluster_ids))
        self.rows = np.flatnonzero(np.bincount(self.all_cluster_of)[self.all_cluster_of] > 1)
        self.cluster_of, self._firsts = number(combine(self.all_cluster_of[self.rows]))

    def in_list(self, chosen: Array) -> Array:
        """For every cluster of the list, the place of its chosen member, or of its only row."""
        places = self.all_firsts.astype(np.int64)
        places[self.all_cluster_of[self.rows[chosen]]] = self.rows[chosen]
        return places

    def column(self, name: str) -> pa.ChunkedArray:
        """A column of the whole list, in its own type."""
        table = self.written.table
        return table.arrow.column(table.require(name))

    def all_texts(self, name: str) -> Texts:
        return self._cache.get(("all texts", name), lambda: self.written.texts(name))

    def all_informative(self, name: str) -> Mask:
        """Which rows of the whole list hold more than a blank, mere punctuation or a placeholder."""
        return self._values(name).per_record(self._informative_values(name), blank=False)

    def texts(self, name: str) -> Texts:
        return self._cache.get(("texts", name), lambda: self.all_texts(name).take(self.rows))

    def hashes(self, name: str) -> Hashes:
        return self._cache.get(("hashes", name), lambda: self.texts(name).hashes())

    def lengths(self, name: str) -> Ids:
        return self._cache.get(("lengths", name), lambda: self.texts(name).lengths())

    def informative(self, name: str) -> Mask:
        return self._cache.get(("informative", name), lambda: self.all_informative(name)[self.rows])

    def folded(self, name: str) -> Hashes:
        """A hash of each row's value, equal for values that differ only in case, accents and spacing."""
        return self._cache.get(("folded", name), lambda: as_punctuated(self.texts(name)).hashes())

    def meanings(self, name: str) -> Hashes:
        """A hash of each row's value, equal within a cluster for the spellings of one phone number, date and so on."""

        def find() -> Hashes:
            kind, order = self.kind(name), self._schema.date_order.get(name)
            order = order or (date_order(self._values(name).texts) if kind == DATE else None)
            return meanings(kind, self.texts(name), order, self.cluster_of, self.folded(name))

        return self._cache.get(("meanings", name), find)

    def votes(self, name: str) -> Array:
        """How many rows of each row's cluster have its informative value, however they spell it."""
        return self._cache.get(("votes", name), lambda: self.agreeing(self.meanings(name)) * self.informative(name))

    def variants(self, name: str) -> Hashes:
        """The `meanings`, but a typo of the cluster's most frequent value counts as that value. BLANK for none."""

        def find() -> Hashes:
            variants = np.where(self.informative(name), self.meanings(name), np.uint64(BLANK))
            usual = self.best([self.votes(name), variants, self.hashes(name)])[self.cluster_of]
            rows = np.flatnonzero(self.informative(name) & (variants != variants[usual]))
            rows = rows[are_typos(self.texts(name).take(rows), self.texts(name).take(usual[rows]))]
            variants[rows] = variants[usual[rows]]
            return variants

        return self._cache.get(("variants", name), find)

    def kind(self, name: str) -> Kind:
        return self._schema.kinds.get(name) or self._inferred_kind(name)

    def topic(self, name: str) -> Topic | None:
        def find() -> Topic | None:
            if len(self.written) >= _LONG and numbers_the_rows(self.written.table.text(name)):
                return Topic.BOOKKEEPING
            of_kind = self.kind(name).topic or self._inferred_kind(name).topic  # rules may call a phone a code
            return topic_of(name, self._different_values(name), of_kind)

        return self._cache.get(("topic", name), find)

    def agreeing(self, hashes: Hashes) -> Array:
        """How many rows of each row's cluster have the same hash as it."""
        groups = number(combine(self.cluster_of, hashes))[0]
        return np.bincount(groups)[groups]

    def moments(self, name: str) -> Scores:
        """Each row's date and time, or else number, in a column. A value that is neither is the earliest."""
        values = self._values(name)
        dates = seconds(name, values.texts, self._schema.date_order.get(name) or date_order(values.texts))
        numbers = parsing.numbers(values.texts)
        moments = numbers if np.isnan(dates).sum() > np.isnan(numbers).sum() else dates
        moments = np.where(self._informative_values(name), moments, np.nan)
        if len(moments) and np.isnan(moments).all():
            example = values.texts[0].tobytes().decode()[:40]
            raise AliasError(f'"{name}" holds no dates that can be told apart: it begins with "{example}".')
        return np.nan_to_num(values.per_record(moments)[self.rows], nan=-np.inf)

    def best(self, merits: Iterable[Array]) -> Array:
        """Each cluster's row with the highest first merit, then the highest second, and so on."""
        rows = np.arange(len(self.cluster_of))
        for merit in merits:
            own, clusters = merit[rows].astype(np.float64), self.cluster_of[rows]
            highest = np.full(len(self._firsts), -np.inf)
            np.maximum.at(highest, clusters, own)
            rows = rows[own == highest[clusters]]
        chosen = np.full(len(self._firsts), len(self.cluster_of))
        np.minimum.at(chosen, self.cluster_of[rows], rows)
        return chosen

    def best_rows(self, names: Sequence[str], precedence: Sequence[Array]) -> Array:
        """Each cluster's best row: of those that take precedence, the fullest, then the one most agreed with."""
        votes = in_parallel(self.votes, names)
        merits = [np.sum(each, axis=0) for each in ([each > 0 for each in votes], votes) if each]
        return self.best([*precedence, *merits, *self.tie_breaks(names), *self.tie_breaks(self.written.names)])

    def tie_breaks(self, names: Sequence[str]) -> list[Array]:
        """Merits that leave nothing in these columns to the order of the rows."""
        if not names:
            return []
        return [self._confidence, np.sum(list(map(self.lengths, names)), axis=0), combine(*map(self.hashes, names))]

    def marks(self, chosen: Array) -> Mask:
        """Which rows are the chosen ones of their clusters."""
        return np.asarray(chosen[self.cluster_of] == np.arange(len(self.cluster_of)))

    def anywhere(self, rows: Mask) -> Mask:
        """For each row, whether its cluster has one of these rows."""
        return (np.bincount(self.cluster_of[rows], minlength=len(self._firsts)) > 0)[self.cluster_of]

    @cached_property
    def _confidence(self) -> Scores:
        return np.nan_to_num(self.written.confidence[self.rows])

    def _inferred_kind(self, name: str) -> Kind:
        return self._cache.get(("kind", name), lambda: infer_kind(name, self._different_values(name)))

    def _different_values(self, name: str) -> Values:
        """A column's informative values, once each."""

        def find() -> Values:
            texts = self._values(name).texts.take(np.flatnonzero(self._informative_values(name)))
            return Values(texts, ids(np.arange(len(texts))), np.ones(len(texts), np.int32))

        return self._cache.get(("different", name), find)

    def _informative_values(self, name: str) -> Mask:
        def find() -> Mask:
            values, schema = self._values(name), self._schema
            found = set(placeholders_in(values, schema.kinds.get(name), lone=True)) - set(
                schema.treat_as_value.get(name, ())
            )
            blanks = Texts.of(["", *schema.treat_as_missing.get(name, ()), *found])
            return ~np.isin(as_words(values.texts).hashes(), as_words(blanks).hashes())

        return self._cache.get(("real", name), find)

    def _values(self, name: str) -> Values:
        """A column's distinct values in the whole list."""
        rows = ids(np.arange(len(self.written)))
        return self._cache.get(("values", name), lambda: Values.of(self.all_texts(name), rows, np.ones_like(rows)))
