"""Keys by which records from elsewhere find every record of a list that the rules could match them with."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from alias_engine.language.rules import DUPLICATE_FROM, Or, RuleSet
from alias_engine.planning.requirements import Demand, alternatives, loosest, ways_to_match
from alias_similarity.functions import BUILT_INS
from alias_similarity.records.records import Records
from alias_similarity.runtime.arrays import Hashes, Ids, Ragged, ids
from alias_similarity.runtime.compiled import in_parallel
from alias_similarity.runtime.hashing import HashIndex, combine, number
from alias_similarity.similarity import Call

Portable = Callable[[Records, Ids], Ragged]
"""Signs some records of any list that has the same frequencies."""

_SAMPLE_RECORDS = 5000
_FEW_PARTNERS = 5  # per record: equalities that leave this few need no other part


@dataclass(frozen=True)
class Key:
    """A way to give records signatures.

    Equalities, and at most one part that gives a record several signatures. With neither, everything matches.
    """

    equal: Portable | None = None
    other: Portable | None = None
    most: float = math.inf  # a signature that more of the list's records have can match nothing

    def __call__(self, records: Records, members: Ids) -> Ragged:
        parts = [part(records, members) for part in (self.equal, self.other) if part]
        if len(parts) < 2:
            return parts[0] if parts else Ragged(np.arange(len(members) + 1), np.zeros(len(members), np.uint64))
        equal, other = parts
        other = other.keep((equal.sizes() > 0)[other.owners()])
        return Ragged(other.offsets, combine(other.items, equal.items[equal.offsets[other.owners()]]))


def keys_for(rules: RuleSet, whole: Records, least: float = DUPLICATE_FROM, of_copies: bool = True) -> list[Key]:
    """Keys for looking records up in the `whole` list.

    A pair as likely as `least` shares a signature. A newcomer may lack any value, so none is assumed.
    """
    wanted = Or(tuple(condition for _, condition in ways_to_match(rules, lambda leaf: leaf.probability >= least)))
    keys = in_parallel(lambda demand: _best_key(demand, whole), loosest(alternatives(wanted, lambda key: False)))
    return [Key()] if Key() in keys else [*([_by_content_of_row()] * of_copies), *keys]


def sharing(keys: Sequence[Key], whole: Records, others: Records) -> Ids:
    """The records of the list that share a signature with any of the others."""

    def holders(key: Key) -> Ids:
        wanted, held = key(others, every(others)).items, key(whole, every(whole))
        places = HashIndex(wanted).of(held.items)
        hits = np.flatnonzero(places >= 0)
        return held.owners().take(hits[np.bincount(places[hits])[places[hits]] <= key.most])

    found = np.zeros(len(whole), np.bool_)
    for records in in_parallel(holders, keys):
        found[records] = True
    return ids(np.flatnonzero(found))


class Postings:
    """An inverted index: for each signature, the records that have it. More records can be entered."""

    def __init__(self, keys: Sequence[Key], whole: Records) -> None:
        def sorted_by_hash(key: Key) -> tuple[Hashes, Ids]:
            held = key(whole, every(whole))
            order = np.argsort(held.items)
            return held.items[order], held.owners()[order]

        self._keys, self._tables = keys, in_parallel(sorted_by_hash, keys)
        self._entered: dict[tuple[int, int], list[int]] = {}

    def signatures(self, one: Records) -> list[Hashes]:
        return [key(one, every(one)).items for key in self._keys]

    def holders(self, signatures: list[Hashes]) -> Ids:
        found: list[Ids | list[int]] = [np.empty(0, np.int32)]
        for place, ((hashes, records), wanted) in enumerate(zip(self._tables, signatures, strict=True)):
            starts, stops = hashes.searchsorted(wanted).tolist(), hashes.searchsorted(wanted, "right").tolist()
            for each, start, stop in zip(wanted.tolist(), starts, stops, strict=True):
                if stop - start <= self._keys[place].most:
                    found += filter(len, (records[start:stop], self._entered.get((place, each), [])))
        return ids(np.unique(np.concatenate(found)))

    def enter(self, record: int, signatures: list[Hashes]) -> None:
        for place, own in enumerate(signatures):
            for each in own.tolist():
                self._entered.setdefault((place, each), []).append(record)


def every(records: Records) -> Ids:
    return np.arange(len(records), dtype=np.int32)


def _by_content_of_row() -> Key:
    """The key that finds identical rows, which are duplicates whatever the tree says."""
    return Key(lambda records, members: Ragged(np.arange(len(members) + 1), records.rows.fingerprints[members]))


def _best_key(demand: Demand, whole: Records) -> Key:
    equal = [each for each in demand if each.call.similarity.needs_equal and each.call.is_straight and each.bound > 0]
    fields = tuple(field for each in equal for field in each.call.fields)
    most = min((each.bound for each in equal if each.call.similarity.name == "shared_by"), default=math.inf)
    key = Key(_portable(Call(BUILT_INS["same"], fields), 1, whole) if equal else None, most=most)
    others = [each for each in demand if each not in equal]
    if not others or (equal and _partners(key, whole) <= _FEW_PARTNERS):
        return key
    finer = [Key(key.equal, other) for each in others if (other := _portable(each.call, each.bound, whole))]
    return min([*finer, key], key=lambda each: _partners(each, whole) if each != Key() else np.inf)


def _portable(call: Call, bound: float, whole: Records) -> Portable | None:
    def sign(records: Records, members: Ids) -> Ragged:
        signer = records.scorer(call).portable_signer(bound)
        assert signer
        return signer(members)

    return sign if whole.scorer(call).portable_signer(bound) else None


def _partners(key: Key, whole: Records) -> float:
    """About how many records one shares a signature with."""
    sample = every(whole)[:: len(whole) // _SAMPLE_RECORDS + 1].copy()
    sizes = np.bincount(number(key(whole, sample).items)[0])
    return float(sizes @ (sizes - 1)) / max(len(sample), 1) ** 2 * whole.row_count
