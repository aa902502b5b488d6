"""One probability from the committee's and the model's: a weighted mean of their log-odds."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from alias_em.learning.learner import Learner
from alias_em.learning.transitivity import Pair
from alias_engine.labels import Labels
from alias_similarity.runtime.arrays import Mask, Scores

FEWEST_CHECKS = 20
_FOLDS = 10
_SUREST = 0.995
# The answers lie where the committee was in doubt, so they make it look worse than it is on the whole list.
_WEIGHTS = np.linspace(0, 0.6, 13)
_SCALES = np.linspace(0, 3, 31)
_CONVINCING = 2.0  # the gain in log-likelihood that a useless model reaches about one time in forty


@dataclass(frozen=True)
class Fusion:
    """Combines the committee's probabilities with the model's log-odds, by a weight that held-out answers chose."""

    weight: float  # the model's; the committee has the rest
    checks: int  # the held-out answers that chose it

    def __call__(self, committee: Scores, model_log_odds: Scores) -> Scores:
        if not self.weight:
            return committee
        return np.asarray(expit((1 - self.weight) * _log_odds(committee) + self.weight * model_log_odds))

    def __str__(self) -> str:
        if self.weight:
            return f"On {self.checks:,} held-out answers the language model helps, and gets weight {self.weight:.2f}."
        if self.checks < FEWEST_CHECKS:
            return "There are too few answers to tell whether the language model helps, so it gets no weight."
        return f"On {self.checks:,} held-out answers the language model does not help, so it gets no weight."


def cross_validate(learner: Learner, answers: Mapping[Pair, bool], held_out: Mapping[Pair, float]) -> Fusion:
    """Weigh the model against the committee, on answers that neither was trained on.

    `held_out` is the model's score for answers that it had not seen. The committee's come from folds.
    """
    pairs, committee = list(held_out), np.zeros(len(held_out))
    if len(pairs) < FEWEST_CHECKS:
        return Fusion(0.0, len(pairs))
    labels = Labels.of({pair: answers[pair] for pair in pairs})
    scores, other = learner.pool.score(labels.left, labels.right), learner.snapshot()
    for fold in range(_FOLDS):
        hidden = set(pairs[fold::_FOLDS])
        other.train({pair: answer for pair, answer in answers.items() if pair not in hidden})
        committee[fold::_FOLDS] = other.predict(scores[:, fold::_FOLDS])
    return choose_weight(committee, np.array(list(held_out.values())), labels.duplicate)


def choose_weight(committee: Scores, model_log_odds: Scores, duplicate: Mask) -> Fusion:
    """The model's weight that best predicts the answers in `duplicate`, or 0 if its gain could be chance.

    Each weight is judged at its best scale, or noise would seem to help by making the committee less sure.
    """
    sign = np.where(duplicate, 1, -1)
    margins = np.outer(1 - _WEIGHTS, sign * _log_odds(committee)) + np.outer(_WEIGHTS, sign * model_log_odds)
    losses = np.min([np.logaddexp(0, -scale * margins).sum(axis=1) for scale in _SCALES], axis=0)
    if duplicate.all() or not duplicate.any() or losses[0] - losses.min() < _CONVINCING:
        return Fusion(0.0, len(duplicate))
    return Fusion(round(float(np.average(_WEIGHTS, weights=np.exp(losses.min() - losses))), 2), len(duplicate))


def _log_odds(probabilities: Scores) -> Scores:
    return np.asarray(logit(np.clip(probabilities, 1 - _SUREST, _SUREST)))
