"""Timestamps with a zone give the same clusters and the same output on a machine in any zone."""

import datetime
import os
import subprocess
import sys

import duckdb
import pyarrow as pa
import pytest

from alias_engine.io.table import Table
from tests.helpers import read_csv, rows_of

# DuckDB learns the machine's zone once, so each zone needs a process.
SCRIPT = """
import datetime, duckdb, polars, pyarrow as pa, pyarrow.parquet as pq
import alias_em
from tests.helpers import rule

moments = [datetime.datetime(2024, 1, day, hour) for day, hour in [(1, 20), (2, 3), (2, 20)]]
zoned = pa.table({"seen": pa.array(moments, pa.timestamp("us", "Asia/Tokyo"))})
pq.write_table(zoned, "list.parquet")
with duckdb.connect("list.duckdb") as connection:
    connection.execute("CREATE TABLE list AS FROM zoned")
sources = {
    "parquet": "list.parquet", "arrow": zoned, "pandas": zoned.to_pandas(), "polars": polars.from_arrow(zoned),
    "database": "list.duckdb", "query": "list.duckdb::SELECT seen::DATE AS seen FROM list",
    "relation": duckdb.sql("FROM zoned"),
    "nested": zoned.append_column("all", pa.ListArray.from_arrays([0, 1, 2, 3], zoned["seen"].chunk(0))),
}
for name, source in sources.items():
    result = alias_em.apply(source, rules=rule('days_apart("seen") <= 0'), quiet=True)
    for suffix in ("csv", "jsonl", "xlsx"):
        result.write(f"{name}.{suffix}")
"""
TOKYO = [["2024-01-02 05:00:00+09", "1"], ["2024-01-02 12:00:00+09", "1"], ["2024-01-03 05:00:00+09", "2"]]
UTC = [["2024-01-01 20:00:00+00", "1"], ["2024-01-02 03:00:00+00", "2"], ["2024-01-02 20:00:00+00", "2"]]


def test_the_zone_of_the_machine_plays_no_part(request):
    paths = os.pathsep.join([str(request.config.rootpath), os.environ.get("PYTHONPATH", "")])
    environment = os.environ | {"TZ": "America/Los_Angeles", "PYTHONPATH": paths}
    subprocess.run([sys.executable, "-c", SCRIPT], env=environment, check=True)
    expected = dict.fromkeys(["parquet", "arrow", "pandas", "polars"], TOKYO) | {"database": UTC, "relation": UTC}
    for name, rows in expected.items():
        for suffix in ("csv", "jsonl", "xlsx"):
            assert [[row[0], str(row[1])] for row in rows_of(f"{name}.{suffix}")[1:]] == rows, (name, suffix)
    assert [row[0] for row in read_csv("query.csv")[1:]] == [row[0][:10] for row in UTC]
    assert UTC[0][0] in read_csv("nested.csv")[1][1]


def test_an_infinite_instant_stays_infinite():
    assert Table.read(duckdb.sql("SELECT 'infinity'::TIMESTAMPTZ AS until")).row(0) == {"until": "infinity"}


@pytest.mark.parametrize(
    ("unit", "zone", "expected"),
    [
        ("s", "America/New_York", "2024-06-30 20:00:00-04"),
        ("ms", "+05:30", "2024-07-01 05:30:00+05:30"),
        ("ns", "UTC", "2024-07-01 00:00:00+00"),
    ],
)
def test_a_value_reads_as_the_time_in_its_own_zone(unit, zone, expected):
    column = pa.array([datetime.datetime(2024, 7, 1), None], pa.timestamp(unit, zone))
    table = Table.read(pa.table({"plain": column, "coded": column.dictionary_encode()}))
    assert table.text("plain").to_pylist() == table.text("coded").to_pylist() == [expected, None]
