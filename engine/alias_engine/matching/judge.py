"""What a rules file says about a pair: `within`, `never`, `always`, identical rows, `candidates` and the tree."""

from functools import cached_property

import numpy as np

from alias_engine.language.rules import Leaf, Not, Or, RuleSet, calls, comparisons, conditions, leaves
from alias_engine.matching.batch import Batch, Savings
from alias_similarity.fields import Column
from alias_similarity.records.records import Records
from alias_similarity.runtime.arrays import Array, Ids, Mask, Scores
from alias_similarity.runtime.compiled import in_parallel
from alias_similarity.similarity import Call

IDENTICAL = Leaf("duplicate", 1.0, "identical")
ALWAYS = Leaf("duplicate", 1.0, "always")
NEVER = Leaf("distinct", 0.0, "never")
OUTSIDE = Leaf("distinct", 0.0, "within")
NO_CANDIDATE = Leaf("distinct", 0.0, "candidates")
BLANK = Leaf("distinct", 0.0, "blank")


class Judge:
    """Decides pairs of records by some rules. An outcome is a leaf, or a check such as `never`."""

    def __init__(self, rules: RuleSet, records: Records) -> None:
        self.rules, self.records = rules, records
        self.outcomes = (*leaves(rules.tree), IDENTICAL, ALWAYS, NEVER, OUTSIDE, NO_CANDIDATE, BLANK)
        self.probabilities = np.array([outcome.probability for outcome in self.outcomes])
        self._savings = Savings.of(rules)
        barred = [*rules.never, *([Not(rules.within)] if rules.within else [])]
        self.barred = Or(tuple(barred)) if barred else None

    def prepare(self) -> None:
        """Ready the tree's functions, the most expensive first, so that the batches do not queue for them."""
        used = [
            call for each in conditions(self.rules.tree) for part in comparisons(each) for call in calls(part.measure)
        ]
        in_parallel(self.records.scorer, sorted(dict.fromkeys(used), key=lambda call: -call.similarity.cost))

    def place(self, outcome: Leaf) -> int:
        return next(place for place, each in enumerate(self.outcomes) if each is outcome)

    def batch(self, left: Ids, right: Ids) -> Batch:
        return Batch(self.records, left, right, self._savings)

    def decide(self, batch: Batch, least: float = 0.0, shortcut: bool = True) -> Ids:
        """Each pair's place in `outcomes`. Below `least`, it is some outcome that is also below.

        Without the `shortcut`, a pair goes down the tree whether or not it meets a candidate.
        """
        rules, left, right = self.rules, batch.left, batch.right
        outcomes = batch.leaves(rules.tree, least)

        def standing() -> Array:
            return np.flatnonzero((self.probabilities >= least)[outcomes])

        if shortcut and rules.is_candidate:
            pairs = standing()
            outcomes[pairs[~batch.holds(rules.is_candidate, pairs)]] = self.place(NO_CANDIDATE)
        copies = np.flatnonzero(left == right)
        outcomes[copies[self._informative(left[copies])]] = self.place(IDENTICAL)
        if rules.always:
            outcomes[batch.holds(Or(rules.always))] = self.place(ALWAYS)
        for outcome, condition in (
            (NEVER, rules.never and Or(rules.never)),
            (OUTSIDE, rules.within and Not(rules.within)),
        ):
            if condition:
                pairs = standing()
                outcomes[pairs[batch.holds(condition, pairs)]] = self.place(outcome)
        if self._blank.any():
            outcomes[self._blank[left] | self._blank[right]] = self.place(BLANK)
        return outcomes

    def ranks(self, batch: Batch, pairs: Array) -> Scores:
        """A score for each of these pairs of the batch, higher for those that `rank_by` puts first."""
        measure = self.rules.rank_by
        if measure is None:
            return np.zeros(len(pairs))
        sign = -1 if isinstance(measure, Call) and measure.similarity.distance else 1
        return np.nan_to_num(sign * batch.scores(measure, pairs), nan=-np.inf)

    @cached_property
    def filled(self) -> Array:
        """How many columns each record has a value in."""
        filled = np.zeros(len(self.records), np.uint16)
        for name in self.records.rows.columns:
            filled += self.records.values(Column(name)).codes >= 0
        return filled

    @cached_property
    def _blank(self) -> Mask:
        return np.asarray(self.filled == 0)

    def _informative(self, records: Ids) -> Mask:
        """Whether a record fills most columns, or has values rare enough together to single it out."""
        if not len(records):
            return np.empty(0, np.bool_)
        columns = [self.records.values(Column(name)) for name in self.records.rows.columns]
        filled, bits = self.filled[records], np.zeros(len(records))
        for values in columns:
            present = np.flatnonzero(values.codes[records] >= 0)
            others = values.counts[values.codes[records[present]]] - values.weights[records[present]]
            bits[present] += np.log2(values.rows / (np.maximum(others, 0) + 1))
        return np.asarray((filled > len(columns) / 2) | (bits >= np.log2(columns[0].rows) - 1e-9))
