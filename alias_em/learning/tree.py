"""One short tree that imitates the committee, grown best split first.

It is not scikit-learn's, as three things must hold here: every threshold is a short decimal, the more alike side of
a split is the likelier, and a dear function must earn its cost.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alias_em.learning.weighted_sum import short
from alias_engine.language.rules import Comparison, Condition, Leaf, Measure, Node, Not, Or, Split, Sum, Verdict
from alias_similarity.functions import BUILT_INS
from alias_similarity.runtime.arrays import Array, Scores
from alias_similarity.runtime.compiled import kernel
from alias_similarity.similarity import Call

MOST_LEAVES = 16
SURE_DUPLICATE, SURE_DISTINCT = 0.8, 0.1
_MOST_THRESHOLDS, _SAMPLE_PAIRS = 62, 4000
_LEAST_GAIN = 0.0003  # of the error of a tree with one leaf
_LEAST_PAIRS = 1.5  # a split that puts fewer right is not worth reading, unless the list is tiny


@dataclass
class _Branch:
    pairs: Array
    gain: float = 0.0
    cut: tuple[int, int, bool] = (0, 0, False)  # a measure's row, the first bin that passes, and whether missing does
    children: "tuple[_Branch, _Branch] | None" = None


def leaf_for(probability: float) -> Leaf:
    probability = round(float(probability), 2)
    verdict: Verdict = (
        "duplicate" if probability >= SURE_DUPLICATE else "unsure" if probability >= SURE_DISTINCT else "distinct"
    )
    return Leaf(verdict, probability)


def fit_tree(measures: Sequence[Measure], scores: Array, targets: Scores, weights: Scores, handicaps: Scores) -> Node:
    """`scores` has one row per measure. A split's gain is divided by its measure's handicap."""
    signs = [-1 if isinstance(each, Call) and each.similarity.distance else 1 for each in measures]
    telling = _telling_pairs(targets)
    thresholds = [_thresholds(sign * row[telling]) for sign, row in zip(signs, scores, strict=True)]
    bins = np.zeros(scores.shape, np.uint8)  # 0 is missing
    for row, (sign, cuts) in enumerate(zip(signs, thresholds, strict=True)):
        passed = np.searchsorted(cuts.astype(np.float32), sign * scores[row], side="right")
        bins[row] = np.where(np.isnan(scores[row]), 0, passed + 1)

    def branch(pairs: Array) -> _Branch:
        sums = np.zeros((2, len(bins), _MOST_THRESHOLDS + 2))
        _histograms(bins, pairs, weights, targets * weights, sums)
        gains = _gains(sums) / handicaps[:, None]
        with_missing, row, cut = np.unravel_index(np.argmax(gains), gains.shape)
        return _Branch(pairs, gains[with_missing, row, cut], (int(row), int(cut) + 2, bool(with_missing)))

    mean = np.average(targets, weights=weights)
    error = float(weights @ (targets - mean) ** 2)
    least_gain = max(_LEAST_GAIN * error, min(_LEAST_PAIRS, error / 100), 1e-9)
    tips = [root := branch(np.arange(len(targets)))]
    while len(tips) < MOST_LEAVES and (best := max(tips, key=lambda tip: tip.gain)).gain > least_gain:
        row, first_bin, with_missing = best.cut
        reached = bins[row, best.pairs]
        yes = (reached >= first_bin) | (with_missing & (reached == 0))
        best.children = branch(best.pairs[yes]), branch(best.pairs[~yes])
        tips = [*(tip for tip in tips if tip is not best), *best.children]

    def node(branch: _Branch) -> Node:
        whole = leaf_for(np.average(targets[branch.pairs], weights=weights[branch.pairs]))
        if branch.children is None:
            return whole
        yes, no = map(node, branch.children)
        if isinstance(yes, Leaf) and isinstance(no, Leaf) and _same_verdict(yes, no):
            return whole
        row, first_bin, with_missing = branch.cut
        return Split(_condition(measures[row], signs[row], thresholds[row][first_bin - 2], with_missing), yes, no)

    return node(root)


def _same_verdict(first: Leaf, second: Leaf) -> bool:
    return first.verdict == second.verdict and (first.probability >= 0.5) == (second.probability >= 0.5)


def _telling_pairs(targets: Scores) -> Array:
    """A sample with repeats: half of doubtful pairs, a quarter of duplicates however rare, and a quarter of any."""
    parts = [targets * (1 - targets), targets, np.ones(len(targets))]
    chances = sum(share * part / max(part.sum(), 1e-9) for share, part in zip((2, 1, 1), parts, strict=True))
    running = np.cumsum(chances)
    return np.searchsorted(running, np.linspace(0, running[-1], _SAMPLE_PAIRS, endpoint=False), side="right")


def _thresholds(scores: Array) -> Scores:
    """Short decimals that divide the scores evenly."""
    scores = np.sort(scores[~np.isnan(scores)])
    if not len(scores) or scores[0] == scores[-1]:
        return np.empty(0)
    points = scores[np.linspace(0, len(scores) - 1, _MOST_THRESHOLDS).astype(int)]
    decimals = 2 if scores[-1] - scores[0] <= 2 else 1
    cuts = np.unique(
        [short(np.floor(float(point) * 10**decimals + 1e-4) / 10**decimals, 3) for point in np.unique(points)]
    )
    return np.asarray(cuts[cuts > scores[0]])


def _gains(sums: Array) -> Array:
    """The fall in squared error for each way to send missing, each measure and each threshold."""
    whole = sums.sum(axis=2, keepdims=True)
    above = whole - np.cumsum(sums, axis=2)[:, :, 1:-1]
    yes = np.stack([above, above + sums[:, :, :1]], axis=1)
    no = whole[:, None] - yes
    least = 1e-9 * whole[0].max()
    gap = yes[1] / np.maximum(yes[0], least) - no[1] / np.maximum(no[0], least)
    gains = np.where(
        (gap > 0) & (above[0] > least) & (no[0] - sums[0, :, :1] * [[[1]], [[0]]] > least),
        gap**2 * yes[0] * no[0] / whole[0],
        0,
    )
    gains[1] *= 0.98  # the plainer reading wins a tie
    return gains


def _condition(measure: Measure, sign: int, cut: float, with_missing: bool) -> Condition:
    threshold = sign * float(cut) + 0.0
    if isinstance(measure, Sum) or not with_missing:
        return Comparison(measure, ">=" if sign > 0 else "<=", threshold)
    if measure.similarity.total and measure.is_straight:
        return Or((_condition(measure, sign, cut, False), Comparison(Call(BUILT_INS["missing"], measure.fields))))
    return Not(Comparison(measure, "<" if sign > 0 else ">", threshold))


@kernel
def _histograms(bins: Array, pairs: Array, weights: Scores, weighted_targets: Scores, sums: Array) -> None:
    for row in range(len(bins)):
        for pair in pairs:
            sums[0, row, bins[row, pair]] += weights[pair]
            sums[1, row, bins[row, pair]] += weighted_targets[pair]
