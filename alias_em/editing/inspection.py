"""The pairs and answers at each node of a tree: how many, what they look like, and what would best divide them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from alias_em.editing.trial import RowPair, Trial
from alias_em.learning.imitation import short
from alias_em.learning.learner import Learner
from alias_em.learning.splits import Cut, SplitSearch, sign_of
from alias_em.rules.edits import is_points
from alias_em.rules.nodes import leaf_paths, walk
from alias_em.rules.support import agreement
from alias_em.rules.wording import is_ratio, is_yes_no
from alias_engine.language.printer import format_condition
from alias_engine.language.rules import DUPLICATE_FROM, Comparison, Condition, Measure, RuleSet, Sum, leaves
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
    """How many pairs and answers reach a node, and how many of the answers agree with the tree."""

    pairs: int  # of rows, among those that the rules compare
    answers: int
    agreeing: int

    def describe(self, exact: bool) -> str:
        pairs = f"{self.pairs:,}" if exact or not self.pairs else f"about {short(self.pairs):,.0f}"
        answers = agreement(self.agreeing, self.answers) if self.answers else "no answers"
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
    """A condition on which to split a leaf, with the pairs on each side."""

    condition: str
    passing: int  # pairs that would become or stay duplicates
    failing: int
    yes_probability: float  # the committee's mean for those that pass
    no_probability: float


class Inspection:
    """What reaches each node of some rules on a list. A node is named by its path, such as "yn"."""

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
        old_scores, scores = (sign_of(each) * batch.scores(each, places) for each in (old.measure, measure))
        if np.isnan(scores).all():
            return 0.5
        share = np.mean(old_scores >= sign_of(old.measure) * old.threshold)
        return sign_of(measure) * _short(measure, float(np.nanquantile(scores, 1 - share, method="nearest"))) + 0.0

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
        suggestions = []
        for condition, mask in _best_splits(offered, targets, weights)[:_SUGGESTIONS]:
            passing = round(whole[batch.holds(condition, places)].sum())
            means = (float(np.average(targets[side], weights=weights[side])) for side in (mask, ~mask))
            suggestions.append(Suggestion(format_condition(condition), passing, round(whole.sum()) - passing, *means))
        return suggestions

    def _at(self, path: str, outcomes: Ids) -> Array:
        below = np.zeros(len(self._joins), np.bool_)
        below[: len(leaves(self._rules.tree))] = [each.startswith(path) for each in self._paths]
        return np.flatnonzero(below[outcomes])


def _readable(call: Call, columns: Sequence[str]) -> bool:
    return all(name in columns for field in call.fields for name in columns_of(field))


def _edges(measure: Measure, scores: Scores, joined: Scores, threshold: float) -> Scores:
    """The edges of a histogram's bins.

    Far-out scores fall in the end bins, but the rare duplicates among many others are given their room.
    """
    if is_ratio(measure) or is_yes_no(measure):
        return np.linspace(min(0, threshold), max(1, threshold), _BINS + 1)
    ends = [threshold, *(end for each in (scores, joined) if len(each) for end in np.quantile(each, [0.01, 0.99]))]
    low, high = np.floor(min(ends)), np.ceil(max(ends))
    if is_points(measure):  # a bin for each point, so that a whole threshold cuts none
        width = np.ceil((high + 2 - low) / (1.5 * _BINS))
        return np.arange(low - width, high + 2 * width, width)
    return np.linspace(low, max(high, low + max(1, abs(low) / 100)), _BINS + 1)


def _best_splits(offered: Mapping[Measure, Array], targets: Scores, weights: Scores) -> list[tuple[Condition, Mask]]:
    """Each measure's best condition and the pairs that pass it, best first. Of those that pass the same, only one."""
    if not (offered and len(targets)):
        return []
    thresholds = [_thresholds(measure, sign_of(measure) * scores, targets) for measure, scores in offered.items()]
    search = SplitSearch(list(offered), list(offered.values()), thresholds, targets, weights)
    tried = search.try_all(pairs := np.arange(len(targets)))
    passed, failed = np.maximum(tried.weights, 1e-9), weights.sum() - tried.weights
    yes, no = tried.hits / passed, (weights @ targets - tried.hits) / np.maximum(failed, 1e-9)
    useful = (yes >= _LEAST_FOR_YES) & (no <= _MOST_FOR_NO) & (yes - no >= _LEAST_GAP) & (failed > 1e-6)
    gains = np.where(useful, (yes - no) ** 2 * passed * failed, 0)  # in proportion to the fall in squared error
    different: dict[bytes, tuple[float, Condition, Mask]] = {}
    for measure, own in enumerate(gains.swapaxes(0, 1)):
        with_missing, threshold = map(int, np.unravel_index(np.argmax(own), own.shape))
        if gain := own[with_missing, threshold]:
            mask = search.passes(cut := Cut(with_missing, measure, threshold), pairs)
            different.setdefault(mask.tobytes(), (gain, search.condition(cut), mask))
    return [(condition, mask) for _, condition, mask in sorted(different.values(), key=lambda each: -each[0])]


def _short(measure: Measure, score: float) -> float:
    """A score as a threshold that is easy to read. Points are whole."""
    return float(round(score)) if is_points(measure) else short(score)


def _thresholds(measure: Measure, alike: Array, targets: Scores) -> Scores:
    """Short decimals at even quantiles of all the scores, and of those of the likely duplicates."""
    if not (present := ~np.isnan(alike)).any():
        return np.empty(0)
    known = [each for each in (alike[present], alike[present & (targets >= _LEAST_FOR_YES)]) if len(each)]
    levels = np.linspace(0, 1, _THRESHOLDS_TRIED)
    scores = (float(score) for each in known for score in np.quantile(each, levels, method="lower"))
    cuts = np.unique([_short(measure, score) for score in scores])
    return np.asarray(cuts[cuts.astype(alike.dtype) > known[0].min()])
