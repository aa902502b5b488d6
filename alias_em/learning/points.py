"""Lines of points that imitate the committee: a logistic model, grown a line at a time and rounded to whole numbers."""

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import entr, expit

from alias_em.learning.imitation import Examples, short
from alias_em.learning.plainness import least_likeness
from alias_em.learning.splits import sign_of
from alias_em.rules.score_sets import steps_of
from alias_engine.language.rules import MOST_TERMS, Points, Sum
from alias_similarity.runtime.arrays import Array, Scores
from alias_similarity.similarity import Call, call

# The scales that are tried, by what the largest number of points is rounded from.
_MOST_POINTS = (8, 8.4, 8.8, 9.2, 9.6, 10, 10.4)
_ONE_IN = (100, 1000, 10_000, 100_000)
_KNOTS = 11  # the scores at which a line's points may begin or cease to slide
_RIDGE = 1e-4
_SHORTLIST = 2
_SWEEPS = 2
_SLACK = 0.3
_PRICE = 0.02  # the share of the loss that a cheap line must remove
_DETAIL_PRICE = 0.005  # ... and that each further number in a line must
_RARE_PRICE = 0.02
_NARROWEST = 2  # knots
_LOSER_WEIGHT = 0.5  # in a link, points also choose among partners, which the losers teach


@dataclass(frozen=True, order=True)
class _Line:
    """A line without its points. `low` and `high` are places among the knots of the call in this `row`."""

    row: int
    low: int
    high: int
    one_in: int = 0


Choice = tuple[_Line, ...]


def fit_points(name: str, examples: Examples, can_be_said: Callable[[Sum], bool]) -> Sum | None:
    """A sum with at most one line for a column, and one for the whole row. None if fewer than two lines count.

    Lines are given up until the sum `can_be_said`.
    """
    search = _Search(examples.weighing(examples.losers, _LOSER_WEIGHT))
    # A line on the whole row explains so much alone that it can keep better lines on columns from being found.
    named = [row for row, each in enumerate(examples.calls) if None not in examples.subject(each)]
    chosen = search.best([search.completed(start) for start in ((), search.grown((), named))])
    while len(lines := search.in_whole_points(chosen)) > 1:
        if can_be_said(total := Sum(name, tuple(sorted(lines, key=lambda line: -line.span)))):
            return total
        chosen = search.best(list(itertools.combinations(chosen, len(chosen) - 1)))
    return None


class _Search:
    """Tries choices of lines.

    A line is up to three inputs to the model, none of which may count against a pair: how far it is towards `same`,
    minus how far it is towards `different`, and whether its value is rare.
    """

    def __init__(self, examples: Examples) -> None:
        self._calls, self._handicaps, self._targets = examples.calls, examples.handicaps, examples.targets
        self._weights = examples.weights / max(float(examples.weights @ examples.targets), 1e-9)
        self._floor = float(self._weights @ (entr(self._targets) + entr(1 - self._targets)))  # a perfect imitation's
        self._scores = examples.scores * np.array([sign_of(each) for each in self._calls], np.float32)[:, None]
        self._subjects = list(map(examples.subject, self._calls))
        self._knots = [_knots(each, row) for each, row in zip(self._calls, self._scores, strict=True)]
        self._ends = list(itertools.combinations(range(_KNOTS), 2))
        self._bins, self._shares = self._binned()
        self._end_prices = np.array(
            [[self._price_of_ends(_Line(row, *ends)) for ends in self._ends] for row in range(len(self._calls))]
        )
        self._fit = functools.cache(self._fit_anew)
        self._latest: Choice = ()
        self._inputs_of = functools.cache(self._inputs_anew)

    def best(self, choices: list[Choice]) -> Choice:
        self._latest = min(choices, key=lambda choice: self._fit(choice)[0])
        return self._latest

    def grown(self, chosen: Choice, among: Sequence[int] | None = None) -> Choice:
        """The choice with more lines, on any call or on those in these rows, for as long as they are worth it."""
        while len(chosen) < MOST_TERMS and (longer := self.best([chosen, *self.additions(chosen, among)])) != chosen:
            chosen = longer
        return chosen

    def completed(self, chosen: Choice) -> Choice:
        for _ in range(_SWEEPS):
            if (chosen := self.revised(before := self.grown(chosen))) == before:
                break
        return chosen

    def additions(self, chosen: Choice, among: Sequence[int] | None = None) -> list[Choice]:
        """The most promising ways to add a line, on any call or on those in these rows."""
        taken = {column for line in chosen for column in self._subjects[line.row]}
        rows = [row for row in among or range(len(self._calls)) if taken.isdisjoint(self._subjects[row])]
        if not rows:
            return []
        promise = self._promise(chosen, rows) / self._excess(self._fit(chosen)[2]) - self._end_prices[rows]
        ends, gains = promise.argmax(axis=1), promise.max(axis=1)
        orders = np.argsort(-np.stack([gains, gains / self._handicaps[rows]]), kind="stable")
        places = [place for place in np.unique(orders[:, :_SHORTLIST]) if gains[place] > 0]
        return [_with(chosen, _Line(rows[place], *self._ends[ends[place]])) for place in places]

    def revised(self, chosen: Choice) -> Choice:
        """An early line may have been the best alone and be a poor one in company."""
        for subject in dict.fromkeys(self._subjects):
            rest = tuple(line for line in chosen if subject.isdisjoint(self._subjects[line.row]))
            if rest != chosen:
                own = [row for row, each in enumerate(self._subjects) if each == subject]
                swaps = self.additions(rest, own) if len(rest) < MOST_TERMS else []
                chosen = self.best([chosen, rest, *swaps])
        for row in [line.row for line in chosen]:
            while (better := self.best([chosen, *self._variations(chosen, row)])) != chosen:
                chosen = better
        return chosen

    def in_whole_points(self, chosen: Choice) -> list[Points]:
        """The lines with their points. Of several scales, it takes the one at which rounding does the least harm."""
        inputs, slopes = self._inputs(chosen), self._fit(chosen)[1]
        if not (largest := float(slopes[1:].max(initial=0))):
            return []

        def harm_at(scale: float) -> float:
            """The loss times the errors at the best threshold, which is a whole number too."""
            totals = np.stack([inputs[0], np.round(slopes[1:] * scale) @ inputs[1:]])
            loss = _logistic(totals, self._targets, self._weights, 0, np.array([slopes[0], 1 / scale]))[0]
            steps = np.floor(totals[1] + 0.05).astype(int)
            removed = np.bincount(steps.max() - steps, self._weights * (2 * self._targets - 1)).cumsum().max()
            return loss * (1 - float(removed) + 1e-3)

        whole = iter(np.round(slopes[1:] * min((most / largest for most in _MOST_POINTS), key=harm_at)).tolist())
        lines = []
        for line in chosen:
            own, same, different = self._calls[line.row], next(whole), 0 - next(whole)
            low, high = (sign_of(own) * float(self._knots[line.row][end]) + 0.0 for end in (line.low, line.high))
            points = Points(own, same, different, high, low)
            if line.one_in and (more := next(whole)):
                points = replace(points, rare=same + more, one_in=line.one_in)
            lines += [points] if points.span else []
        return lines

    def _variations(self, chosen: Choice, row: int) -> list[Choice]:
        line = next(each for each in chosen if each.row == row)
        lines = [replace(line, low=line.low + step) for step in (-1, 1)]
        lines += [replace(line, high=line.high + step) for step in (-1, 1)]
        if (rarity := self._rarity(row)) is not None:
            bits = rarity[rarity > 0]  # of the pairs whose values are the same
            telling = [
                each
                for each in _ONE_IN
                if min(np.sum(bits > np.log2(each)), np.sum(bits < np.log2(each))) > len(bits) / 20
            ]
            lines += [replace(line, one_in=each) for each in (0, *telling)]
        rest = tuple(each for each in chosen if each != line)
        return [_with(rest, each) for each in lines if self._price_of_ends(each) < np.inf]

    def _price_of_ends(self, line: _Line) -> float:
        own, last = self._calls[line.row], len(self._knots[line.row]) - 1
        if line.low < 0 or line.high > last or line.high - line.low < min(_NARROWEST, last):
            return np.inf
        if own.similarity.name == "rarity":  # it is said as a rare value's points
            return np.inf
        if own.similarity.ratio and self._knots[line.row][line.high] <= least_likeness(own):
            return np.inf
        return _DETAIL_PRICE * ((line.low > 0) + (line.high < last)) * own.similarity.ratio

    def _rarity(self, row: int) -> Array | None:
        rarity = call("rarity", *self._calls[row].fields)
        return np.asarray(self._scores[self._calls.index(rarity)]) if rarity in self._calls else None

    def _inputs_anew(self, line: _Line) -> Array:
        scores, (low, high) = self._scores[line.row], self._knots[line.row][[line.low, line.high]]
        share = np.clip((scores - low) / (high - low), 0, 1)
        inputs = [share, share - 1]
        if line.one_in and (rarity := self._rarity(line.row)) is not None:
            inputs.append(rarity > np.log2(line.one_in))
        return np.asarray(np.nan_to_num(np.stack(inputs)))

    def _inputs(self, chosen: Choice) -> Array:
        return np.concatenate([np.ones((1, len(self._targets))), *map(self._inputs_of, chosen)])

    def _fit_anew(self, chosen: Choice) -> tuple[float, Scores, float]:
        """How bad a choice is, its price included; its coefficients; and its loss."""
        loss, slopes = _logistic(self._inputs(chosen), self._targets, self._weights, _RIDGE, self._guess(chosen))
        price = sum(
            _PRICE * self._handicaps[line.row] + self._price_of_ends(line) + _RARE_PRICE * bool(line.one_in)
            for line in chosen
        )
        return float(np.log(self._excess(loss)) + price), slopes, loss

    def _guess(self, chosen: Choice) -> Scores:
        """Coefficients to start from: those of the latest best choice, which mostly differs in one line."""
        slopes = iter(self._fit(self._latest)[1] if self._latest else [0.0])
        guess = [next(slopes)]
        known = {self._subjects[line.row]: [next(slopes) for _ in self._inputs_of(line)] for line in self._latest}
        for line in chosen:
            guess += [*known.get(self._subjects[line.row], ()), 0, 0, 0][: len(self._inputs_of(line))]
        return np.array(guess)

    def _excess(self, loss: float) -> float:
        return max(loss - self._floor, 1e-9) + _SLACK * self._floor

    def _binned(self) -> tuple[list[sparse.csr_array], Array]:
        """For each call, which examples are in each bin; and how far each bin is towards `same` for each two ends."""
        bins, shares = [], np.zeros((len(self._calls), len(self._ends), 2 * _KNOTS - 1))
        for row, (scores, knots) in enumerate(zip(self._scores, self._knots, strict=True)):
            present, places = np.flatnonzero(~np.isnan(scores)), 2 * np.arange(len(knots))
            own = np.rint(np.interp(scores[present], knots, places)).astype(int)
            bins.append(sparse.csr_array((np.ones(len(own)), (own, present)), (shares.shape[2], len(scores))))
            middles = np.interp(np.arange(shares.shape[2]), places, knots)
            for place, (low, high) in enumerate(self._ends):
                if high < len(knots):
                    shares[row, place] = np.clip((middles - knots[low]) / (knots[high] - knots[low]), 0, 1)
        return bins, shares

    def _promise(self, chosen: Choice, rows: list[int]) -> Array:
        """For each of these calls and each two ends, the fall in loss from one Newton step: Rao's score test."""
        inputs = self._inputs(chosen)
        fitted = expit(self._fit(chosen)[1] @ inputs)
        weighted = inputs * (self._weights * fitted * (1 - fitted))
        inverse = np.linalg.inv(weighted @ inputs.T + _RIDGE * np.eye(len(inputs)))
        columns = np.ascontiguousarray(np.vstack([weighted, self._weights * (self._targets - fitted)]).T)
        sums, shares = np.stack([self._bins[row] @ columns for row in rows]), self._shares[rows]
        value, presence = shares @ sums, sums.sum(axis=1, keepdims=True)

        def explained(first: Array, second: Array) -> Array:
            return np.asarray(((first[..., :-1] @ inverse) * second[..., :-1]).sum(axis=2))

        a = np.maximum((shares**2 @ sums[..., :1])[..., 0] - explained(value, value), 0) + _RIDGE
        b = value[..., 0] - explained(value, presence)
        c = np.maximum(presence[..., 0] - explained(presence, presence), 0) + _RIDGE
        pull = value[..., -1] - b / c * presence[..., -1]
        return np.where(pull > 0, pull**2 / np.maximum(a - b * b / c, _RIDGE) + presence[..., -1] ** 2 / c, 0) / 2


def _with(chosen: Choice, line: _Line) -> Choice:
    return tuple(sorted([*chosen, line]))


def _knots(own: Call, scores: Array) -> Scores:
    """Round numbers across a call's scores, ascending. There are at least two."""
    if own.similarity.yes_no:
        return np.array([0.0, 1.0])
    scores = scores[~np.isnan(scores)]
    if own.similarity.ratio:
        return np.round(np.linspace(0, 1, 2 if steps_of(own) else _KNOTS), 1)
    found = np.quantile(scores, np.linspace(0.01, 0.99, _KNOTS), method="nearest") if len(scores) else [0]
    found = np.maximum(found, 1) if own.similarity.name == "rarest_word" else found  # below 1 in 2 is not rare
    knots = np.unique([short(each, 1 + (abs(each) > 10 and not own.similarity.distance)) for each in found])
    return np.asarray(knots if len(knots) > 1 else [knots[0] - 1, knots[0]], np.float64)


def _logistic(inputs: Array, targets: Scores, weights: Scores, ridge: float, slopes: Scores) -> tuple[float, Scores]:
    """Fit a logistic model in which only the first input, the constant, may have a negative coefficient.

    Newton's method, from these `slopes`. The targets are probabilities, which scikit-learn's logistic regression
    does not take.
    """
    ridges = np.append(0, np.full(len(inputs) - 1, ridge)) + 1e-9

    def loss_at(slopes: Scores) -> tuple[float, Scores]:
        log_odds = slopes @ inputs
        softplus = np.maximum(log_odds, 0) + np.log1p(np.exp(-np.abs(log_odds)))  # quicker than logaddexp
        return float(weights @ (softplus - targets * log_odds) + ridges @ slopes**2 / 2), log_odds

    loss, log_odds = loss_at(slopes)
    for _ in range(25):
        fitted = expit(log_odds)
        pull = inputs @ (weights * (targets - fitted)) - ridges * slopes
        free = (slopes > 0) | (pull > 0) | (np.arange(len(slopes)) == 0)
        curvature = (inputs * (weights * fitted * (1 - fitted))) @ inputs.T + np.diag(ridges)
        step = np.zeros(len(slopes))
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], pull[free])
        for size in (1, 0.3, 0.1, 0.01, 0.001, 0.0001):
            tried = slopes + size * step
            tried[1:] = np.maximum(tried[1:], 0)
            if (after := loss_at(tried))[0] < loss:
                break
        else:
            break
        gain, slopes, (loss, log_odds) = loss - after[0], tried, after
        if gain < 2e-4 * loss:
            break
    return loss, slopes
