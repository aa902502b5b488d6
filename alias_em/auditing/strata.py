"""The pairs of rows that an audit draws from, in strata from the most doubtful to the least."""

from dataclasses import dataclass

import numpy as np

from alias_em.learning.neighbours import Neighbourhoods
from alias_engine.execution import Run
from alias_engine.labels import pair_keys
from alias_similarity.fields import ALL
from alias_similarity.runtime.arrays import Array, Ids, Parallel, Ragged, Scores, ids
from alias_similarity.runtime.compiled import in_parallel
from alias_similarity.runtime.hashing import combine, number
from alias_similarity.similarity import call

DRAWN_ROWS = 20_000  # a longer list is searched for missed duplicates from the clusters of this many rows
_SEARCHERS_PER_CLUSTER = 8
_SAMPLED_PAIRS, _FINEST_SHARE = 50_000, 0.001
_NEIGHBOUR_PAIRS, _FEWEST_NEIGHBOURS, _MOST_NEIGHBOURS = 300_000, 25, 300
# Where strata end, as shares of the pairs in clusters. Errors are densest near the rules' boundary.
_TOGETHER_CUTS = (0.01, 0.03, 0.07, 0.15, 0.3, 0.6, np.inf)
_APART_CUTS = (0.005, 0.015, 0.035, 0.075, 0.15, 0.3, 0.6, 1.2, 2.5, 5, 10, 20, 40)
_FEWEST_FOUND = 200  # strata are cut as if at least this many pairs were in clusters
_MOST_READ_BY_LETTERS = 200_000  # records: the n-grams of more take as long as all the rest of an audit
_LIKENESS = [call(name, ALL) for name in ("word_cosine", "ngram_cosine", "word_containment", "evidence")]


@dataclass(frozen=True, eq=False)
class Pairs(Parallel):
    """A weighted sample of pairs of rows."""

    left: Ids
    right: Ids
    weights: Array  # how many pairs of rows each stands for

    def distinct(self) -> Pairs:
        """Each pair once, where it first was, with the lower row first."""
        numbers, firsts = number(combine(pair_keys(self.left, self.right)))
        sides = self.left[firsts], self.right[firsts]
        return Pairs(np.minimum(*sides), np.maximum(*sides), np.bincount(numbers, self.weights))


@dataclass(frozen=True)
class Strata:
    """The pairs that an audit draws from, in strata. Labelled pairs that came out as the user said are left out."""

    found: int  # the pairs of rows that share a cluster
    together: list[Pairs]  # those pairs
    apart: list[Pairs]  # the pairs across two clusters that have rows alike


def stratify(run: Run) -> Strata:
    clusters = _Clusters(run)
    scale = max(clusters.found, _FEWEST_FOUND)

    def cut(pairs: Pairs, cuts: tuple[float, ...], answer: bool) -> list[Pairs]:
        labelled = run.labels.says(answer, clusters.record_of[pairs.left], clusters.record_of[pairs.right])
        pairs = pairs[~labelled].distinct()
        places = np.searchsorted(np.array(cuts) * scale, np.cumsum(pairs.weights) - pairs.weights / 2)
        return [pairs[places == place] for place in np.unique(places) if place < len(cuts)]

    together, apart = clusters.pairs_within(), clusters.pairs_across(scale)
    return Strata(clusters.found, cut(together, _TOGETHER_CUTS, True), cut(apart, _APART_CUTS, False))


class _Clusters:
    """A run's clusters as sets of rows. In a link a cluster is two sets, one from each list, which face each other."""

    def __init__(self, run: Run) -> None:
        self._run, self._random = run, np.random.default_rng(0)
        rows = run.judge.records.rows
        self.record_of, self._linking = rows.record_of_row, rows.sources.is_link
        on_right = rows.sources.source_of(self.record_of)
        self._set_of = 2 * run.clusters.of_row + on_right
        self._members = Ragged.of_owners(self._set_of, ids(np.arange(len(on_right))), 2 * len(on_right))
        self._sizes = self._members.sizes()
        self._partners = self._sizes[self._set_of ^ self._linking] - (not self._linking)
        self.found = int(self._partners.sum()) // 2

    def pairs_within(self) -> Pairs:
        """The pairs of rows that share a cluster, or an even sample of them, the least alike first."""
        before = np.cumsum(self._partners) - self._partners
        drawn = self._random.choice(2 * self.found, min(2 * self.found, _SAMPLED_PAIRS), replace=False)
        left = ids(np.searchsorted(before, drawn, side="right") - 1)
        places = self._members.offsets[self._set_of[left] ^ self._linking] + drawn - before[left]
        if not self._linking:  # step over the row itself
            places += self._members.items[places] >= left
        pairs = Pairs(left, self._members.items[places], np.full(len(left), self.found / max(len(left), 1)))
        return pairs[np.argsort(self._likeness(pairs.left, pairs.right), kind="stable")]

    def pairs_across(self, scale: int) -> Pairs:
        """Random pairs across neighbouring sets, the most alike sets first.

        So a missed duplicate that looks nothing like a row is reached through another of its cluster that does.
        """
        sets, likeness = self._neighbouring_sets()
        sets = sets[np.argsort(-likeness, kind="stable")]
        sets = sets[np.cumsum(sets.weights) - sets.weights < _APART_CUTS[-1] * scale]
        draws = np.ceil(sets.weights / max(_FINEST_SHARE * scale, 1)).clip(max=_SAMPLED_PAIRS).astype(np.int64)
        left, right = (
            self._members.items[self._members.offsets[each] + self._random.integers(self._sizes[each])]
            for each in (np.repeat(sets.left, draws), np.repeat(sets.right, draws))
        )
        return Pairs(left, right, np.repeat(sets.weights / draws, draws))

    def _neighbouring_sets(self) -> tuple[Pairs, Scores]:
        """Pairs of sets, each weighted by its pairs of rows and its chance of being found, and their likeness."""
        shuffled = ids(self._random.permutation(len(self._set_of)))
        chances = 1 - (1 - min(DRAWN_ROWS / max(len(shuffled), 1), 1)) ** self._sizes
        drawn = Ragged.of_owners(self._set_of[shuffled], shuffled, len(self._sizes))
        drawn = drawn.take(np.unique(self._set_of[shuffled[:DRAWN_ROWS]]))
        turns = np.arange(len(drawn.items)) - drawn.offsets[drawn.owners()]
        left, right = self._neighbours(drawn.items[turns < _SEARCHERS_PER_CLUSTER])
        apart = self._set_of[left] >> 1 != self._set_of[right] >> 1
        left, right = left[apart], right[apart]

        own, other = self._set_of[left], self._set_of[right]
        numbers, firsts = number(combine(pair_keys(own, other)))
        scores, likeness = self._likeness(left, right), np.full(len(firsts), -np.inf)
        np.maximum.at(likeness, numbers, scores)
        own, other = own[firsts], other[firsts]
        # A search from either set is taken to find the other.
        chance = 1 - (1 - chances[own]) * (1 - chances[other])
        if self._linking:  # a row that has a partner is less likely to have another
            likeness -= np.sign(self._sizes[own ^ 1]) + np.sign(self._sizes[other ^ 1])
        return Pairs(own, other, self._sizes[own] * self._sizes[other] / chance), likeness

    def _neighbours(self, rows: Ids) -> tuple[Ids, Ids]:
        """Each of these rows with its matches, and with the rows that share most rare words and values with it."""
        judge, matches = self._run.judge, self._run.search.matches
        records, within = judge.records, judge.rules.within
        if (records.values(ALL, distinct=False).codes >= 0).sum() < 2:
            return rows[:0], rows[:0]
        anchors = ids(np.unique(self.record_of[rows]))
        count = int(np.clip(_NEIGHBOUR_PAIRS // len(anchors), _FEWEST_NEIGHBOURS, _MOST_NEIGHBOURS))
        left, right = Neighbourhoods(records, anchors, within).nearest(count, 0, 0)
        left, right = np.r_[matches.left, matches.right, left], np.r_[matches.right, matches.left, right]
        wanted = np.flatnonzero(np.isin(left, anchors))
        if within:
            wanted = wanted[judge.batch(left[wanted], right[wanted]).holds(within)]
        near = Ragged.of_owners(left[wanted], right[wanted], len(records)).take(self.record_of[rows])
        return rows[near.owners()], records.rows.first_rows[near.items]

    def _likeness(self, left: Ids, right: Ids) -> Scores:
        """How alike pairs of rows are: half by the rules, and half by measures of the whole record."""
        judge, left, right = self._run.judge, self.record_of[left], self.record_of[right]
        batch = judge.batch(left, right)
        own = [judge.probabilities[judge.decide(batch, shortcut=False)], judge.ranks(batch, np.arange(len(left)))]
        by_letters = len(judge.records) <= _MOST_READ_BY_LETTERS
        measures = [each for each in _LIKENESS if by_letters or each.similarity.option is None]
        whole = in_parallel(lambda each: judge.records.score(each, left, right), measures)
        return np.asarray(sum(np.mean(list(map(_standard, part)), axis=0) for part in (own, whole)))


def _standard(scores: Scores) -> Scores:
    known = np.isfinite(scores)
    deviation = scores[known].std() if known.any() else 0
    return np.where(known, scores - scores[known].mean(), 0) / deviation if deviation else np.zeros(len(scores))
