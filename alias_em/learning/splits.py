"""The search for thresholds that part likely duplicates from other pairs."""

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
class Passing:
    """What passes each cut of some pairs. Each array is indexed by the fields of a `Cut`, in their order."""

    weights: Array  # 0 for a threshold that a measure does not have
    hits: Array  # the weighted sum of the targets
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

    def try_all(self, pairs: Array) -> Passing:
        """Every cut of the pairs at these positions."""
        sums = np.zeros((2, len(self._bins), MOST_THRESHOLDS + 2))
        _histograms(self._bins, pairs, self._weights, self._weighted_targets, sums)
        below = np.cumsum(sums[:, :, 1:], axis=2)
        above = below[:, :, -1:] - below[:, :, :-1]
        weights, hits = np.stack([above, above + sums[:, :, :1]], axis=1) * self._exists
        return Passing(weights, hits, np.stack([(above[0] > 1e-9) & (below[0, :, :-1] > 1e-9)] * 2))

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
