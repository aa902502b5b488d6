"""Learned rules on next month's list hold their precision, or stop and say what changed."""

import re
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import alias_em
from alias_em.learning import distil
from alias_em.rules.drift import PairCounts, check_pairs
from benchmarks.generators import customers
from tests.helpers import SAMPLES, clusters, read_csv, rule, table

QUIET = {"id": "id", "quiet": True}


def generated(rows, seed):
    frame, truth = (each.to_pandas() for each in customers.generate(rows, seed))
    return frame.astype("str"), truth


def with_values(frame, share, **values):
    chosen = np.random.default_rng(0).random(len(frame)) < share
    return frame.assign(**{name: frame[name].mask(chosen, value) for name, value in values.items()})


def precision(frame, truth, **options):
    return alias_em.evaluate(alias_em.apply(frame, **options, **QUIET), truth).precision


@pytest.fixture(scope="module")
def learned_project(tmp_path_factory):
    frame, truth = generated(1000, 5)
    alias_em.learn(frame, truth=truth, project=(folder := tmp_path_factory.mktemp("drift")), **QUIET)
    return folder


@pytest.fixture
def rules(learned_project):
    shutil.copytree(learned_project, "p")
    return alias_em.show("p")


@pytest.fixture(scope="module")
def next_month():
    return generated(1500, 6)


@pytest.mark.parametrize(("rows", "seed"), [(30, 1), (300, 2), (1000, 3), (2500, 4)])
def test_an_ordinary_list_is_not_stopped(rules, rows, seed):
    assert precision(*generated(rows, seed), rules=rules) > (0.85 if rows < 1000 else 0.9)  # few pairs vary more


@pytest.mark.parametrize(
    "values",
    [
        {"phone": "111-111-1111", "dob": "1970-01-01", "email": "noemail@shop.example"},
        {"phone": "GB000000000"},
        {"phone": "keine Angabe", "dob": "unbekannt", "email": "keine"},
    ],
)
def test_new_placeholders_join_no_one_and_learning_again_lists_them(rules, next_month, values):
    frame, truth = with_values(next_month[0], 0.15, **values), next_month[1]
    result = alias_em.apply(frame, rules=rules, **QUIET)
    blanked = with_values(next_month[0], 0.15, **dict.fromkeys(values, ""))
    # Not the clusters: their ties are broken by what the rows hold as written.
    ends = ["left_id", "right_id"]
    assert result.pairs[ends].equals(alias_em.apply(blanked, rules=rules, **QUIET).pairs[ends])
    assert f'"{values["phone"]}" in "phone"' in str(result.summary)
    listed = alias_em.learn(frame, truth=truth, project="p", labels=30, **QUIET).parse().schema.treat_as_missing
    assert all(text in listed[name] for name, text in values.items())


def test_placeholders_are_blank_in_hand_written_rules_in_new_rows_and_in_lookups():
    rules, old = rule('same("email")'), table(name=["Ann", "Bob"], email=["a@x.example", "n/a"])
    new = table(name=["Cy", "Di"], email=["n/a", "n/a"])
    assert clusters(new, rules) == [1, 2]
    assert clusters(new, rule('same("email")', 'treat_as_value = {"email": ["n/a"]}')) == [1, 1]
    assert alias_em.add(new[:1], alias_em.apply(old, rules=rules)).cluster_ids.tolist() == [1, 2, 3]
    assert alias_em.Index(old, rules=rules).find({"name": "Cy", "email": "n/a"}) == []


@pytest.mark.parametrize(
    "column", [["NA", "NA", "ZA", "BW"], ["9999999", "9999999", "5", "12.50"], ["Blank", "Blank", "Lee", "Roy"]]
)
def test_a_real_value_that_looks_like_a_placeholder_is_compared(column):
    assert clusters(table(x=column, other=list("abcd")), rule('same("x")')) == [1, 1, 2, 3]


def test_a_placeholder_that_is_taken_out_of_learned_rules_stays_out(rules):
    frame, truth = generated(1000, 5)
    assert '"1900-01-01"' in rules.text
    Path("p/rules.txt").write_text(rules.text.replace('"1900-01-01"', '"never"'))
    assert "Also read as blank" not in str(alias_em.apply(frame, project="p", **QUIET).summary)
    schema = alias_em.learn(frame, truth=truth, project="p", **QUIET).parse().schema
    assert (schema.treat_as_missing["dob"], schema.treat_as_value) == (("never",), {"dob": ("1900-01-01",)})


def test_blank_columns_stop_apply_add_and_an_index_and_the_advice_works(rules, next_month):
    frame, truth = next_month[0].assign(dob="", first_name=""), next_month[1]
    said = r'"dob" is filled in 0% of the rows, and was in \d\d%'
    whole = alias_em.apply(next_month[0][500:], rules=rules, **QUIET)
    for job in (alias_em.apply, alias_em.Index, lambda data, **options: alias_em.add(data[:500], whole, **options)):
        with pytest.raises(alias_em.AliasError, match=said):
            job(frame, rules=rules, **QUIET)
    alias_em.learn(frame, truth=truth, project="p", **QUIET)
    assert precision(frame, truth, project="p") > 0.7


def test_a_far_longer_list_is_stopped_and_the_advice_works(monkeypatch):
    short, truth = generated(1000, 6)
    with monkeypatch.context() as patch:  # ways, which join more namesakes in a longer list than points do
        patch.setattr(distil, "fit_points", lambda *arguments: None)
        rules = alias_em.learn(short, truth=truth, project="p", **QUIET)
    frame, truth = generated(100_000, 7)
    unchecked = rules.text.partition("\n# What these rules")[0]
    before = precision(frame, truth, rules=unchecked)
    for job in (alias_em.apply, alias_em.Index):
        with pytest.raises(alias_em.AliasError, match=r"look like strangers. It has 100,000 rows, 100 times"):
            job(frame, project="p", **QUIET)
    assert alias_em.audit(frame, project="p", truth=truth, labels=30, **QUIET).precision.low < 0.95
    alias_em.learn(frame, truth=truth, project="p", **QUIET)
    assert before < 0.9 < precision(frame, truth, project="p")


def test_a_value_that_turns_hot_is_named(rules, next_month):
    """The edit is safe on the list that it was made on."""
    edited = rules.edit().prune("", duplicate=False).split("", 'same("email")')
    edited = re.sub(
        r"candidates = \[.*?\]\n", 'candidates = [shared_by("email") <= 30]\n', edited.text, count=1, flags=re.S
    )
    assert precision(*next_month, rules=edited) > 0.8
    hot = with_values(next_month[0], 0.1, email="office@firm.example")
    with pytest.raises(alias_em.AliasError, match=r'"office@firm.example" in "email".*treat_as_missing'):
        alias_em.apply(hot, rules=edited, **QUIET)
    with pytest.raises(alias_em.AliasError, match="look like strangers"):
        alias_em.add(hot[700:], alias_em.apply(next_month[0][:700], rules=edited, **QUIET), **QUIET)


def test_an_edit_is_not_taken_for_a_change_in_the_list(rules, next_month):
    loose = rules.edit().prune("", duplicate=False).split("", 'same("surname")').text
    loose = re.sub(r"candidates = \[.*?\]\n", "", loose, count=1, flags=re.S)
    assert precision(*next_month, rules=loose) < 0.6


def test_a_thin_lookup_that_fits_several_people_is_refused(rules):
    frame, _ = generated(1000, 5)
    edited = re.sub(r"candidates = \[.*?\]\n", "", rules.text, count=1, flags=re.S)
    edited = (
        alias_em.Rules(edited).edit().prune("", duplicate=False).split("", 'same("surname") and conflicts(ALL) <= 1')
    )
    index = alias_em.Index(frame, rules=edited, **QUIET)
    with pytest.raises(alias_em.AliasError, match="not duplicates of each other"):
        index.find({"surname": "Smith"})
    assert index.find(frame.iloc[0].dropna().to_dict())[0].id == "1"


def test_a_thin_lookup_that_has_no_key_names_what_it_lacks(rules):
    frame, _ = generated(1000, 5)
    edited = re.sub(
        r"candidates = \[.*?\]\n", 'candidates = [shared_by("zip") <= 30]\n', rules.text, count=1, flags=re.S
    )
    index = alias_em.Index(frame, rules=edited, **QUIET)
    with pytest.raises(alias_em.AliasError, match=r'to be looked up\. Give "zip"'):
        index.find({"surname": "Smith"})
    assert index.find({"surname": "Nobody", "zip": "00001"}) == []


def test_a_list_with_few_duplicates_is_not_stopped_for_the_usual_number_of_doubtful_pairs(rules):
    parsed = rules.parse()
    then = replace(parsed.learned_on, rows=1000, pairs=1000, weak=0.03, parted=0)
    check = partial(check_pairs, replace(parsed, learned_on=then), rows=1000, title="list")
    check(PairCounts(joined=60, weak=25))
    with pytest.raises(alias_em.AliasError, match="look like strangers"):
        check(PairCounts(joined=600, weak=250))


def test_rules_of_format_1_stop_when_a_column_that_they_name_is_blank(cli):
    shutil.copytree(SAMPLES / "format_1", ".", dirs_exist_ok=True)
    header, *rows = read_csv("list.csv")
    data = table(**{name: [row[at] * (name != "dob") for row in rows] for at, name in enumerate(header)})
    with pytest.raises(alias_em.AliasError, match='"dob" is filled in 0%'):
        alias_em.apply(data, project="project")


def test_a_damaged_record_is_named(rules):
    with pytest.raises(alias_em.AliasError, match=r"line \d+: learned_on is not as `learn` wrote it"):
        alias_em.Rules(rules.text.replace('"filled"', '"full"')).parse()
