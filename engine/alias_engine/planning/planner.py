"""Finds groups that hold every pair the rules could want, from counts on the data and never from a clock."""

from dataclasses import dataclass, replace

import numpy as np

from alias_engine.language.rules import And, Condition, Or, RuleSet, paths
from alias_engine.planning.groups import Groups
from alias_engine.planning.requirements import Alike, Demand, alternatives, covers, loosest, ways_to_match
from alias_similarity.functions import BUILT_INS
from alias_similarity.records.records import Records
from alias_similarity.runtime.arrays import Ids, Ragged
from alias_similarity.runtime.compiled import in_parallel
from alias_similarity.runtime.hashing import number
from alias_similarity.similarity import Call, Signer

SMALL_GROUP = 200  # pairs: comparing this few costs less than dividing the group again
ENOUGH_PER_RECORD = 1  # pairs in large groups at which dividing stops
MOST_SIGNATURES = 64_000_000
_GLANCE_RECORDS, _SAMPLE_RECORDS = 64, 2000
_FEW_SIGNATURES = 20_000


@dataclass(frozen=True)
class GroupIndex:
    """Groups that hold every pair that meets one rule's demand."""

    rule: str  # what it serves: a leaf's name, "candidates" or "always"
    demand: Demand  # what each pair that it is for meets
    keys: Demand  # the conditions that divided its groups, in order
    groups: Groups


def whole_list(rule: str, records: Records, members: Ids | None = None) -> GroupIndex:
    """An index for `rule` with one group: the `members`, or all records."""
    members = np.arange(len(records), dtype=np.int32) if members is None else members
    return GroupIndex(rule, (), (), Groups.of_all(members, records.rows.sources))


def plan(rules: RuleSet, records: Records, least: float) -> list[GroupIndex]:
    """Indexes whose groups hold every pair of different records with a probability of `least` or more."""
    served: dict[Demand, str] = {}
    for rule, condition in ways_to_match(rules, lambda leaf: leaf.probability >= least):
        served |= {demand: served.get(demand, rule) for demand in indexable_demands(condition, records)}
    always = [demand for demand, rule in served.items() if rule == "always"]  # their pairs need reach no leaf

    def build(demand: Demand) -> GroupIndex:
        index = refine(whole_list(served[demand], records), demand, records)
        hot = _crowding(index.groups) > 4 * ENOUGH_PER_RECORD * len(records)
        if hot and index.rule == "candidates" and not any(covers(demand, other) for other in always):
            tree = Or(tuple(And(path) for leaf, path in paths(rules.tree) if leaf.probability >= least))
            index = _refine_by_any(index, indexable_demands(tree, records), records)
        return replace(index, groups=replace(index.groups, members=index.groups.members.spilled()))

    return in_parallel(build, loosest(served))


def indexable_demands(condition: Condition, records: Records) -> list[Demand]:
    """Demands that indexes can serve, of which a pair that meets the condition meets one."""

    def complete(key: Alike) -> bool:
        """Whether no pair's score is missing, as far as each record's score with itself can show."""
        if key.call.similarity.missing_by_pair or not signers(key, records):
            return False
        samples = (np.arange(0, len(records), step, dtype=np.int32) for step in (len(records) // 1000 + 1, 1))
        return not any(np.isnan(records.score(key.call, each, each)).any() for each in samples)

    demands = alternatives(condition, complete)
    # Preparing a function is most of the work of asking whether it has an index.
    distinct = list(dict.fromkeys(each for demand in demands for each in demand))
    usable = dict(zip(distinct, in_parallel(lambda each: bool(signers(each, records)), distinct), strict=True))
    return loosest(tuple(each for each in demand if usable[each]) for demand in demands)


def refine(index: GroupIndex, demand: Demand, records: Records) -> GroupIndex:
    """Group by the equalities together, then divide the large groups by each other condition, best first."""
    groups, used = index.groups, list(index.keys)
    enough = ENOUGH_PER_RECORD * len(groups.members.items)
    same = BUILT_INS["same"]
    equal = [each for each in demand if each.call.similarity == same and each.call.is_straight]
    together = [Alike(Call(same, tuple(field for each in equal for field in each.call.fields)), 1.0)] if equal else []
    for keys in together, [each for each in demand if each not in equal]:
        ways = [_Way(key, signer, len(records)) for key in keys for signer in signers(key, records)]
        while ways and (not used or _crowding(groups) > enough):
            large = groups.pair_counts > (SMALL_GROUP if used else 0)
            crowded = groups.keep(large)
            prices = [way.price(crowded) for way in ways] if keys is not together else [0.0]
            if min(prices) == np.inf:
                break
            way = ways.pop(int(np.argmin(prices)))
            finer, parents = crowded.split(way.signer(crowded.members.items))
            # A record with several signatures joins several groups, which can make more pairs than there were.
            better = np.bincount(parents, finer.pair_counts, len(crowded.members)) < crowded.pair_counts
            large[large] = better
            groups = groups.keep(~large).followed_by(finer.keep(better[parents]))
            used += [way.key] if better.any() and way.key not in used else []
    return GroupIndex(index.rule, (*index.demand, *demand), tuple(used), groups)


def signers(key: Alike, records: Records) -> list[Signer]:
    """The ways to give records signatures, so that any pair that meets the key shares one."""
    return records.scorer(key.call).signers(key.bound)


def signatures(key: Alike, records: Records, members: Ids) -> Ragged:
    """The members' signatures for a key, by its first and plainest signer."""
    return signers(key, records)[0](members)


def _refine_by_any(index: GroupIndex, demands: list[Demand], records: Records) -> GroupIndex:
    """Divide an index's groups by each of several demands.

    A pair must also reach some leaf, so a hot key's groups can be divided once for each.
    """
    large = index.groups.pair_counts > SMALL_GROUP
    crowded = replace(index, groups=index.groups.keep(large))
    parts = [refine(crowded, demand, records) for demand in demands]
    if sum(part.groups.pairs for part in parts) >= crowded.groups.pairs:
        return index
    groups = index.groups.keep(~large)
    for part in parts:
        groups = groups.followed_by(part.groups)
    return replace(index, keys=tuple(dict.fromkeys(key for part in parts for key in part.keys)), groups=groups)


def _crowding(groups: Groups) -> int:
    return int(groups.pair_counts.sum(where=groups.pair_counts > SMALL_GROUP))


class _Way:
    """One of a key's signers, with what even samples of the list say of it."""

    def __init__(self, key: Alike, signer: Signer, records: int) -> None:
        self.key, self.signer, self._records = key, signer, records
        self._seen: dict[int, tuple[float, float]] = {}

    def price(self, groups: Groups) -> float:
        """Roughly the work left, in comparisons, if these signatures divide the groups."""
        members, pairs = len(groups.members.items), groups.pairs
        if self._sampled(_GLANCE_RECORDS)[0] * members > max(pairs, _FEW_SIGNATURES):
            return np.inf  # a loose threshold can give each record thousands, which even a sample takes long over
        each, share = self._sampled(_SAMPLE_RECORDS)
        count = each * members
        if count > MOST_SIGNATURES or (self._records >= _SAMPLE_RECORDS and share * pairs + count >= pairs):
            return np.inf
        # What is left may be divided again, at a cost that grows with the signatures and not with the pairs.
        return min(share * pairs, count * (10 + 1e4 * share)) + count

    def _sampled(self, size: int) -> tuple[float, float]:
        """Signatures per record, and how many a pair shares."""
        if size not in self._seen:
            sample = np.arange(0, self._records, self._records // size + 1, dtype=np.int32)
            hashes, count = self.signer(sample).items, max(len(sample), 1)
            sizes = np.bincount(number(hashes)[0])
            self._seen[size] = len(hashes) / count, float(sizes @ (sizes - 1)) / max(count * (count - 1), 1)
        return self._seen[size]
