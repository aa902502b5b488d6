"""The matches around some rows of a long list.

A row's cluster depends only on the records that a chain of matches connects it to. So following the matches of a few
thousand rows gives those rows' clusters, at a small part of the cost of a run.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alias_engine.labels import Labels, pair_keys
from alias_engine.matching.judge import Judge
from alias_engine.matching.search import Matches, judge_list
from alias_similarity.runtime.arrays import Array, Ids, Ragged, ids, offsets_of

MOST_ROWS, _FEWEST_ROWS = 8192, 16
_MOST_PAIRS = 1_500_000
_FEWEST_LINKS, _MOST_LINKS = 2, 8  # in a chain that is followed. Records further off seldom tip a cluster.


@dataclass(frozen=True)
class Neighbourhood:
    """Every match of the first `rows` of a random order and, if `is_whole`, the matches that their clusters rest on."""

    matches: Matches
    rows: int
    is_whole: bool


def explore(
    judge: Judge, least: float, indexes: Sequence[tuple[Ragged, Ragged]], labels: Labels, order: Ids
) -> Neighbourhood:
    """Follow the matches as likely as `least`, and the yes answers, from as many rows in `order` as is quick.

    `indexes` hold the pairs that may match, as `Sampler.indexes` gives them.
    """
    explorer, starts = _Explorer(judge, least, indexes, labels), judge.records.rows.record_of_row[order[:MOST_ROWS]]
    affordable = max(int(np.searchsorted(np.cumsum(explorer.pairs_of_each(starts)), _MOST_PAIRS / 2)), 1)
    count = min(affordable, len(starts))
    while count >= min(_FEWEST_ROWS, len(starts)):
        matches, links = explorer.follow(starts[:count], _MOST_LINKS)
        if links >= _FEWEST_LINKS:
            return Neighbourhood(matches, count, is_whole=True)
        count //= 4
    return Neighbourhood(explorer.follow(starts[:affordable], 1)[0], affordable, is_whole=False)


class _Explorer:
    def __init__(self, judge: Judge, least: float, indexes: Sequence[tuple[Ragged, Ragged]], labels: Labels) -> None:
        self._judge, self._least, self._indexes = judge, least, indexes
        self._answered = labels.left[labels.duplicate], labels.right[labels.duplicate]

    def pairs_of_each(self, records: Ids) -> Array:
        """How many pairs the indexes hold for each of these records, at most."""
        pairs = np.zeros(len(records), np.int64)
        for groups_of, members in self._indexes:
            own = groups_of.take(records)
            pairs += np.diff(offsets_of(members.offsets[own.items + 1] - members.offsets[own.items])[own.offsets])
        return pairs

    def follow(self, starts: Ids, most_links: int) -> tuple[Matches, int]:
        """The matches in chains from these records, and the number of links up to which no chain is left out."""
        done, new = np.zeros(len(self._judge.records), np.bool_), ids(np.unique(starts))
        found: list[Matches] = []
        spent = 0
        while len(found) < most_links:
            spent += self.pairs_of_each(new).sum()
            if found and spent > _MOST_PAIRS:
                break
            found.append(matches := judge_list(self._judge, *self._pairs(new, done), self._least))
            done[new] = True
            answered = (ends[done[others]] for ends, others in (self._answered, self._answered[::-1]))
            reached = np.concatenate([matches.left, matches.right, *answered])
            if not len(new := ids(np.unique(reached[~done[reached]]))):
                return Matches.concatenate(found), most_links
        return Matches.concatenate(found), len(found)

    def _pairs(self, records: Ids, done: Array) -> tuple[Ids, Ids]:
        """These records' pairs, less those with a record that is `done`."""
        rows = self._judge.records.rows
        copied = records[rows.sources.self_paired(rows.weights[records])]
        keys = [pair_keys(copied, copied)]
        for groups_of, members in self._indexes:
            own = groups_of.take(records)
            others = members.take(own.items)
            left, right = records[own.owners()][others.owners()], others.items
            keys.append(pair_keys(left, right)[(left != right) & ~done[right] & rows.sources.comparable(left, right)])
        ordered = np.sort(np.concatenate(keys))
        distinct = ordered[np.diff(ordered, prepend=-1) > 0]
        return ids(distinct >> 32), ids(distinct & 0xFFFFFFFF)
