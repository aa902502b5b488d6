"""What the committee makes of one pair: its scores, the vote, and the way that it takes down a few of the trees."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from alias_em.learning.imitation import short
from alias_em.learning.learner import Learner
from alias_em.learning.tree import leaf_for
from alias_engine.language.rules import Comparison, Condition, Node, Not, Split
from alias_similarity.runtime.arrays import Array, ids
from alias_similarity.similarity import Call

_SHOWN_TREES, _SAMPLED_PAIRS = 3, 2000


@dataclass(frozen=True)
class TreeVote:
    """One of the committee's trees, with the way that a pair takes down it."""

    number: int  # of the tree, from 1
    tree: Node  # its thresholds are rounded, for reading
    path: str
    duplicate: bool


@dataclass(frozen=True)
class PairVotes:
    """A pair's scores, and the committee's votes on it."""

    scores: dict[Call, float | None]  # None where a value is missing
    votes: list[bool]  # one for each tree; none before the committee is first trained
    shown: list[TreeVote]  # the shortest ways to each verdict


def votes_on(learner: Learner, rows: tuple[int, int]) -> PairVotes:
    """What the committee makes of two rows, which count from 0."""
    pool = learner.pool
    left, right = (ids([pool.records.rows.record_of_row[row]]) for row in rows)
    place = int(pool.locate(left, right)[0])
    raw = pool.scores[:, [place]] if place >= 0 else pool.score(left, right)
    scores = {
        call: None if np.isnan(score) else score for call, score in zip(pool.calls, raw[:, 0].tolist(), strict=True)
    }
    if learner.committee is None:
        return PairVotes(scores, [], [])
    features, trees = learner.scale(raw).values[0], [tree.tree_ for tree in learner.committee.trees]
    ways = [_way(tree, features) for tree in trees]
    votes = [duplicate for _, duplicate in ways]
    by_length = sorted(range(len(trees)), key=lambda number: len(ways[number][0]))
    one_of_each = [next(number for number in by_length if votes[number] == verdict) for verdict in set(votes)]
    chosen = sorted(list(dict.fromkeys([*one_of_each, *by_length]))[:_SHOWN_TREES])
    sample = np.hstack([pool.scores[:, :: len(pool) // _SAMPLED_PAIRS + 1], raw])
    reader = _TreeReader(pool.calls, sample, learner.scale(sample).values.T)
    return PairVotes(scores, votes, [TreeVote(each + 1, reader.node(trees[each], 0), *ways[each]) for each in chosen])


def _way(tree: Any, features: Array) -> tuple[str, bool]:
    node, path = 0, ""
    while tree.children_left[node] >= 0:
        yes = features[tree.feature[node]] > tree.threshold[node]
        node, path = (tree.children_right if yes else tree.children_left)[node], path + ("y" if yes else "n")
    return path, bool(tree.value[node].item() >= 0.5)


@dataclass(frozen=True)
class _TreeReader:
    """Turns a committee's tree into one of readable conditions.

    A committee's tree splits on features, which rise with likeness. Pairs of both tell the score that is meant.
    """

    calls: list[Call]
    scores: Array
    features: Array

    def node(self, tree: Any, at: int) -> Node:
        if tree.children_left[at] < 0:
            return leaf_for(tree.value[at].item())
        branches = (self.node(tree, side[at]) for side in (tree.children_right, tree.children_left))
        return Split(self._condition(tree.feature[at], tree.threshold[at]), *branches)

    def _condition(self, row: int, cut: float) -> Condition:
        call, known = self.calls[row], ~np.isnan(self.scores[row])
        distance, blank_passes = call.similarity.distance, cut < 0  # a missing score is the feature 0
        if call.similarity.yes_no or not known.any():
            return Not(Comparison(call, "<")) if blank_passes else Comparison(call)
        order = np.argsort(self.features[row, known])
        threshold = short(float(np.interp(cut, self.features[row, known][order], self.scores[row, known][order])))
        if blank_passes and not known.all():
            return Not(Comparison(call, ">" if distance else "<", threshold))
        return Comparison(call, "<=" if distance else ">=", threshold)
