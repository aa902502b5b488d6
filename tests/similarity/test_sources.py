from itertools import combinations

import numpy as np
import pytest

from alias_similarity.records.distinct_rows import DistinctRows
from alias_similarity.records.sources import Sources
from alias_similarity.runtime.arrays import Ragged, ids
from alias_similarity.runtime.hashing import combine
from alias_similarity.runtime.texts import Texts


@pytest.mark.parametrize("sizes", [[30], [12, 18], [0, 30], [30, 0]])
def test_sources_agree_with_listing_every_pair(sizes):
    sources, items = Sources.of_sizes(sizes), ids(np.arange(30))
    source = np.repeat(np.arange(len(sizes)), sizes)
    groups = ids(np.random.default_rng(0).integers(5, size=30))
    pairs = list(combinations(range(30), 2))
    allowed = [len(sizes) == 1 or source[a] != source[b] for a, b in pairs]
    shared = [groups[a] for (a, b), may in zip(pairs, allowed, strict=True) if may and groups[a] == groups[b]]

    assert sources.source_of(items).tolist() == source.tolist()
    assert [list(each) for each in sources.split(items)] == [list(each) for each in sources.ranges(30)]
    assert [sources.can_pair(*pair) for pair in pairs] == sources.comparable(*np.array(pairs).T).tolist() == allowed
    assert sources.pairs_per_group(Ragged.of_owners(groups, items, 5)).tolist() == list(map(shared.count, range(5)))
    assert sources.count_pairs(items, groups) == len(shared)
    assert sources.among(items[::7]).source_of(np.arange(5)).tolist() == source[::7].tolist()


def test_equal_rows_of_two_lists_are_two_records():
    texts = Texts.of(["a", "a", "b", "a"])
    rows = DistinctRows.of({"name": texts}, Sources.of_sizes([3, 1]))
    assert rows.sources == Sources.of_sizes([2, 1])
    # Ties and samples follow the fingerprints, so they must not change.
    assert rows.fingerprints.tolist() == combine(texts.hashes(), np.arange(4) >= 3)[[0, 2, 3]].tolist()
