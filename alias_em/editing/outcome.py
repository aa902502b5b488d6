"""What some rules finally make of a list: in full where that is quick, and otherwise for a sample of its rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from alias_em.editing.neighbourhood import MOST_MATCHES, MOST_ROWS, explore
from alias_em.editing.trial import Reading, Trial
from alias_em.rules.drift import DriftError, check_run
from alias_engine.execution import Run, group, least_wanted
from alias_engine.labels import Labels
from alias_engine.language.rules import Or, RuleSet
from alias_engine.matching.batch import Batch
from alias_engine.matching.judge import Judge
from alias_engine.matching.search import Matches, Search, find_matches, judge_list
from alias_similarity.runtime.arrays import Array, Ids, Mask, ids

_QUICK_COMPARISONS, _COMPARISONS_PER_RECORD = 5_000_000, 50  # a full run that is quick; the cost of indexing
_PAIRS_TRIED, _MOST_UNEXPLORED = 10_000, 0.05
_ENOUGH_ROWS = 500  # in a sample that is used again
_KEPT = 14  # every notch of the dial, and a few drafts


@dataclass(frozen=True, eq=False)
class Outcome:
    """Some rules' matches and final clusters. Only what it says of the `sampled` rows is sure, if there are any."""

    reading: Reading
    rules: RuleSet
    labels: Labels
    matches: Matches
    wanted: Matches  # the matches there would be without `never`
    cluster_of: Ids | None  # by row; None if the sampled rows match too many others to be clustered quickly
    sampled: Ids | None  # the first rows of one random order, which all outcomes on a list share
    misfit: str | None = None  # why `apply` would say that the list does not fit the rules

    @cached_property
    def judge(self) -> Judge:
        return Judge(self.rules, self.reading.records)

    @property
    def rows(self) -> int:
        return self.reading.records.row_count

    @property
    def counted(self) -> Ids:
        """The rows that stand for the list."""
        return ids(np.arange(self.rows)) if self.sampled is None else self.sampled

    @property
    def answered_rows(self) -> Array:
        """The two rows of each of the `labels`."""
        assert self.labels.rows is not None
        return self.labels.rows


def counted_by_both(first: Outcome, second: Outcome) -> Ids:
    """The rows of which both outcomes are sure."""
    return min(first.counted, second.counted, key=len)


def without_never(judge: Judge) -> Judge:
    """A judge with the same outcomes, which lets through the pairs that `never` stops."""
    return Judge(replace(judge.rules, never=()), judge.records)


class Outcomes:
    """Works out the outcomes of rules on a trial's list, and keeps the last few."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._kept: list[Outcome] = []

    def exact(self, rules: RuleSet) -> Outcome:
        """The outcome for every row, however long it takes."""
        reading = self._trial.reading(rules)
        search = find_matches(without_never(Judge(rules, reading.records)), least_wanted(reading.records))
        return _clustered(reading, rules, self._trial.labels(reading), search.matches, None)

    def quick(self, rules: RuleSet, looser: Outcome | None = None) -> Outcome:
        """The outcome, from a sample if need be. It is sooner found from that of rules that match all that these do."""
        reading = self._trial.reading(rules)
        labels = self._trial.labels(reading)
        kept = [each for each in self._kept if each.labels is labels]  # so the reading is the same too
        if found := next((each for each in kept if each.rules == rules), None):
            outcome = replace(found, rules=rules)  # whose leaves may be on other lines
        else:
            outcome = _quickly(reading, rules, labels, looser)
        self._kept = [*(each for each in kept if each is not found), outcome][-_KEPT:]
        return outcome


def _quickly(reading: Reading, rules: RuleSet, labels: Labels, looser: Outcome | None) -> Outcome:
    records, judge = reading.records, without_never(Judge(rules, reading.records))
    least, is_exact = least_wanted(records), looser is not None and looser.sampled is None
    if not is_exact and _is_quick(reading, judge):
        return _clustered(reading, rules, labels, find_matches(judge, least).matches, None)
    if looser and (is_exact or len(looser.counted) >= _ENOUGH_ROWS):
        wanted = judge_list(judge, looser.wanted.left, looser.wanted.right, least)
        return _clustered(reading, rules, labels, wanted, looser.sampled)
    order = ids(np.random.default_rng(0).choice(records.row_count, min(MOST_ROWS, records.row_count), replace=False))
    found = explore(judge, least, reading.sampler.indexes(rules), labels, order)
    if found.can_be_clustered:
        outcome = _clustered(reading, rules, labels, found.matches, order[: found.rows])
        if not _is_cut_short(outcome, found.unexplored):
            return outcome
    return Outcome(
        reading, rules, labels, _allowed(reading, rules, found.matches), found.matches, None, order[: found.rows]
    )


def _is_quick(reading: Reading, judge: Judge) -> bool:
    """Whether a full run would keep no one waiting, to judge by a sample of its pairs."""
    if (spare := _QUICK_COMPARISONS - _COMPARISONS_PER_RECORD * len(judge.records)) < 0:
        return False
    sample = reading.sampler.sample(judge.rules)
    every = len(sample.weights) // _PAIRS_TRIED + 1
    left, right, weights = ids(sample.batch.left[::every]), ids(sample.batch.right[::every]), sample.weights[::every]
    matched = judge.probabilities[judge.decide(judge.batch(left, right))] >= least_wanted(judge.records)
    copies = judge.records.rows.weights.astype(np.float64)  # which are matched as one record
    matches = every * (weights / copies[left] / copies[right])[matched].sum()
    return bool(sample.comparisons <= spare and matches <= MOST_MATCHES)


def _is_cut_short(outcome: Outcome, unexplored: Mask) -> bool:
    """Whether the sampled rows' clusters reach so far into the `unexplored` records that their sizes are unknown."""
    assert outcome.cluster_of is not None
    cluster_of, beyond = outcome.cluster_of, unexplored[outcome.reading.records.rows.record_of_row]
    own = cluster_of[outcome.counted]
    return bool(np.bincount(cluster_of, beyond)[own].sum() > _MOST_UNEXPLORED * np.bincount(cluster_of)[own].sum())


def _clustered(reading: Reading, rules: RuleSet, labels: Labels, wanted: Matches, sampled: Ids | None) -> Outcome:
    judge, matches = Judge(rules, reading.records), _allowed(reading, rules, wanted)
    clusters, misfit = group(judge, matches, labels), None
    try:
        check_run(Run(judge, labels, Search(matches, 0, 0), clusters), reading.dataset.title)
    except DriftError as refusal:
        misfit = str(refusal)
    return Outcome(reading, rules, labels, matches, wanted, clusters.of_row, sampled, misfit)


def _allowed(reading: Reading, rules: RuleSet, wanted: Matches) -> Matches:
    """The matches that `never` does not stop."""
    if not rules.never:
        return wanted
    return wanted[~Batch(reading.records, wanted.left, wanted.right).holds(Or(rules.never))]
