"""A preview or a diff says what happens to the final clusters, and what overrules an edit."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import alias_em
from alias_em import Editor, diff
from alias_em.project.folder import Project
from tests.helpers import rule, table, together
from tests.strategies import dirty_tables, rule_files

LINK = 'link = "one-to-one"'
NAMES = table(name=["abcdefghij", "abcdefghix", "abcdefghyx", "zzz"], city=["a", "a", "b", "c"])
TWO_BRANCHES = """format = 1
if edit("name") >= 0.9:
    duplicate()
elif same("city"):
    duplicate(0.9)
else:
    distinct()
"""
BY_PERSON = rule(
    "score >= 12",
    'score = (points(edit("surname"), same=+6, different=-3) + points(edit("first_name"), same=+5, different=-3)'
    ' + points(same("dob"), same=+8, different=-4))',
    'candidates = [same("dob"), same("surname")]',
)


def alike(least, *settings):
    return rule(f'edit("name") >= {least}', 'columns = {"name": "short text", "city": "code"}', *settings)


def answer(data, *answers, right=None):
    left_ids, right_ids, said = zip(*answers, strict=True)
    alias_em.labels(data, right, project="P", add=table(left_id=left_ids, right_id=right_ids, duplicate=said))


def change(data, old, new, right=None):
    return diff(data, old, new, right=right, project="P", quiet=True)


def causes(found):
    return dict(sum((Counter({each.by: each.count}) for each in found.overruled), Counter()))


@settings(max_examples=40)
@given(dirty_tables(), rule_files(), rule_files(), st.sampled_from([None, "one-to-one", "many-to-one"]))
def test_the_counts_and_examples_are_those_of_two_runs(data, old, new, link):
    lists = (data[::2], data[1::2]) if link else (data, None)
    old, new = (f'link = "{link}"\n{text}' if link else text for text in (old, new))
    runs = [alias_em.apply(*lists, rules=text, brute_force=True, quiet=True) for text in (old, new)]
    before, after = map(together, runs)
    found = diff(lists[0], old, new, right=lists[1], quiet=True)
    assert (found.clusters.before, found.clusters.after) == (len(before), len(after))
    for flips, pairs in ((found.clusters.joined, after - before), (found.clusters.parted, before - after)):
        assert flips.count == len(pairs)
        assert bool(flips.examples) == bool(pairs)
        assert {each.rows for each in flips.examples} <= pairs
    assert bool(found.unchanged) == (before == after)
    before, after = ({(each["left_id"], each["right_id"]) for each in run.pairs.to_pylist()} for run in runs)
    assert (found.before, found.gained.count, found.lost.count) == (
        len(before),
        len(after - before),
        len(before - after),
    )


def test_pairs_that_another_branch_catches_are_counted_with_its_line():
    found = change(NAMES, TWO_BRANCHES, TWO_BRANCHES.replace("0.9:", "0.99:"))
    assert "1 pair: let go by one branch, but caught again by line 5." in str(found)
    without_first = rule('same("city")', "# one", "# two", "# three")
    assert "caught again by line 6" in str(change(NAMES, TWO_BRANCHES, without_first))
    assert "a later branch joined them already" in str(
        change(NAMES, TWO_BRANCHES.replace("0.9:", "0.99:"), TWO_BRANCHES)
    )


def test_a_pair_that_becomes_distinct_can_stay_together_through_a_third_row():
    found = change(NAMES, alike(0.8, "cluster_threshold = 0.3"), alike(0.9, "cluster_threshold = 0.3"))
    assert (found.lost.count, found.clusters.parted.count, causes(found)) == (1, 0, {"cluster": 1})
    assert str(found).startswith("Pairs joined in the end: 3 before, 3 after.\nNothing changes.")


def test_answers_overrule_an_edit_either_way():
    answer(NAMES, ("1", "2", "yes"), ("3", "4", "no"))
    assert causes(change(NAMES, alike(0.9), alike(1)))["answer"] == 1
    found = change(NAMES, alike(0.8), alike(0.8).replace("distinct()", "duplicate(0.8)"))
    assert causes(found) == {"answer": 3}
    assert {"your no keeps", "your no to"} == {" ".join(each.why.split()[3:6]) for each in found.overruled}


def test_never_always_and_identical_rows_overrule_an_edit():
    never, always = 'never = [not same("city")]', 'always = [same("city")]'
    assert causes(change(NAMES, alike(1, never), alike(0.8, never))) == {"never": 2}
    assert causes(change(NAMES, alike(0.9, always), alike(1, always)))["always"] == 1
    assert causes(change(table(name=["ann"] * 3, city=["a"] * 3), alike(1), alike(2))) == {"identical": 3}


def test_a_never_between_other_rows_keeps_two_clusters_apart():
    never = 'never = [edit("name") < 0.85]', "cluster_threshold = 0.1"
    old = rule('same("city")', 'columns = {"name": "short text", "city": "code"}', *never)
    found = change(NAMES, old, old.replace("else:", 'elif edit("name") >= 0.9:\n    duplicate(0.8)\nelse:'))
    assert causes(found) == {"never": 1}


def test_in_a_link_another_partner_or_an_unsure_leaf_overrules_an_edit():
    left, right = NAMES[:1], NAMES[1:]
    assert causes(
        change(left, alike(0.9, LINK, 'rank_by = edit("name")'), alike(0.8, LINK, 'rank_by = edit("name")'), right)
    ) == {"partner": 1}
    unsure = alike(0.9, LINK).replace("duplicate()", "unsure(0.3)")
    assert causes(change(left, alike(0.9, LINK), unsure, right)) == {"unsure": 1}


@pytest.mark.parametrize(
    ("new", "why"),
    [
        (alike(0.8, "# a comment"), "The rules are the same"),
        (alike(0.7), "No pair of this list falls where"),
        (alike(0.8, "cluster_threshold = 0.6"), "not by enough to tip a cluster"),
        (alike(0.8, 'never = [missing("city")]'), "meets the new `never`"),
    ],
)
def test_an_edit_that_changes_nothing_says_why(new, why):
    assert why in change(NAMES, alike(0.8), new).unchanged


@pytest.mark.parametrize("link", [False, True])
def test_a_huge_cluster_is_counted_without_listing_its_pairs(link):
    rows = 60_000
    data = table(name=["ann"] * rows, city=["a", "b"] * (rows // 2))
    old, new = (alike(1, *[LINK] * link, *more) for more in ([], ['never = [present("name")]']))
    found = change(data, old, new, data if link else None)
    assert found.clusters.parted.count == (rows if link else rows * (rows - 1) // 2)


@pytest.fixture
def sampled(monkeypatch):
    monkeypatch.setattr("alias_em.editing.outcome._QUICK_COMPARISONS", 0)
    return monkeypatch


@pytest.mark.parametrize("link", [False, True])
def test_a_sample_of_every_row_gives_the_exact_counts_and_a_smaller_one_comes_close(people, sampled, link):
    lists = (people[0][::2], people[0][1::2]) if link else (people[0], None)
    Project("P").save_rules(alias_em.Rules(f"{LINK}\n{BY_PERSON}" if link else BY_PERSON))
    ids = [str(people[0].id[row]) for row in (0, 1, 2, 3)]
    alias_em.labels(
        *lists, project="P", id="id", add=table(left_id=ids[::2], right_id=ids[1::2], duplicate=["yes"] * 2)
    )
    editor = Editor(*lists, project="P", id="id")
    draft = editor.rules.set_threshold("", 18)
    whole, estimate = diff(lists[0], editor.rules, draft, right=lists[1], project="P", id="id"), editor.preview(draft)
    assert whole.exact and not estimate.exact
    assert (estimate.clusters.before, estimate.clusters.after) == (whole.clusters.before, whole.clusters.after)
    assert estimate.overruled == whole.overruled
    sampled.setattr("alias_em.editing.outcome.MOST_ROWS", 250)
    estimate = Editor(*lists, project="P", id="id").preview(draft)
    assert estimate.clusters.parted.count == pytest.approx(whole.clusters.parted.count, rel=0.25)
    assert f"Parted: about {estimate.clusters.parted.count}" in str(estimate)


def test_a_preview_that_cannot_cluster_says_so_and_still_counts_verdicts(people, sampled):
    sampled.setattr("alias_em.editing.neighbourhood._MOST_PAIRS", 20_000)
    Project("P").save_rules(alias_em.Rules(BY_PERSON))
    editor = Editor(people[0], project="P", id="id")
    found = editor.preview(editor.rules.always('present("surname")'))
    assert found.clusters is None
    assert found.gained.count == pytest.approx(600 * 599 / 2, rel=0.2)
    assert "cannot be previewed" in str(found)


def test_a_preview_follows_new_answers_and_moved_lines():
    Project("P").save_rules(alias_em.Rules(TWO_BRANCHES))
    editor = Editor(NAMES, project="P")
    draft = editor.rules.set_threshold("", 0.99)
    assert "line 6" in editor.preview(f"# a new line\n{draft.text}").overruled[0].why
    assert "line 5" in editor.preview(draft).overruled[0].why
    assert editor.preview(draft).clusters.after == 1
    answer(NAMES, ("1", "2", "no"))
    assert editor.preview(draft).clusters.after == 0
