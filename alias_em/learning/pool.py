"""The unlabelled pairs that the learner works on, each mapped to its similarities."""

from collections.abc import Iterable, Sequence

import numpy as np

from alias_em.learning.neighbours import Neighbourhoods
from alias_engine.labels import pair_keys
from alias_engine.language.rules import Condition
from alias_engine.matching.batch import Batch
from alias_similarity.fields import ALL
from alias_similarity.records.records import Records
from alias_similarity.runtime.arrays import Array, Ids, ids
from alias_similarity.runtime.compiled import in_parallel
from alias_similarity.similarity import Call

POOL_PAIRS = 60_000
MOST_ANCHORS = 5000
MOST_NEIGHBOURS = 60
RANDOM_PAIRS = 2000
CLOSEST_PAIRS = 2000
QUICK_TO_SEARCH = 200_000  # records: searching from all of a longer list would hold up the first question


class Pool:
    """The pairs of records that questions are drawn from, scored by each of `calls`. All meet `within`."""

    def __init__(self, records: Records, calls: Sequence[Call], within: Condition | None, seed: int) -> None:
        self.records, self.calls, self._within = records, list(calls), within
        self.left = self.right = np.empty(0, np.int32)
        self.scores = np.empty((len(calls), 0), np.float32)  # one row per call
        random = np.random.default_rng(seed)
        self._filled = records.values(ALL, distinct=False).codes >= 0
        filled = ids(np.flatnonzero(self._filled))
        drawn = records.in_random_order(seed)
        self.anchors = ids(np.sort(drawn[self._filled[drawn]][:MOST_ANCHORS]))
        if len(filled) > 1:
            neighbourhoods = Neighbourhoods(records, self.anchors, within)
            count = min(POOL_PAIRS // len(self.anchors), MOST_NEIGHBOURS)
            sides = neighbourhoods.nearest(count, count // 6, seed)
            left, right = self.new_pairs(*(np.append(side, random.choice(filled, RANDOM_PAIRS)) for side in sides))
            self.extend(left, right, self.score(left, right))
        self.searched_whole = len(filled) <= MOST_ANCHORS
        if len(records) <= QUICK_TO_SEARCH:
            self.extend(*self.closest_pairs())
        self.found_without_keys = len(self)  # the first so many pairs

    def closest_pairs(self) -> tuple[Ids, Ids, Array]:
        """The most alike pairs of the whole list, with their scores. The anchors miss duplicates that are rare."""
        left = right = self.left[:0]
        if not self.searched_whole:
            everyone = Neighbourhoods(self.records, ids(np.arange(len(self.records))), self._within)
            left, right = self.new_pairs(*everyone.closest_pairs(CLOSEST_PAIRS))
        self.searched_whole = True
        return left, right, self.score(left, right)

    def put(self, call: Call) -> int:
        """Score the pairs by this call, in the place of any other of its similarity. Returns its row."""
        row = next((row for row, each in enumerate(self.calls) if each.similarity == call.similarity), len(self.calls))
        scores = self.records.score(call, self.left, self.right).astype(np.float32)
        self.calls = [*self.calls[:row], call, *self.calls[row + 1 :]]
        self.scores = np.vstack([self.scores[:row], scores, self.scores[row + 1 :]])
        return row

    def use(self, calls: Iterable[Call]) -> None:
        """Score the pairs by these calls, and by no others."""
        known, self.calls = dict(zip(self.calls, self.scores, strict=True)), list(calls)
        new = [each for each in self.calls if each not in known]
        known |= zip(new, self.score(self.left, self.right, new) if new else (), strict=True)
        self.scores = np.stack([known[each] for each in self.calls])

    def __len__(self) -> int:
        return len(self.left)

    def score(self, left: Ids, right: Ids, calls: Sequence[Call] = ()) -> Array:
        """One row of scores for each of the `calls`, by default the pool's."""

        def scores_of(call: Call) -> Array:
            return np.clip(self.records.score(call, left, right), -1e30, 1e30).astype(np.float32)

        return np.stack(in_parallel(scores_of, calls or self.calls)) if len(left) else self.scores[:, :0]

    def new_pairs(self, left: Ids, right: Ids) -> tuple[Ids, Ids]:
        """Those of the pairs that are not in the pool and could be duplicates, each once, the lower record first."""
        keys = np.sort(pair_keys(left, right)[self.locate(left, right) < 0])
        keys = keys[np.diff(keys, prepend=-1) != 0]
        left, right = ids(keys >> 32), ids(keys & 0xFFFFFFFF)
        eligible = (left != right) & self._filled[left] & self._filled[right]
        eligible &= self.records.rows.sources.comparable(left, right)
        if self._within:
            eligible &= Batch(self.records, left, right).holds(self._within)
        return left[eligible], right[eligible]

    def extend(self, left: Ids, right: Ids, scores: Array) -> None:
        self.scores = np.concatenate([self.scores, scores], axis=1)
        self.left, self.right = np.concatenate([self.left, left]), np.concatenate([self.right, right])
        keys = pair_keys(self.left, self.right)
        self._order = np.argsort(keys, kind="stable")
        self._keys = keys[self._order]

    def locate(self, left: Ids, right: Ids) -> Array:
        """Where these pairs are in the pool, or -1."""
        if not len(self):
            return np.full(len(left), -1)
        wanted = pair_keys(left, right)
        places = np.minimum(np.searchsorted(self._keys, wanted), len(self) - 1)
        return np.where(self._keys[places] == wanted, self._order[places], -1)
