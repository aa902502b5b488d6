import datetime
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import alias_em
from alias_engine.io.table import Table
from tests.helpers import clusters, read_csv, rule, table, write_csv

ROWS = [["name", "zip"], ["Zoë, Ann", "02134"], ['#1 "Best"', "NA"], ["zoe ann", "02134"]]
CLEAN = 'name,zip\n"Zoë, Ann",02134\n"#1 ""Best""",NA\nzoe ann,02134\n'
RULES = rule('same("name", "zip")')


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        b"\xfe\xff" + CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.rstrip().encode(),
        CLEAN.replace("NA\n", "NA\n\n").encode(),
        f"Customers, 2024\n\n{CLEAN}".replace("Customers, 2024", "Customers").encode(),
        'name;zip\nZoë, Ann;02134\n"#1 ""Best""";NA\nzoe ann;02134\n'.encode(),
        'sep=|\nname|zip\nZoë, Ann|02134\n"#1 ""Best"""|NA\nzoe ann|02134\n'.encode(),
        'name\tzip\nZoë, Ann\t02134\n"#1 ""Best"""\tNA\nzoe ann\t02134\n'.encode(),
    ],
)
def test_a_file_as_people_save_it(content):
    Path("it's [1].csv").write_bytes(content)
    alias_em.apply("it's [1].csv", rules=RULES).write("o'ut [2].csv")
    assert [row[:3] for row in read_csv("o'ut [2].csv")] == [
        [*row, name] for row, name in zip(ROWS, ["cluster_id", *"121"], strict=True)
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("cp1252"), "line 2: This is not UTF-8"),
        (b"name,zip\na,1\nb,2,3\nc,4\n", "line 3: This row has more cells"),
        (b"name,zip\na,1\nb\nc,4\n", "line 3: This row has fewer cells"),
        (b'name,zip\na,1\n"b,2\nc,4\n', "line 3: A quoted value"),
        (b"", "is empty"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(content, message):
    Path("list.csv").write_bytes(content)
    with pytest.raises(alias_em.AliasError, match=message):
        alias_em.apply("list.csv", rules=RULES)


def test_a_named_encoding():
    Path("list.csv").write_bytes(CLEAN.encode("cp1252"))
    assert alias_em.apply("list.csv", rules=RULES, encoding="cp1252").table["name"][0] == "Zoë, Ann"


def test_odd_column_names_come_back_and_added_ones_get_a_suffix():
    header = 'Cluster_ID,,"a ""b""; drop",x,x,X'
    write_csv("list.csv", header, '7,p,"two\nlines",1,2,3', "8,q,two lines,1,2,4")
    result = alias_em.apply("list.csv", rules=rule('same("a \\"b\\"; drop", "x_2")'))
    result.write("out.csv")
    written = read_csv("out.csv")
    assert [row[:6] for row in written] == read_csv("list.csv")
    assert [row[6] for row in written] == ["cluster_id_2", "1", "1"]
    assert '"cluster_id_2"' in str(result.summary)


def test_a_list_with_no_rows():
    write_csv("list.csv", "name,zip")
    alias_em.apply("list.csv", rules=RULES).write("out.csv")
    assert Path("out.csv").read_text() == "name,zip,cluster_id,confidence\n"


def test_parquet_keeps_its_types():
    day = datetime.date(1980, 2, 3)
    data = pa.table(
        {"name": ["ann", "Ann", None], "zip": [2134, 2134, None], "born": [day] * 3, "tags": [[1], [], None]}
    )
    pq.write_table(data, "list.parquet")
    alias_em.apply("list.parquet", rules=rule('same("name", "zip") and days_apart("born") <= 0')).write("out.parquet")
    written = pq.read_table("out.parquet")
    assert written.select(data.column_names).to_pylist() == data.to_pylist()
    assert written.schema.types[:3] == data.schema.types[:3]
    assert written["cluster_id"].to_pylist() == [1, 1, 2]


@pytest.mark.parametrize("convert", [pa.Table.to_pandas, pl.from_arrow, pa.table, duckdb.from_arrow])
def test_a_table_comes_back_as_its_own_kind(convert):
    data = convert(table(name=["ann", "bob", "ANN"], zip=["1", None, "1"]))
    result = alias_em.apply(data, rules=RULES)
    assert type(result.table) is type(result.pairs) is type(data)
    assert pa.table(result.table)["cluster_id"].to_pylist() == [1, 2, 1]


def test_a_pandas_frame_keeps_its_index_and_values():
    frame = pd.DataFrame(
        {"name": ["ann", 5, "Ann", None], "zip": [2134, None, 2134.0, 1], 3: pd.Categorical(list("abab"))},
        index=list("wxyx"),
    )
    original = frame.copy()
    result = alias_em.apply(frame, rules=RULES).table
    pd.testing.assert_frame_equal(result.iloc[:, :3], original)
    pd.testing.assert_frame_equal(frame, original)
    assert result["cluster_id"].tolist() == [1, 2, 1, 3]


def test_a_polars_frame_can_be_merged():
    frame = pl.DataFrame({"name": ["ann", "bob", "ann"], "zip": ["1", None, "1"], "tags": [["a"], [], ["a"]]})
    merged = alias_em.merge(alias_em.apply(frame, rules=RULES)).table
    assert merged.select(frame.columns).rows() == frame.rows()[:2]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pd.Series([12345678901234567, 1.5, None], dtype=object), ["12345678901234567", "1.5", ""]),
        (pd.Series([np.int64(12345678901234567), np.float64(2), np.nan], dtype=object), ["12345678901234567", "2", ""]),
        (pd.Series([2**70, 1, pd.NA], dtype=object), [str(2**70), "1", ""]),
        (pd.Series([True, 2, "a"], dtype=object), ["true", "2", "a"]),
        (pd.Series([2134.0, "02134", pd.NaT], dtype=object), ["2134", "02134", ""]),
        (pd.Series([[12345678901234567, 1.5], None]), ["[12345678901234567, 1.5]", ""]),
        (
            pd.Series([datetime.date(2024, 1, 2), datetime.datetime(2024, 1, 2, 9, 30)]),
            ["2024-01-02 00:00:00", "2024-01-02 09:30:00"],
        ),
        (
            pd.Series([pd.Timestamp("2024-01-02", tz="Asia/Tokyo"), pd.Timestamp("2024-01-02", tz="UTC")]),
            ["2024-01-02 00:00:00+09:00", "2024-01-02 00:00:00+00:00"],
        ),
        (pd.Series([pd.Interval(0.5, 1.5), None], dtype="interval"), ["(0.5, 1.5]", ""]),
        (pd.Series(pd.cut([1, 7, 99], [0, 5, 10])), ["(0, 5]", "(5, 10]", ""]),
        (pd.Series(["2024-01", None], dtype="period[M]"), ["2024-01", ""]),
        (pd.Series(pd.arrays.SparseArray([1.5, np.nan, 2])), ["1.5", "", "2"]),
        (pd.Series(pd.arrays.SparseArray([12345678901234567, 0])), ["12345678901234567", "0"]),
        (pd.Series([12345678901234567, None], dtype="Int64"), ["12345678901234567", ""]),
        (pd.Series([1, "a", None], dtype="category"), ["1", "a", ""]),
        (pd.Series([None, None], dtype="category"), ["", ""]),
        (pd.Series([1 + 2j]), ["(1+2j)"]),
    ],
)
def test_a_pandas_column_of_any_type_reads_as_its_values(column, expected):
    frame = pd.DataFrame({"value": column, "name": "ann"})
    result = alias_em.apply(frame, rules=rule('same("value")'))
    pd.testing.assert_series_equal(result.table["value"], frame["value"])
    assert [text or "" for text in Table.read(frame).text("value").to_pylist()] == expected
    result.write("out.parquet")
    assert pq.read_table("out.parquet").num_rows == len(frame)


@pytest.mark.parametrize("kind", [pl.DataFrame, pl.LazyFrame])
def test_polars_types_come_back_from_applying_and_merging(kind):
    types = {"name": pl.Categorical, "size": pl.Enum(["S", "M", "L"]), "pair": pl.Array(pl.String, 2)}
    frame = kind({"name": ["ann", "bob", "ann"], "size": ["L", None, "L"], "pair": [["a", "b"]] * 3}, types)
    result = alias_em.apply(frame, rules=rule('same("name", "size", "pair")'))
    whole, merged = result.table, alias_em.merge(result).table
    assert type(whole) is type(merged) is kind
    assert whole.lazy().collect()["cluster_id"].to_list() == [1, 2, 1]
    given = frame.lazy().collect()
    for table_out, rows in ((whole, given), (merged, given[:2])):
        own = table_out.lazy().select(list(types)).collect()
        assert (own.schema, own.rows()) == (rows.schema, rows.rows())
    assert clusters(pa.table(given), rule('same("name", "size", "pair")')) == [1, 2, 1]


def test_polars_types_that_arrow_lacks_read_as_their_values():
    frame = pl.DataFrame([pl.Series("id", [2**70], pl.Int128), pl.Series("file", [Path("a.txt")], pl.Object)])
    assert Table.read(frame).row(0) == {"id": str(2**70), "file": "a.txt"}


def test_over_two_gigabytes_of_text_are_held_as_large_strings():
    """The chunks share one buffer, so this takes little memory."""
    chunk = pa.array(["x" * 2**20] * 8)
    data = pa.table({"note": pa.chunked_array([chunk] * 257)})
    assert Table.read(data).arrow.schema.types == [pa.large_string()]


def test_a_parquet_column_too_long_for_one_array_of_strings_is_read_as_large_strings(monkeypatch):
    monkeypatch.setattr("alias_engine.io.table._MOST_SMALL_BYTES", 100)
    data = table(name=["ann", "ANN"], note=["x" * 60, "y" * 60])
    pq.write_table(data, "list.parquet")
    read = Table.read("list.parquet").arrow
    assert (read.schema.types, read.to_pydict()) == ([pa.string(), pa.large_string()], data.to_pydict())
