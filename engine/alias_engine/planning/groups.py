"""Groups of records that share a signature: ALIAS's clusters. DuckDB sorts the signatures."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from alias_similarity.records.sources import Sources
from alias_similarity.runtime.arrays import Array, Hashes, Ids, Mask, Ragged, ids
from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.database import query, to_arrow, to_numpy
from alias_similarity.runtime.hashing import combine


@dataclass(frozen=True, eq=False)
class Groups:
    """Groups of records, which may overlap. Only pairs inside a group are compared."""

    members: Ragged  # each group's records, ascending
    sources: Sources  # of the records: they say which pairs of a group count

    @classmethod
    def of_all(cls, records: Ids, sources: Sources) -> Self:
        return cls(Ragged(np.array([0, len(records)]), ids(records)), sources)

    @cached_property
    def pair_counts(self) -> Array:
        return self.sources.pairs_per_group(self.members)

    @property
    def pairs(self) -> int:
        return int(self.pair_counts.sum())

    def keep(self, wanted: Mask) -> Groups:
        return self if wanted.all() else Groups(self.members.take(np.flatnonzero(wanted)), self.sources)

    def followed_by(self, other: Groups) -> Groups:
        return Groups(self.members.followed_by(other.members), self.sources) if len(self.members) else other

    def split(self, signatures: Ragged) -> tuple[Groups, Ids]:
        """Divide each group by the signatures of its members, one row each. Returns new groups and their parents."""
        holders, keys = signatures.owners(), signatures.items
        parents = self.members.owners()
        if len(self.members) > 1:
            keys = combine(parents[holders], keys)
        runs = _equal_runs(keys, holders)
        groups = Groups(Ragged(runs.offsets, self.members.items[runs.items]), self.sources)
        useful = groups.pair_counts > 0
        return groups.keep(useful), parents[runs.items[runs.offsets[:-1]]][useful]


def _equal_runs(keys: Hashes, holders: Ids) -> Ragged:
    """The holders of each key that has several."""
    # Most keys of a good index occur once, and a bit table finds nearly all of those faster than a sort does.
    table = np.zeros(1 << max(len(keys).bit_length() + 1, 4), np.uint8)
    kept_keys, kept_holders = np.empty_like(keys), np.empty_like(holders)
    kept = _drop_lone_keys(keys, holders, table, kept_keys, kept_holders)
    columns = {"key": to_arrow(kept_keys[:kept]), "holder": to_arrow(kept_holders[:kept])}
    ordered = query("SELECT key, holder FROM input ORDER BY key, holder", **columns)
    keys, holders = to_numpy(ordered.column(0), np.uint64), to_numpy(ordered.column(1), np.int32)
    offsets = np.zeros(len(keys) // 2 + 1, np.int64)
    runs = _pack_runs(keys, holders, offsets)
    return Ragged(offsets[: runs + 1].copy(), holders[: offsets[runs]])


@kernel
def _drop_lone_keys(keys: Hashes, holders: Ids, table: Array, kept_keys: Hashes, kept_holders: Ids) -> int:
    """Copy the keys that may occur twice, and count them.

    A byte has four slots: its low bits mean seen, its high bits seen again.
    """
    mask = np.uint64(len(table) - 1)
    for key in keys:
        bit, byte = 1 << int(key >> np.uint64(62)), table[key & mask]
        table[key & mask] = byte | bit | (byte & bit) << 4
    kept = 0
    for position in range(len(keys)):
        key = keys[position]
        kept_keys[kept], kept_holders[kept] = key, holders[position]
        kept += table[key & mask] >> (4 + int(key >> np.uint64(62))) & 1
    return kept


@kernel
def _pack_runs(keys: Hashes, holders: Ids, offsets: Array) -> int:
    runs = packed = 0
    for position in range(len(keys)):
        if packed == offsets[runs] or holders[position] != holders[packed - 1]:
            holders[packed] = holders[position]
            packed += 1
        if position + 1 == len(keys) or keys[position + 1] != keys[position]:
            if packed - offsets[runs] > 1:
                runs += 1
                offsets[runs] = packed
            packed = offsets[runs]
    return runs
