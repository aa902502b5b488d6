"""From matched pairs to clusters of rows in one list, with labels, `never` and `always` in force."""

from dataclasses import dataclass, replace

import numpy as np

from alias_engine.judge import ALWAYS, Judge
from alias_engine.labels import Labels
from alias_engine.linkage import CERTAIN, Edges, Linkage
from alias_engine.matching import Matches
from alias_engine.rules import DUPLICATE_FROM
from alias_similarity.arrays import Array, Ids, Mask, Ragged, Scores, ids
from alias_similarity.hashing import combine, number


@dataclass(frozen=True, eq=False)
class Clusters:
    of_row: Ids  # numbered from 0, in the order of their first rows
    confidence: Scores  # NaN for a row alone

    @classmethod
    def named(cls, names: Array, confidence: Scores) -> "Clusters":
        """Rows with the same name, a whole number, are one cluster."""
        return cls(number(combine(names))[0], np.round(confidence, 4))


def cluster(judge: Judge, matches: Matches, labels: Labels) -> Clusters:
    rows = judge.records.rows
    graph = _Graph(judge, matches, labels)
    linkage = graph.link_up()
    names, confidence = np.arange(len(judge.records)), np.full(len(judge.records), np.nan)
    names[graph.records] = graph.records[linkage.cluster_of()]
    confidence[graph.records] = graph.confidence(linkage)
    names, confidence = names[rows.record_of_row], confidence[rows.record_of_row]
    # Copies of a record that matches nothing, not even itself, stand alone. So do copies that `never` parts.
    alone = np.isnan(confidence)
    if judge.barred is not None:
        copied = ids(np.flatnonzero(rows.weights > 1))
        parted = np.isin(rows.record_of_row, copied[judge.batch(copied, copied).holds(judge.barred)])
        parted[rows.first_rows] = False
        alone |= parted
    names = np.where(alone, -1 - np.arange(len(names)), names)
    return Clusters.named(names, np.where(alone, np.nan, confidence))


class _Graph:
    """The records that have a link or a label, as nodes in an order that depends on their content alone."""

    def __init__(self, judge: Judge, matches: Matches, labels: Labels) -> None:
        self._judge, rows = judge, judge.records.rows
        involved = np.zeros(len(judge.records), np.bool_)
        for ends in (matches.left, matches.right, labels.left, labels.right):
            involved[ends] = True
        records = np.flatnonzero(involved)
        self.records = ids(records[np.argsort(rows.fingerprints[records])])
        node_of = np.zeros(len(involved), np.int32)
        node_of[self.records] = np.arange(len(records))
        self._weights = rows.weights[self.records]
        self._labels = Labels(node_of[labels.left], node_of[labels.right], labels.duplicate)
        self._matches = replace(matches, left=node_of[matches.left], right=node_of[matches.right])
        self._links = np.round(judge.probabilities * CERTAIN)
        # A duplicate must exceed the default threshold, even at unsure(0.5).
        self._links[judge.probabilities >= DUPLICATE_FROM] = np.maximum(self._links, CERTAIN / 2 + 1)[
            judge.probabilities >= DUPLICATE_FROM
        ]

    def link_up(self) -> Linkage:
        judge, labels, matches = self._judge, self._labels, self._matches
        fingerprints = judge.records.rows.fingerprints[self.records]
        linkage = Linkage(self._weights, fingerprints, self._link, self._barred if judge.barred else None)
        together, apart = labels.duplicate, ~labels.duplicate
        linkage.join(labels.left[together], labels.right[together])
        nothing = np.zeros(apart.sum())
        barred = Edges(labels.left[apart], labels.right[apart], nothing - np.inf, nothing, nothing - np.inf)
        pairs = self._weights[matches.left].astype(np.float64) * self._weights[matches.right]
        edges = Edges(matches.left, matches.right, self._links[matches.outcomes] * pairs, pairs, matches.ranks)
        if judge.rules.always:
            linkage.merge(Edges.concatenate([edges[matches.outcomes == judge.place(ALWAYS)], barred]), 0)
        linkage.merge(Edges.concatenate([edges, barred]), judge.rules.cluster_threshold)
        return linkage

    def confidence(self, linkage: Linkage) -> Scores:
        """Each node's mean link to the other rows of its cluster."""
        cluster_of, weights, nodes = linkage.cluster_of(), self._weights, len(self.records)
        inside = self._matches[np.flatnonzero(cluster_of[self._matches.left] == cluster_of[self._matches.right])]
        links = self._with_labels(self._links[inside.outcomes], inside.left, inside.right)
        itself = inside.left == inside.right
        totals, known = np.zeros(nodes), np.zeros(nodes)
        for node, partners in (
            (inside.left, weights[inside.right] - itself),
            (inside.right, weights[inside.left] * ~itself),
        ):
            totals += np.bincount(node, links * partners, nodes)
            known += np.bincount(node, partners, nodes)
        others = np.bincount(cluster_of, weights, nodes)[cluster_of] - 1
        means = np.where(known > 0, totals / np.maximum(known, 1), np.nan)
        members = linkage.members()
        if len(partial := ids(np.flatnonzero((known < others) & (members.sizes()[cluster_of] > 1)))):
            alone = Ragged(np.arange(nodes + 1), np.arange(nodes, dtype=np.int32))
            means[partial] = linkage.mean_links(alone, partial, members, cluster_of[partial])
        return means / CERTAIN

    def _link(self, left: Ids, right: Ids) -> Scores:
        outcomes = self._judge.decide(self._judge.batch(self.records[left], self.records[right]), shortcut=False)
        return self._with_labels(self._links[outcomes], left, right)

    def _barred(self, left: Ids, right: Ids) -> Mask:
        assert self._judge.barred is not None
        return self._judge.batch(self.records[left], self.records[right]).holds(self._judge.barred)

    def _with_labels(self, links: Scores, left: Ids, right: Ids) -> Scores:
        pairs = self._labels.mentions(left, right, len(self.records))
        for answer in (True, False):
            links[pairs[self._labels.says(answer, left[pairs], right[pairs])]] = CERTAIN * answer
        return links
