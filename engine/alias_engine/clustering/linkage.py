"""Average linkage on a sparse graph: clusters merge while their mean link exceeds a threshold.

Each round merges every two clusters that are each other's best partner, which for average linkage gives the same
result as merging one pair at a time.
Between rounds there is room to ask whether a merge is barred, and what pairs that were never compared would score.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from alias_engine.matching.pairs import PAIRS_PER_BATCH
from alias_similarity.runtime.arrays import Array, Hashes, Ids, Mask, Parallel, Ragged, Scores, ids, offsets_of
from alias_similarity.runtime.compiled import in_parallel, kernel
from alias_similarity.runtime.hashing import combine, number

CERTAIN = 10_000  # links are whole numbers up to this, so that their sums are exact in any order
SAMPLED_MEMBERS = 16
PairFunction = Callable[[Ids, Ids], Array]


@dataclass(frozen=True, eq=False)
class Edges(Parallel):
    """What is known between pairs of clusters."""

    left: Ids
    right: Ids
    total: Scores  # of the links between their rows; minus infinity if they may not merge
    known: Scores  # how many pairs of rows that total covers
    rank: Scores  # breaks ties

    def between(self, cluster_of: Ids) -> Edges:
        """The edges once their ends are renamed: loops are dropped and parallel edges added up."""
        a, b = cluster_of.take(self.left), cluster_of.take(self.right)
        edges = replace(self, left=np.minimum(a, b), right=np.maximum(a, b))[np.flatnonzero(a != b)]
        merged, firsts = number(combine(edges.left, edges.right))
        rank = np.full(len(firsts), -np.inf)
        np.maximum.at(rank, merged, edges.rank)
        total, known = (np.bincount(merged, amounts).astype(np.float64) for amounts in (edges.total, edges.known))
        return Edges(edges.left[firsts], edges.right[firsts], total, known, rank)


class Linkage:
    """Clusters of nodes 0 to n - 1, which come in the order of their fingerprints. The first member names each."""

    def __init__(self, weights: Scores, fingerprints: Hashes, link: PairFunction, barred: PairFunction | None) -> None:
        self._weights, self._fingerprints, self._link, self._barred = weights, fingerprints, link, barred
        self._parent = np.arange(len(weights), dtype=np.int32)
        self._sizes = weights.astype(np.float64)
        self._best = np.full(len(weights), -1, np.int32)

    def cluster_of(self) -> Ids:
        _flatten(self._parent)
        return self._parent

    def members(self) -> Ragged:
        nodes = len(self._parent)
        return Ragged.of_owners(self.cluster_of(), np.arange(nodes, dtype=np.int32), nodes)

    def join(self, left: Ids, right: Ids) -> None:
        """Put these pairs together, whatever else is known."""
        _union(self._parent, left, right)
        self._sizes = np.bincount(self.cluster_of(), self._weights, len(self._parent)).astype(np.float64)

    def merge(self, edges: Edges, threshold: float) -> None:
        """Merge while some mean link exceeds the threshold. At 0, any link is enough."""
        if threshold == 0 and self._barred is None:
            self._join_unhindered(edges)
        while True:
            edges = self._merge_known(edges.between(self.cluster_of()), threshold * CERTAIN).between(self.cluster_of())
            pairs = self._sizes[edges.left] * self._sizes[edges.right]
            # What was never compared counted as 0. Ask about it wherever that could change the decision.
            unsettled = np.flatnonzero((edges.total + (pairs - edges.known) * CERTAIN) / pairs > threshold * CERTAIN)
            if not len(unsettled):
                return
            members = self.members()
            means = self.mean_links(self._weights, members, edges.left[unsettled], members, edges.right[unsettled])
            edges.total[unsettled] = np.maximum(edges.total[unsettled], np.floor(means * pairs[unsettled]))
            edges.known[unsettled] = pairs[unsettled]

    def mean_links(self, sizes: Array, first: Ragged, first_rows: Ids, second: Ragged, second_rows: Ids) -> Scores:
        """The mean link between pairs of sets of nodes, from the first few of each. A node is not its own partner."""

        def weighted_links(left: Ids, right: Ids) -> Array:
            weights = sizes[left] * (sizes[right] - (left == right)).astype(np.float64)
            return np.stack([self._link(left, right) * weights, weights])

        totals, weights = _sum_across(weighted_links, first, first_rows, second, second_rows, SAMPLED_MEMBERS)
        return np.asarray(totals / weights)

    def _join_unhindered(self, edges: Edges) -> None:
        """Take whole each connected part that has no barred edge: a long chain would need many rounds."""
        linked, barred, nodes = edges[edges.total > 0], edges[edges.total < 0], ids(np.arange(len(self._parent)))
        parts = components(len(nodes), [(nodes, self._parent), (linked.left, linked.right)])
        hindered = parts[barred.left][parts[barred.left] == parts[barred.right]]
        free = linked[~np.isin(parts[linked.left], hindered)]
        self.join(free.left, free.right)

    def _merge_known(self, edges: Edges, threshold: float) -> Edges:
        """Merge on what is known already, and return the edges that are left."""
        settled = []
        while len(edges.left):
            means = edges.total / (self._sizes.take(edges.left) * self._sizes.take(edges.right))
            ties = combine(self._fingerprints.take(edges.left), self._fingerprints.take(edges.right))
            mutual, live = np.empty(len(means), np.bool_), np.empty(len(means), np.bool_)
            _find_mutual(edges.left, edges.right, means, edges.rank, ties, threshold, self._best, mutual, live)
            chosen = np.flatnonzero(mutual)
            barred = self._are_barred(edges.left[chosen], edges.right[chosen])
            edges.total[chosen[barred]] = -np.inf
            chosen = chosen[~barred]
            self._parent[edges.right[chosen]] = edges.left[chosen]
            self._sizes[edges.left[chosen]] += self._sizes[edges.right[chosen]]
            # A mean of means is no higher than the highest, so a cluster with no good edge will never get one.
            settled.append(edges[np.flatnonzero(~live)])
            edges = edges[np.flatnonzero(live)].between(self._parent)
        return Edges.concatenate([edges, *settled])

    def _are_barred(self, left: Ids, right: Ids) -> Mask:
        if (barred := self._barred) is None or not len(left):
            return np.zeros(len(left), np.bool_)
        members = self.members()
        return np.asarray(_sum_across(lambda a, b: barred(a, b)[None], members, left, members, right)[0] > 0)


def components(nodes: int, links: Iterable[tuple[Ids, Ids]]) -> Ids:
    """For each node, the first one that a chain of links connects it to."""
    parent = np.arange(nodes, dtype=np.int32)
    for left, right in links:
        _union(parent, left, right)
    _flatten(parent)
    return parent


def _sum_across(
    function: PairFunction, first: Ragged, first_rows: Ids, second: Ragged, second_rows: Ids, most: int | None = None
) -> Array:
    """For each two sets, the sums of the function's rows over all pairs across them, or across their first `most`."""
    heights, widths = (
        np.minimum(sizes, most or sizes) for sizes in (first.sizes()[first_rows], second.sizes()[second_rows])
    )
    before = offsets_of(heights * widths)

    def add_up(start: int) -> tuple[int, Array]:
        pairs = np.arange(start, min(start + PAIRS_PER_BATCH, before[-1]))
        owners = np.searchsorted(before, pairs, side="right") - 1
        down, along = np.divmod(pairs - before[owners], widths[owners])
        left = first.items[first.offsets[first_rows[owners]] + down]
        right = second.items[second.offsets[second_rows[owners]] + along]
        return owners[0], np.stack([np.bincount(owners - owners[0], row) for row in function(ids(left), ids(right))])

    parts = in_parallel(add_up, range(0, before[-1], PAIRS_PER_BATCH))
    sums = np.zeros((len(parts[0][1]), len(first_rows)))
    for start, part in parts:
        sums[:, start : start + part.shape[1]] += part
    return sums


@kernel
def _find_mutual(
    left: Ids,
    right: Ids,
    means: Scores,
    ranks: Scores,
    ties: Hashes,
    threshold: float,
    best: Ids,
    mutual: Mask,
    live: Mask,
) -> None:
    for edge in range(len(left)):
        if means[edge] > threshold:
            for node in (left[edge], right[edge]):
                other = best[node]
                if other < 0 or (means[edge], ranks[edge], ties[edge]) > (means[other], ranks[other], ties[other]):
                    best[node] = edge
    for edge in range(len(left)):
        mutual[edge] = best[left[edge]] == edge and best[right[edge]] == edge
        live[edge] = best[left[edge]] >= 0 and best[right[edge]] >= 0
    for edge in range(len(left)):
        best[left[edge]] = best[right[edge]] = -1


@kernel
def _union(parent: Ids, left: Ids, right: Ids) -> None:
    for pair in range(len(left)):
        a, b = left[pair], right[pair]
        while parent[a] != a:
            parent[a] = parent[parent[a]]
            a = parent[a]
        while parent[b] != b:
            parent[b] = parent[parent[b]]
            b = parent[b]
        parent[max(a, b)] = min(a, b)


@kernel
def _flatten(parent: Ids) -> None:
    """Point each node at its root. A parent is never after its child, so one pass is enough."""
    for node in range(len(parent)):
        parent[node] = parent[parent[node]]
