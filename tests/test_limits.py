"""Past a limit, a quick refusal; within it, no stall. Each run has a cap on its memory and its processor time."""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import alias_em
from alias_engine.io.files import write_file
from alias_engine.io.limits import MOST_CELL_BYTES, MOST_COLUMNS
from alias_engine.language.parser import MOST_CHARACTERS, MOST_DEPTH, parse_rules
from alias_engine.language.printer import format_rules
from tests.engine.test_rules_text import EVERYTHING
from tests.helpers import clusters, rule, table, write_csv

_CAPPED = """
import resource, runpy, sys
seconds = int(sys.argv.pop(1))
resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
runpy.run_module("alias_em", run_name="__main__")
"""
capped_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")


def capped(line, seconds):
    command = [sys.executable, "-c", _CAPPED, str(seconds), *line.split()]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def endless(name, beginning):
    """Eight gigabytes with no line end, which take no room on the disk."""
    with Path(name).open("w") as file:
        file.write(beginning)
        file.truncate(8 << 30)


def far_corner():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "name", "x"
    book.save("list.xlsx")


def chain(length):
    return "format = 1\n" + "el".join(['if same("name"):\n    duplicate()\n'] * length) + "else:\n    distinct()\n"


TOO_MUCH = {
    "cell": ("list.csv", lambda: write_csv("list.csv", "name,city", "a,b", "x" * 250_001 + ",b"), "row 2 has 250,001"),
    "row": ("list.csv", lambda: endless("list.csv", "name,city\n" + "a,b\n" * 2000), "line 2002: A row is over 2 MB"),
    "inner row": (
        "list.csv",
        lambda: write_csv("list.csv", *["a,b"] * 2001, "x" * 40_000_000, "a,b"),
        "line 2002: A row",
    ),
    "json row": ("list.jsonl", lambda: endless("list.jsonl", '{"a": 1}\n'), "line 2: A row is over 2 MB"),
    "json depth": ("list.jsonl", lambda: write_csv("list.jsonl", '{"a":' * 200_000), "line 1: This nests too deeply"),
    "columns": ("list.csv", lambda: write_csv("list.csv", "a," * 500_000), "more than 2,000 columns"),
    "keys": (
        "list.jsonl",
        lambda: write_csv("list.jsonl", *(json.dumps({key: 1}) for key in range(100_000))),
        "more than 2,000 columns",
    ),
    "sheet": ("list.xlsx", far_corner, "more than 2,000 columns"),
    "rules": ("list.csv", lambda: endless("rules.txt", "format = 1\n"), "line 1: A rules file may have 200,000"),
    "rules depth": ("list.csv", lambda: write_csv("rules.txt", chain(5000)), r"line \d+: .*nest"),
}


@capped_only
@pytest.mark.parametrize(("data", "make", "message"), TOO_MUCH.values(), ids=TOO_MUCH)
def test_input_past_a_limit_is_refused(small_list, data, make, message):
    make()
    done = capped(f"apply {data} --rules rules.txt -o out.csv", seconds=30)
    for path in Path().iterdir():  # the endless files
        path.unlink()
    assert (done.returncode, bool(re.search(message, done.stderr))) == (2, True), done.stderr


def test_input_at_each_limit_is_taken():
    write_csv("list.csv", "name", "x" * MOST_CELL_BYTES, "y", "X" * MOST_CELL_BYTES)
    assert clusters("list.csv", rule('same("name")')) == [1, 2, 1]
    wide = table(**{f"c{place}": ["a", "b", "A"] for place in range(MOST_COLUMNS)})
    write_file(wide, Path("wide.csv"))
    assert clusters("wide.csv", rule('same("c1999")')) == [1, 2, 1]
    deep = chain(MOST_DEPTH - 5)
    assert clusters(table(name=["a", "b", "A"]), deep + "#" * (MOST_CHARACTERS - len(deep))) == [1, 2, 1]


def test_a_cell_past_the_limit_passes_through_a_column_that_is_ignored():
    data = table(name=["Ann", "ANN"], photo=["x" * (MOST_CELL_BYTES + 1), None])
    result = alias_em.apply(data, rules=rule('same("name")'), ignore="photo").to_arrow()
    assert (result["photo"], result["cluster_id"].to_pylist()) == (data["photo"], [1, 1])


def test_a_result_that_a_sheet_cannot_hold_is_refused_and_not_cut():
    for data, message in [(table(a=["x" * 32_768]), "row 2: a cell"), (pa.table({"a": pa.nulls(1 << 20)}), "rows")]:
        with pytest.raises(alias_em.AliasError, match=message):
            write_file(data, Path("out.xlsx"))
    assert not list(Path().iterdir())


def essay(seed):
    draw = random.Random(seed)
    return " ".join("".join(draw.choices("abcdefghijklmnop", k=7)) for _ in range(12_500))


def with_long_cells(frame, truth):
    twice = truth["entity"].duplicated(keep=False)
    pair = truth.index[truth["entity"] == truth["entity"][twice].iloc[0]][:2]
    frame.loc[pair, "street"] = [essay(0), essay(0)[:-9] + "z"]
    frame.loc[[5, 6], "surname"] = [essay(1), essay(2)]
    frame.loc[7, ["dob", "phone"]] = ["1" * 100_000, "1 " * 50_000]
    return frame


def with_many_columns(frame, truth):
    draw = random.Random(0)
    kinds = [lambda: draw.choice("yn"), lambda: str(draw.randrange(1000)), lambda: draw.choice(["", "", "a note"])]
    more = {f"q{place}": [kinds[place % 3]() for _ in frame.index] for place in range(300 - frame.shape[1])}
    return frame.join(type(frame)(more))


@capped_only
@pytest.mark.parametrize("change", [with_long_cells, with_many_columns])
def test_learning_and_applying_do_not_stall(people, change):
    frame, truth = (each.astype("str") for each in people)
    change(frame, truth).to_csv("list.csv", index=False)
    truth.to_csv("truth.csv", index=False)
    done = capped("dedupe list.csv --id id --truth truth.csv --labels 40 -o out.csv", seconds=180)
    assert done.returncode == 0, done.stderr
    assert alias_em.evaluate("out.csv", "truth.csv").f1 > 0.75


_TOKENS = re.findall(r'"[^"]*"|\w+|\n *|\S', EVERYTHING)
_ODD = [
    *("lambda: 0", "*a", "**a", "f'{a}'", "b'a'", "1j", "1e999", "9" * 5000, "0x" + "f" * 400, "None", "True", "..."),
    *("[]", "{}", "()", "{1: 2}", "[a for a in a]", "a.b", "a[0]", ":=", "await", "yield", "import os", "\\", "\t"),
    *("\0", "\f", "\r", "\ud800", '"\\ud800"', '""', '"\\N{x}"', "(" * 300, "-" * 3000, "not " * 3000, "+a" * 3000),
]
_EDITS = st.tuples(
    st.integers(0, len(_TOKENS)), st.integers(0, 3), st.lists(st.sampled_from(_TOKENS + _ODD), max_size=2)
)


@settings(max_examples=1500)
@given(st.lists(_EDITS, min_size=1, max_size=3))
def test_the_rules_reader_accepts_or_names_a_line(edits):
    tokens = list(_TOKENS)
    for place, removed, added in edits:
        tokens[place : place + removed] = added
    text = "".join(token if token.startswith("\n") else f"{token} " for token in tokens)
    try:
        rules = parse_rules(text)
    except alias_em.AliasError as error:
        assert 1 <= int(re.match(r"the rules, line (\d+): \S", str(error))[1]) <= len(re.split("[\r\n]", text)) + 1
    else:
        assert parse_rules(format_rules(rules)).tree == rules.tree
