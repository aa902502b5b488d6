"""Finds groups that hold every pair the rules could want, from counts on the data and never from a clock."""

from dataclasses import dataclass

import numpy as np

from alias_engine.groups import Groups
from alias_engine.requirements import Alike, Demand, alternatives, covers
from alias_engine.rules import And, Condition, Or, Rules, paths
from alias_similarity.arrays import Ids, Ragged
from alias_similarity.compiled import in_parallel
from alias_similarity.functions import BUILT_INS
from alias_similarity.hashing import number
from alias_similarity.records import Records
from alias_similarity.similarity import Call

SMALL_GROUP = 200  # pairs: comparing this few costs less than dividing the group again
ENOUGH_PER_RECORD = 1  # pairs in large groups
MOST_SIGNATURES = 60_000_000
_SAMPLE_RECORDS = 2000


@dataclass(frozen=True)
class Index:
    rule: str  # what it serves: a leaf's name, "candidates" or "always"
    keys: Demand  # the conditions that divided its groups, in order
    groups: Groups


def plan(rules: Rules, records: Records, least: float) -> list[Index]:
    """Indexes whose groups hold every pair of different records with a probability of `least` or more."""
    within = [rules.within] if rules.within else []
    wanted = [(leaf.name, path) for leaf, path in paths(rules.tree) if leaf.probability >= least]
    if rules.candidates is not None and wanted:
        shared = [condition for condition in wanted[0][1] if all(condition in path for _, path in wanted)]
        wanted = [("candidates", (Or(rules.candidates), *shared))]
    wanted += [("always", (condition,)) for condition in rules.always]
    demands: dict[Demand, str] = {}
    for rule, path in wanted:
        for demand in indexable_demands(And((*path, *within)), records):
            if not any(covers(other, demand) for other in demands):
                demands = {other: name for other, name in demands.items() if not covers(demand, other)} | {demand: rule}
    everyone = np.arange(len(records), dtype=np.int32)
    return in_parallel(lambda demand: build_index(demands[demand], demand, records, everyone), demands)


def indexable_demands(condition: Condition, records: Records) -> list[Demand]:
    def complete(call: Call) -> bool:
        everyone = np.arange(len(records), dtype=np.int32)
        return _indexable(Alike(call, 1.0), records) and not np.isnan(records.score(call, everyone, everyone)).any()

    demands = alternatives(condition, complete)
    # Preparing a function is most of the work of asking whether it has an index.
    distinct = list(dict.fromkeys(each for demand in demands for each in demand))
    usable = dict(zip(distinct, in_parallel(lambda each: _indexable(each, records), distinct), strict=True))
    return [tuple(each for each in demand if usable[each]) for demand in demands]


def build_index(rule: str, demand: Demand, records: Records, members: Ids) -> Index:
    """Group by the equalities together, then divide the large groups by each other condition, best first."""
    groups = Groups.of_all(members, records.rows.right_start)
    used: list[Alike] = []
    for key in _ordered(demand, records):
        counts = groups.pair_counts
        large = counts > (SMALL_GROUP if used else 0)
        if used and counts[large].sum() <= ENOUGH_PER_RECORD * len(members):
            break
        crowded = groups.keep(large)
        if len(crowded.members.items) * _sampled(key, records)[1] > MOST_SIGNATURES:
            continue
        finer, parents = crowded.split(signatures(key, records, crowded.members.items))
        # A record with several signatures joins several groups, which can make more pairs than there were.
        better = np.bincount(parents, finer.pair_counts, len(crowded.members)) < counts[large]
        large[large] = better
        groups = groups.keep(~large).followed_by(finer.keep(better[parents]))
        used += [key] if better.any() else []
    return Index(rule, tuple(used), groups)


def signatures(key: Alike, records: Records, members: Ids) -> Ragged:
    found = records.scorer(key.call).signatures(key.bound, members)
    assert found is not None
    return found


def _indexable(key: Alike, records: Records) -> bool:
    return records.scorer(key.call).signatures(key.bound, np.empty(0, np.int32)) is not None


def _ordered(demand: Demand, records: Records) -> list[Alike]:
    same = BUILT_INS["same"]
    equal = [each for each in demand if each.call.similarity == same and each.call.is_straight]
    together = [Alike(Call(same, tuple(field for each in equal for field in each.call.fields)), 1.0)] if equal else []
    return together + sorted((each for each in demand if each not in equal), key=lambda key: _sampled(key, records))


def _sampled(key: Alike, records: Records) -> tuple[float, float]:
    """On an even sample of the records: the pairs that share a signature, and the signatures per record."""
    sample = np.arange(0, len(records), len(records) // _SAMPLE_RECORDS + 1, dtype=np.int32)
    hashes = signatures(key, records, sample).items
    sizes = np.bincount(number(hashes)[0])
    return float((sizes * (sizes - 1)).sum() / 2), len(hashes) / max(len(sample), 1)
