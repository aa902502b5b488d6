import datetime
import itertools
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import alias_em
from alias_em.project.folder import Project, Settings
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


def record(header, *rows, **options):
    """The one record of rows that are all in a cluster, which must be the same in either order."""
    names, found = header.split(","), set()
    for order in (rows, rows[::-1]):
        columns = dict(zip(names, zip(*(row.split(",") for row in order), strict=True), strict=True))
        (one,) = merged(table(**columns, cluster_id=["1"] * len(rows)), **options)
        found.add(",".join(one[name] for name in names))
    (only,) = found
    return only


HEADERS = ["name,street,city,zip,email", "Person,Straße,Ort,Kennzahl,Post", "a,b,c,d,e", "name,street,Ort,d,email"]


@pytest.mark.parametrize("default", ["frequent", "longest"])
@pytest.mark.parametrize("header", HEADERS)
def test_an_address_comes_from_one_row(header, default):
    rows = "Ann,3 Long Meadow Road,York,10001,", "Ann,4 Oak St,San Francisco,94110,"
    assert record(header, *rows, default=default) in rows


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("latitude,longitude", ["41.87811,-87.6", "41.9,-87.62979"]),
        ("amount,currency", ["1200,$", "15,EUR"]),
        ("first_name,last_name", ["Elizabeth,Ng", "Beth,Featherstone"]),
        ("phone,phone_type", ["+1 212 555 0101,fax", "555-0102,mobile"]),
        ("x,y", ["a1,b1", "a1,b2", "a2,b3", "a3,b3"]),
    ],
)
def test_other_columns_that_belong_together_come_from_one_row(header, rows):
    assert record(header, *rows) in rows


@pytest.mark.parametrize("header", HEADERS)
def test_a_blank_is_not_filled_from_another_address_but_an_email_is(header):
    rows = ["Ann,3 Mill Road,York,,"] * 2 + ["Ann,4 Oak St,Hull,94110,ann@example.com"]
    assert record(header, *rows) == "Ann,3 Mill Road,York,,ann@example.com"
    assert record(header, "Ann,3 Mill Road,York,,", "Ann,4 Oak St,,94110,") in (
        "Ann,3 Mill Road,York,,",
        "Ann,4 Oak St,,94110,",
    )


@pytest.mark.parametrize("header", HEADERS)
def test_a_blank_is_filled_from_the_same_address_but_not_from_one_in_doubt(header):
    assert record(header, "Ann,3 Mill Road,York,,", "Ann,3 Mill Road,,10001,") == "Ann,3 Mill Road,York,10001,"
    rows = ["Ann,3 Mill Road,York,,"] * 2 + ["Ann,4 Oak St,,,", "Ann,,,94110,"]
    assert record(header, *rows) == "Ann,3 Mill Road,York,,"


@pytest.mark.parametrize("header", HEADERS)
def test_typos_are_outvoted_though_every_row_has_one(header):
    rows = "Anna,3 Mlil Road,York,10001,", "Anna,3 Mill Road,Yrok,10001,", "Anna,3 Mill Road,York,10010,"
    assert record(header, *rows) == "Anna,3 Mill Road,York,10001,"


def test_a_name_and_an_address_are_voted_on_apart():
    rows = "Ann,3 Mill Road,York", "Ann,9 Elm St,Bath", "Nan,4 Oak St,Hull", "A,4 Oak St,Hull"
    assert record("name,street,city", *rows) == "Ann,4 Oak St,Hull"
    assert record("first_name,city", "M,York", "Mary,") == "Mary,York"


def test_the_rest_of_an_address_follows_a_column_that_is_taken_another_way():
    rows = ["3 Mill Road,York,10001,2020-01-01"] * 2 + ["4 Oak St,Hull,,2021-01-01"]
    header = "street,city,zip,updated"
    assert record(header, *rows, take={"street": "latest:updated"}) == "4 Oak St,Hull,,2020-01-01"
    assert record(header, *rows, default="latest:updated") == rows[2]


def test_a_long_list_shows_which_columns_belong_together():
    """Here `a` and `b` change apart, and `c` changes with the phone."""
    rows = []
    for cluster in range(120):
        a, b, phone = (int(cluster % 4 == turn) for turn in range(3))
        rows += [(cluster, "0", "0", "0", "0")] * 2 + [(cluster, str(a), str(b), str(phone), str(phone))]
    rows += [(999, "0", "", "0", "")] * 3 + [(999, "1", "7", "1", "7")]
    last = merged(pd.DataFrame(rows, columns=["cluster_id", "a", "b", "phone", "c"]))[-1]
    assert (last["a"], last["b"], last["phone"], last["c"]) == ("0", "7", "0", "")


def test_a_column_that_always_changes_does_not_keep_an_address_blank():
    rows = [(n // 2, str(n * n), "3 Mill Road", *(("York", "") if n % 2 else ("", "10001"))) for n in range(60)]
    rows += [(n // 2, str(n * n), "3 Mill Road", "York", "10001") for n in range(60, 120)]
    found = merged(pd.DataFrame(rows, columns=["cluster_id", "order", "street", "city", "zip"]))
    assert {(each["city"], each["zip"]) for each in found} == {("York", "10001")}


def test_a_link_brings_in_the_columns_that_one_list_lacks():
    left, right = table(key=["k"], title=["TV"], size=["40"]), table(key=["k"], title=["Television"], maker=["Acme"])
    (found,) = merged(alias_em.apply(left, right, rules=rule('same("key")'), quiet=True))
    assert (found["size"], found["maker"]) == ("40", "Acme")


@pytest.mark.parametrize(
    ("name", "usual", "other", "is_real"),
    [
        ("country", "NA", "ZA", True),
        ("x", "9999999", "5", True),
        ("x", "1234567890", "1200.50", True),
        ("surname", "Null", "Nul", True),
        ("country", "N/A", "ZA", False),
        ("email", "NA", "bo@example.com", False),
        ("phone", "9999999999", "2125550101", False),
        ("zip", "00000", "10001", False),
    ],
)
def test_a_value_that_may_be_real_is_not_taken_for_a_placeholder(name, usual, other, is_real):
    assert record(name, usual, usual, other) == (usual if is_real else other)


def test_the_rules_say_whether_a_doubtful_value_is_a_placeholder():
    data = table(key=list("kkk"), country=["NA", "NA", "ZA"])
    for listed, expected in (("NA", "ZA"), ("n/a", "NA")):
        rules = rule('same("key")', f'treat_as_missing = {{"country": ["{listed}"]}}')
        assert merged(alias_em.apply(data, rules=rules, quiet=True))[0]["country"] == expected


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("2021-03-02T10:00:00+02:00", "2021-03-02T09:00:00Z"),
        ("2021-03-03 01:00:00+05:30", "2021-03-02 15:00:00.5-0500"),
        ("2 Mar 2021 11:00 am EST", "2 Mar 2021 9:00 am PST"),
        ("2021-03-02 09:00 Asia/Tokyo", "2021-03-02 10:00 Asia/Tokyo"),
    ],
)
def test_latest_reads_time_zones(earlier, later):
    assert record("seen", earlier, earlier, later, default="latest:seen") == later


def test_latest_refuses_zones_that_it_cannot_compare():
    with pytest.raises(alias_em.AliasError, match='"IST" does not say how far'):
        record("seen", "2021-03-02 10:00 IST", "2021-03-02 09:00 UTC", default="latest:seen")


@settings(max_examples=60)
@given(st.lists(st.tuples(*[st.sampled_from(["", "p", "q", "r"])] * 4), min_size=2, max_size=5))
def test_two_values_of_a_record_stood_in_one_row_unless_no_row_disputes_either(rows):
    found = record("a,b,c,d", *map(",".join, rows)).split(",")
    assert any(found) == any(map(any, rows))
    for a, b in itertools.combinations([place for place, value in enumerate(found) if value], 2):
        undisputed = all(row[place] in ("", found[place]) for row in rows for place in (a, b))
        assert undisputed or (found[a], found[b]) in {(row[a], row[b]) for row in rows}


def test_an_identifier_is_kept_whichever_row_has_it():
    columns = {"name": ["Zed Ltd", "Zed Limited"], "vat": ["", "GB304000848"], "contact": ["Al Fox", ""]}
    (record,) = merged(table(**columns, iban=["GB29NWBK60161331926819", ""], cluster_id=["1", "1"]))
    assert (record["vat"], record["iban"]) == ("GB304000848", "GB29NWBK60161331926819")


def test_an_id_column_in_another_case_serves_for_merging_and_scoring():
    output = table(ID=["a", "b"], name=["Ann", "Ann"], cluster_id=["1", "1"])
    assert merged(output, id="id") == [{"cluster_id": 1, "ID": "a", "name": "Ann", "merged_ids": "a|b"}]
    assert alias_em.evaluate(output, table(id=["a", "b"], entity=["x", "x"]), id="id").correct_pairs == 1


@pytest.mark.parametrize(
    ("values", "winners"),
    [
        (["+44 20 7946 0000", "020 7946 0000", "(020) 79460000", "0161 496 0000", "0161 496 0000"], 3),
        (["Ann.Lee@gmail.com", "annlee+x@gmail.com", "Ann <annlee@googlemail.com>", "bo@a.org", "bo@a.org"], 3),
        (["1980-02-03", "3 Feb 1980", "Feb 3, 1980", "1981-05-06", "1981-05-06"], 3),
        (["0161 496 0000", "0161 496 0000", "+44 20 7946 0000", "+1 207 946 0000", "+33 20 7946 0000"], 2),
        (["2020-01-02 09:00", "2020-01-02 09:00", "2020-01-01 10:00", "2020-01-01 11:00", "2020-01-01 12:00"], 2),
        (["$7", "$7", "$5", "€5", "£5"], 2),
    ],
)
def test_spellings_of_one_value_vote_together_and_different_values_do_not(values, winners):
    chosen = {merged(table(x=each, cluster_id=["1"] * 5))[0]["x"] for each in (values, values[::-1])}
    assert len(chosen) == 1
    assert chosen <= set(values[:winners])


def test_the_commonest_spelling_of_the_winning_value_is_kept():
    phones = ["+44 (0)20 7946 0000", "020 7946 0000", "020 7946 0000"]
    assert merged(table(x=phones, cluster_id=["1"] * 3, confidence=["1", "0.5", "0.5"]))[0]["x"] == phones[1]
