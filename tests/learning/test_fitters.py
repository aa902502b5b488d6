"""The fitters of trees, points and keys, each on scores or records whose right answer is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from alias_em.learning.candidates import KeyChooser
from alias_em.learning.imitation import Examples, Total
from alias_em.learning.points import fit_points
from alias_em.learning.tree import MOST_LEAVES, fit_tree
from alias_engine.language.parser import parse_rules
from alias_engine.language.printer import format_condition
from alias_engine.language.rules import Leaf, Or, Points, RuleSet, Split, Sum, as_key, conditions, leaves
from alias_engine.matching.batch import Batch, slid
from alias_similarity.fields import ALL, Column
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


def examples_of(scores, targets, calls=(NAME, CITY, NOTE), handicaps=(1, 1, 1)):
    none, handicaps = np.zeros(len(targets), bool), np.array(handicaps, float)
    return Examples(list(calls), scores, handicaps, targets.astype(float), np.ones(len(targets)), none, none, none)


def tree_for(*arguments, total=None, **options):
    return fit_tree(examples_of(*arguments, **options), total, False, lambda tree: True)


def ways(tree):
    return [format_condition(each) for each in conditions(tree)]


def test_the_tree_finds_the_ways_behind_the_targets(scores):
    tree = tree_for(scores, (scores[0] > 0.75) & (scores[1] > 0.55) | (scores[2] > 0.95))
    assert ways(tree) == ['edit("name") >= 0.8 and edit("city") >= 0.6', 'edit("note") >= 1']


def test_the_tree_sends_missing_values_the_way_that_their_targets_go(scores):
    scores[0, ::5] = np.nan
    assert ways(tree_for(scores, ~(scores[0] < 0.75))) == ['edit("name") >= 0.8 or missing("name")']


def test_the_tree_never_takes_less_alike_for_likelier(scores):
    assert isinstance(tree_for(scores[:1], scores[0] < 0.25, [NAME], [1]), Leaf)


def test_of_two_measures_that_say_the_same_the_tree_takes_the_cheaper(scores):
    scores[1] = scores[0]
    assert ways(tree_for(scores, scores[0] > 0.75, handicaps=(3, 1, 1))) == ['edit("city") >= 0.8']


def test_the_only_way_is_taken_however_dear(scores):
    assert ways(tree_for(scores, expit(3 * scores[0] - 2), handicaps=(99, 1, 1))) == ['edit("name") >= 0.7']


def test_a_threshold_lies_in_the_middle_of_the_gap_below_the_duplicates(scores):
    scores *= 0.5
    scores[:, :20] = 1
    assert ways(tree_for(scores[:1], scores[0] == 1, [NAME], [1])) == ['edit("name") >= 0.8']
    scores[1:, 10:15] = scores[0, 15:20] = 0  # the last five have 5 points, and duplicates have 15
    total = total_of(scores)
    assert ways(tree_for(scores, scores.sum(axis=0) == 3, total=total)) == ["score >= 11"]


def test_the_tree_has_a_threshold_for_duplicates_however_rare():
    days = np.append(np.tile([0, 1, 2], 10), np.random.default_rng(0).integers(3, 5000, 60_000)).astype(np.float32)
    assert ways(tree_for(days[None], days <= 2, [DAYS], [1])) == ['days_apart("day") <= 2']


def test_no_way_is_there_for_a_handful_of_pairs(scores):
    scores[2] = np.arange(PAIRS) < 4
    assert ways(tree_for(scores, (scores[0] > 0.85) | (scores[2] == 1))) == ['edit("name") >= 0.9']


def test_the_tree_stays_short_and_gives_up_ways_until_it_can_be_said(scores):
    examples = examples_of(scores, scores.sum(axis=0) > 1.85)
    assert 3 < len(leaves(fit_tree(examples, None, False, lambda tree: True))) <= MOST_LEAVES
    assert len(leaves(fit_tree(examples, None, False, lambda tree: len(leaves(tree)) < 4))) == 3


def test_answers_that_would_outvote_their_leaf_move_its_threshold(scores):
    targets, answered = np.where(scores[0] > 0.65, 0.9, 0), np.zeros(PAIRS, bool)
    answered[np.flatnonzero(np.isclose(scores[0], 0.7))[:12]] = True
    examples = replace(examples_of(scores, targets * ~answered), answered=answered)
    assert ways(tree_for(scores, examples.targets)) == ['edit("name") >= 0.7']
    assert ways(fit_tree(examples, None, False, lambda tree: True)) == ['edit("name") >= 0.8']


def total_of(scores):
    lines = tuple(Points(each, 5, -5) for each in (NAME, CITY, NOTE))
    return Total(
        Sum("score", lines), sum(slid(row.astype(float), line) for row, line in zip(scores, lines, strict=True))
    )


def test_points_are_kept_only_where_they_are_clearly_better(scores):
    total = total_of(scores)
    assert ways(tree_for(scores, scores[0] > 0.75, total=total)) == ['edit("name") >= 0.8']
    assert ways(tree_for(scores, total.scores >= 4, total=total)) == ["score >= 4"]


def test_one_threshold_decides_what_points_join(scores):
    total = total_of(scores)
    tree = tree_for(scores, expit((total.scores - 3.5) / 2), total=total)
    assert format_condition(tree.condition) == "score >= 4"
    assert isinstance(tree.yes, Split)
    assert [leaf.probability >= 0.5 for leaf in leaves(tree)] == [True, True, False, False]


def points_for(scores, log_odds, calls=(NAME, CITY, NOTE), can_be_said=lambda total: True):
    total = fit_points("score", examples_of(scores, expit(log_odds), calls, [1] * len(calls)), can_be_said)
    return total and {line.call: line for line in total.terms}


def test_points_are_whole_numbers_in_proportion_and_leave_out_what_does_not_count(scores):
    lines = points_for(scores, 8 * scores[0] + 4 * scores[1] - 6)
    assert set(lines) == {NAME, CITY}
    assert lines[NAME].span == 2 * lines[CITY].span
    assert all(line.same > 0 > line.different and line.same % 1 == line.different % 1 == 0 for line in lines.values())


def test_a_blank_is_worth_nothing_and_the_points_lie_around_it(scores):
    scores[1, ::4] = np.nan
    line = points_for(scores, 8 * scores[0] + 8 * np.nan_to_num(scores[1] - 0.25) - 4)[CITY]
    assert line.same / line.span == pytest.approx(0.75, abs=0.05)


def test_points_stop_sliding_where_the_score_stops_mattering(scores):
    line = points_for(scores, 16 * np.clip(scores[0], 0.4, 0.8) + 4 * scores[1] - 12)[NAME]
    assert (line.different_at, line.same_at) == (0.4, 0.8)


def test_a_rare_value_earns_more(scores):
    scores[0] = scores[0] > 0.5
    scores[2] = scores[0] * np.where(scores[2] > 0.5, 11, 8)
    same, rarity = (call(name, Column("name")) for name in ("same", "rarity"))
    line = points_for(scores, 3 * scores[0] + 6 * scores[1] + 3 * (scores[2] > 10) - 6, (same, CITY, rarity))[same]
    assert line.one_in == 1000
    assert line.rare - line.same == pytest.approx(line.same - line.different, abs=1)


def test_a_column_and_the_whole_row_have_one_line_each():
    scores = np.random.default_rng(0).random((5, PAIRS)).astype(np.float32)
    calls = [NAME, call("word_jaccard", Column("name")), CITY, call("word_cosine", ALL), call("word_jaccard", ALL)]
    lines = points_for(scores, 6 * scores.sum(axis=0) - 15, calls)
    assert sorted(str(each.fields[0]) for each in lines) == ['"city"', '"name"', "ALL"]


def test_the_least_line_is_given_up_until_the_points_can_be_said(scores):
    log_odds = 8 * scores[0] + 3 * scores[1] + 6 * scores[2] - 8
    assert set(points_for(scores, log_odds, can_be_said=lambda total: len(total.terms) < 3)) == {NAME, NOTE}


def test_no_line_falls_as_values_grow_alike_and_one_line_is_no_sum(scores):
    assert points_for(scores, 8 * scores[0] - 4 * scores[1] - 2) is None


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
