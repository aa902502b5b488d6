"""Real Spark in local mode, with tasks so small that a short list takes every path of a long one."""

import datetime
import importlib.util
import shutil
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import alias_em
from benchmarks.generators import customers
from tests.helpers import SAMPLES, lacking, read_csv, rule, write_csv

MINE = """
import alias_em

@alias_em.similarity("email")
def same_mailbox(a, b):
    return a.partition("@")[0] == b.partition("@")[0]
"""
HAND_WRITTEN = """format = 1
always = [same("email") and same("dob")]
never = [present("dob") and edit("dob") < 0.5]
if same("city") and same_mailbox("email"):
    duplicate(0.9)
elif word_cosine(ALL) >= 0.55 and rarity("surname") >= 7:
    unsure(0.6)
else:
    distinct()
"""


@pytest.fixture(scope="module")
def spark():
    if not (importlib.util.find_spec("pyspark") and shutil.which("java")):
        lacking("Spark needs the spark extra and Java")
    from alias_em.spark.connection import session_for

    session = session_for("local[2]")
    session.conf.set("spark.aliasEm.rowsPerTask", "250")
    yield session
    session.stop()


def same_on_both(cli, line):
    summaries = [
        cli(f"apply {line} -o {engine}.csv --pairs {engine}-pairs.csv --engine {engine}").stdout.split()
        for engine in ("duckdb", "spark")
    ]
    assert read_csv("spark.csv") == read_csv("duckdb.csv")
    assert sorted(read_csv("spark-pairs.csv")) == sorted(read_csv("duckdb-pairs.csv"))
    assert len(read_csv("spark-pairs.csv")) > 1
    assert summaries[0][:7] == summaries[1][:7]


def test_learned_rules_and_binding_answers(spark, cli, people, people_files):
    strangers = people[1].drop_duplicates("entity", keep=False)["id"][:2]
    alias_em.learn("people.csv", id="id", truth="truth.csv", labels=25, seed_pairs=[(*strangers, True)])
    same_on_both(cli, "people.csv")
    assert pd.read_csv("spark.csv").set_index("id")["cluster_id"][strangers].nunique() == 1


def test_own_functions_always_never_and_a_hot_key(spark, cli, people):
    hot = people[0].sample(frac=1, random_state=0)
    hot.iloc[:400, hot.columns.get_loc("city")] = "Leeds"
    hot.to_csv("hot[1].csv", index=False)
    Path("mine.py").write_text(MINE)
    Path("rules.txt").write_text(HAND_WRITTEN)
    same_on_both(cli, "hot[1].csv --rules rules.txt --functions mine.py")


def test_kinds_alphabets_exclusive_words_and_a_users_kind(spark, cli):
    sample = SAMPLES / "format_2" / "kinds"
    Path("own.py").write_text(
        "import alias_em\nbare = alias_em.kind(lambda text: text.split('/')[-1].lower(), name='bare')"
    )
    Path("rules.txt").write_text((sample / "rules.txt").read_text().replace('"doi": "doi"', '"doi": "bare"'))
    same_on_both(cli, f"{sample / 'list.csv'} --id id --rules rules.txt --functions own.py")


def test_a_link_from_parquet(spark, cli, people):
    for name, side in (("left", people[0][:300]), ("right", people[0][300:].rename(columns={"zip": "ZIP"}))):
        side.assign(id=range(300)).to_parquet(f"{name}.parquet")
    Path("rules.txt").write_text(rule('word_cosine(ALL) >= 0.3 and edit("surname") >= 0.7', leaf="unsure(0.6)"))
    same_on_both(cli, "left.parquet right.parquet --id id --rules rules.txt")


def test_values_come_back_as_written(spark, cli):
    write_csv("list.csv", "name;zip", '" Zoë; Ann ";02134', '"#1 ""Best""\nback\\slash";NA', "zoe ann;02134", ";")
    Path("rules.txt").write_text(rule('same("name", "zip")'))
    same_on_both(cli, "list.csv --rules rules.txt")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_line_breaks_inside_quotes_come_back_as_written(spark, cli, end):
    lines = ["name,note", 'ann,"a\r\nb"', '"c\nd\re",plain', 'ANN,"f\r\n"', ""]
    Path("list.csv").write_bytes(end.join(lines).encode())
    Path("rules.txt").write_text(rule('same("name")'))
    same_on_both(cli, "list.csv --rules rules.txt")
    assert read_csv("spark.csv")[1][1] == "a\r\nb"


@pytest.fixture
def far_session(spark):
    spark.conf.set("spark.sql.session.timeZone", "America/Los_Angeles")
    yield spark
    spark.conf.set("spark.sql.session.timeZone", "UTC")


def write_moments(**types):
    """In Tokyo the first two are on one day, and in UTC the last two."""
    moments = [datetime.datetime(2024, 1, day, hour, 0, 0, 123456) for day, hour in [(1, 20), (2, 3), (2, 20)]]
    pq.write_table(pa.table({name: pa.array(moments, kind) for name, kind in types.items()}), "list.parquet")


def test_timestamps_keep_every_digit_in_any_session_zone(far_session, cli):
    write_moments(seen=pa.timestamp("us", "UTC"), nano=pa.timestamp("ns", "UTC"), bare=pa.timestamp("ns"))
    finer = pa.array([1, None, 1_700_000_000_123_456_789], pa.timestamp("ns"))
    pq.write_table(pq.read_table("list.parquet").append_column("finer", finer), "list.parquet")
    Path("rules.txt").write_text(rule('days_apart("seen") <= 0'))
    same_on_both(cli, "list.parquet --rules rules.txt")
    moment = "2024-01-02 20:00:00.123456"
    assert read_csv("spark.csv")[3][:5] == [
        f"{moment}+00",
        f"{moment}+00",
        moment,
        "2023-11-14 22:13:20.123456789",
        "2",
    ]


def test_a_parquet_column_is_read_and_written_in_its_own_zone(far_session):
    from alias_em.spark import files

    write_moments(seen=pa.timestamp("ns", "Asia/Tokyo"))
    result = alias_em.apply("list.parquet", rules=rule('days_apart("seen") <= 0'), engine="spark")
    assert [row["cluster_id"] for row in result.table.collect()] == [1, 1, 2]
    files.write(files.read(far_session, "list.parquet").frame, "out.csv")
    assert read_csv("out.csv")[1] == ["2024-01-02 05:00:00.123456+09"]


def test_learning_from_a_dataframe_brings_back_a_sample(spark, monkeypatch):
    from alias_em.spark import distributed_list, learning

    monkeypatch.setattr(distributed_list, "SAMPLE_ROWS", 500)
    monkeypatch.setattr(learning, "MOST_ANCHORS", 150)
    monkeypatch.setattr(spark.conf, "get", lambda *_: "2000", raising=False)
    records, truth = customers.generate(4000, seed=2)
    frame, entity = spark.createDataFrame(records), truth["entity"].to_pylist()
    session = learning.SampledSession(frame, id="id")
    assert 500 < len(session.dataset) < 2500
    session.ask(lambda question: entity[int(question.left_id) - 1] == entity[int(question.right_id) - 1], 30)
    result = alias_em.apply(frame, rules=session.finish(), id="id")
    assert alias_em.evaluate(result.table.toArrow(), truth).f1 > 0.9


@pytest.mark.parametrize(
    ("options", "content", "message"),
    [
        ("--brute-force", b"id,name\n1,a\n", "--brute-force cannot be used with Spark"),
        ("--report r.html", b"id,name\n1,a\n", "--report cannot be used with Spark"),
        ("", b"id,name\n1,Zo\xeb\n", "not UTF-8"),
        ("", b"id,name\n1,a\r\n2,a\n", "mixes LF and CRLF"),
        ("--id id", b"id,name\n1,a\n1,b\n", '"1" is repeated'),
        ("", b"id,name\n1,a\n2,b,c\n3,d\n", "Spark failed"),
    ],
)
def test_what_cannot_run_is_refused_by_name(spark, cli, options, content, message):
    Path("list.csv").write_bytes(content)
    Path("rules.txt").write_text(rule('same("name")'))
    assert message in cli(f"apply list.csv --rules rules.txt -o out.csv --engine spark {options}", status=2).stderr
    assert not Path("out.csv").exists()


def test_without_java_the_message_says_what_to_install(spark, monkeypatch, cli, small_list):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("JAVA_HOME", raising=False)
    assert "Java 17" in cli("apply list.csv --rules rules.txt -o out.csv --engine spark", status=2).stderr


def test_a_uri_gets_a_folder_of_parts(spark, cli, small_list):
    cli("apply list.csv --id id --rules rules.txt --engine spark -o", Path("out.parquet").resolve().as_uri())
    assert sorted(pd.read_parquet("out.parquet")["cluster_id"]) == [1, 1, 2, 3]


@pytest.mark.parametrize("id", ["id", None])
def test_answers_about_identical_and_edited_rows(spark, cli, people, id):
    rows = pd.concat([people[0], people[0][:2]]).assign(id=range(1, 603), note=[*["old"] * 600, "twin", "twin"])
    rows.to_csv("list.csv", index=False)
    alias_em.labels("list.csv", id=id, add=[(1, 601, "no"), (602, 3, "yes"), (2, 3, "no"), (4, 5, "yes"), (6, 7, "no")])
    Path("list.alias/rules.txt").write_text(rule('same("email")'))
    rows.loc[rows["id"] == 4, "city"] = "Elsewhere"
    rows[rows["id"] != 7].sample(frac=1, random_state=0).to_csv("list.csv", index=False)
    line = f"list.csv --ignore note {'--id id' if id else ''}"
    same_on_both(cli, line)
    cluster = pd.read_csv("spark.csv").set_index("id")["cluster_id"]
    assert [cluster[a] == cluster[b] for a, b in [(1, 601), (602, 3), (2, 3), (4, 5)]] == [False, True, False, True]
    assert cli(f"apply {line} -o spark.csv --engine spark").stdout.count("is not used") == 1


@pytest.mark.parametrize("sample", [1000, 100])
def test_invoices_are_asked_about(spark, monkeypatch, sample):
    monkeypatch.setattr("alias_em.spark.distributed_list.SAMPLE_ROWS", sample)
    write_csv("list.csv", "no,vendor,amount", *(f"{row + 1},vendor {row % 20},{row % 7}" for row in range(300)))
    result = alias_em.dedupe("list.csv", oracle=lambda question: False, labels=8, engine="spark", quiet=True)
    assert result.summary.clusters == 300
