import pytest

import alias_em
from tests.helpers import read_csv, rule, table, write_csv

LEFT, RIGHT = table(name=["acme ltd", "acme", "bolt"]), table(name=["bolt inc", "acme ltd"])
RULES = rule('word_jaccard("name") >= 0.5', 'rank_by = word_jaccard("name")')


def linked(rules, left=LEFT, right=RIGHT):
    return alias_em.apply(left, right, rules=rules).table["cluster_id"].to_pylist()


def test_each_row_gets_its_best_partner_and_no_other():
    assert linked(RULES) == [1, 2, 3, 3, 1]


def test_many_left_rows_may_share_a_right_row():
    assert linked(RULES + 'link = "many-to-one"\n') == [1, 1, 2, 2, 1]


def test_an_unsure_pair_may_be_assigned_but_is_not_listed():
    rules = rule('word_jaccard("name") >= 1', 'columns = {"name": "name"}', leaf="unsure(0.2)")
    assert linked(rules) == [1, 2, 3, 4, 1]
    assert len(alias_em.apply(LEFT, RIGHT, rules=rules).pairs) == 0


def test_identical_rows_pair_off():
    assert linked(RULES, table(name=["acme"] * 3), table(name=["acme"] * 2)) == [1, 2, 3, 1, 2]


def test_a_link_on_the_command_line(cli):
    write_csv("a.csv", "id,Name,size", "1,acme ltd,5", "2,bolt,6")
    write_csv("b.csv", "id,firm", "1,bolt", "9,acme")
    write_csv("truth.csv", "id,entity", "left:1,A", "2,B", "right:1,B", "9,A")
    write_csv("rules.txt", rule('word_jaccard("Name") >= 0.5', 'right_columns = {"Name": "firm"}'))
    cli("apply a.csv b.csv --id id --rules rules.txt -o out.csv --pairs pairs.csv")
    assert read_csv("out.csv") == [
        ["id", "Name", "size", "firm", "cluster_id", "confidence", "source"],
        ["1", "acme ltd", "5", "", "1", "1.0", "left"],
        ["2", "bolt", "6", "", "2", "1.0", "left"],
        ["1", "", "", "bolt", "2", "1.0", "right"],
        ["9", "", "", "acme", "1", "1.0", "right"],
    ]
    assert [row[:2] for row in read_csv("pairs.csv")[1:]] == [["left:1", "9"], ["2", "right:1"]]
    assert "F1         1.0000" in cli("evaluate out.csv --truth truth.csv").stdout
    assert "The rules say duplicate" in cli("explain a.csv b.csv 2 1 --id id --rules rules.txt").stdout


def test_a_link_is_learned_and_its_project_refuses_one_list(people):
    records, truth = people
    nth = truth.groupby("entity").cumcount()
    left, right = records[nth == 0], records[nth == 1].rename(columns={"first_name": "First Name"})
    result = alias_em.dedupe(left, right, id="id", truth=truth, labels=40, project="P")
    assert 'right_columns = {"first_name": "First Name"}' in result.rules.text
    assert alias_em.evaluate(result, truth).f1 > 0.9
    with pytest.raises(alias_em.AliasError, match="links two lists"):
        alias_em.dedupe(records, project="P")


@pytest.mark.parametrize(
    ("second", "link", "side"),
    [("b,x", "one-to-one", "right"), ("a,y", "one-to-one", "left"), ("a,y", "many-to-one", "left")],
)
def test_a_yes_that_loses_its_partner_names_the_limit(second, link, side):
    write_csv("a.csv", "id,name", "a,acme ltd", "b,acme")
    write_csv("b.csv", "id,name", "x,acme inc", "y,bolt")
    write_csv("yes.csv", "left_id,right_id,duplicate", "a,x,true", f"{second},true")
    alias_em.labels("a.csv", "b.csv", id="id", add="yes.csv", project="P")
    result = alias_em.apply("a.csv", "b.csv", id="id", project="P", rules=f'{RULES}link = "{link}"\n')
    [note] = [each for each in result.summary.notes if "not kept" in each]
    assert f"a {side} row can have only one partner" in note
    assert ("--many-to-one" in note) == (side == "right")
