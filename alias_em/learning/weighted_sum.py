"""One short weighted sum that imitates the committee: a logistic model, grown a term at a time."""

import functools
from collections.abc import Sequence

import numpy as np
from scipy.special import entr, expit

from alias_engine.language.rules import MOST_TERMS, Sum, Term
from alias_similarity.runtime.arrays import Array, Scores
from alias_similarity.similarity import Call

_RIDGE = 1e-5
_SHORTLIST = 2
_SWEEPS = 2
_SLACK = 0.3
_PRICE = 0.02  # the share of the loss that a cheap term must remove


def short(number: float, digits: int = 2) -> float:
    """The number rounded to a few significant digits."""
    return float(f"{number:.{digits}g}")


def fit_sum(
    name: str, calls: Sequence[Call], scores: Array, targets: Scores, weights: Scores, handicaps: Scores
) -> Sum | None:
    """A sum that predicts the `targets`, which are probabilities of pairs with these `weights`, or None.

    `scores` has one row per call. A call's gain is divided by its handicap. Being more alike never lowers the sum.

    A term `w * (x - c)` is 0 where x is missing, so it is two inputs to the model: x, and whether x is there.
    """
    weights = weights / weights.sum()
    present = (~np.isnan(scores)).astype(np.float32)
    values = np.nan_to_num(scores)
    counts = np.maximum(present @ weights, 1e-12)
    means = values @ weights / counts
    deviations = np.sqrt(np.maximum(values.astype(np.float64) ** 2 @ weights / counts - means**2, 0))
    usable = deviations > 1e-6 * np.maximum(np.abs(means), 1)
    deviations = np.where(usable, deviations, 1) * [-1 if each.similarity.distance else 1 for each in calls]
    values = ((values - present * means[:, None]) / deviations[:, None]).astype(np.float32)

    def inputs(chosen: Sequence[int]) -> Array:
        return np.concatenate([np.ones((1, len(targets))), values[list(chosen)], present[list(chosen)] - 1])

    @functools.cache
    def fit(chosen: tuple[int, ...]) -> tuple[float, Scores]:
        """How bad this choice is, its price included, and its coefficients."""
        loss, slopes = _logistic(inputs(chosen), targets, weights)
        sensible = (slopes[1 : len(chosen) + 1] > 0).all()
        return np.log(max(loss - floor, 1e-9) + _SLACK * floor) + _PRICE * handicaps[
            list(chosen)
        ].sum() if sensible else np.inf, slopes

    def additions(chosen: tuple[int, ...]) -> list[tuple[int, ...]]:
        promise = _promise(inputs(chosen), fit(chosen)[1], values, present, targets, weights) * usable
        promise[list(chosen)] = 0
        shortlist = [np.argsort(-promise / each, kind="stable")[:_SHORTLIST] for each in (1, handicaps)]
        return [tuple(sorted({*chosen, int(row)})) for row in np.unique(shortlist) if promise[row] > 0]

    def best(choices: list[tuple[int, ...]]) -> tuple[int, ...]:
        return min(choices, key=lambda choice: fit(choice)[0])

    floor = float(weights @ (entr(targets) + entr(1 - targets)))  # the loss of a perfect imitation
    chosen: tuple[int, ...] = ()
    for _ in range(_SWEEPS):
        while len(chosen) < MOST_TERMS and (longer := best([chosen, *additions(chosen)])) != chosen:
            chosen = longer
        # An early term may have been the best alone and be a poor one in company.
        before = chosen
        for term in before:
            rest = tuple(each for each in chosen if each != term)
            chosen = best([chosen, rest, *additions(rest)]) if term in chosen else chosen
        if chosen == before:
            break
    if len(chosen) < 2:
        return None
    slopes = fit(chosen)[1]
    terms = []
    for row, slope, shift in zip(chosen, slopes[1:], slopes[1 + len(chosen) :], strict=False):
        weight = slope / deviations[row]
        centre = 0 if present[row].all() else means[row] - shift / weight
        terms.append(Term(short(weight), calls[row], short(round(centre, 2))))
    return Sum(name, tuple(terms))


def _logistic(inputs: Array, targets: Scores, weights: Scores) -> tuple[float, Scores]:
    """Fit a logistic model.

    Newton's method. The targets are probabilities, which scikit-learn's logistic regression does not take.
    """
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
