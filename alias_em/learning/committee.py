"""The committee: randomised trees that vote, and a logistic model that smooths their vote."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit
lazy from sklearn import config_context
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.tree import ExtraTreeRegressor

from alias_similarity.runtime.arrays import Array, Parallel, Scores
from alias_similarity.similarity import Call

TREES, FINAL_TREES = 30, 100  # while asking, and for the rules
_LOGISTIC_SHARE = 0.5
_LEAST_DEVIATION = 0.15
_HOPELESS = -7.0  # log-odds below which the trees are not asked


def load_libraries() -> None:
    """Import scikit-learn. That takes a second, which can pass while the first question is being read."""
    importlib.import_module("sklearn.linear_model")


@dataclass(frozen=True, eq=False)
class Features(Parallel):
    """The committee's inputs.

    One row per pair: each score from -0.5 to 0.5, higher when more alike. Missing is 0, the middle.
    """

    values: Array
    present: Array


class Scale:
    """Turns scores, one row per call, into features, by their range in the pairs that it first saw."""

    def __init__(self, calls: Sequence[Call], scores: Array) -> None:
        self._distances = np.array([call.similarity.distance for call in calls])
        oriented = self._oriented(scores)
        lowest, highest = (extreme.reduce(oriented, axis=1, initial=np.nan) for extreme in (np.fmin, np.fmax))
        self._lowest = np.nan_to_num(lowest)[:, None]
        self._span = np.where(highest > lowest, highest - lowest, np.float32(1))[:, None]
        sample = self(scores[:, :: scores.shape[1] // 5000 + 1])
        counts = np.maximum(sample.present.sum(axis=0), 1)
        variances = (sample.values**2).sum(axis=0) / counts - (sample.values.sum(axis=0) / counts) ** 2
        self.deviations = np.sqrt(np.maximum(variances, _LEAST_DEVIATION**2))

    def __call__(self, scores: Array) -> Features:
        scaled = self._oriented(scores)
        scaled -= self._lowest + self._span / 2
        scaled /= self._span
        scaled = np.ascontiguousarray(np.clip(scaled, -0.5, 0.5, out=scaled).T)
        missing = np.isnan(scaled)
        np.copyto(scaled, 0, where=missing)
        return Features(scaled, (~missing).astype(np.float32))

    def arrays(self) -> dict[str, Array]:
        return {"distances": self._distances, "lowest": self._lowest, "span": self._span}

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        scale = cls.__new__(cls)
        scale._distances, scale._lowest, scale._span = arrays["distances"], arrays["lowest"], arrays["span"]
        return scale

    def _oriented(self, scores: Array) -> Array:
        oriented, distances = scores.astype(np.float32), scores[self._distances]
        oriented[self._distances] = -np.sign(distances) * np.log1p(np.abs(distances))
        return oriented


class Voter(ABC):
    """What a trained committee says of pairs."""

    _slopes: Array
    _centres: Array
    _intercept: float

    def probabilities(self, pairs: Features) -> Scores:
        offsets = (self._slopes * self._centres).astype(np.float32)
        log_odds = (pairs.values @ self._slopes - pairs.present @ offsets).astype(np.float64) + self._intercept
        votes = np.zeros(len(log_odds))
        hopeful = np.flatnonzero(log_odds > _HOPELESS)
        for start in range(0, len(hopeful), 2000):  # few enough to stay in the cache for all the trees
            chunk = hopeful[start : start + 2000]
            votes[chunk] = self._share_of_trees(pairs.values[chunk])
        return np.asarray(_LOGISTIC_SHARE * expit(log_odds) + (1 - _LOGISTIC_SHARE) * votes)

    @abstractmethod
    def _share_of_trees(self, values: Array) -> Scores: ...


class Committee(Voter):
    """Randomised trees and a logistic model, trained on example pairs with their answers and weights."""

    def __init__(
        self, examples: Features, duplicate: Array, weights: Scores, deviations: Array, seed: int, trees: int = TREES
    ) -> None:
        # Centred on the examples, so that a missing score says nothing either way.
        self._centres = (weights @ examples.values) / (weights @ examples.present + 1)
        standard = (examples.values - examples.present * self._centres) / deviations
        random = np.random.RandomState(seed)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            logistic = LogisticRegression(solver="newton-cholesky").fit(standard, duplicate, weights)
            self.trees = [
                ExtraTreeRegressor(max_features=0.3, random_state=random).fit(
                    examples.values, duplicate.astype(np.float64), weights, check_input=False
                )
                for _ in range(trees)
            ]
        self._slopes = (logistic.coef_[0] / deviations).astype(np.float32)
        self._intercept = float(logistic.intercept_[0])
        self._fitted = standard, logistic.decision_function(standard), duplicate, weights

    def support(self) -> Scores:
        """For each example, the chance that the logistic model would give its answer if trained on the others.

        One Newton step from the full model stands in for training again.
        """
        standard, log_odds, duplicate, weights = self._fitted
        inputs, fitted = np.column_stack([standard, np.ones(len(standard))]), expit(log_odds)
        curve = weights * fitted * (1 - fitted)
        reach = (inputs.T * np.linalg.solve((inputs.T * curve) @ inputs + np.eye(inputs.shape[1]), inputs.T)).sum(
            axis=0
        )
        without = log_odds - reach * weights * (duplicate - fitted) / (1 - reach * curve)
        return np.asarray(expit(np.where(duplicate, without, -without)))

    def arrays(self) -> dict[str, Array]:
        """The committee as arrays for a `SavedCommittee`. The nodes of all the trees are numbered as one."""
        trees = [tree.tree_ for tree in self.trees]
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        children = [np.stack([tree.children_left, tree.children_right]) for tree in trees]
        return {
            "slopes": self._slopes,
            "centres": self._centres,
            "intercept": np.array(self._intercept),
            "roots": roots,
            "children": np.hstack(
                [np.where(each < 0, -1, each + root) for each, root in zip(children, roots, strict=True)]
            ),
            "features": np.concatenate([tree.feature for tree in trees]),
            "thresholds": np.concatenate([tree.threshold for tree in trees]),
            "votes": np.concatenate([tree.value.ravel() for tree in trees]),
        }

    def _share_of_trees(self, values: Array) -> Scores:
        return np.asarray(sum(tree.tree_.predict(values).ravel() for tree in self.trees) / len(self.trees))


class SavedCommittee(Voter):
    """A committee read back from its `arrays`. It votes as it did, whatever scikit-learn is installed."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._slopes, self._centres, self._intercept = arrays["slopes"], arrays["centres"], float(arrays["intercept"])
        self._trees = [arrays[name] for name in ("roots", "children", "features", "thresholds", "votes")]

    def _share_of_trees(self, values: Array) -> Scores:
        roots, children, features, thresholds, votes = self._trees
        pairs, nodes = np.repeat(np.arange(len(values)), len(roots)), np.tile(roots, len(values))
        moving = np.arange(len(nodes))
        while len(moving := moving[children[0, nodes[moving]] > nodes[moving]]):
            at = nodes[moving]
            nodes[moving] = children[(values[pairs[moving], features[at]] > thresholds[at]).astype(int), at]
        return np.asarray(votes[nodes].reshape(len(values), -1).mean(axis=1))
