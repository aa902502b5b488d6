"""What `shared_by(...) <= N` means as a candidate: an equality whose large groups are divided, and never dropped."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np

from alias_similarity.fields import SOURCE, Column, Field
from alias_similarity.functions.equality import Same, SharedBy
from alias_similarity.records.values import contents
from alias_similarity.runtime.arrays import Array, Hashes, Ids, Ragged, Scores, ids, offsets_of
from alias_similarity.runtime.hashing import combine
from alias_similarity.similarity import REGISTRY, Call, Scorer, Signer, Similarity
from alias_similarity.text.forms import Form

if TYPE_CHECKING:
    from alias_similarity.records.records import Records

_BLOCK_SIZE, _DEALS = 8, 2
COST_OF_DIVIDING = 20  # roughly, in comparisons for each record of a divided group
_MOST_COLUMNS = 32


class CappedKey(Scorer):
    """Whether two records agree on a key and, if more than `cap` do, are also in one block of that group.

    The records that agree on another column as well are a block, which finds the duplicates behind a switchboard
    number. Records are also dealt into small blocks by a hash, several times over. Those blocks overlap, so they link
    up an entity of any size at a few comparisons a record.
    """

    def __init__(self, records: Records, fields: tuple[Field, ...], cap: int) -> None:
        self._key, self._cap = [records.values(field, Form.IDENTITY) for field in fields], cap
        self._same = Same(*self._key)
        self._shared_by = cast(SharedBy, records.scorer(Call(REGISTRY["shared_by"], fields)))
        self._holders = holders = self._shared_by.holders
        if records.rows.sources.is_link:  # in a link, a group costs little if either side of it is small
            own_side = SharedBy(*self._key, records.values(SOURCE)).holders
            holders = np.minimum(own_side, holders - own_side)
        self.crowded = ids(np.flatnonzero(holders > cap))
        self._fingerprints = records.rows.fingerprints.take(self.crowded)
        others = [column for column in map(Column, records.schema.kinds) if column not in fields][:_MOST_COLUMNS]
        self._others = [records.values(column) for column in others] if len(self.crowded) else []

    def score(self, left: Ids, right: Ids) -> Scores:
        scores = self._same.score(left, right)
        if len(self.crowded):
            pairs = np.flatnonzero((scores == 1) & (self._places.take(left) >= 0))
            own, other = (self._blocks[self._places.take(side[pairs])] for side in (left, right))
            scores[pairs] = ((own == other) & (own != 0)).any(axis=1)
        return scores

    def signers(self, bound: float) -> list[Signer]:
        return [self._divided(self._shared_by.signers(np.inf)[0])]

    def portable_signer(self, bound: float) -> Signer | None:
        return self._divided(
            lambda records: Ragged.of_some(contents(self._key).take(records), self._holders.take(records) > 0)
        )

    def _divided(self, by_key: Callable[[Ids], Ragged]) -> Signer:
        def by_block(records: Ids) -> Ragged:
            keys, places = by_key(records), self._places.take(records)
            blocks, sizes = self._blocks[places[places >= 0]], keys.sizes()
            sizes[places >= 0] = np.count_nonzero(blocks, axis=1)
            hashes, divided = keys.items.repeat(sizes[sizes > 0]), (places >= 0).repeat(sizes)
            hashes[divided] = combine(hashes[divided], blocks[blocks != 0])
            return Ragged(offsets_of(sizes), hashes)

        return by_block if len(self.crowded) else by_key

    @cached_property
    def _places(self) -> Ids:
        """Each record's place among the crowded, or -1."""
        places = np.full(len(self._holders), -1, np.int32)
        places[self.crowded] = np.arange(len(self.crowded))
        return places

    @cached_property
    def _blocks(self) -> Hashes:
        """For each crowded record, a hash of its block in each deal and under each other column; 0 for a blank."""
        holders = self._holders.take(self.crowded)

        def block(turn: int, value: Hashes, most_members: Array) -> Hashes:
            turns = np.full(len(holders), turn, np.int32)
            count = np.where(most_members > self._cap, np.ceil(most_members / _BLOCK_SIZE), 1).astype(np.uint64)
            return combine(turns, value, combine(turns, self._fingerprints) % count)

        blocks = [block(turn, np.zeros(len(holders), np.uint64), holders) for turn in range(_DEALS)]
        for turn, values in enumerate(self._others, _DEALS):
            codes = values.codes.take(self.crowded)
            if (codes >= 0).any():
                hashes = block(turn, values.texts.take(codes).hashes(), np.minimum(holders, values.counts[codes]))
                blocks.append(hashes * (codes >= 0))
        return np.stack(blocks, axis=1)


# It has no name in the rules language: the engine puts it in the place of each cap in `candidates`.
CAPPED_KEY = Similarity("capped_key", "", CappedKey, cost=10, arity="records", option=1, yes_no=True)
