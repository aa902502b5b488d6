"""The search for thresholds that part likely duplicates from other pairs, by the fall in squared error."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alias_em.rules.wording import is_distance
from alias_engine.language.rules import Comparison, Condition, Measure, Not
from alias_similarity.runtime.arrays import Array, Mask, Scores
from alias_similarity.runtime.compiled import kernel

MOST_THRESHOLDS = 62


def sign_of(measure: Measure) -> int:
    """The factor that makes a measure's scores rise with likeness."""
    return -1 if is_distance(measure) else 1


@dataclass(frozen=True, order=True)
class Cut:
    """One split: which measure, which of its thresholds, and whether a pair without a score passes."""

    with_missing: int  # 0 or 1
    measure: int
    threshold: int


@dataclass(frozen=True)
class Tried:
    """How every split of some pairs does. Each array is indexed by the fields of a `Cut`, in their order."""

    gains: Array  # 0 unless the pairs that pass are the likelier
    yes_means: Array  # the mean target of the pairs that pass
    no_means: Array
    parts_scores: Mask  # whether pairs that have a score fall on both sides


class SplitSearch:
    """Scores sorted into bins once, so that every split of any of the pairs can be tried in one pass.

    `scores` has a row for each measure. So has `thresholds`: at most `MOST_THRESHOLDS`, ascending, and for the scores
    times their `sign_of`. `targets` are the pairs' probabilities.
    """

    def __init__(
        self,
        measures: Sequence[Measure],
        scores: Sequence[Array] | Array,
        thresholds: Sequence[Scores],
        targets: Scores,
        weights: Scores,
    ) -> None:
        self._measures, self._thresholds = measures, thresholds
        self._weights, self._weighted_targets = weights, targets * weights
        self._exists = np.arange(MOST_THRESHOLDS) < np.array([len(cuts) for cuts in thresholds])[:, None]
        self._bins = np.zeros((len(measures), len(targets)), np.uint8)  # 0 is missing, and 1 passes no threshold
        for row, (measure, own, cuts) in enumerate(zip(measures, scores, thresholds, strict=True)):
            passed = np.searchsorted(cuts.astype(own.dtype), sign_of(measure) * own, side="right")
            self._bins[row] = np.where(np.isnan(own), 0, passed + 1)

    def sums(self, pairs: Array) -> tuple[Array, Array, Mask]:
        """For every cut of the pairs at these positions: the weight that passes, its sum of targets, and whether
        some pairs that have a score pass it and some fail. Each is indexed by the fields of a `Cut`.
        """
        sums = np.zeros((2, len(self._bins), MOST_THRESHOLDS + 2))
        _histograms(self._bins, pairs, self._weights, self._weighted_targets, sums)
        below = np.cumsum(sums[:, :, 1:], axis=2)
        above = below[:, :, -1:] - below[:, :, :-1]
        weights, hits = np.stack([above, above + sums[:, :, :1]], axis=1)
        return weights, hits, np.stack([self._exists & (above[0] > 1e-9) & (below[0, :, :-1] > 1e-9)] * 2)

    def try_all(self, pairs: Array) -> Tried:
        """Every split of the pairs at these positions."""
        sums = np.zeros((2, len(self._bins), MOST_THRESHOLDS + 2))
        _histograms(self._bins, pairs, self._weights, self._weighted_targets, sums)
        whole, missing = sums.sum(axis=2, keepdims=True), sums[:, :, :1]
        above = whole - np.cumsum(sums, axis=2)[:, :, 1:-1]
        yes = np.stack([above, above + missing], axis=1)
        no = whole[:, None] - yes
        least = 1e-9 * whole[0].max()
        yes_means, no_means = yes[1] / np.maximum(yes[0], least), no[1] / np.maximum(no[0], least)
        gap = yes_means - no_means
        gains = np.where(self._exists & (gap > 0) & (no[0] > least), gap**2 * yes[0] * no[0] / whole[0], 0)
        return Tried(gains, yes_means, no_means, (above[0] > least) & (no[0] - missing[0] * [[[1]], [[0]]] > least))

    def passes(self, cut: Cut, pairs: Array) -> Mask:
        """Which of the pairs at these positions meet the cut's condition."""
        bins = self._bins[cut.measure, pairs]
        return np.asarray((bins >= cut.threshold + 2) | (bool(cut.with_missing) & (bins == 0)))

    def condition(self, cut: Cut) -> Condition:
        """The cut as rules would say it."""
        measure = self._measures[cut.measure]
        sign = sign_of(measure)
        threshold = sign * float(self._thresholds[cut.measure][cut.threshold]) + 0.0
        if cut.with_missing:
            return Not(Comparison(measure, "<" if sign > 0 else ">", threshold))
        return Comparison(measure, ">=" if sign > 0 else "<=", threshold)


@kernel
def _histograms(bins: Array, pairs: Array, weights: Scores, weighted_targets: Scores, sums: Array) -> None:
    for row in range(len(bins)):
        for pair in pairs:
            sums[0, row, bins[row, pair]] += weights[pair]
            sums[1, row, bins[row, pair]] += weighted_targets[pair]
