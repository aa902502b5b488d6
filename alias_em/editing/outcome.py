"""What some rules finally make of a list: in full where that is quick, and otherwise for a sample of its rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from alias_em.editing.neighbourhood import MOST_ROWS, explore
from alias_em.editing.trial import Reading, Trial
from alias_em.rules.drift import DriftError, check_run
from alias_engine.execution import Run, group, least_wanted
from alias_engine.labels import Labels
from alias_engine.language.rules import RuleSet
from alias_engine.matching.judge import Judge
from alias_engine.matching.search import Matches, Search, find_matches, judge_list
from alias_similarity.runtime.arrays import Array, Ids, ids

_QUICK_RECORDS, _QUICK_PAIRS, _QUICK_MATCHES = 200_000, 5_000_000, 500_000  # up to which a full run is quick
_ENOUGH_ROWS = 1000  # in a sample that is used again
_KEPT = 14  # every notch of the dial, and a few drafts


@dataclass(frozen=True, eq=False)
class Outcome:
    """Some rules' matches and final clusters. Only what it says of the `sampled` rows is sure, if there are any."""

    reading: Reading
    rules: RuleSet
    labels: Labels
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
    if not is_exact and len(records) <= _QUICK_RECORDS and reading.sampler.sample(rules).comparisons <= _QUICK_PAIRS:
        wanted = find_matches(judge, least).matches
        if len(wanted) <= _QUICK_MATCHES:
            return _clustered(reading, rules, labels, wanted, None)
    if looser and (is_exact or len(looser.counted) >= _ENOUGH_ROWS):
        wanted = judge_list(judge, looser.wanted.left, looser.wanted.right, least)
        return _clustered(reading, rules, labels, wanted, looser.sampled)
    order = ids(np.random.default_rng(0).choice(records.row_count, min(MOST_ROWS, records.row_count), replace=False))
    found = explore(judge, least, reading.sampler.indexes(rules), labels, order)
    if not found.is_whole:
        return Outcome(reading, rules, labels, found.matches, None, order[: found.rows])
    return _clustered(reading, rules, labels, found.matches, order[: found.rows])


def _clustered(reading: Reading, rules: RuleSet, labels: Labels, wanted: Matches, sampled: Ids | None) -> Outcome:
    judge = Judge(rules, reading.records)
    matches = judge_list(judge, wanted.left, wanted.right, least_wanted(reading.records)) if rules.never else wanted
    clusters, misfit = group(judge, matches, labels), None
    try:
        check_run(Run(judge, labels, Search(matches, 0, 0), clusters), reading.dataset.title)
    except DriftError as refusal:
        misfit = str(refusal)
    return Outcome(reading, rules, labels, wanted, clusters.of_row, sampled, misfit)
