import pytest

from benchmarks.accuracy import BEST_PEER, f1, learned
from benchmarks.lists import public_lists


@pytest.mark.parametrize("name", ["cora", "restaurants", "chicago-sites", "abt-buy"])
def test_a_hundred_answers_beat_the_best_peer(shared_data, name):
    listing = public_lists()[name]
    assert f1(listing, project=learned(listing, 100, seed=0).project) > BEST_PEER[name]
