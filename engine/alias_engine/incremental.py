"""New rows join the clusters of old ones. Two old rows are not compared: their clusters say what was found."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from alias_engine.clustering.clusters import Clusters, cluster
from alias_engine.clustering.identical_rows import divide, singled_out
from alias_engine.clustering.linkage import components
from alias_engine.execution import Run
from alias_engine.labels import Labels
from alias_engine.language.rules import DUPLICATE_FROM, RuleSet
from alias_engine.matching.batch import Batch
from alias_engine.matching.judge import NO_CANDIDATE, Judge
from alias_engine.matching.pairs import PairSource
from alias_engine.matching.search import Search, judge_batches
from alias_engine.planning.feasibility import MOST_COMPARISONS, check_feasible
from alias_engine.planning.planner import plan
from alias_similarity.records.distinct_rows import DistinctRows
from alias_similarity.records.records import Records
from alias_similarity.records.sources import ONE_LIST
from alias_similarity.runtime.arrays import Array, Ids, Ragged, Scores, ids
from alias_similarity.runtime.compiled import meanwhile
from alias_similarity.runtime.hashing import combine, number

NEW = -1  # the earlier cluster of a row that had none


@dataclass(frozen=True)
class Increment:
    """The clusters after rows have been added, and the run that found them."""

    clusters: Clusters
    run: Run  # over the pairs that have a new row


def add_rows(
    rules: RuleSet,
    whole: Records,
    rows: DistinctRows,
    earlier: Array,
    confidence: Scores,
    answers: Mapping[tuple[int, int], bool],
) -> Increment:
    """Put new rows into the clusters of old ones, or into their own.

    `rows` are the new ones, and then whole clusters of old ones, each with its `earlier` cluster and `confidence`.

    They are scored by the frequencies of `whole`. The `answers` are about pairs of these rows.
    """
    singled = singled_out(Judge(rules, whole.reading(rows)), Labels.of_rows(answers, rows.record_of_row))
    divided, origins = divide(rows, singled)
    # Copies that are new, or in different clusters, must be records of their own.
    record_of_row, firsts = number(combine(divided.record_of_row, earlier))
    part = divided.record_of_row[firsts]
    parted = DistinctRows(
        rows.columns, record_of_row, firsts, ids(np.bincount(record_of_row)), divided.fingerprints[part], ONE_LIST
    )
    first_copy = record_of_row[rows.first_rows[origins[part]]]
    judge = _NewOnly(rules, whole.reading(parted), first_copy, int((earlier[firsts] == NEW).sum()))

    search = _search(judge)
    # An answer binds its own rows, and the new copies that they stand for.
    stands_for = record_of_row[divided.first_rows[divided.record_of_row]]
    bound = {
        (int(a), int(b)): answer
        for (left, right), answer in answers.items()
        for a in (stands_for[left], record_of_row[left])
        for b in (stands_for[right], record_of_row[right])
        if a != b and (min(a, b) < judge.new or not answer)
    }
    old = ids(np.flatnonzero(earlier != NEW))
    numbers, leaders = number(combine(earlier[old]))
    leader = old[leaders[numbers]]
    held = zip(record_of_row[leader].tolist(), record_of_row[old].tolist(), strict=True)
    labels = Labels.of(bound | {pair: True for pair in held if pair[0] != pair[1]})
    found = cluster(judge, search.matches, labels)

    first_row = number(combine(found.of_row))[1][found.of_row]
    names = components(len(earlier), [(ids(np.arange(len(earlier))), first_row), (leader, old)])
    updated = found.confidence.copy()
    updated[old] = _updated_confidence(judge, names, old, confidence[old], np.bincount(numbers)[numbers])
    clusters = Clusters.named(names, updated)
    return Increment(clusters, Run(judge, labels, search, clusters))


class _NewOnly(Judge):
    """A judge that decides only the pairs with a new record.

    The first `new` records are new. A record is judged as its first copy, so that copies are seen as identical.
    """

    def __init__(self, rules: RuleSet, records: Records, first_copy: Ids, new: int) -> None:
        super().__init__(rules, records)
        self.first_copy, self.new = first_copy, new

    def batch(self, left: Ids, right: Ids) -> Batch:
        return super().batch(self.first_copy.take(left), self.first_copy.take(right))

    def decide(self, batch: Batch, least: float = 0.0, shortcut: bool = True) -> Ids:
        fresh = np.flatnonzero(np.minimum(batch.left, batch.right) < self.new)
        if len(fresh) == len(batch.left):
            return super().decide(batch, least, shortcut)
        outcomes = np.full(len(batch.left), self.place(NO_CANDIDATE), np.int32)
        outcomes[fresh] = super().decide(self.batch(batch.left[fresh], batch.right[fresh]), least, shortcut)
        return outcomes


def _search(judge: _NewOnly) -> Search:
    """Find the matches that have a new record.

    A source lists each pair under its lower record, so those of the new records are just the pairs wanted.
    """
    rules, records = judge.rules, judge.records
    indexes = meanwhile(lambda: plan(rules, records, DUPLICATE_FROM), judge.prepare)
    source = PairSource([index.groups for index in indexes], len(records), records.rows.sources)
    if source.size_of(np.arange(judge.new)) > MOST_COMPARISONS:
        check_feasible(indexes, rules, records)

    def pairs_of(lefts: Array) -> tuple[Ids, Ids]:
        left, right = source.pairs_of(lefts)
        different = judge.first_copy.take(right) != judge.first_copy.take(left)
        return left.compress(different), right.compress(different)

    copies_of = Ragged.of_owners(judge.first_copy, np.arange(len(records), dtype=np.int32), len(records))
    of_new = copies_of.take(judge.first_copy[: judge.new])
    left, right = of_new.owners(), of_new.items
    copies = (left < right) | ((left == right) & (records.rows.weights[left] > 1))
    batches = [range(lefts.start, min(lefts.stop, judge.new)) for lefts in source.batches() if lefts.start < judge.new]
    return judge_batches(judge, DUPLICATE_FROM, (left[copies], right[copies]), batches, pairs_of)


def _updated_confidence(judge: _NewOnly, names: Ids, old: Ids, confidence: Scores, old_sizes: Array) -> Scores:
    """The old rows' confidence: each one's mean link gains its links to the new rows of its cluster."""
    rows = judge.records.rows
    name_of, new = names[rows.first_rows], np.arange(judge.new, dtype=np.int32)
    joined = Ragged.of_owners(name_of[new], new, len(names)).take(name_of[judge.new :])
    left, right = joined.items, joined.owners() + judge.new
    links = judge.probabilities[judge.decide(judge.batch(left, right), shortcut=False)]
    gained = np.bincount(right, links * rows.weights[left], len(name_of))[rows.record_of_row[old]]
    sizes = np.bincount(names)[names[old]]
    means = (np.nan_to_num(confidence) * (old_sizes - 1) + gained) / np.maximum(sizes - 1, 1)
    return np.where(sizes > old_sizes, means, confidence)
