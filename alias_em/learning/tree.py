"""One short tree that imitates the committee, grown best split first.

It is not scikit-learn's, as three things must hold here: every threshold is a short decimal, the more alike side of
a split is the likelier, and an expensive function must earn its cost.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from alias_em.learning.splits import MOST_THRESHOLDS, Cut, SplitSearch, sign_of
from alias_em.learning.weighted_sum import short
from alias_engine.language.rules import Comparison, Condition, Leaf, Measure, Node, Or, Split, Sum, Verdict
from alias_similarity.functions import BUILT_INS
from alias_similarity.runtime.arrays import Array, Scores
from alias_similarity.similarity import Call

MOST_LEAVES = 16
SURE_DUPLICATE, SURE_DISTINCT = 0.8, 0.1
_SAMPLE_PAIRS = 4000
_LEAST_GAIN = 0.0003  # of the error of a tree with one leaf
_LEAST_PAIRS = 1.5  # a split that puts fewer right is not worth reading, unless the list is tiny


@dataclass
class _Branch:
    pairs: Array
    gain: float
    cut: Cut
    children: "tuple[_Branch, _Branch] | None" = None


def leaf_for(probability: float) -> Leaf:
    """The leaf, `duplicate`, `unsure` or `distinct`, for pairs with this probability."""
    probability = round(float(probability), 2)
    verdict: Verdict = (
        "duplicate" if probability >= SURE_DUPLICATE else "unsure" if probability >= SURE_DISTINCT else "distinct"
    )
    return Leaf(verdict, probability)


def fit_tree(measures: Sequence[Measure], scores: Array, targets: Scores, weights: Scores, handicaps: Scores) -> Node:
    """A tree that predicts the `targets`, which are probabilities of pairs with these `weights`.

    `scores` has one row per measure. A split's gain is divided by its measure's handicap.
    """
    telling = _telling_pairs(targets)
    thresholds = [_thresholds(sign_of(each) * row[telling]) for each, row in zip(measures, scores, strict=True)]
    search = SplitSearch(measures, scores, thresholds, targets, weights)

    def branch(pairs: Array) -> _Branch:
        tried = search.try_all(pairs)
        gains = np.where(tried.parts_scores, tried.gains, 0)
        gains[1] *= 0.98  # the plainer reading wins a tie
        gains /= handicaps[:, None]
        best = np.unravel_index(np.argmax(gains), gains.shape)
        return _Branch(pairs, gains[best], Cut(*map(int, best)))

    mean = np.average(targets, weights=weights)
    error = float(weights @ (targets - mean) ** 2)
    least_gain = max(_LEAST_GAIN * error, min(_LEAST_PAIRS, error / 100), 1e-9)
    tips = [root := branch(np.arange(len(targets)))]
    while len(tips) < MOST_LEAVES and (best := max(tips, key=lambda tip: tip.gain)).gain > least_gain:
        yes = search.passes(best.cut, best.pairs)
        best.children = branch(best.pairs[yes]), branch(best.pairs[~yes])
        tips = [*(tip for tip in tips if tip is not best), *best.children]

    def node(branch: _Branch) -> Node:
        whole = leaf_for(np.average(targets[branch.pairs], weights=weights[branch.pairs]))
        if branch.children is None:
            return whole
        yes, no = map(node, branch.children)
        if isinstance(yes, Leaf) and isinstance(no, Leaf) and _same_verdict(yes, no):
            return whole
        return Split(_condition(search, branch.cut, measures[branch.cut.measure]), yes, no)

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
    points = scores[np.linspace(0, len(scores) - 1, MOST_THRESHOLDS).astype(int)]
    decimals = 2 if scores[-1] - scores[0] <= 2 else 1
    cuts = np.unique(
        [short(np.floor(float(point) * 10**decimals + 1e-4) / 10**decimals, 3) for point in np.unique(points)]
    )
    return np.asarray(cuts[cuts > scores[0]])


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
        return Or((plain, Comparison(Call(BUILT_INS["missing"], measure.fields))))
    return search.condition(cut)
