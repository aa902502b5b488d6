"""The pairs that either of two sets of rules matches, with what each makes of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alias_em.editing.outcome import Outcome, counted_by_both, without_never
from alias_em.editing.trial import EXAMPLES, Flips, RowPair, spread
from alias_engine.labels import pair_keys
from alias_engine.language.rules import DUPLICATE_FROM
from alias_engine.matching.judge import Judge
from alias_engine.matching.search import decide_list
from alias_similarity.runtime.arrays import Array, Ids, Mask, Ragged, Scores, ids
from alias_similarity.runtime.hashing import HashIndex, combine, number

_MANY_COPIES = 30


@dataclass(frozen=True, eq=False)
class Verdicts:
    """What one set of rules makes of some pairs of rows."""

    outcome: Outcome
    left: Ids
    right: Ids

    @cached_property
    def records(self) -> tuple[Ids, Ids]:
        record_of = self.outcome.reading.records.rows.record_of_row
        return record_of[self.left], record_of[self.right]

    @cached_property
    def places(self) -> Ids:
        """Each pair's place among the judge's outcomes."""
        matches, (left, right) = self.outcome.matches, self.records
        known = HashIndex(combine(pair_keys(matches.left, matches.right))).of(combine(pair_keys(left, right)))
        places = np.append(matches.outcomes, np.int32(0))[known]
        places[known < 0] = decide_list(self.outcome.judge, left[known < 0], right[known < 0])
        return places

    @cached_property
    def duplicate(self) -> Mask:
        return _joins(self.outcome.judge, self.places)

    @cached_property
    def together(self) -> Mask:
        """Which end in one cluster."""
        assert self.outcome.cluster_of is not None
        return np.asarray(self.outcome.cluster_of[self.left] == self.outcome.cluster_of[self.right])

    def duplicate_but_for_never(self, pairs: Array) -> Mask:
        """Which of the pairs at these positions would be duplicates if there were no `never`."""
        judge = without_never(self.outcome.judge)
        return _joins(judge, decide_list(judge, *(side[pairs] for side in self.records)))

    def duplicate_by_tree(self, pairs: Array) -> Mask:
        """Which of the pairs at these positions the tree alone would call duplicates."""
        judge = self.outcome.judge
        return _joins(judge, judge.batch(*(side[pairs] for side in self.records)).leaves(judge.rules.tree))

    def answered(self, duplicate: bool) -> Mask:
        """Which have this answer."""
        return self.outcome.labels.says(duplicate, *self.records)


@dataclass(frozen=True, eq=False)
class Compared:
    """The same pairs of rows under `old` rules and `new` ones. Each stands for `weights` pairs like it."""

    old: Verdicts
    new: Verdicts
    weights: Scores

    @classmethod
    def of(cls, old: Outcome, new: Outcome) -> Compared:
        counted = counted_by_both(old, new)
        kind_of, firsts = number(combine(*_alike_in(old), *_alike_in(new)))
        keys = np.sort(np.concatenate([_between_kinds(each, firsts) for each in (old, new)]))
        keys = keys[np.diff(keys, prepend=-1) > 0]
        a, b = keys >> 32, keys & 0xFFFFFFFF
        sizes, drawn = np.bincount(kind_of), np.bincount(kind_of[counted], minlength=len(firsts))
        # Each counted row counts half of each of its pairs, and the other row the other half.
        halves = np.where(a == b, drawn[a] * (sizes[a] - 1), drawn[a] * sizes[b] + drawn[b] * sizes[a])
        a, b, weights = a[halves > 0], b[halves > 0], halves[halves > 0] / 2 * old.rows / max(len(counted), 1)
        lasts = np.empty(len(firsts), np.int32)
        lasts[kind_of] = np.arange(len(kind_of))
        left, right = firsts[a], np.where(a == b, lasts[b], firsts[b])
        return cls(Verdicts(old, left, right), Verdicts(new, left, right), weights)

    @property
    def gained(self) -> Mask:
        return self.new.duplicate & ~self.old.duplicate

    @property
    def lost(self) -> Mask:
        return self.old.duplicate & ~self.new.duplicate

    def count(self, pairs: Array) -> int:
        """How many pairs of the list these stand for."""
        return round(float(self.weights[pairs].sum()))

    def flips(self, pairs: Mask) -> Flips:
        new, shown = self.new, spread(np.flatnonzero(pairs), EXAMPLES)
        examples = [RowPair.of(new.outcome.reading.dataset, new.left[at], new.right[at]) for at in shown]
        return Flips(self.count(pairs), examples)


def duplicate_pairs(outcome: Outcome) -> int:
    """How many pairs of rows the rules call duplicates."""
    alone = Compared.of(outcome, outcome)
    return alone.count(alone.old.duplicate)


def _joins(judge: Judge, places: Ids) -> Mask:
    return np.asarray(judge.probabilities >= DUPLICATE_FROM)[places]


def _alike_in(outcome: Outcome) -> list[Ids]:
    """Numbers in which rows agree if they are one record and end alike. Other rules may read them as several."""
    rows, cluster_of = outcome.reading.records.rows, outcome.cluster_of
    if cluster_of is None:
        return [rows.record_of_row]
    # Copies that stand alone, or pair off in a link, would otherwise be listed each with each.
    pair_off = rows.sources.is_link & (rows.weights > _MANY_COPIES)[rows.record_of_row]
    return [rows.record_of_row, ids(np.where((np.bincount(cluster_of)[cluster_of] == 1) | pair_off, -1, cluster_of))]


def _between_kinds(outcome: Outcome, firsts: Ids) -> Array:
    """The outcome's pairs of records, as keys of pairs of kinds of row. `firsts` has a row of each kind."""
    records, wanted = outcome.reading.records, outcome.wanted
    kinds_of = Ragged.of_owners(records.rows.record_of_row[firsts], ids(np.arange(len(firsts))), len(records))
    return pair_keys(*each_with_each(kinds_of, wanted.left, wanted.right)[1:])


def each_with_each(sets: Ragged, first: Ids, second: Ids) -> tuple[Ids, Ids, Ids]:
    """For some pairs of `sets`, every pair of an item from each: the position of its sets, and its two items."""
    lefts = sets.take(first)
    rights = sets.take(second[lefts.owners()])
    return lefts.owners()[rights.owners()], lefts.items[rights.owners()], rights.items
