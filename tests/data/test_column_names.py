"""Next month's export may spell its header otherwise, or lack a column that plays no part."""

import pytest

import alias_em
from tests.helpers import clusters, rule, table

RULES = rule('same("first_name")', 'columns = {"first_name": "name", "note": "short text"}')
OLD = table(id=["1", "2"], first_name=["Ann", "Bob"], note=["x", "y"])
NEW = table(**{"ID": ["3", "4", "5"], "First Name": ["Cy", "Bob", "bob"], "NOTE": list("pyr")})


def test_a_header_in_another_case_and_spacing_fits_and_comes_back_as_written():
    output = alias_em.apply(NEW, rules=RULES, id="id").to_arrow()
    assert output.column_names[:3] == NEW.column_names
    assert output["cluster_id"].to_pylist() == [1, 2, 2]


def test_it_fits_for_new_rows_earlier_ids_and_lookups():
    old = alias_em.apply(OLD, rules=RULES, id="id")
    grown = alias_em.add(NEW, old).to_arrow()
    assert (grown.column_names[:4], grown["cluster_id"].to_pylist()) == (
        [*OLD.column_names, "cluster_id"],
        [1, 2, 3, 2, 2],
    )
    assert clusters(NEW, RULES, id="id", previous=old) == [3, 2, 2]
    assert alias_em.Index(old).find({"First Name": "ann"})[0].id == "1"


def test_two_columns_that_both_fit_are_not_chosen_between():
    with pytest.raises(alias_em.AliasError, match='no column "first_name"'):
        clusters(table(**{"First Name": ["a"], "FIRST-NAME": ["b"]}), RULES)


def test_a_column_may_be_absent_only_if_the_rules_never_use_it():
    short = table(id=["3", "4"], first_name=["Ann", "ann"])
    assert clusters(short, RULES, id="id") == [1, 1]
    assert alias_em.add(short, alias_em.apply(OLD, rules=RULES, id="id")).cluster_ids.tolist() == [1, 2, 1, 1]
    with pytest.raises(alias_em.AliasError, match='no column "note"'):
        clusters(short, RULES.replace('same("first_name")', "word_jaccard(ALL) >= 0.5"), id="id")


def test_learning_goes_on_with_its_answers_on_such_a_list(people):
    frame, truth = people[0].assign(batch="May"), people[1]
    alias_em.learn(frame, id="id", ignore="batch", truth=truth, labels=12, project="p", quiet=True)
    renamed = frame.drop(columns="batch").rename(columns=lambda name: name.replace("_", " ").title())
    assert alias_em.Session(renamed, project="p", quiet=True).answered == 12
    assert alias_em.labels(renamed, project="p")["left_id"].to_pylist().count("") == 0
    assert alias_em.dedupe(renamed, project="p", quiet=True).summary.clusters < len(frame)
