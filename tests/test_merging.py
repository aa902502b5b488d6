import datetime
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

import alias_em
from alias_em.project import Project, Settings
from tests.helpers import read_csv, rule, table, write_csv

OUT = table(
    id=["a", "b", "c", "d", "e|f"],
    name=["Ann Lee", "ANN LEE", "Annabel Lee", "Ann Lee", "Bo"],
    phone=["n/a", "n/a", "555-0101", None, "n/a"],
    city=["York", "Leeds", "Leeds", "", ""],
    seen=["25/01/2020", "03/02/2021 9:00 pm", "03/02/2021 10:30", "30/12/2021", ""],
    origin=["web", "shop", "crm", "web", "web"],
    cluster_id=["7", "7", "7", "7", "3"],
    confidence=["0.9", "0.8", "0.7", "0.6", None],
)


def merged(output=OUT, **options):
    return alias_em.merge(output, **options).to_arrow().to_pylist()


def test_each_column_takes_its_most_frequent_informative_value():
    ann, bo = merged(id="id")
    assert (ann["cluster_id"], ann["name"], ann["phone"], ann["city"]) == (7, "Ann Lee", "555-0101", "Leeds")
    assert (ann["merged_ids"], bo["merged_ids"]) == ("a|b|c|d", '"e|f"')
    assert bo["phone"] == "n/a"  # with nothing better, what was written stays
    assert "confidence" not in ann


@pytest.mark.parametrize(
    ("column", "how", "expected"),
    [
        ("name", "longest", "Annabel Lee"),
        ("name", "all", "Ann Lee|Annabel Lee"),
        ("name", "latest:seen", "Ann Lee"),
        ("origin", "latest:seen", "web"),
        ("name", "priority:origin=CRM,web", "Annabel Lee"),
        ("city", "priority:origin=web", "York"),
        ("phone", "priority:origin=web,shop", "555-0101"),
        ("city", len, 3),
    ],
)
def test_a_column_can_be_chosen_another_way(column, how, expected):
    assert merged(take={column: how})[0][column] == expected


def test_latest_reads_the_time_of_day_and_plain_numbers():
    assert merged(OUT.slice(0, 3), default="latest:seen")[0]["origin"] == "shop"
    versions = table(name=["a", "b"], version=["10", "9"], cluster_id=["1", "1"])
    assert merged(versions, default="latest:version")[0]["name"] == "a"


def test_one_whole_row_can_be_kept():
    rows = {row["id"]: row for row in OUT.drop_columns(["cluster_id", "confidence"]).to_pylist()}
    assert rows["c"].items() <= merged(id="id", best_row=True)[0].items()
    assert rows["d"].items() <= merged(id="id", best_row=True, default="latest:seen")[0].items()


def test_the_order_of_the_rows_does_not_matter(people):
    frame = people[0].assign(cluster_id=pd.factorize(people[1]["entity"])[0])
    first, second = (
        alias_em.merge(each, id="id").table.drop(columns="merged_ids").sort_values("cluster_id", ignore_index=True)
        for each in (frame, frame.sample(frac=1, random_state=0))
    )
    assert len(first) == people[1]["entity"].nunique()
    pd.testing.assert_frame_equal(first, second)


def test_a_result_keeps_its_types_and_lends_its_placeholders():
    day = datetime.date(2020, 1, 2)
    data = pa.table({"key": ["k"] * 3, "size": [None, 4, None], "day": [day, None, day], "note": ["tba1", "tba1", "x"]})
    result = alias_em.apply(data, rules=rule('same("key")', 'treat_as_missing = {"note": ["tba1"]}'), quiet=True)
    assert merged(result) == [{"cluster_id": 1, "key": "k", "size": 4, "day": day, "note": "x", "merged_ids": "1|2|3"}]


def test_a_link_lists_ids_by_side_and_can_prefer_one():
    left, right = table(id=["1"], key=["k"], name=["Al"]), table(id=["1"], key=["k"], name=["Alan"])
    result = alias_em.apply(left, right, rules=rule('same("key")'), id="id", quiet=True)
    (record,) = merged(result, default="priority:source=left")
    assert (record["name"], record["merged_ids"]) == ("Al", "left:1|right:1")


def test_the_command_takes_your_own_function(cli, small_list):
    Path("own.py").write_text("def shout(values):\n    return values[0].upper()\n")
    cli("apply list.csv --rules rules.txt --id id -o out.csv")
    assert (
        "4 rows are merged into 3"
        in cli("merge out.csv --id id -o one.csv --functions own.py --take city=shout").stdout
    )
    assert read_csv("one.csv")[:2] == [
        ["cluster_id", "id", "name", "city", "merged_ids"],
        ["1", read_csv("one.csv")[1][1], "Anna Smith", "LEEDS", "a|b"],
    ]


def test_the_project_in_the_folder_names_the_id_column_if_it_fits(cli, small_list):
    cli("apply list.csv --rules rules.txt --id id -o out.csv")
    Project("other.alias").remember(Settings(["title"], id="name"))
    assert "numbers from 1" in cli("merge out.csv -o one.csv").stdout
    Project("list.alias").remember(Settings(["name", "city"], id="id"))
    assert 'values of "id"' in cli("merge out.csv -o one.csv").stdout


def test_an_empty_list_merges_to_its_header(cli):
    write_csv("out.csv", "name,cluster_id,confidence")
    cli("merge out.csv -o one.csv")
    assert read_csv("one.csv") == [["cluster_id", "name", "merged_ids"]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("list.csv -o one.csv", "no cluster_id column"),
        ("out.csv -o out.csv", "would overwrite"),
        ("out.csv -o one.csv --take nme=longest", 'Did you mean "name"'),
        ("out.csv -o one.csv --take name=longst", 'Did you mean "longest"'),
        ("out.csv -o one.csv --take name", "COLUMN=HOW"),
        ("out.csv -o one.csv --take name=latest", "latest:DATE_COLUMN"),
        ("out.csv -o one.csv --take name=latest:city", "holds no dates"),
        ("out.csv -o one.csv --take name=priority:city=Yrok", 'Did you mean "York"'),
        ("out.csv -o one.csv --best-row --default all", "One whole row"),
        ("out.csv -o one.csv --functions own.py --take name=bad", "Your function bad failed on"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(cli, small_list, line, message):
    Path("own.py").write_text("def bad(values):\n    return 1 / 0\n")
    cli("apply list.csv --rules rules.txt --id id -o out.csv")
    assert message in cli(f"merge {line}", status=2).stderr
    assert not Path("one.csv").exists()
