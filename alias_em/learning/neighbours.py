"""Grouped sampling: some anchor records, each with its nearest neighbours in the whole list.

A plain sample of rows holds almost no duplicates, and none of the near misses that a long list is full of.
"""

import itertools

import numpy as np

from alias_em.learning.features import telling_columns
from alias_engine.language.rules import Condition
from alias_engine.matching.pairs import merged
from alias_engine.planning.groups import Groups
from alias_engine.planning.planner import indexable_demands, signatures
from alias_engine.planning.requirements import Alike
from alias_similarity.fields import ALL, Column
from alias_similarity.records.records import Records
from alias_similarity.records.tokens import WORDS, tokenise
from alias_similarity.runtime.arrays import Array, Ids, Ragged, Scores, ids
from alias_similarity.runtime.compiled import in_parallel, kernel
from alias_similarity.similarity import call
from alias_similarity.text.forms import Form

LARGEST_GROUP = 1000
_PAIRED_COLUMNS = 8
_LONG_LIST = 20_000
_GRAM = 4
_MOST_STEPS = 100_000_000  # of a search from every record, in which each looks at every member of its groups


class Neighbourhoods:
    """The small groups that each anchor is in, by word, n-gram and one- or two-column key."""

    def __init__(self, records: Records, anchors: Ids, within: Condition | None) -> None:
        self._records, self._anchors = records, anchors
        self._everyone = np.arange(len(records), dtype=np.int32)
        demands = indexable_demands(within, records) if within else []
        self._within = demands[0] if len(demands) == 1 else ()
        columns = [Column(name) for name in telling_columns(records)]
        keys: list[tuple[Column, ...]] = [(column,) for column in columns]
        if len(records) > _LONG_LIST:  # where few single values are rare
            keys += itertools.combinations(columns[:_PAIRED_COLUMNS], 2)
        words = records.values(ALL, Form.LATIN, distinct=False).prepared(tokenise, WORDS)
        few_words = len(words.sets.items) < 5 * len(words.sets)
        sources: list[tuple[int | tuple[Column, ...], float]]
        sources = [(WORDS, 1.0), *([(_GRAM, 0.25)] if few_words or len(records) <= _LONG_LIST else [])]
        sources += [(key, 1.0 / len(key)) for key in keys]
        indexes = in_parallel(self._groups, [source for source, _ in sources])
        if len(anchors) == len(records):
            sizes = np.bincount(np.concatenate([index.members.sizes() for index in indexes]))
            largest = np.searchsorted(np.cumsum(sizes * np.arange(len(sizes)) ** 2), _MOST_STEPS)
            indexes = [index.keep(index.members.sizes() < max(int(largest), 3)) for index in indexes]
        self._groups_of_all = merged(indexes)
        shares = np.repeat([share for _, share in sources], [len(index.members) for index in indexes])
        self._weights = shares * np.log1p(len(records) / self._groups_of_all.sizes())
        place = np.full(len(records), len(anchors))
        place[anchors] = np.arange(len(anchors))
        self._of_anchor = Ragged.of_owners(
            place[self._groups_of_all.items], self._groups_of_all.owners(), len(anchors) + 1
        )

    def nearest(self, count: int, further: int, seed: int) -> tuple[Ids, Ids]:
        """Each anchor with its `count` nearest records, and with `further` more from anywhere in its groups."""
        found, _ = self._search(count, further, seed)
        return np.repeat(self._anchors, found.shape[1])[found.ravel() >= 0], found[found >= 0]

    def closest_pairs(self, count: int) -> tuple[Ids, Ids]:
        """Of the pairs of an anchor and one of its two nearest records, those that are nearest of all."""
        found, closeness = self._search(2, 0, 0)
        best = np.argsort(-closeness.ravel(), kind="stable")[: min(count, np.count_nonzero(found >= 0))]
        return self._anchors[best // 2], found.ravel()[best]

    def _search(self, count: int, further: int, seed: int) -> tuple[Ids, Scores]:
        """A row for each anchor: the records found or -1, and how close the nearest are."""

        def search(places: Array) -> tuple[Ids, Scores]:
            found, best = np.full((len(places), count + further), -1, np.int32), np.zeros((len(places), count))
            groups, mine = self._groups_of_all, self._of_anchor.take(places)
            draws = np.random.default_rng([seed, *places[:1]]).random((len(places), further))
            boundary = self._records.rows.sources.boundary
            closeness, touched = np.zeros(len(self._records)), np.empty(len(self._records), np.int32)
            _search(
                self._anchors[places], mine.offsets, mine.items, groups.offsets, groups.items, self._weights,
                boundary, draws, closeness, touched, best, found,
            )  # fmt: skip
            return found, best

        found, best = zip(*in_parallel(search, np.array_split(np.arange(len(self._anchors)), 8)), strict=True)
        return np.concatenate(found), np.concatenate(best)

    def _groups(self, source: int | tuple[Column, ...]) -> Groups:
        records = self._records
        if isinstance(source, int):
            tokens = records.values(ALL, Form.LATIN, distinct=False).prepared(tokenise, source)
            keys = tokens.signatures(tokens.sets.take(records.values(ALL, Form.LATIN, distinct=False).codes))
        else:
            keys = signatures(Alike(call("same", *source), 1.0), records, self._everyone)
        if len(self._anchors) < len(records):
            # Only the anchors' groups matter, and a table of their hashes' low bits rules out most others.
            wanted = np.zeros(1 << 22, np.bool_)
            wanted[keys.take(self._anchors).items % len(wanted)] = True
            keys = keys.keep(wanted[keys.items & np.uint64(len(wanted) - 1)])
        groups, _ = Groups.of_all(self._everyone, records.rows.sources).split(keys)
        for key in self._within:
            groups, _ = groups.split(signatures(key, records, ids(groups.members.items)))
        return groups.keep(groups.members.sizes() <= LARGEST_GROUP)


@kernel
def _search(
    anchors: Ids,
    offsets: Array,
    groups: Ids,
    group_offsets: Array,
    members: Ids,
    weights: Scores,
    boundary: int,
    draws: Array,
    closeness: Scores,
    touched: Ids,
    bests: Array,
    found: Array,
) -> None:
    """Fill in each anchor's nearest records and random further ones.

    Closeness is the weight of the groups that two records share. `boundary` is that of their `Sources`.
    """
    count = bests.shape[1]
    for place in range(len(anchors)):
        anchor, best, reached = anchors[place], bests[place], 0
        for group in groups[offsets[place] : offsets[place + 1]]:
            for record in members[group_offsets[group] : group_offsets[group + 1]]:
                if record != anchor and (boundary < 0 or (record < boundary) != (anchor < boundary)):
                    touched[reached] = record
                    reached += closeness[record] == 0
                    closeness[record] += weights[group]
        for record in touched[:reached]:
            rank = count
            while rank > 0 and closeness[record] > best[rank - 1]:
                if rank < count:
                    best[rank], found[place, rank] = best[rank - 1], found[place, rank - 1]
                rank -= 1
            if rank < count:
                best[rank], found[place, rank] = closeness[record], record
            closeness[record] = 0
        for draw in range(draws.shape[1] if reached else 0):
            found[place, count + draw] = touched[int(draws[place, draw] * reached)]
