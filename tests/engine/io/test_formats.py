"""Excel, JSON Lines, gzip, DuckDB and standard input, and delimited files that are not quite regular."""

import csv
import gzip
import io
import json
import subprocess
import sys
from decimal import Decimal
from pathlib import Path
from unittest import mock

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st

import alias_em
from alias_engine.io.atomic import write_text
from alias_engine.io.files import read_file, write_file
from alias_engine.io.formats import delimited
from tests.helpers import clusters, read_csv, rows_of, rule, table, workbook

NAMES = ["name", "zip", "account"]
ROWS = [
    ["Zoë, Ann", "02134", "12345678901234567890"],
    ['=1+1 "Best"', "NA", "1,50"],
    ["zoe ann", "02134", "two\nlines"],
]
RULES = rule('same("name", "zip")')


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_json_lines():
    return "".join(json.dumps(dict(zip(NAMES, row, strict=True))) + "\n" for row in ROWS)


@pytest.fixture
def every_format():
    Path("list.csv.gz").write_bytes(gzip.compress(as_csv([NAMES, *ROWS]).encode("utf-16")))
    Path("list.jsonl").write_text(as_json_lines().replace("\n", "\r\n \n"), encoding="utf-8-sig")
    Path("list.ndjson.gz").write_bytes(gzip.compress(as_json_lines().encode()))
    Path("list.json").write_text(json.dumps([dict(zip(NAMES, row, strict=True)) for row in ROWS], indent=2))
    Path("export").write_text(as_json_lines())
    titled = [["Customers"], ["Exported", "May"], [], *([None, *row] for row in [NAMES, *ROWS]), [], []]
    workbook("list.XLSX", Notes=[["Read me"], ["first"]], People=titled)
    workbook("two.xlsx", Orders=[["a", "b"]], People=[NAMES, *ROWS])
    with duckdb.connect("it's [1].duckdb") as connection:
        connection.execute('CREATE TABLE "the ""list""" (name TEXT, zip TEXT, account TEXT); CREATE SCHEMA sales')
        connection.executemany('INSERT INTO "the ""list""" VALUES (?, ?, ?)', ROWS)
        connection.execute('CREATE VIEW sales.people AS FROM "the ""list"""')


def test_every_format_gives_the_same_clusters_and_the_same_values(every_format):
    database = "it's [1].duckdb::"
    for name in [
        *("list.csv.gz", "list.jsonl", "list.ndjson.gz", "list.json", "export", "list.XLSX", "two.xlsx::people"),
        *(database + part for part in ('the "list"', "sales.people", "SELECT * FROM sales.people WHERE zip != '//'")),
    ]:
        alias_em.apply(name, rules=RULES).write("out.csv")
        assert [row[:4] for row in read_csv("out.csv")] == [
            [*row, cluster] for row, cluster in zip([NAMES, *ROWS], ["cluster_id", *"121"], strict=True)
        ], name


@pytest.mark.parametrize("suffix", [".csv", ".tsv.gz", ".jsonl", ".jsonl.gz", ".json", ".xlsx", ".parquet"])
def test_text_comes_back_from_every_output(suffix):
    values = [*(cell for row in ROWS for cell in row), " padded ", "a\r\nb\x1b_x000D_", "#N/A", "<r>&</r>", "李 👩‍🔧"]
    written = pa.Table.from_arrays([pa.array(values)] * 3, ['it\'s "a"; drop', "X", "x"])
    write_file(written, Path(f"out{suffix}"))
    assert rows_of(f"out{suffix}") == [written.column_names, *([value] * 3 for value in values)]


@pytest.mark.parametrize("suffix", [".csv.gz", ".xlsx", ".parquet"])
def test_an_output_with_no_rows_keeps_its_header(suffix):
    write_file(table(name=[], zip=[]), Path(f"out{suffix}"))
    assert rows_of(f"out{suffix}") == [["name", "zip"]]


@pytest.mark.parametrize(
    "late",
    [
        *(f'{{"n": {n}}}' for n in ("2", "2.5", "1e2", "1234567890123456", "1" * 25, '"2"', "true", "[2]", "null")),
        *(f'{{"x": {x}}}' for x in ("2", "0.30000000000000004", "0.1234567890123456789", "1e-400", "1" * 17, "1e999")),
        *('{"s": 2}', '{"s": "\\udc00"}', '{"s": "a", "s": "b"}', '{"new": null}', "{}", "null", "2", '{"s": "a"'),
    ],
)
def test_json_lines_read_alike_whether_an_odd_line_comes_early_or_late(late):
    def read(place):
        lines = ['{"s": "a", "n": 1, "x": 1.5}'] * 1001
        Path("list.jsonl").write_text("\n".join([*lines[:place], late, *lines[place:]]))
        try:
            found = read_file("list.jsonl")
        except alias_em.AliasError as error:
            return str(error).replace(f"line {place + 1}", "")
        return found.schema, found.slice(place, 1).to_pylist()

    assert read(1001) == read(1)


@pytest.mark.parametrize("refusal", [None, OSError("not supported")])
def test_on_macos_a_durable_file_is_flushed_past_the_cache_of_the_drive(refusal):
    fcntl = mock.Mock(**{"fcntl.side_effect": refusal})
    with (
        mock.patch("sys.platform", "darwin"),
        mock.patch.dict(sys.modules, fcntl=fcntl),
        mock.patch("os.fsync") as sync,
    ):
        write_text(Path("rules.txt"), "text")
    assert fcntl.fcntl.call_args_list == [mock.call(mock.ANY, fcntl.F_FULLFSYNC)] * 2  # the file, and its folder
    assert sync.call_count == (2 if refusal else 0)


def test_a_gzipped_output_has_the_same_bytes_each_time():
    for name in ("a.csv.gz", "b.csv.gz"):
        write_file(table(name=["Ann"]), Path(name))
    assert gzip.decompress(Path("a.csv.gz").read_bytes()) == b"name\nAnn\n"
    assert Path("a.csv.gz").read_bytes() == Path("b.csv.gz").read_bytes()


def test_a_type_that_a_format_lacks_is_spelt_out_or_refused():
    data = duckdb.sql("SELECT INTERVAL 1 DAY AS wait, 'ab'::BLOB AS bytes").to_arrow_table()
    write_file(data, Path("out.xlsx"))
    assert rows_of("out.xlsx")[1] == ["1 day", "ab"]
    with pytest.raises(alias_em.AliasError, match="Make that column text"):
        write_file(data, Path("out.parquet"))


def test_json_values_come_back_as_they_were():
    lines = [
        '{"name":"ann","n":1,"big":123456789012345678901234,"exact":0.12345678901234567890123,"tags":[1,{"a":"é"}]}',
        '{"tags":null,"name":"ANN","born":"1980-02-03T00:00:00Z","ok":true}',
    ]
    Path("list.jsonl").write_text("\n".join(lines), encoding="utf-8")
    alias_em.apply("list.jsonl", rules=rule('same("name")')).write("out.jsonl")
    for line, written in zip(lines, Path("out.jsonl").read_text(encoding="utf-8").splitlines(), strict=True):
        record = json.loads(written, parse_float=str)
        given = json.loads(line, parse_float=str)
        assert {key: record[key] for key in given} == given
        assert record["cluster_id"] == 1


def test_a_json_key_or_type_first_seen_late_is_kept():
    Path("list.jsonl").write_text('{"zip": 2134}\n' * 10_001 + '{"zip": "02134", "note": "late"}')
    rows = rows_of("list.jsonl")
    assert (len(rows), rows[1], rows[-1]) == (10_003, ["2134", None], ["02134", "late"])


PLAIN = [["a", "b", "c"], ["1", "x y", "2"], ["3", "z", "4"]]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a,b,c\r\n1,x y,2\n3,z,4\r", PLAIN),
        ("a,b,c\r\r\n1,x y,2\r\r\n3,z,4\r\r\n", PLAIN),
        ("a,b,c\n1,x y,2\n  \n3,z,4\n\x1a", PLAIN),
        ('"a", "b", "c"\n1, "x y", 2\n3, z, 4\n', PLAIN),
        ("a,b,c\n1,x y,2,\n3,z,4,\n", PLAIN),
        ("Report\nExported:,2024-01-31\n\na,b,c\n1,x y,2\n3,z,4\n", PLAIN),
        ("Report,,\n,,\na,b,c\n1,x y,2\n3,z,4\n", PLAIN),
        ("People,,\na,b,c\n1,x y,2\n3,z,4\n", PLAIN),
        ('"Long\ntitle"\r\n\r\na,b,c\r\n1,x y,2\r\n3,z,4\r\n', PLAIN),
        ('"first\nname",b\r\n1,2\r\n', [["first\nname", "b"], ["1", "2"]]),
        ('a\tb\n"Best" disk\t5"\n', [["a", "b"], ['"Best" disk', '5"']]),
        ("name,,\nAnn,Leeds,02134\n", [["name", "", ""], ["Ann", "Leeds", "02134"]]),
        (",name\n\n0,Ann\n\n1,Bob\n", [["", "name"], ["0", "Ann"], ["1", "Bob"]]),
        ("a,b\n1,2\n,\n\n3,4\n", [["a", "b"], ["1", "2"], [None, None], ["3", "4"]]),
        ("a;b\n1,5;2,5\n", [["a", "b"], ["1,5", "2,5"]]),
    ],
)
def test_an_irregular_file_loses_no_row(content, expected):
    Path("list.csv").write_bytes(content.encode())
    assert rows_of("list.csv") == expected


CELLS = st.text(' a1,;\t"\n\r#\\é', max_size=4)


@settings(max_examples=150)
@given(
    rows=st.lists(st.tuples(st.tuples(CELLS, CELLS, CELLS), st.sampled_from(["\n", "\r\n", "\r"])), max_size=5),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    mixed=st.booleans(),
    separator=st.sampled_from(",;\t|"),
)
def test_whatever_a_csv_writer_wrote_is_read_back(rows, end, mixed, separator):
    lines = [(NAMES, end), *((cells, own if mixed else end) for cells, own in rows)]
    text = "".join(as_csv([cells], delimiter=separator).removesuffix("\r\n") + ending for cells, ending in lines)
    Path("list.csv").write_bytes(text.encode())
    assert rows_of("list.csv") == [[cell or None for cell in cells] for cells, _ in lines]


@seed(0)
@settings(max_examples=500)
@example(names=["a", "b"], body='a, "x" "y"\n')
@example(names=["a"], body="\r\n")
@example(names=["Title"], body="\r\na,b\nx,x\n")
@example(names=['"a" b'], body="x\n")
@example(names=["a", "b\r"], body="\r x,x\r\n")
@given(
    names=st.sampled_from([["a"], ["a", "b"]]),
    body=st.lists(st.sampled_from(["x", " ", ",", '"', '"x"', '""', "\n", "\r\n", "\r", "\t", "#", "x,x\n"])).map(
        "".join
    ),
)
def test_the_fast_and_the_slow_csv_reader_agree(names, body):
    def read():
        try:
            return rows_of("list.csv")
        except alias_em.AliasError as error:
            return str(error)

    Path("list.csv").write_bytes(f"{','.join(names)}\n{body}".encode())
    fast = read()
    with mock.patch.object(delimited, "_looks_regular", return_value=False):
        assert fast == read()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("list.csv", b'a,b\n"two\nlines",1\n' + b"1,2\n" * 2000 + b"3\n", "line 2004: This row has fewer cells"),
        ("list.csv", b"a,b\n" + b"1,2\n" * 2000 + b"Zo\xeb,3\n", "line 2002: This is not UTF-8 text.*--encoding"),
        ("list.csv", b"place\nLeeds, Yorkshire, UK\nBath, Avon, UK\n", "line 2: This row has more cells"),
        ("list.csv", b"abcd\0\0b,\0c\n", "not a text file"),
        ("list.csv.gz", gzip.compress(b"a,b\n" + b"1,2\n" * 100, mtime=0)[:-9], "cut short"),
        ("list.jsonl", b'{"a": 1}\n{"a": 2,}\n', "line 2: This is not JSON"),
        ("list.jsonl", b'{"a": 1}\n\n[1]\n', "line 3: Expected an object"),
        ("list.jsonl", b'{"a": 1, "a": 2}\n', "line 1: An object has the same key twice"),
        ("list.jsonl", b'{"a": "Zo\xeb"}\n', "line 1: This is not UTF-8"),
        ("list.jsonl", b'{"a": "\\ud83d"}\n', "half of a character"),
        ("list.jsonl", b'{"a": 1e999999999999999999999}', "line 1: A number is too large"),
        ("list.jsonl", b'{"a": %b}' % (b"1" * 5000), "line 1: A number is too large"),
        ("list.json", b' \n[{"a": 1},\n2]', "item 2: Expected an object"),
        ("list.json", b'[{"a": 1},\n{"a": }]', "line 2: This is not JSON"),
        ("list.jsonl", b"", "is empty"),
        ("list.xlsx", b"a,b\n1,2\n", "cannot be read as an Excel workbook"),
        ("list.xls", b"<html></html>", "cannot be read as an Excel workbook"),
        ("list.xlsb", b"", "Use .xlsx or .csv"),
        ("list.parquet", b"a,b\n1,2\n", "cannot be read as Parquet"),
        ("list.duckdb", b"a,b\n1,2\n", "list.duckdb cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_names_the_cause(name, content, message):
    Path(name).write_bytes(content)
    with pytest.raises(alias_em.AliasError, match=message):
        read_file(name)


def test_a_wrong_sheet_table_or_query_names_the_choices_and_changes_nothing(every_format):
    database = Path("it's [1].duckdb")
    before = database.read_bytes()
    Path("other.csv").write_text("a\n1\n")
    for name, message in {
        "two.xlsx": 'several sheets: Orders, People. Name one, as in "two.xlsx::Orders"',
        "two.xlsx::Peeple": 'Did you mean "People"',
        database: "has 2 tables: sales.people",
        f"{database}::sales.peeple": 'Did you mean "sales.people"',
        f"{database}::DROP VIEW sales.people": "one SELECT query",
        f"{database}::SELECT 1; COPY sales.people TO 'copy.csv'": "one SELECT query",
        f"{database}::SELECT nme FROM sales.people": "nme",
        f"{database}::FROM 'other.csv'": "disabled",
    }.items():
        with pytest.raises(alias_em.AliasError, match=message):
            read_file(name)
    with duckdb.connect(database), pytest.raises(alias_em.AliasError, match="open elsewhere"):
        read_file(f"{database}::sales.people")
    assert database.read_bytes() == before


@pytest.mark.parametrize(
    ("data", "output", "message"),
    [
        ("two.xlsx::People", "two.xlsx", "would overwrite"),
        ("list.jsonl", "link.jsonl", "would overwrite"),
        ("list.jsonl", "out.duckdb", "Name a .csv"),
        ("list.jsonl", "out.xls", "Name a .csv"),
        ("list.jsonl", "out.ods", "Name a .csv"),
        ("list.jsonl", "-", "Name a .csv"),
        ("list.jsonl", "out.xlsx.gz", "compressed already"),
    ],
)
def test_an_output_that_cannot_be_is_refused(cli, every_format, data, output, message):
    Path("link.jsonl").hardlink_to("list.jsonl")
    Path("rules.txt").write_text(RULES)
    assert message in cli(f"apply {data} --rules rules.txt -o {output}", status=2).stderr


def test_standard_input_in_any_format(cli, every_format):
    Path("rules.txt").write_text(RULES)
    pq.write_table(read_file("list.jsonl"), "list.parquet")
    for name in ("list.csv.gz", "list.jsonl", "list.XLSX", "list.parquet"):
        cli("apply - --rules rules.txt -o out.csv", keys=Path(name).read_bytes())
        assert [row[3] for row in read_csv("out.csv")[1:]] == ["1", "2", "1"]
    assert "standard input is empty" in cli("apply - --rules rules.txt -o out.csv", keys=b"", status=2).stderr


def test_standard_input_is_read_once_for_learning_and_applying(cli, people_files):
    cli("dedupe - --id id --truth truth.csv --labels 20 -o out.csv", keys=Path("people.csv").read_bytes())
    assert [row[:-2] for row in read_csv("out.csv")] == read_csv("people.csv")
    assert Path("stdin.alias/rules.txt").exists()


def test_the_output_does_not_overwrite_the_file_on_standard_input(small_list):
    with Path("list.csv").open() as file:
        command = [sys.executable, "-m", "alias_em", "apply", "-", "--rules", "rules.txt", "-o", "list.csv"]
        done = subprocess.run(command, stdin=file, capture_output=True, text=True, check=False)
    assert (done.returncode, "would overwrite standard input" in done.stderr) == (2, True)


def test_every_format_can_be_read_under_a_memory_limit(every_format):
    for name in ("list.csv.gz", "list.jsonl", "list.XLSX", "it's [1].duckdb::sales.people"):
        assert clusters(name, RULES, memory="4GB") == [1, 2, 1]


def test_json_numbers_stay_numbers_when_nested_mixed_or_added_to(cli):
    Path("rules.txt").write_text(rule('same("name")'))
    Path("old.jsonl").write_text(
        '{"id":1234567890123456789,"name":"a","at":{"x":[-0.12780000000000001]},"v":NaN}\n'
        '{"id":1234567890123456788,"name":"b","at":null,"v":0.10000000000000001}\n'
    )
    Path("new.jsonl").write_text('{"id":5,"name":"a"}\n')
    cli("apply old.jsonl --id id --rules rules.txt -o out.jsonl")
    cli("add new.jsonl --to out.jsonl --id id --rules rules.txt -o out.jsonl")
    rows = [json.loads(line, parse_float=Decimal) for line in Path("out.jsonl").read_text().splitlines()]
    assert [row["id"] for row in rows] == [1234567890123456789, 1234567890123456788, 5]
    assert rows[0]["at"] == {"x": [Decimal("-0.12780000000000001")]}


def test_parquet_types_that_duckdb_lacks_pass_through(cli):
    Path("rules.txt").write_text(rule('same("name")'))
    odd = {"half": pa.array([1.5]).cast(pa.float16()), "wide": pa.array([Decimal("2.5")], pa.decimal256(70, 1))}
    pq.write_table(pa.table({"name": ["a"], **odd}), "list.parquet")
    cli("apply list.parquet --rules rules.txt -o out.csv")
    assert read_csv("out.csv")[1][:3] == ["a", "1.5", "2.5"]
