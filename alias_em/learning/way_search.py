"""A few ways of being a duplicate that imitate the committee. A way is up to three conditions that all hold.

As a tree they are one `if` and its `elif`s, which reads as a list. Every threshold is a round number, being more alike
never counts against a pair, and each condition must earn its place.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from alias_em.learning.imitation import Examples, Total, short
from alias_em.learning.plainness import least_likeness
from alias_em.learning.splits import MOST_THRESHOLDS, Cut, SplitSearch, sign_of
from alias_em.rules.score_sets import steps_of
from alias_engine.language.rules import And, Comparison, Condition, Measure, Or, Sum
from alias_similarity.runtime.arrays import Array, Mask, Scores
from alias_similarity.similarity import Call, call

MOST_PARTS = 3
_PRICE = 0.03  # the share of the errors that a plain, cheap condition must remove
_AGAIN_PRICE = 0.03  # more, for asking about a column twice in one way
_BLANK_PRICE = 0.2  # of that, for adding "or blank"
_HANDFUL, _LEAST_SHARE, _SHARE_IN_TINY_LIST = 5, 0.005, 0.25
_KEPT_IN_MIND = 6
_BEAM = 3
_STEP = 0.05

Cuts = tuple[Cut, ...]  # a way


class WayFinder:
    """Finds ways among some examples, on their calls and on their `total` of points, if there is one.

    `tolerance` is a number of errors that is added to those of any ways, so that a few more or less count for little.
    """

    def __init__(self, examples: Examples, total: Total | None, tolerance: float) -> None:
        self._weights, self._targets, self._tolerance = examples.weights, examples.targets, tolerance
        self._measures: list[Measure] = list(examples.calls)
        scores, handicaps, self._sum = list(examples.scores), examples.handicaps, None
        self._subjects = [*map(examples.subject, examples.calls), frozenset()]
        if total:
            self._sum, handicaps = len(scores), np.append(handicaps, 1)
            self._measures.append(total.measure)
            scores.append(total.scores)
        thresholds = [
            _thresholds(each, row[self._targets > 0.01]) for each, row in zip(self._measures, scores, strict=True)
        ]
        self._search = SplitSearch(self._measures, scores, thresholds, self._targets, self._weights)
        self._prices = _PRICE * (handicaps[:, None] + _BLANK_PRICE * np.arange(2)[:, None, None])
        self._worth = self._weights * (2 * self._targets - 1)  # the errors that covering each pair removes
        self._all = np.arange(len(self._targets))
        self._covers: dict[Cuts, Mask] = {}
        self._duplicates = float(self._weights @ self._targets)
        self.handful = max(min(_HANDFUL, _SHARE_IN_TINY_LIST * self._duplicates), _LEAST_SHARE * self._duplicates)

    def find(self, most: int) -> list[Cuts]:
        """Up to `most` ways, the widest first.

        A sum is in the first way and in no other, where it would catch again what an edit of the first lets go.
        """
        ways: list[Cuts] = []
        while len(ways) < most and self._measures:
            longer = self._polished([*ways, self._new_way(ways)])
            if not longer or self._badness(longer) >= self._badness(ways) - 1e-9:
                break
            ways = longer
        return sorted(ways, key=lambda way: (not self._is_on_sum(way), -self._worth @ self.covers([way])))

    def loosened(self, ways: list[Cuts], least: float) -> Cuts:
        """The first way with its sum's threshold lowered, to reach more than a handful with targets above `least`.

        It is empty if no threshold does.
        """
        *others, cut = sorted(ways[0], key=lambda each: each.measure)
        lower = [(*others, replace(cut, threshold=each)) for each in range(cut.threshold)]
        weights = self._weights * ~self.covers(ways)
        best = max(lower[::-1], key=lambda way: weights * (self._targets - least) @ self.covers([way]), default=())
        reached = weights * self.covers([best])
        return best if best and reached @ self._targets >= max(self.handful, least * reached.sum()) else ()

    def errors(self, ways: Sequence[Cuts]) -> float:
        """The pairs that these ways are expected to get wrong, and the tolerance."""
        return self._duplicates - float(self._worth @ self.covers(ways)) + self._tolerance

    def _is_on_sum(self, way: Cuts) -> bool:
        return any(cut.measure == self._sum for cut in way)

    def covers(self, ways: Sequence[Cuts]) -> Mask:
        """Which examples meet one of the ways."""
        covered = np.zeros(len(self._all), np.bool_)
        for way in ways:
            if way not in self._covers:
                self._covers[way] = np.zeros(len(self._all), np.bool_)
                self._covers[way][self._passing(way, self._all)] = True
            covered |= self._covers[way]
        return covered

    def condition(self, way: Cuts) -> Condition:
        """A way as rules would say it, with any sum first."""
        measures = self._measures
        cuts = sorted(way, key=lambda cut: (isinstance(measures[cut.measure], Call), cut.with_missing, cut.measure))
        parts = tuple(_condition(self._search, cut, measures[cut.measure]) for cut in cuts)
        return parts[0] if len(parts) == 1 else And(parts)

    def _passing(self, way: Cuts, pairs: Array) -> Array:
        for cut in way:
            pairs = pairs[self._search.passes(cut, pairs)]
        return pairs

    def _badness(self, ways: list[Cuts]) -> float:
        if ways and self._sum is not None and sum(map(self._is_on_sum, ways)) != 1:
            return np.inf
        for place, way in enumerate(ways):
            own = self.covers([way]) & ~self.covers(ways[:place] + ways[place + 1 :])
            if not way or self._weights @ own < self.handful:
                return np.inf
        price = sum(self._prices[cut.with_missing, cut.measure, 0] for way in ways for cut in way)
        price += _AGAIN_PRICE * sum(len(way) - len({self._subjects[cut.measure] for cut in way}) for way in ways)
        price += _PRICE * (length_of(ways) - sum(map(len, ways)))
        if not ways:  # joining nothing is the last resort, however dear a way is
            return float(np.finfo(float).max)
        return float(np.log(errors) + price) if (errors := self.errors(ways)) < self.errors([]) else np.inf

    def _new_way(self, others: list[Cuts]) -> Cuts:
        """A beam search. It is led by precision times recall, as the first conditions of a way may gain nothing yet."""
        pairs = np.flatnonzero(~self.covers(others))
        beam: list[Cuts] = [()]
        found: list[Cuts] = []
        for _ in range(MOST_PARTS):
            longer: dict[Cuts, float] = {}
            for stem in beam:
                weights, hits = self._sums(stem, others, pairs)
                promise = np.log(np.maximum(hits, 1e-9) ** 2 / np.maximum(weights, 1e-9)) - self._prices
                promise[weights <= 0] = -np.inf
                for cut, value in itertools.islice(_best_cuts(promise), _BEAM):
                    longer[tuple(sorted((*stem, cut)))] = value
            beam = sorted(longer, key=lambda way: -longer[way])[:_BEAM]
            found += beam
        improved = [self._improved(way, others) for way in found]
        return min(improved, key=lambda way: self._badness([*others, way]), default=())

    def _polished(self, ways: list[Cuts]) -> list[Cuts]:
        """Revise each way in the light of the others, and drop any that they have made needless."""
        while True:
            before = list(ways)
            for place in range(len(ways)):
                ways[place] = self._improved(ways[place], ways[:place] + ways[place + 1 :])
            ways = min([ways, *(ways[:place] + ways[place + 1 :] for place in range(len(ways)))], key=self._badness)
            if not ways or not self._badness(ways) < self._badness(before) - 1e-9:
                return ways

    def _improved(self, way: Cuts, others: list[Cuts]) -> Cuts:
        """The way with a condition changed, added or dropped, for as long as that helps."""
        pairs, errors = np.flatnonzero(~self.covers(others)), self.errors(others)
        while True:
            shorter = [way[:place] + way[place + 1 :] for place in range(len(way))]
            tried = [way, *filter(None, shorter)]
            for stem in shorter + [way] * (len(way) < MOST_PARTS):
                weights, hits = self._sums(stem, others, pairs)
                value = -np.log(np.maximum(errors - 2 * hits + weights, 1e-9)) - self._prices
                value[weights < self.handful] = -np.inf
                tried += [tuple(sorted((*stem, cut))) for cut, _ in itertools.islice(_best_cuts(value), 1)]
            if (better := min(tried, key=lambda each: self._badness([*others, each]))) == way:
                return way
            way = better

    def _sums(self, stem: Cuts, others: list[Cuts], pairs: Array) -> tuple[Array, Array]:
        """For every further cut, the weight and the duplicates that pass it. Both are 0 for a cut of no use."""
        passing = self._search.try_all(self._passing(stem, pairs))
        usable = passing.parts_scores
        usable[:, [cut.measure for cut in stem]] = False
        if self._sum is not None:
            usable[:, self._sum] &= not any(map(self._is_on_sum, others))
            usable[:, : self._sum] &= any(map(self._is_on_sum, [stem, *others]))
        return passing.weights * usable, passing.hits * usable


def length_of(ways: Sequence[Cuts]) -> int:
    """The number of conditions. Those beyond the few that a reader can keep in mind count three times."""
    count = sum(map(len, ways))
    return count + 2 * max(count - _KEPT_IN_MIND, 0)


def _best_cuts(values: Array) -> Iterator[tuple[Cut, float]]:
    """The best cut of each measure, best first. Of thresholds that tie, the middle one leaves the most margin."""
    tops = values.max(axis=(0, 2))
    for measure in np.argsort(-tops, kind="stable"):
        if tops[measure] > -np.inf:
            ties = np.argwhere(values[:, measure] >= tops[measure] - 1e-4)
            with_missing, threshold = ties[len(ties) // 2]
            yield Cut(int(with_missing), int(measure), int(threshold)), float(tops[measure])


def _thresholds(measure: Measure, scores: Array) -> Scores:
    """Round numbers in and around the `scores` of likely duplicates, times the measure's sign."""
    if isinstance(measure, Call) and measure.similarity.yes_no:
        return np.ones(1)
    scores = sign_of(measure) * scores[~np.isnan(scores)].astype(np.float64)
    if not len(scores):
        return np.empty(0)
    if isinstance(measure, Sum):
        # Down past the duplicates, so that the threshold can lie in the middle of a gap below them.
        lowest = np.floor(min(np.quantile(scores, 0.002), scores.max() + 1 - MOST_THRESHOLDS))
        return np.arange(lowest, scores.max() + 1)[:MOST_THRESHOLDS]
    if measure.similarity.ratio:
        cuts = np.array(steps_of(measure) or np.round(np.arange(0, 1.001, _STEP), 2))
        return np.asarray(cuts[cuts >= least_likeness(measure)])
    if measure.similarity.name in ("rarity", "rarest_word"):
        return np.array([7.0, 10.0, 13.0, 17.0])  # bits: about 1 in 100, 1,000, 10,000 and 100,000
    found = np.quantile(scores, np.linspace(0, 1, MOST_THRESHOLDS), method="nearest")
    return np.unique([short(each, 1) for each in found])


def _condition(search: SplitSearch, cut: Cut, measure: Measure) -> Condition:
    """A cut's condition, with `or missing(...)` in place of a negation where the two mean the same."""
    plain = search.condition(replace(cut, with_missing=0))
    if isinstance(measure, Sum) or not cut.with_missing:
        return plain
    if (
        measure.similarity.total
        and measure.is_straight
        and (len(measure.fields) == 1 or measure.similarity.needs_equal)
    ):
        return Or((plain, Comparison(call("missing", *measure.fields))))
    return search.condition(cut)
