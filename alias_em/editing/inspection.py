"""The pairs and answers at each node of a tree: how many, what they look like, and what would best divide them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alias_em.editing.trial import RowPair, Trial
from alias_em.learning.learner import Learner
from alias_em.learning.weighted_sum import short
from alias_em.rules.nodes import leaf_paths, walk
from alias_em.rules.wording import is_distance, is_ratio, is_yes_no
from alias_engine.language.printer import format_condition
from alias_engine.language.rules import DUPLICATE_FROM, Comparison, Condition, Measure, Not, RuleSet, Sum, leaves
from alias_engine.matching.judge import Judge
from alias_similarity.fields import columns_of
from alias_similarity.runtime.arrays import Array, Ids, Mask, Scores
from alias_similarity.similarity import Call

_BINS = 40
_SUGGESTIONS = 4
_PAIRS_TO_SUGGEST_FROM, _THRESHOLDS_TRIED = 1000, 24
_LEAST_FOR_YES, _MOST_FOR_NO, _LEAST_GAP = 0.4, 0.6, 0.15  # or a split would only part like from like


@dataclass(frozen=True)
class Support:
    pairs: int  # of rows, among those that the rules compare
    answers: int
    agreeing: int

    def describe(self, exact: bool) -> str:
        pairs = f"{self.pairs:,}" if exact or not self.pairs else f"about {short(self.pairs):,.0f}"
        answers = f"{self.agreeing} of {self.answers} answers agree" if self.answers else "no answers"
        return f"{pairs} pair{'s' * (self.pairs != 1)}; {answers}"


@dataclass(frozen=True)
class Histogram:
    """One score over the pairs that reach a node, by what the rules make of them."""

    edges: list[float]
    duplicates: list[int]
    others: list[int]
    missing: int
    answers: list[tuple[float, bool]]


@dataclass(frozen=True)
class Suggestion:
    condition: str
    passing: int  # pairs that would become or stay duplicates
    failing: int
    yes_probability: float  # the committee's mean for those that pass
    no_probability: float


class Inspection:
    """Nodes go by their paths."""

    def __init__(self, trial: Trial, rules: RuleSet) -> None:
        self._rules, self._reading = rules, trial.reading(rules)
        self._sample = self._reading.sampler.sample(rules)
        self._paths = leaf_paths(rules.tree)
        judge = Judge(rules, self._reading.records)
        self._outcomes = self._sample.outcomes(judge)
        self._joins = judge.probabilities >= DUPLICATE_FROM
        self._answered, self._duplicate = trial.answers(self._reading)
        self._answered_leaves = self._answered.leaves(rules.tree)
        self.exact = self._sample.exact

    def support(self) -> dict[str, Support]:
        count, agree = len(self._paths), self._joins[self._answered_leaves] == self._duplicate
        tallies = np.stack([
            np.bincount(self._outcomes, self._sample.weights, count)[:count],
            np.bincount(self._answered_leaves, minlength=count),
            np.bincount(self._answered_leaves, agree, count),
        ])  # fmt: skip
        below = {path: [each.startswith(path) for each in self._paths] for path, _ in walk(self._rules.tree)}
        return {path: Support(*map(round, tallies[:, mask].sum(axis=1).tolist())) for path, mask in below.items()}

    def examples(self, path: str, count: int = 6) -> list[RowPair]:
        return self._reading.examples(self._sample.batch, self._at(path, self._outcomes), count)

    def disagreeing(self, path: str) -> list[RowPair]:
        """The answers at this node that the tree goes against."""
        places, batch = self._at(path, self._answered_leaves), self._answered
        wrong = places[self._joins[self._answered_leaves[places]] != self._duplicate[places]]
        return [self._reading.pair(batch.left[at], batch.right[at], bool(self._duplicate[at])) for at in wrong]

    def histogram(self, path: str, comparison: Comparison) -> Histogram:
        places, measure = self._at(path, self._outcomes), comparison.measure
        scores, weights = self._sample.batch.scores(measure, places), self._sample.weights[places]
        known, joined = ~np.isnan(scores), self._joins[self._outcomes[places]]
        edges = _edges(measure, scores[known], scores[known & joined], comparison.threshold)
        scores = scores.clip(edges[0], edges[-1])
        duplicates, others = (
            np.histogram(scores[mask], edges, weights=weights[mask])[0].round().astype(int).tolist()
            for mask in (known & joined, known & ~joined)
        )
        answered = self._at(path, self._answered_leaves)
        marks = zip(self._answered.scores(measure, answered).tolist(), self._duplicate[answered].tolist(), strict=True)
        answers = [(score, answer) for score, answer in marks if not np.isnan(score)]
        return Histogram(edges.tolist(), duplicates, others, round(weights[~known].sum()), answers)

    def like_threshold(self, path: str, old: Comparison, measure: Measure) -> float:
        """A threshold for another measure that about as many of this node's pairs are as alike as."""
        places, batch = self._at(path, self._outcomes), self._sample.batch
        old_scores, scores = (_sign(each) * batch.scores(each, places) for each in (old.measure, measure))
        if np.isnan(scores).all():
            return 0.5
        share = np.mean(old_scores >= _sign(old.measure) * old.threshold)
        return _sign(measure) * short(float(np.nanquantile(scores, 1 - share, method="nearest"))) + 0.0

    def suggestions(self, path: str, learner: Learner) -> list[Suggestion]:
        """The conditions that best part the pairs that the committee takes for duplicates from the rest."""
        places, batch, pool = self._at(path, self._outcomes), self._sample.batch, learner.pool
        if len(places) < 2:
            return []
        whole = self._sample.weights[places]
        # A large distinct leaf hides its few duplicates among its most alike pairs, so those are all taken.
        order = np.argsort(-Judge(self._rules, batch.records).ranks(batch, places), kind="stable")
        steps = np.full(len(places), len(places) // _PAIRS_TO_SUGGEST_FROM + 1)
        steps[order[:_PAIRS_TO_SUGGEST_FROM]] = 1
        taken = np.arange(len(places)) % steps == 0
        rows, theirs = self._reading.records.rows, pool.records.rows.record_of_row
        for side in (batch.left, batch.right):  # of a very long list, the learner has a sample
            taken &= theirs[rows.first_rows[side[places]]] >= 0
        drawn, weights = places[taken], (whole * steps)[taken]
        scores = pool.score(*(theirs[rows.first_rows[side[drawn]]] for side in (batch.left, batch.right)))
        targets = learner.predict(scores)
        offered: dict[Measure, Array] = {
            call: row for call, row in zip(pool.calls, scores, strict=True) if _readable(call, list(rows.columns))
        }
        offered |= {each: batch.scores(each, drawn) for each in self._rules.measures() if isinstance(each, Sum)}
        splits = [found for call, row in offered.items() if (found := _best_split(call, row, targets, weights))]
        suggestions, different = [], dict[bytes, tuple[Condition, Mask]]()
        for _, condition, mask in sorted(splits, key=lambda each: -each[0]):
            different.setdefault(mask.tobytes(), (condition, mask))
        for condition, mask in list(different.values())[:_SUGGESTIONS]:
            passing = round(whole[batch.holds(condition, places)].sum())
            means = (float(np.average(targets[side], weights=weights[side])) for side in (mask, ~mask))
            suggestions.append(Suggestion(format_condition(condition), passing, round(whole.sum()) - passing, *means))
        return suggestions

    def _at(self, path: str, outcomes: Ids) -> Array:
        below = np.zeros(len(self._joins), np.bool_)
        below[: len(leaves(self._rules.tree))] = [each.startswith(path) for each in self._paths]
        return np.flatnonzero(below[outcomes])


def _sign(measure: Measure) -> int:
    return -1 if is_distance(measure) else 1


def _readable(call: Call, columns: Sequence[str]) -> bool:
    return all(name in columns for field in call.fields for name in columns_of(field))


def _edges(measure: Measure, scores: Scores, joined: Scores, threshold: float) -> Scores:
    """Far-out scores fall in the end bins, but the rare duplicates among many others are given their room."""
    if is_ratio(measure) or is_yes_no(measure):
        return np.linspace(min(0, threshold), max(1, threshold), _BINS + 1)
    ends = [threshold, *(end for each in (scores, joined) if len(each) for end in np.quantile(each, [0.01, 0.99]))]
    low, high = np.floor(min(ends)), np.ceil(max(ends))
    return np.linspace(low, max(high, low + max(1, abs(low) / 100)), _BINS + 1)


def _best_split(
    measure: Measure, scores: Array, targets: Scores, weights: Scores
) -> tuple[float, Condition, Mask] | None:
    """Its gain, its condition, and the pairs that pass."""
    sign, missing = _sign(measure), np.isnan(scores)
    alike, levels = sign * scores, np.linspace(0, 1, _THRESHOLDS_TRIED)
    if missing.all():
        return None
    known = [each for each in (alike[~missing], alike[~missing & (targets >= _LEAST_FOR_YES)]) if len(each)]
    points = np.concatenate([np.quantile(each, levels, method="lower") for each in known])
    cuts = np.unique([short(float(point)) for point in points])
    if not len(cuts := cuts[cuts.astype(alike.dtype) > known[0].min()]):
        return None
    plain = alike >= cuts[:, None].astype(alike.dtype)
    passing = np.vstack([plain, plain | missing])
    yes, yes_sum = passing @ weights, passing @ (weights * targets)
    no, no_sum = weights.sum() - yes, weights @ targets - yes_sum
    above, below = yes_sum / np.maximum(yes, 1e-9), no_sum / np.maximum(no, 1e-9)
    sensible = (above >= _LEAST_FOR_YES) & (below <= _MOST_FOR_NO) & (above - below >= _LEAST_GAP)
    gains = np.where(sensible & ~passing.all(axis=1), (above - below) ** 2 * yes * no, 0)
    if not gains[best := int(np.argmax(gains))]:
        return None
    threshold = sign * float(cuts[best % len(cuts)]) + 0.0
    if best >= len(cuts):  # or blank
        return gains[best], Not(Comparison(measure, "<" if sign > 0 else ">", threshold)), passing[best]
    return gains[best], Comparison(measure, ">=" if sign > 0 else "<=", threshold), passing[best]
