"""How the final clusters differ between two outcomes. Pairs are counted row by row, and never listed."""

from dataclasses import dataclass

import numpy as np

from alias_em.editing.outcome import Outcome, counted_by_both
from alias_em.editing.trial import EXAMPLES, Flips, RowPair, spread
from alias_similarity.records.sources import Sources
from alias_similarity.runtime.arrays import Array, Ids, ids
from alias_similarity.runtime.hashing import combine, number

_PARTNERS_TRIED = 50


@dataclass(frozen=True)
class ClusterChange:
    """The pairs of rows that end in one cluster or link, `before` and `after`, and those `joined` and `parted`."""

    before: int
    after: int
    joined: Flips
    parted: Flips


def joined_pairs(outcome: Outcome) -> int:
    """How many pairs of rows end in one cluster."""
    assert outcome.cluster_of is not None
    return _pairs(_partners(outcome.cluster_of, outcome.reading.dataset.sources), outcome.counted)


def cluster_change(old: Outcome, new: Outcome) -> ClusterChange | None:
    """What changes from one outcome to the other, or None if either has no clusters."""
    if old.cluster_of is None or new.cluster_of is None:
        return None
    counted, sources = counted_by_both(old, new), old.reading.dataset.sources
    both = number(combine(old.cluster_of, new.cluster_of))[0]
    kept = _partners(both, sources)
    parted, joined = (_only_in(each, both, kept, counted) for each in (old, new))
    before = max(joined_pairs(old), parted.count)  # which may be from different samples
    return ClusterChange(before, before + joined.count - parted.count, joined, parted)


def _partners(cluster_of: Ids, sources: Sources) -> Array:
    """For each row, how many rows of its cluster it makes a pair with. In a link, those of the other list."""
    if not sources.is_link:
        return np.bincount(cluster_of)[cluster_of] - 1
    left, right = np.split(cluster_of, [sources.boundary])
    sizes = [np.bincount(side, minlength=len(cluster_of)) for side in (left, right)]
    return np.concatenate([sizes[1][left], sizes[0][right]])


def _pairs(partners: Array, counted: Ids) -> int:
    return round(int(partners[counted].sum()) * len(partners) / max(len(counted), 1) / 2)


def _only_in(outcome: Outcome, both: Ids, kept: Array, counted: Ids) -> Flips:
    """The pairs that only this outcome joins. `both` has the parts of its clusters that the other joins too."""
    assert outcome.cluster_of is not None
    own = _partners(outcome.cluster_of, outcome.reading.dataset.sources) - kept
    changed = counted[own[counted] > 0]
    changed = changed[np.argsort(-own[changed], kind="stable")]  # so that a cluster is shown by the row that moved
    movers = changed[np.unique(outcome.cluster_of[changed], return_index=True)[1]]
    return Flips(_pairs(own, counted), [_example(outcome, both, row) for row in spread(movers, EXAMPLES)])


def _example(outcome: Outcome, both: Ids, row: int) -> RowPair:
    """A row with the likeliest of the partners that it has only in this outcome."""
    assert outcome.cluster_of is not None
    dataset, judge, record_of = outcome.reading.dataset, outcome.judge, outcome.reading.records.rows.record_of_row
    others = np.flatnonzero(outcome.cluster_of == outcome.cluster_of[row])
    others = others[(both[others] != both[row]) & dataset.sources.comparable(others, np.full(len(others), row))]
    others = others[:_PARTNERS_TRIED]
    outcomes = judge.decide(judge.batch(ids(np.full(len(others), record_of[row])), record_of[others]))
    partner = others[judge.probabilities[outcomes].argmax()]
    return RowPair.of(dataset, min(row, partner), max(row, partner))
