"""From matched pairs to partners across two lists: the likeliest pairs choose first."""

import numpy as np

from alias_engine.clustering.clusters import Clusters
from alias_engine.labels import Labels
from alias_engine.matching.judge import ALWAYS, Judge
from alias_engine.matching.search import Matches
from alias_similarity.runtime.arrays import Array, Ids, Mask, Ragged, ids
from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.hashing import combine

# With one partner each, an unsure pair that nothing better competes for is usually right.
WEAKEST_ASSIGNED = 0.1


def assign(judge: Judge, matches: Matches, labels: Labels, many_to_one: bool) -> Clusters:
    """Give each left row at most one partner, and each right row too unless `many_to_one`."""
    rows = judge.records.rows
    assignable = np.array([outcome.verdict != "distinct" for outcome in judge.outcomes])
    matches = matches[assignable[matches.outcomes] & ~labels.says(False, matches.left, matches.right)]
    shared = labels.duplicate & ~labels.says(False, labels.left, labels.right)  # these hold for identical rows too
    certain = np.ones(shared.sum())
    left = np.concatenate([labels.left[shared], matches.left])
    right = np.concatenate([labels.right[shared], matches.right])
    probabilities = np.concatenate([certain, judge.probabilities[matches.outcomes]])
    precedence = np.concatenate([2 * certain, matches.outcomes == judge.place(ALWAYS)])
    ties = combine(rows.fingerprints[left], rows.fingerprints[right])
    order = np.lexsort([ties, -np.concatenate([certain, matches.ranks]), -probabilities, -precedence])

    count = len(rows.record_of_row)
    partner, pair_of, answered = np.arange(count), np.full(count, -1), _answered_partners(judge, labels, many_to_one)
    free = ids(np.delete(partner, answered[:, 0] if many_to_one else answered.ravel()))
    rows_of = Ragged.of_owners(rows.record_of_row.take(free), free, len(judge.records))
    _choose(
        left, right, order, rows_of.offsets, rows_of.items, rows_of.offsets[:-1].copy(), many_to_one, partner, pair_of
    )
    confidence = np.append(probabilities, np.nan)[pair_of]
    partner[answered[:, 0]], confidence[answered[:, 0]] = answered[:, 1], 1
    linked = np.flatnonzero(~np.isnan(confidence))
    chosen, suitors = np.unique(partner[linked], return_counts=True)
    confidence[chosen] = np.bincount(partner[linked], confidence[linked])[chosen] / suitors
    return Clusters.named(partner, confidence)


def _answered_partners(judge: Judge, labels: Labels, many_to_one: bool) -> Array:
    """The pairs of rows with a yes, less those that lose a row to another. They choose before any identical rows."""
    if labels.rows is None:
        return np.empty((0, 2), np.int32)
    pairs, rows = np.sort(labels.rows[labels.duplicate], axis=1), judge.records.rows
    order = np.argsort(combine(*rows.fingerprints[rows.record_of_row[pairs]].T), kind="stable")
    named, places = np.unique(pairs, return_inverse=True)
    left, right = map(ids, places.reshape(-1, 2).T)
    return np.asarray(pairs[winners(left, right, order, len(named), many_to_one)])


def winners(left: Ids, right: Ids, order: Array, records: int, many_to_one: bool) -> Mask:
    """Which pairs are assigned if they choose in the given order, and each record is one row."""
    offsets, pair_of = np.arange(records + 1), np.full(records, -1)
    _choose(left, right, order, offsets, ids(offsets), offsets.copy(), many_to_one, offsets.copy(), pair_of)
    return np.asarray(np.bincount(pair_of[pair_of >= 0], minlength=len(left)) > 0)


@kernel
def _choose(
    left: Ids,
    right: Ids,
    order: Array,
    offsets: Array,
    rows: Ids,
    free: Array,
    share: bool,
    partner: Array,
    pair_of: Array,
) -> None:
    """Assign the pairs in order.

    `free` points at each record's next row without a partner, so that identical rows pair off in order.
    """
    for pair in order:
        a, b = left[pair], right[pair]
        while free[a] < offsets[a + 1] and free[b] < offsets[b + 1]:
            partner[rows[free[a]]], pair_of[rows[free[a]]] = rows[free[b]], pair
            free[a] += 1
            free[b] += not share
