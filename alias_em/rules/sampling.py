"""A weighted sample of the pairs that some rules would compare. On a short list it is all of them.

Each index is sampled by itself and kept, so that an edit pays only for the indexes that it adds.
"""

import functools
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, field

import numpy as np

from alias_engine.labels import pair_keys
from alias_engine.language.rules import Measure, RuleSet
from alias_engine.matching.batch import Batch, Savings
from alias_engine.matching.judge import Judge
from alias_engine.matching.pairs import PairSource
from alias_engine.planning.groups import Groups
from alias_engine.planning.planner import indexable_demands, refine, whole_list
from alias_engine.planning.requirements import Demand, loosest, ways_to_match
from alias_similarity.records.records import Records
from alias_similarity.runtime.arrays import Ids, Ragged, Scores, ids
from alias_similarity.runtime.compiled import in_parallel

_SHORT_LIST, _KEPT_OUTCOMES, _KEPT_INDEXES = 5000, 4, 16
_PAIRS_PER_INDEX, _PAIRS_PER_INDEX_OF_SHORT_LIST = 20_000, 200_000


class _EveryMeasure(Collection[Measure]):
    def __contains__(self, measure: object) -> bool:
        return True

    def __iter__(self) -> Iterator[Measure]:
        return iter(())

    def __len__(self) -> int:
        return 0


@dataclass(frozen=True, eq=False)
class Sample:
    """Pairs of records that stand for all that some rules would compare."""

    batch: Batch  # it remembers every score, so a moved threshold computes almost nothing
    weights: Scores  # the pairs of rows that each stands for
    exact: bool
    comparisons: int  # that a run would make, at most
    _decided: dict[Hashable, Ids] = field(default_factory=dict)

    def outcomes(self, judge: Judge) -> Ids:
        """The judge's outcome for each pair.

        The last few are kept: the drawing, the histogram and the preview of one edit all ask for the same.
        """
        rules = judge.rules
        key = rules.tree, rules.candidates, rules.within, rules.always, rules.never
        found = self._decided.pop(key) if key in self._decided else judge.decide(self.batch)
        self._decided[key] = found
        if len(self._decided) > _KEPT_OUTCOMES:
            del self._decided[next(iter(self._decided))]
        return found


@dataclass(frozen=True, eq=False)
class _Part:
    left: Ids
    right: Ids
    scale: float
    comparisons: int


class Sampler:
    """Draws samples of pairs from one list, and keeps the recent ones for the next edit."""

    def __init__(self, records: Records) -> None:
        self.records = records
        self._order = np.random.default_rng(0).permutation(len(records))
        self._most = _PAIRS_PER_INDEX if len(records) > _SHORT_LIST else _PAIRS_PER_INDEX_OF_SHORT_LIST
        self._demands = functools.lru_cache(1000)(lambda condition: indexable_demands(condition, records))
        self._groups = functools.lru_cache(_KEPT_INDEXES)(self._index)
        self._groups_of = functools.lru_cache(_KEPT_INDEXES)(self._invert)
        self._part = functools.lru_cache(200)(self._draw)
        self._union = functools.lru_cache(3)(self._unite)

    def sample(self, rules: RuleSet) -> Sample:
        return self._union(self._wanted(rules))

    def indexes(self, rules: RuleSet) -> list[tuple[Ragged, Ragged]]:
        """For each index that holds pairs which these rules compare: each record's groups, and each group's records."""
        return in_parallel(lambda demand: (self._groups_of(demand), self._groups(demand).members), self._wanted(rules))

    def _wanted(self, rules: RuleSet) -> tuple[Demand, ...]:
        if rules.candidates is None and len(self.records) ** 2 <= 2 * self._most:
            return ((),)
        # The pairs that meet a candidate are counted at each node, even where every leaf is distinct.
        ways = ways_to_match(rules, lambda leaf: rules.candidates is not None or leaf.verdict != "distinct")
        wanted = [condition for _, condition in ways]
        return tuple(loosest(demand for each in in_parallel(self._demands, wanted) for demand in each))

    def _index(self, demand: Demand) -> Groups:
        return refine(whole_list("", self.records), demand, self.records).groups

    def _invert(self, demand: Demand) -> Ragged:
        members = self._groups(demand).members
        return Ragged.of_owners(members.items, members.owners(), len(self.records))

    def _draw(self, demand: Demand) -> _Part:
        records = self.records
        source = PairSource([self._groups(demand)], len(records), records.rows.sources)
        left, right = source.sample(self._most, self._order)
        scale = max(source.size / max(source.size_of(np.unique(left)), 1), 1)
        step = max(len(left) // self._most, 1)  # one record of a loose index can have a million pairs
        return _Part(left[::step], right[::step], scale * step, source.size)

    def _unite(self, demands: tuple[Demand, ...]) -> Sample:
        """One sample from the indexes of several demands.

        Every index draws records in one order, so a pair in several has the chance of the fullest of them.
        """
        rows = self.records.rows
        copied = ids(self._order[rows.sources.self_paired(rows.weights)[self._order]])
        drawn = copied[: self._most]
        parts = [_Part(drawn, drawn, max(len(copied) / max(len(drawn), 1), 1), 0), *in_parallel(self._part, demands)]
        parts.sort(key=lambda part: part.scale)
        keys, firsts = np.unique(np.concatenate([pair_keys(part.left, part.right) for part in parts]), True)
        scales = np.repeat([part.scale for part in parts], [len(part.left) for part in parts])[firsts]
        left, right = ids(keys >> 32), ids(keys & 0xFFFFFFFF)
        a, b = rows.weights[left].astype(np.float64), rows.weights[right]
        return Sample(
            Batch(self.records, left, right, Savings(_EveryMeasure())),
            scales * np.where(left == right, a * (a - 1) / 2, a * b),
            exact=parts[-1].scale == 1,
            comparisons=sum(part.comparisons for part in parts),
        )
