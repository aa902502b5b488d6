"""What real lists hold, and the right result for each."""

from pathlib import Path

import pandas as pd
import pytest

import alias_em
from alias_em.data.dataset import Dataset
from alias_em.learning.distil import CLUSTER_THRESHOLD
from alias_em.project.answers import find_answers
from alias_em.project.label_store import Label
from alias_engine.io.table import Table
from tests.helpers import clusters, partition, read_csv, rule, score, table, write_csv

QUICK = {"id": "id", "labels": 40, "quiet": True}


def with_rows(people, *rows):
    """The list and its truth, with more rows, each given as its entity and its values."""
    frame, truth = (each.astype("str").where(each.notna()) for each in people)
    ids = [f"new{place}" for place in range(len(rows))]
    added = pd.DataFrame([{"id": name, **values} for name, (_, values) in zip(ids, rows, strict=True)])
    entities = pd.DataFrame({"id": ids, "entity": [entity for entity, _ in rows]})
    return pd.concat([frame, added], ignore_index=True), pd.concat([truth, entities], ignore_index=True)


def cluster_of(result):
    return dict(zip(result.table["id"], result.table["cluster_id"], strict=True))


@pytest.mark.parametrize(
    "condition",
    ['same("phone")', 'edit("phone") >= 0', 'jaro_winkler("phone") >= 0', 'word_cosine("phone") >= 0'],
)
def test_blank_never_agrees_with_blank(condition):
    assert clusters(table(name=list("abcd"), phone=[None, "", "  ", "-"]), rule(condition)) == [1, 2, 3, 4]


def test_a_wholly_blank_row_stands_alone_and_needs_no_id(cli):
    write_csv("list.csv", "id,name,zip", ",,", "a,ann,1", ",,", "b,Ann,1", " , ,")
    Path("rules.txt").write_text(rule("conflicts(ALL) <= 0 or missing(ALL)"))
    cli("apply list.csv --id id --rules rules.txt -o out.csv")
    assert [row[3] for row in read_csv("out.csv")[1:]] == ["1", "2", "3", "2", "4"]


def test_blank_rows_do_not_hide_that_a_column_numbers_the_rows():
    data = table(n=["1", "2", "3", "4", None], name=["Ann", "Bob", "Cy", "Di", None])
    assert alias_em.Session(data).kinds == {"name": "name part"}


def test_placeholders_an_office_phone_and_a_nearly_empty_column_make_no_giant_cluster(people):
    frame, truth = with_rows(people, *((f"blank{place}", {}) for place in range(5)))
    entity = pd.factorize(truth["entity"])[0]
    listed = frame.index < len(people[0])
    frame.loc[listed & (frame.index % 6 != 0), "phone"] = "212-555-0100"
    frame.loc[listed & (frame.index % 12 == 0), "phone"] = "000-000-0000"
    frame.loc[listed & (frame.index % 5 == 1), "email"] = "unknown"
    frame.loc[listed & (frame.index % 7 == 2), "dob"] = "1900-01-01"
    frame.loc[listed & (frame.index % 9 == 3), "street"] = "n/a"
    frame.loc[listed & (entity % 8 == 0), "surname"] = "Smith"
    frame.loc[[3, 77], "note"] = ["call back", "moved"]
    assert (frame["phone"] == "212-555-0100").sum() == 500
    result = alias_em.dedupe(frame, truth=truth, **QUICK | {"labels": 100})
    blanks = result.rules.parse().schema.treat_as_missing
    for name, text in {"phone": "000-000-0000", "email": "unknown", "dob": "1900-01-01", "street": "n/a"}.items():
        assert text in blanks[name]
    assert "surname" not in blanks
    assert result.summary.largest_cluster <= truth["entity"].value_counts().max() + 2
    assert alias_em.evaluate(result, truth).f1 > 0.9
    assert not result.table["cluster_id"].duplicated(keep=False).iloc[-5:].any()


def test_a_name_that_looks_like_a_placeholder_is_kept():
    data = table(name=["Na", "Nan", "#REF!", "Lee"] * 3, born=["1/1/1900", "1900-01-01 00:00:00", "1980-02-03"] * 4)
    assert alias_em.learn(data, oracle=lambda question: False, labels=1).parse().schema.treat_as_missing == {
        "name": ("#REF!",),
        "born": ("1/1/1900", "1900-01-01 00:00:00"),
    }


def test_identical_informative_rows_are_one_cluster_whatever_the_tree_says():
    data = table(name=["Ann Lee", "Bob", "Ann Lee", None, None], city=["York"] * 5, zip=["1", "2", "1", None, None])
    assert clusters(data, "format = 1\ndistinct()\n")[:3] == [1, 2, 1]


HOME = {"surname": "Quillfeather", "street": "12 Larch Lane", "city": "Boise", "zip": "83702"}
JOHN = {**HOME, "first_name": "John", "dob": "1950-03-14", "email": "john50@example.com", "phone": "208-555-0111"}
JUNE = {**HOME, "first_name": "June", "dob": "1984-11-02", "email": "jq@post.example", "phone": "986-555-0987"}


@pytest.mark.parametrize("threshold", [0.5, CLUSTER_THRESHOLD])
def test_a_vague_record_does_not_weld_two_entities(threshold):
    data = pd.DataFrame([JOHN, {**HOME, "first_name": "J"}, JUNE])
    condition = 'same("surname", "street", prefix("first_name", 1)) and (same("dob") or missing("dob"))'
    john, vague, june = clusters(data, rule(condition, f"cluster_threshold = {threshold}", leaf="duplicate(0.95)"))
    assert john != june
    assert vague in (john, june)


def test_a_vague_record_does_not_weld_two_entities_under_learned_rules(people):
    frame, truth = with_rows(people, ("john", JOHN), ("john", {**HOME, "first_name": "J"}), ("june", JUNE))
    found = cluster_of(alias_em.dedupe(frame, truth=truth[truth["id"] != "new1"], **QUICK))
    assert found["new0"] != found["new2"]


def test_twins_and_a_parent_and_child_are_asked_about_and_kept_apart(people):
    twin = {**JUNE, "first_name": "Heather", "email": None}
    junior = {**JOHN, "dob": "1979-08-30", "email": None}
    frame, truth = with_rows(people, ("june", JUNE), ("jane", twin), ("john", JOHN), ("junior", junior))
    entity, asked = dict(zip(truth["id"], truth["entity"], strict=True)), set()

    def oracle(question):
        asked.add(frozenset([question.left_id, question.right_id]))
        return entity[question.left_id] == entity[question.right_id]

    found = cluster_of(alias_em.dedupe(frame, oracle=oracle, **QUICK | {"labels": 100}))
    assert {frozenset(["new0", "new1"]), frozenset(["new2", "new3"])} <= asked
    assert len({found[f"new{place}"] for place in range(4)}) == 4


def test_twins_whose_names_differ_by_one_letter_are_kept_apart_once_answered():
    data = pd.DataFrame([JUNE, {**JUNE, "first_name": "Jane"}, {**JUNE, "phone": None}])
    rules = rule('same("dob", "street") and edit("first_name") >= 0.75')
    assert clusters(data, rules) == [1, 1, 1]
    alias_em.labels(data, add=[(1, 2, "no")], project="p")
    june, jane, _ = clusters(data, rules, project="p")
    assert june != jane


@pytest.mark.parametrize(
    ("left", "right", "similarity"),
    [
        ("Zoë MÜLLER", "zoe mu\u0308ller", 1),
        ("ＡＣＭＥ　１２", "acme 12", 1),
        ("ИВАНОВ", "иванов", 1),
        ("Иванов", "Иванова", 6 / 7),
        ("王小明", "王小红", 2 / 3),
        ("किरण", "करण", 3 / 4),
        ("सीता", "सुता", 3 / 4),
        ("محمد", "محمود", 4 / 5),
        ("مُحَمَّد", "محـمد", 1),
    ],
)
def test_any_script_is_compared_by_character_and_shown_as_written(left, right, similarity):
    assert score('edit("name")', name=[left, right]) == pytest.approx(similarity, abs=1e-6)
    data = table(name=[left, right])
    question = alias_em.Session(data, quiet=True).question()
    assert {question.left["name"], question.right["name"]} == {left, right}
    alias_em.apply(data, rules=rule('same("name")')).write("out.csv")
    assert [row[0] for row in read_csv("out.csv")[1:]] == [left, right]


def test_dates_in_several_spellings_are_one_date():
    spellings = [
        *("1980-09-23", "19800923", "1980/9/23", "23/09/1980", "23.9.1980", "23 Sept 1980", "23rd of September 1980"),
        *("Sep 23, 1980", "Tuesday, September 23, 1980", "23-Sep-80", "23SEP1980", "1980年9月23日"),
        *("1980-09-23T10:30:00Z", "23/09/1980 10:30"),
    ]
    assert set(clusters(table(born=spellings), rule('same("born")', 'columns = {"born": "date"}'))) == {1}


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        ([], [1, 1, 2, 3]),
        (["25/12/1990"], [1, 1, 1, 2]),
        (["12/25/1990"], [1, 1, 2, 1]),
        ([*(f"{day}/12/1990" for day in range(13, 23)), "12/30/1990"], [1, 1, 2, 3]),
    ],
)
def test_day_and_month_are_told_apart_only_by_evidence(evidence, expected):
    data = table(born=["03/02/1980", "3-2-1980", "3 Feb 1980", "2 March 1980", *evidence])
    assert clusters(data, rule('same("born")', 'columns = {"born": "date"}'))[:4] == expected


def test_two_lists_that_disagree_on_the_order_of_dates_are_not_guessed_at():
    left, right = table(born=["25/12/1990", "03/02/1980"]), table(born=["12/25/1990", "03/02/1980"])
    with pytest.raises(alias_em.AliasError, match=r"day-first in .* and month-first in .*YYYY-MM-DD"):
        alias_em.apply(left, right, rules=rule('same("born")'))


def test_numbers_in_several_spellings_are_one_number():
    spellings = ["1200.5", "1,200.50", "1.200,5", "1\u00a0200,50", "１２００.５", "1.2005E+03", "$1200.50", "1200,5"]
    data = table(n=[*spellings, "12005", "\u22121200.5", "-1200,5", "1.234e0", "1.2340"])
    assert clusters(data, rule('same("n")', 'columns = {"n": "number"}')) == [*[1] * 8, 2, 3, 3, 4, 4]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["a,ann", ",,", "a,bob"], 'the id "a" is repeated, in rows 1 and 3'),
        (["a,ann", " ,bob"], "row 2 has a blank id"),
    ],
)
def test_repeated_or_blank_ids_are_named(cli, rows, message):
    write_csv("list.csv", "id,name", *rows)
    assert message in cli("dedupe list.csv --id id -o out.csv", status=2).stderr


@pytest.mark.parametrize(
    ("lines", "keys", "expected"),
    [
        (["name,zip"], "", []),
        (["name,zip", "Ann,02134"], "", ["1"]),
        (["name,zip", "Ann,02134", "Ann,02134"], "", ["1", "1"]),
        (["name,zip", ",", ","], "", ["1", "2"]),
        (["name", "Anna Smith", "Ana Smith", "Anna Smith"], "y\n", ["1", "1", "1"]),
        (["name", "Anna Smith", "Bob Jones"], "n\n", ["1", "2"]),
    ],
)
def test_the_smallest_lists_have_the_trivial_result(cli, lines, keys, expected):
    write_csv("list.csv", *lines)
    cli("dedupe list.csv -o out.csv", keys=keys)
    assert [row[-2] for row in read_csv("out.csv")] == ["cluster_id", *expected]


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ('same("surnme")', 'line 2: There is no column "surnme". Did you mean "surname"?'),
        ('jarowinkler("surname") > 0.9', 'line 2: There is no function "jarowinkler". Did you mean "jaro_winkler"?'),
    ],
)
def test_rules_that_name_what_is_not_there_get_the_nearest_match(condition, message):
    with pytest.raises(alias_em.AliasError) as caught:
        clusters(table(surname=["a", "b"], zip=["1", "2"]), rule(condition))
    assert message in str(caught.value)


def test_answers_follow_their_records_into_a_new_export(cli, small_list):
    write_csv("answers.csv", "left_id,right_id,duplicate", "1,2,no", "3,4,yes")
    cli("labels list.csv --import answers.csv --project p")
    rows = ["York,ANNA SMITH,d", "Hull,Cy Young,e", "Leeds,Ana Smith,b", "York,Bob Jones,c", "Leeds,Anna Smith,a"]
    write_csv("new.csv", "city,name,id,added", *(f"{row},x{place * 7}" for place, row in enumerate(rows)))
    cli("apply new.csv --rules rules.txt --project p -o out.csv")
    written = read_csv("out.csv")[1:]
    assert partition([row[4] for row in written], [row[2] for row in written]) == set(map(frozenset, ["cd", *"abe"]))
    assert cli("labels new.csv --project p").stdout.split() == ["left_id,right_id,duplicate", "5,3,no", "4,1,yes"]


def test_an_answer_is_not_given_to_a_row_that_only_a_new_column_tells_from_another():
    data = Dataset([Table.read(table(name=["ann", "bob", "cy", "cy"], added=list("wxyz")))])
    labels = [Label({"name": "ann"}, {"name": name}, True, "answer") for name in ("bob", "cy")]
    assert find_answers(labels, data, data.distinct_rows(["name", "added"])).by_rows() == {(0, 1): True}


def test_labelling_ends_cleanly_when_the_questions_run_out(cli, small_list):
    write_csv("truth.csv", "id,entity", "a,1", "b,1", "c,2", "d,3")
    told = cli("dedupe list.csv --id id --truth truth.csv -o out.csv").stderr
    assert "no more pairs to ask about" in told
    assert alias_em.show("list.alias").parse()
    assert [row[3] for row in read_csv("out.csv")[1:]] == ["1", "1", "2", "3"]
