from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import alias_em
from alias_em.project.folder import Project
from alias_em.rules.dial import NOTCHES
from alias_em.rules.drift import with_record
from alias_engine.language.printer import format_rules
from alias_engine.matching.judge import Judge
from alias_similarity.runtime.arrays import ids
from tests.helpers import records_of, rule, together
from tests.strategies import dirty_tables, rule_files

POINTS = """format = 2
score = (
    points(edit("surname"), same=+6, different=-3, different_at=0.5, rare=+9, one_in=100)
    + points(edit("first_name"), same=+5, different=-3)
    + points(same("dob"), same=+8, different=-4)
)
candidates = [same("dob"), same("surname")]
cluster_threshold = 0.3

if score >= 12:  # agreed with sales
    duplicate(0.98)
elif score >= 9:
    unsure(0.3)
else:
    distinct()
"""
SUM = rule("score >= 8.5", 'score = 7 * edit("surname") + 4 * (edit("first_name") - 0.5) + 3 * same("dob")')
TREE = """format = 1
if edit("surname") >= 0.8:
    if days_apart("dob") > 300:
        distinct()
    elif edit("first_name") >= 0.6:
        duplicate()
    else:
        distinct()
elif same("email"):
    unsure(0.4)
else:
    distinct()
"""


def draft_of(text):
    return alias_em.Rules(text).edit()


def editor_of(text, *lists):
    Project("P").save_rules(alias_em.Rules(text))
    return alias_em.Editor(*lists, project="P", id="id")


def test_a_notch_moves_the_visible_numbers_and_says_where_from():
    text = draft_of(POINTS).dial(-2).text
    assert "if score >= 14:  # dial: careful 2, turned from 12, 9, 0.3  # agreed with sales\n" in text
    assert "elif score >= 11:" in text
    assert "cluster_threshold = 0.36" in text
    assert draft_of(text).dial(2).text == POINTS


@pytest.mark.parametrize(
    ("condition", "careful", "generous"),
    [
        ('edit("a") >= 0.8', 'edit("a") >= 0.83', 'edit("a") >= 0.77'),
        ('edit("a") >= 0.99', 'edit("a") >= 1', 'edit("a") >= 0.96'),
        ('edit("a") > 0.98', 'edit("a") > 0.99', 'edit("a") > 0.95'),
        ('not edit("a") < 0.02', 'not edit("a") < 0.07', 'not edit("a") < 0.01'),
        ('days_apart("a") <= 30', 'days_apart("a") <= 27', 'days_apart("a") <= 33'),
        ('days_apart("a") <= 1', 'days_apart("a") <= 0', 'days_apart("a") <= 2'),
        ('not km_apart("a") > 0.5', 'not km_apart("a") > 0.45', 'not km_apart("a") > 0.55'),
        (
            'days_apart("a") <= 240 or days_apart("b") < 2',
            'days_apart("a") <= 220 or days_apart("b") < 1',
            'days_apart("a") <= 260 or days_apart("b") < 3',
        ),
        ("agreements(ALL) >= 1", "agreements(ALL) >= 2", "agreements(ALL) >= 1"),
    ],
)
def test_each_kind_of_threshold_moves_its_own_way_and_stays_on_its_scale(condition, careful, generous):
    draft = draft_of(rule(condition))
    assert [draft.dial(way).parsed.tree for way in (-1, 1)] == [
        draft_of(rule(each)).parsed.tree for each in (careful, generous)
    ]


def test_a_veto_is_widened_to_be_careful():
    text = draft_of(TREE).dial(-1).text
    assert all(part in text for part in ('"surname") >= 0.83', '"dob") > 270', '"first_name") >= 0.65'))


def test_a_question_moves_only_if_one_side_is_never_the_stricter():
    text = """format = 1
if edit("a") >= 0.8:
    if edit("b") >= 0.5:
        duplicate()
    else:
        distinct()
elif edit("{}") >= 0.9:
    duplicate()
else:
    distinct()
"""
    assert draft_of(text.format("b")).dial_settings.unmoved() == []
    assert draft_of(text.format("c")).dial_settings.unmoved() == [""]


def test_a_threshold_between_two_duplicate_leaves_keeps_ahead_of_the_next():
    text = draft_of(POINTS.replace("unsure(0.3)", "duplicate(0.8)")).dial(-5).text
    assert "score >= 17" in text and "score >= 14" in text


@settings(max_examples=120)
@given(dirty_tables(), rule_files(), st.integers(-NOTCHES, NOTCHES))
def test_no_notch_turns_a_verdict_the_wrong_way_and_any_turn_can_be_undone(data, text, turn):
    draft = draft_of(text)
    if not draft.dial_settings.can_turn:
        return
    records = records_of(data, draft.parsed)
    left, right = map(ids, np.triu_indices(len(records)))
    judges = [Judge(rules, records) for rules in draft.dial_settings.rules.values()]
    joined = [judge.probabilities[judge.decide(judge.batch(left, right))] >= 0.5 for judge in judges]
    assert not any((careful & ~generous).any() for careful, generous in pairwise(joined))
    assert draft_of(draft.dial(turn).text).dial(-turn).parsed == draft.parsed


def test_after_another_edit_the_dial_starts_from_the_middle():
    turned = draft_of(POINTS).dial(-2)
    assert "# dial" not in turned.set_threshold("n", 10).text
    assert (
        "# dial: careful 1, turned from 20, 11, 0.36  # agreed"
        in draft_of(turned.text.replace(">= 14", ">= 20")).dial(-1).text
    )


@pytest.mark.parametrize(
    ("text", "notches", "message"),
    [
        (rule('nearly_same("a") >= 0.7 and difference("b") <= 0'), 1, "nothing to turn"),
        (rule('same("a")'), 0, "nothing to turn: the tree has no threshold"),
        (POINTS, 6, "5 notches each way"),
        (POINTS, 0.5, "whole number"),
    ],
)
def test_a_turn_that_cannot_be_made_is_explained(text, notches, message):
    with pytest.raises(alias_em.AliasError, match=message):
        draft_of(text).dial(notches)


@pytest.mark.parametrize("link", [False, True])
@pytest.mark.parametrize("text", [POINTS, SUM, TREE], ids=["points", "sum", "tree"])
def test_each_notch_counts_what_saving_and_applying_it_gives(people, text, link):
    lists = (people[0][::2], people[0][1::2]) if link else (people[0],)
    text = 'link = "one-to-one"\n' + text.replace("cluster_threshold = 0.3", "") if link else text
    editor = editor_of(text, *lists)
    dial, joined = editor.dial(-1), {}
    assert dial.exact and dial.rules == editor.rules.dial(-1)
    for turn, notch in dial.notches.items():
        editor.save(notch.rules.text)
        joined[turn] = together(alias_em.apply(*lists, project="P", id="id", quiet=True))
        assert notch.pairs == len(joined[turn])
    assert len(joined[-NOTCHES]) < len(joined[NOTCHES])
    for careful, generous in pairwise(joined):
        margin = joined[generous] - joined[careful]
        for flips in (dial.notches[careful].joins, dial.notches[generous].parts):
            assert (flips.count if flips.notches == 1 else 0) == len(margin)
            assert not margin or {each.rows for each in flips.examples} <= margin


def learned(text, data):
    rules = alias_em.Rules(text).parse()
    return format_rules(with_record(rules, records_of(data.drop(columns="id"), rules)))


def test_learned_rules_keep_their_candidates_and_still_apply(people):
    text = POINTS.replace(', same("surname")]', "]").replace(">= 9", ">= 2")  # which cuts the unsure leaf off
    editor = editor_of(learned(text, people[0]), people[0])
    first = editor.rules
    for turn in (-3, 7, -4):
        editor.save(editor.dial(turn).rules)
        assert editor.rules.parsed.candidates == first.parsed.candidates
        assert alias_em.apply(people[0], project="P", id="id", quiet=True).summary.clusters < 600
    assert editor.rules == first


def test_the_dial_ends_where_apply_would_take_the_pairs_for_strangers(people):
    text = rule("word_jaccard(ALL) >= 0.2", "cluster_threshold = 0.3")
    rules = alias_em.Rules(learned(text, people[0])).parse()
    shorter = replace(rules, learned_on=replace(rules.learned_on, rows=100, checksums=("none",)))
    editor = editor_of(format_rules(shorter), people[0])
    dial = editor.dial()
    assert "`apply` would stop" in dial.notes[-1]
    last = max(dial.notches)
    alias_em.apply(people[0], rules=dial.notches[last].rules, id="id", quiet=True)
    assert "does not fit" in editor.preview(editor.rules.dial(last + 1)).problem
    with pytest.raises(alias_em.AliasError, match="cannot be set there"):
        editor.dial(last + 1)


def test_the_command(cli, small_list):
    Project("list.alias").save_rules(alias_em.Rules.load("rules.txt"))
    shown = cli("dial list.csv --id id --careful 1")
    assert (
        "Turning 1 notch more careful parts 1 pair:\n  / a  Anna Smith | Leeds\n  \\ b  Ana Smith | Leeds"
        in shown.stdout
    )
    assert "--save" in shown.stderr
    assert "Turning 2 notches more careful parts 1 pair" in cli("dial list.csv --id id").stdout
    assert alias_em.show().text == Path("rules.txt").read_text()
    cli("dial list.csv --id id --careful 2 --save")
    assert 'edit("name") >= 0.91' in alias_em.show().text
    assert "with the dial: careful 2" in cli("versions").stdout
    assert "at careful 2" in cli("dial list.csv --careful 4", status=2).stderr
    assert "one way" in cli("dial list.csv --careful 1 --generous 1", status=2).stderr
    assert "no turn to save" in cli("dial list.csv --save", status=2).stderr
    assert "no rules yet" in cli("dial list.csv --project other", status=2).stderr


def test_the_dial_stops_at_the_most_points_that_a_pair_can_earn():
    text = rule("score >= 7", 'score = points(edit("a"), same=+5) + points(edit("b"), same=+3)')
    assert "score >= 8:" in alias_em.Rules(text).edit().dial(-3).text
