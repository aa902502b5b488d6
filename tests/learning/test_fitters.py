"""The tree fitter, the sum fitter and the key chooser, each on scores or records whose right answer is known."""

import numpy as np
import pytest
from scipy.special import expit

from alias_em.learning.candidates import KeyChooser
from alias_em.learning.tree import MOST_LEAVES, fit_tree
from alias_em.learning.weighted_sum import fit_sum
from alias_engine.language.parser import parse_rules
from alias_engine.language.printer import format_condition
from alias_engine.language.rules import Leaf, Or, RuleSet, as_key, paths
from alias_engine.matching.batch import Batch
from alias_similarity.fields import Column
from alias_similarity.runtime.arrays import ids
from alias_similarity.similarity import call
from tests.helpers import records_of, rule, table

NAME, CITY, NOTE = (call("edit", Column(name)) for name in ("name", "city", "note"))
DAYS = call("days_apart", Column("day"))
PAIRS = 4000


@pytest.fixture
def scores():
    """Three measures in steps of 0.1."""
    return (np.random.default_rng(0).integers(0, 11, (3, PAIRS)) / 10).astype(np.float32)


def tree_for(scores, targets, measures=(NAME, CITY, NOTE), handicaps=(1, 1, 1)):
    return fit_tree(measures, scores, targets.astype(float), np.ones(len(targets)), np.array(handicaps, float))


def ways_to_join(tree):
    return [sorted(map(format_condition, path)) for leaf, path in paths(tree) if leaf.probability >= 0.5]


def test_the_tree_finds_the_conditions_behind_the_targets(scores):
    tree = tree_for(scores, (scores[0] > 0.75) & (scores[1] > 0.45))
    assert ways_to_join(tree) == [['edit("city") >= 0.5', 'edit("name") >= 0.8']]


def test_the_tree_sends_missing_values_the_way_that_their_targets_go(scores):
    scores[0, ::5] = np.nan
    assert ways_to_join(tree_for(scores, ~(scores[0] < 0.75))) == [['edit("name") >= 0.8 or missing("name")']]


def test_the_tree_never_takes_less_alike_for_likelier(scores):
    assert isinstance(tree_for(scores[:1], scores[0] < 0.25, [NAME], [1]), Leaf)


def test_of_two_measures_that_say_the_same_the_tree_takes_the_cheaper(scores):
    scores[1] = scores[0]
    assert ways_to_join(tree_for(scores, scores[0] > 0.75, handicaps=(3, 1, 1))) == [['edit("city") >= 0.8']]


def test_the_tree_has_a_threshold_for_duplicates_however_rare():
    days = np.append(np.tile([0, 1, 2], 10), np.random.default_rng(0).integers(3, 5000, 60_000)).astype(np.float32)
    assert ways_to_join(tree_for(days[None], days <= 2, [DAYS], [1])) == [['days_apart("day") <= 2']]


def test_the_tree_stays_short_whatever_the_targets(scores):
    assert 2 < len(list(paths(tree_for(scores, scores.sum(axis=0) > 1.55)))) <= MOST_LEAVES


def sum_for(scores, log_odds):
    total = fit_sum("score", [NAME, CITY, NOTE], scores, expit(log_odds), np.ones(PAIRS), np.ones(3))
    return total and {term.call: (term.weight, term.centre) for term in total.terms}


def test_the_sum_finds_the_weights_and_leaves_out_what_does_not_count(scores):
    terms = sum_for(scores, 8 * scores[0] + 4 * scores[1] - 6)
    assert terms == {NAME: pytest.approx((8, 0), abs=0.2), CITY: pytest.approx((4, 0), abs=0.2)}


def test_the_sum_centres_a_term_on_what_a_missing_value_is_worth(scores):
    scores[1, ::4] = np.nan
    weight, centre = sum_for(scores, 8 * scores[0] + 4 * np.nan_to_num(scores[1] - 0.3) - 4)[CITY]
    assert (weight, centre) == (pytest.approx(4, abs=0.2), pytest.approx(0.3, abs=0.02))


def test_the_sum_has_no_term_that_falls_as_values_grow_alike_and_is_no_sum_of_one_term(scores):
    assert sum_for(scores, 8 * scores[0] - 4 * scores[1] - 2) is None


@pytest.fixture(scope="module")
def paired():
    """Rows 2n and 2n + 1 are duplicates. Half of the pairs share a phone and the rest an email. All share a country."""
    random, rows = np.random.default_rng(0), np.arange(20_000)

    def codes(shared):
        own = random.integers(10**9, 10**10, len(rows))
        return np.where(shared, own[rows // 2], random.permutation(own) // 7).astype(str)

    by_phone = rows // 2 % 2 == 0
    data = table(phone=codes(by_phone), email=codes(~by_phone), country=["UK"] * len(rows))
    rules = parse_rules(rule('same("phone")', 'columns = {"phone": "code", "email": "code", "country": "code"}'))
    return records_of(data, rules), ids(rows[::2]), ids(rows[1::2])


def test_the_keys_reach_every_match_and_few_other_pairs(paired):
    records, left, right = paired
    keys = KeyChooser(records, 0).cover(left[:1000], right[:1000], np.ones(1000))
    assert sorted(RuleSet(Leaf("distinct", 0), candidates=keys).columns()) == ["email", "phone"]
    assert Batch(records, left, right).holds(as_key(Or(keys))).all()
    assert Batch(records, left, np.roll(right, 1)).holds(as_key(Or(keys))).mean() < 0.01


def test_a_match_of_no_weight_earns_no_key(paired):
    records, left, right = paired
    keys = KeyChooser(records, 0).cover(left[:1000], right[:1000], (np.arange(1000) % 2 == 0).astype(float))
    assert len(keys) == 1
    assert Batch(records, left, right).holds(as_key(keys[0])).mean() == pytest.approx(0.5, abs=0.01)
