"""From matched pairs to clusters of rows in one list, with labels, `never` and `always` in force."""

from dataclasses import dataclass, replace

import numpy as np

from alias_engine.clustering.identical_rows import between_parts, divide, singled_out
from alias_engine.clustering.linkage import CERTAIN, Edges, Linkage, components
from alias_engine.labels import Labels
from alias_engine.language.rules import DUPLICATE_FROM
from alias_engine.matching.judge import ALWAYS, Judge
from alias_engine.matching.search import Matches
from alias_similarity.records.distinct_rows import DistinctRows
from alias_similarity.runtime.arrays import Array, Ids, Mask, Ragged, Scores, ids
from alias_similarity.runtime.compiled import in_parallel, kernel

MATCHES_PER_PART = 60_000
_FULL = 16  # columns


@dataclass(frozen=True, eq=False)
class Clusters:
    """Each row's cluster, and the confidence that it belongs there."""

    of_row: Ids  # numbered from 0, in the order of their first rows
    confidence: Scores  # NaN for a row alone

    @classmethod
    def named(cls, names: Array, confidence: Scores) -> Clusters:
        """Rows with the same name, which is some row's number, are one cluster."""
        of_row = ids(names).copy()
        _renumber(of_row, np.zeros(len(names), np.int32))
        return cls(of_row, np.round(confidence, 4))


def cluster(judge: Judge, matches: Matches, labels: Labels) -> Clusters:
    """Cluster the rows of one list by average linkage.

    Records that no chain of matches connects never meet, so the graph is cut into parts that run apart.
    """
    rows, origins = divide(judge.records.rows, singled := singled_out(judge, labels))
    if len(singled):
        matches, labels = between_parts(matches, rows, origins), Labels.of_rows(labels.by_rows(), rows.record_of_row)
    count = len(origins)
    ends = [(matches.left, matches.right), (labels.left, labels.right)]
    parts = len(matches) // MATCHES_PER_PART + 1
    part_of = components(count, ends) % parts
    involved = np.zeros(count, np.bool_)
    for left, right in ends:
        involved[left] = involved[right] = True
    records_of = Ragged.of_owners(part_of.compress(involved), ids(np.flatnonzero(involved)), parts)
    matches_of = Ragged.of_owners(part_of.take(matches.left), np.arange(len(matches), dtype=np.int32), parts)
    names, confidence, node_of = rows.first_rows.copy(), np.full(count, np.nan), np.empty(count, np.int32)

    def cluster_part(part: int) -> None:
        records = records_of[part].take(np.argsort(rows.fingerprints.take(records_of[part])))
        node_of[records] = np.arange(len(records))
        own, labelled = matches[matches_of[part]], part_of[labels.left] == part
        graph = _Graph(
            judge,
            rows,
            records,
            origins.take(records),
            replace(own, left=node_of.take(own.left), right=node_of.take(own.right)),
            Labels(node_of[labels.left[labelled]], node_of[labels.right[labelled]], labels.duplicate[labelled]),
        )
        linkage = graph.link_up()
        names[records] = rows.first_rows.take(records.take(linkage.cluster_of()))
        confidence[records] = graph.confidence(linkage)

    in_parallel(cluster_part, range(parts))
    names, confidence = names.take(rows.record_of_row), confidence.take(rows.record_of_row)
    # Copies of a record that matches nothing, not even itself, stand alone. So do copies that `never` parts.
    alone = np.isnan(confidence)
    if judge.barred is not None:
        copied = ids(np.flatnonzero(rows.weights > 1))
        parted = np.isin(rows.record_of_row, copied[judge.batch(origins[copied], origins[copied]).holds(judge.barred)])
        parted[rows.first_rows] = False
        alone |= parted
        confidence[parted] = np.nan
    return Clusters.named(np.where(alone, np.arange(len(names), dtype=np.int32), names), confidence)


class _Graph:
    """Some records as nodes, in the order of their fingerprints. The matches and labels are between nodes.

    `records` are among `rows`, in which answers may have divided some of the judge's. `origins` are the judge's own.
    """

    def __init__(
        self, judge: Judge, rows: DistinctRows, records: Ids, origins: Ids, matches: Matches, labels: Labels
    ) -> None:
        self._judge, self._records, self._matches, self._labels = judge, origins, matches, labels
        self._weights, self._fingerprints = rows.weights.take(records), rows.fingerprints.take(records)
        # A duplicate must exceed the default threshold, even at unsure(0.5).
        least = np.where(judge.probabilities >= DUPLICATE_FROM, CERTAIN / 2 + 1, 0)
        self._links = np.maximum(np.round(judge.probabilities * CERTAIN), least)

    def link_up(self) -> Linkage:
        judge, labels, matches = self._judge, self._labels, self._matches
        # A vague record resembles many, so it has less say in a cluster's links than a full one.
        weights = self._weights * np.clip(judge.filled.take(self._records), 1, _FULL).astype(np.float64) ** 2
        linkage = Linkage(weights, self._fingerprints, self._link, self._barred if judge.barred else None)
        together, apart = labels.duplicate, ~labels.duplicate
        linkage.join(labels.left[together], labels.right[together])
        nothing = np.zeros(apart.sum())
        barred = Edges(labels.left[apart], labels.right[apart], nothing - np.inf, nothing, nothing - np.inf)
        pairs = weights.take(matches.left) * weights.take(matches.right)
        edges = Edges(matches.left, matches.right, self._links.take(matches.outcomes) * pairs, pairs, matches.ranks)
        if judge.rules.always:
            linkage.merge(Edges.concatenate([edges[matches.outcomes == judge.place(ALWAYS)], barred]), 0)
        linkage.merge(Edges.concatenate([edges, barred]), judge.rules.cluster_threshold)
        return linkage

    def confidence(self, linkage: Linkage) -> Scores:
        """Each node's mean link to the other rows of its cluster."""
        cluster_of, weights, nodes, matches = linkage.cluster_of(), self._weights, len(self._records), self._matches
        inside = matches[np.flatnonzero(cluster_of.take(matches.left) == cluster_of.take(matches.right))]
        links = self._with_labels(self._links.take(inside.outcomes), inside.left, inside.right)
        itself = inside.left == inside.right
        totals, known = np.zeros(nodes), np.zeros(nodes)
        sides = (inside.left, weights.take(inside.right) - itself), (inside.right, weights.take(inside.left) * ~itself)
        for node, partners in sides:
            totals += np.bincount(node, links * partners, nodes)
            known += np.bincount(node, partners, nodes)
        others = np.bincount(cluster_of, weights, nodes).take(cluster_of) - 1
        means = np.where(known > 0, totals / np.maximum(known, 1), np.nan)
        members = linkage.members()
        if len(partial := ids(np.flatnonzero((known < others) & (members.sizes().take(cluster_of) > 1)))):
            alone = Ragged(np.arange(nodes + 1), np.arange(nodes, dtype=np.int32))
            means[partial] = linkage.mean_links(weights, alone, partial, members, cluster_of[partial])
        return means / CERTAIN

    def _link(self, left: Ids, right: Ids) -> Scores:
        outcomes = self._judge.decide(self._judge.batch(self._records[left], self._records[right]), shortcut=False)
        return self._with_labels(self._links[outcomes], left, right)

    def _barred(self, left: Ids, right: Ids) -> Mask:
        assert self._judge.barred is not None
        return self._judge.batch(self._records[left], self._records[right]).holds(self._judge.barred)

    def _with_labels(self, links: Scores, left: Ids, right: Ids) -> Scores:
        pairs = self._labels.mentions(left, right, len(self._records))
        for answer in (True, False) if len(pairs) else ():
            links[pairs[self._labels.says(answer, left[pairs], right[pairs])]] = CERTAIN * answer
        return links


@kernel
def _renumber(names: Ids, numbers: Ids) -> None:
    count = 0
    for row in range(len(names)):
        if numbers[names[row]] == 0:
            count += 1
            numbers[names[row]] = count
        names[row] = numbers[names[row]] - 1
