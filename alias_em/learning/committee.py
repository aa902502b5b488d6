"""The committee: randomised trees that vote, and a logistic model that smooths their vote."""

import importlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from alias_similarity.arrays import Array, Parallel, Scores
from alias_similarity.similarity import Call

TREES = 30
_LOGISTIC_SHARE = 0.5
_LEAST_SPREAD = 0.15
_HOPELESS = -7.0  # log-odds below which the trees are not asked


def load_libraries() -> None:
    """scikit-learn takes a second to import, which can pass while the first question is being read."""
    importlib.import_module("sklearn.linear_model")


@dataclass(frozen=True, eq=False)
class Features(Parallel):
    """One row per pair: each score from -0.5 to 0.5, higher when more alike. Missing is 0, the middle."""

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
        self.spread = np.sqrt(np.maximum(variances, _LEAST_SPREAD**2))

    def __call__(self, scores: Array) -> Features:
        scaled = self._oriented(scores)
        scaled -= self._lowest + self._span / 2
        scaled /= self._span
        scaled = np.ascontiguousarray(np.clip(scaled, -0.5, 0.5, out=scaled).T)
        missing = np.isnan(scaled)
        np.copyto(scaled, 0, where=missing)
        return Features(scaled, (~missing).astype(np.float32))

    def _oriented(self, scores: Array) -> Array:
        oriented, distances = scores.astype(np.float32), scores[self._distances]
        oriented[self._distances] = -np.sign(distances) * np.log1p(np.abs(distances))
        return oriented


class Committee:
    def __init__(
        self, examples: Features, duplicate: Array, weights: Scores, spread: Array, seed: int, trees: int = TREES
    ) -> None:
        from sklearn import config_context
        from sklearn.linear_model import LogisticRegression
        from sklearn.tree import ExtraTreeRegressor

        # Centred on the examples, so that a missing score says nothing either way.
        self._centres = (weights @ examples.values) / (weights @ examples.present + 1)
        standard = (examples.values - examples.present * self._centres) / spread
        random = np.random.RandomState(seed)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            logistic = LogisticRegression(solver="newton-cholesky").fit(standard, duplicate, weights)
            self.trees = [
                ExtraTreeRegressor(max_features=0.3, random_state=random).fit(
                    examples.values, duplicate.astype(np.float64), weights, check_input=False
                )
                for _ in range(trees)
            ]
        self._slopes = (logistic.coef_[0] / spread).astype(np.float32)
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

    def probabilities(self, pairs: Features) -> Scores:
        offsets = (self._slopes * self._centres).astype(np.float32)
        log_odds = (pairs.values @ self._slopes - pairs.present @ offsets).astype(np.float64) + self._intercept
        votes = np.zeros(len(log_odds))
        hopeful = np.flatnonzero(log_odds > _HOPELESS)
        for start in range(0, len(hopeful), 2000):  # few enough to stay in the cache for all the trees
            chunk = hopeful[start : start + 2000]
            values = pairs.values[chunk]
            votes[chunk] = sum(tree.tree_.predict(values).ravel() for tree in self.trees) / len(self.trees)
        return np.asarray(_LOGISTIC_SHARE * expit(log_odds) + (1 - _LOGISTIC_SHARE) * votes)
