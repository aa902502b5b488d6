"""One short weighted sum that imitates the committee: a logistic model, grown a term at a time."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from alias_engine.rules import MOST_TERMS, Sum, Term
from alias_similarity.arrays import Array, Scores
from alias_similarity.similarity import Call

_RIDGE = 1e-5
_SHORTLIST = 4
_LEAST_GAIN = 0.01  # of the loss that is left


def short(number: float, digits: int = 2) -> float:
    return float(f"{number:.{digits}g}")


def fit_sum(
    name: str, calls: Sequence[Call], scores: Array, targets: Scores, weights: Scores, handicaps: Scores
) -> Sum | None:
    """`scores` has one row per call. A call's gain is divided by its handicap. Being more alike never lowers the sum.

    A term `w * (x - c)` is 0 where x is missing, so it is two inputs to the model: x, and whether x is there.
    """
    weights = weights / weights.sum()
    present = (~np.isnan(scores)).astype(np.float32)
    values = np.nan_to_num(scores)
    counts = np.maximum(present @ weights, 1e-12)
    means = values @ weights / counts
    spreads = np.sqrt(np.maximum(values.astype(np.float64) ** 2 @ weights / counts - means**2, 0))
    usable = spreads > 1e-6 * np.maximum(np.abs(means), 1)
    spreads = np.where(usable, spreads, 1) * [-1 if each.similarity.distance else 1 for each in calls]
    values = ((values - present * means[:, None]) / spreads[:, None]).astype(np.float32)

    def fit(chosen: list[int]) -> tuple[float, Scores, Array]:
        inputs = np.concatenate([np.ones((1, len(targets))), values[chosen], present[chosen] - 1])
        return (*_logistic(inputs, targets, weights), inputs)

    def best_addition(chosen: list[int]) -> tuple[float, list[int]]:
        loss, slopes, inputs = fit(chosen)
        promise = _promise(inputs, slopes, values, present, targets, weights) / handicaps * usable
        promise[chosen] = 0
        options = [(0.0, chosen)]
        for extra in np.argsort(-promise, kind="stable")[: min(_SHORTLIST, np.count_nonzero(promise))]:
            new_loss, new_slopes, _ = fit([*chosen, extra])
            if (new_slopes[1 : len(chosen) + 2] > 0).all():
                options.append(((1 - new_loss / loss) / handicaps[extra], [*chosen, int(extra)]))
        return max(options, key=lambda option: option[0])

    chosen: list[int] = []
    for sweep in range(2):
        while len(chosen) < MOST_TERMS and (addition := best_addition(chosen))[0] > _LEAST_GAIN:
            chosen = addition[1]
        # An early term may have been the best alone and be a poor one in company.
        for term in [] if sweep else list(chosen):
            gain, swapped = best_addition([each for each in chosen if each != term])
            if (
                gain > _LEAST_GAIN
                and fit(swapped)[0] * handicaps[swapped[-1]] ** 0.1 < fit(chosen)[0] * handicaps[term] ** 0.1
            ):
                chosen = swapped
    if len(chosen) < 2:
        return None
    slopes = fit(chosen)[1]
    terms = []
    for row, slope, shift in zip(chosen, slopes[1:], slopes[1 + len(chosen) :], strict=False):
        weight = slope / spreads[row]
        centre = 0 if present[row].all() else means[row] - shift / weight
        terms.append(Term(short(weight), calls[row], short(round(centre, 2))))
    return Sum(name, tuple(terms))


def _logistic(inputs: Array, targets: Scores, weights: Scores) -> tuple[float, Scores]:
    """Newton's method. The targets are probabilities, which scikit-learn's logistic regression does not take."""
    slopes, ridge = np.zeros(len(inputs)), _RIDGE * np.eye(len(inputs))
    for _ in range(12):
        fitted = expit(slopes @ inputs)
        curvature = (inputs * (weights * fitted * (1 - fitted))) @ inputs.T + ridge
        step = np.linalg.solve(curvature, inputs @ (weights * (targets - fitted)) - _RIDGE * slopes)
        slopes += step
        if np.abs(step).max() < 0.02:
            break
    log_odds = slopes @ inputs
    return float(weights @ (np.logaddexp(0, log_odds) - targets * log_odds)) + _RIDGE, slopes


def _promise(inputs: Array, slopes: Scores, values: Array, present: Array, targets: Scores, weights: Scores) -> Scores:
    """For every call at once, the fall in loss that one Newton step would bring: Rao's score test."""
    fitted = expit(slopes @ inputs)
    curve, residuals = weights * fitted * (1 - fitted), (weights * (targets - fitted)).astype(np.float32)
    inverse = np.linalg.inv((inputs * curve) @ inputs.T + _RIDGE * np.eye(len(inputs)))
    weighted, curve = (inputs * curve).T.astype(np.float32), curve.astype(np.float32)
    by_value, by_presence = values @ weighted, present @ weighted

    def unexplained(total: Array, first: Array, second: Array) -> Array:
        return np.asarray(total - ((first @ inverse) * second).sum(axis=1))

    a = np.maximum(unexplained(values**2 @ curve, by_value, by_value), 0) + _RIDGE
    b = unexplained(values @ curve, by_value, by_presence)
    c = np.maximum(unexplained(present @ curve, by_presence, by_presence), 0) + _RIDGE
    pull, presence_pull = values @ residuals, present @ residuals
    slope = (pull - b / c * presence_pull) / np.maximum(a - b * b / c, _RIDGE)
    return np.where(slope > 0, slope * (pull - b / c * presence_pull) + presence_pull**2 / c, 0)
