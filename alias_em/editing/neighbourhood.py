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
from alias_similarity.runtime.arrays import Array, Ids, Mask, Ragged, ids, offsets_of

MOST_ROWS, _PILOT_ROWS = 8192, 64
MOST_MATCHES, _MOST_PAIRS = 100_000, 1_500_000  # that are quick to cluster, and to compare
_FEWEST_LINKS, _ENOUGH_LINKS, _MOST_LINKS = 2, 3, 8  # in a chain: records further off seldom tip a cluster


@dataclass(frozen=True)
class Neighbourhood:
    """The `matches` around the first `rows` of a random order. The `unexplored` records may have others."""

    matches: Matches
    rows: int
    unexplored: Mask  # by record
    links: int  # no chain of up to this many matches from those rows is left out
    cost: float  # as a share of what is quick

    @property
    def can_be_clustered(self) -> bool:
        return self.links >= _FEWEST_LINKS and len(self.matches) <= MOST_MATCHES


def explore(
    judge: Judge, least: float, indexes: Sequence[tuple[Ragged, Ragged]], labels: Labels, order: Ids
) -> Neighbourhood:
    """Follow the matches as likely as `least`, and the yes answers, from as many rows in `order` as is quick.

    `indexes` hold the pairs that may match, as `Sampler.indexes` gives them.
    """
    explorer, starts = _Explorer(judge, least, indexes, labels), judge.records.rows.record_of_row[order[:MOST_ROWS]]
    affordable = max(int(np.searchsorted(np.cumsum(explorer.pairs_of_each(starts)), _MOST_PAIRS / 2)), 1)
    pilot = explorer.follow(starts[: min(affordable, _PILOT_ROWS)], _ENOUGH_LINKS)
    if not pilot.can_be_clustered:
        return explorer.follow(starts[:affordable], 1)
    count = min(affordable, int(pilot.rows / max(1.5 * pilot.cost, 1 / MOST_ROWS)))
    while count > pilot.rows:
        if (found := explorer.follow(starts[:count], _MOST_LINKS)).can_be_clustered and found.links >= pilot.links:
            return found
        count //= 4  # it met a large group that the pilot did not
    return pilot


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

    def follow(self, starts: Ids, most_links: int) -> Neighbourhood:
        """The matches in chains from these records, as far as they go or it is quick to follow them."""
        done, new = np.zeros(len(self._judge.records), np.bool_), ids(np.unique(starts))
        found: list[Matches] = []
        spent = matched = 0
        while len(found) < most_links:
            needed = spent + int(self.pairs_of_each(new).sum())
            if found and (needed > _MOST_PAIRS or matched > MOST_MATCHES * 0.75):
                break
            found.append(matches := judge_list(self._judge, *self._pairs(new, done), self._least))
            done[new], spent, matched = True, needed, matched + len(matches)
            answered = (ends[done[others]] for ends, others in (self._answered, self._answered[::-1]))
            reached = np.concatenate([matches.left, matches.right, *answered])
            new = ids(np.unique(reached[~done[reached]]))
            if not len(new):
                break
        links, cost = len(found) if len(new) else most_links, max(spent / _MOST_PAIRS, matched / MOST_MATCHES)
        return Neighbourhood(Matches.concatenate(found), len(starts), ~done, links, cost)

    def _pairs(self, records: Ids, done: Mask) -> tuple[Ids, Ids]:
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
