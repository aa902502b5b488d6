"""One run of a rules file over a list: matches first, then clusters or partners."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alias_engine.clustering.assignment import WEAKEST_ASSIGNED, assign
from alias_engine.clustering.clusters import Clusters, cluster
from alias_engine.coverage import check_coverage, connected_by
from alias_engine.labels import Labels
from alias_engine.language.rules import DUPLICATE_FROM, RuleSet
from alias_engine.matching.judge import ALWAYS, Judge
from alias_engine.matching.reranking import PairScorer, find_reranked
from alias_engine.matching.search import Matches, Search, find_matches
from alias_engine.progress import SILENT, Reporter
from alias_similarity.records.records import Records
from alias_similarity.runtime.arrays import Array, Ids, Mask
from alias_similarity.runtime.compiled import meanwhile


@dataclass(frozen=True, eq=False)
class Run:
    """The outcome of running rules: the matches, the answers that bound them, and the clusters."""

    judge: Judge
    labels: Labels
    search: Search
    clusters: Clusters

    @cached_property
    def duplicates(self) -> Matches:
        matches = self.search.matches
        return matches[np.flatnonzero(self.judge.probabilities[matches.outcomes] >= DUPLICATE_FROM)]

    def together(self, left: Ids, right: Ids) -> Mask:
        cluster_of = self.clusters.of_row[self.judge.records.rows.first_rows]
        return np.asarray(cluster_of[left] == cluster_of[right])

    @property
    def labelled_rows(self) -> Array:
        """The two rows of each label."""
        labels, first_rows = self.labels, self.judge.records.rows.first_rows
        return first_rows[np.stack([labels.left, labels.right], axis=1)] if labels.rows is None else labels.rows

    def broken_labels(self) -> Mask:
        """The labels that could not be kept, as they contradict others."""
        left, right = self.clusters.of_row[self.labelled_rows].T
        return np.asarray((left == right) != self.labels.duplicate)

    def overruled(self) -> dict[str, int]:
        """For each way in which a verdict lost to something that takes precedence, in words, how many pairs did."""
        judge, labels = self.judge, self.labels
        always = self.duplicates[np.flatnonzero(self.duplicates.outcomes == judge.place(ALWAYS))]
        by_rules = judge.probabilities[judge.decide(judge.batch(labels.left, labels.right))] >= DUPLICATE_FROM
        kept = ~self.broken_labels()
        counts = {
            "Pairs in which your answer overrules the rules": int(np.sum(kept & (by_rules != labels.duplicate))),
            "Pairs in which `never` overrules another rule": self.search.overruled,
            "`always` pairs kept apart by an answer, `never` or a partner": int(
                np.sum(~self.together(always.left, always.right))
            ),
        }
        return {what: count for what, count in counts.items() if count}


def least_wanted(records: Records) -> float:
    """The probability from which a run needs a pair."""
    return WEAKEST_ASSIGNED if records.rows.sources.is_link else DUPLICATE_FROM


def run(
    rules: RuleSet,
    records: Records,
    labels: Labels,
    brute_force: bool = False,
    reporter: Reporter = SILENT,
    scorer: PairScorer | None = None,
) -> Run:
    """Match the records and cluster them, or in a link assign partners. A `scorer` decides the unsure leaves' pairs."""
    plain, least = Judge(rules, records), least_wanted(records)
    if scorer:
        judge, search = find_reranked(plain, least, scorer, brute_force, reporter)
    else:
        judge, search = plain, find_matches(plain, least, brute_force, reporter)
    connected = connected_by(lambda: search.matches, len(records))
    with reporter.step("Clustering"):
        clusters = meanwhile(
            lambda: group(judge, search.matches, labels),
            lambda: None if brute_force else check_coverage(plain, len(search.matches), connected),
        )
    return Run(judge, labels, search, clusters)


def group(judge: Judge, matches: Matches, labels: Labels) -> Clusters:
    """The clusters that some matches and answers make, or in a link the partners."""
    if not judge.records.rows.sources.is_link:
        return cluster(judge, matches, labels)
    return assign(judge, matches, labels, many_to_one=judge.rules.link == "many-to-one")
