"""Two runs that update one output lose nothing."""

import subprocess
import sys
from pathlib import Path

import pytest

import alias_em
from alias_em.outputs.updating import locked
from tests.helpers import read_csv, rule, table, write_csv

OPTIONS = {"rules": rule('same("key")'), "quiet": True}


@pytest.fixture(autouse=True)
def output(in_scratch_folder):
    alias_em.apply(table(key=["a"]), **OPTIONS).write("out.csv")


def keys():
    return sorted(row[0] for row in read_csv("out.csv")[1:])


def added(key, to="out.csv"):
    return alias_em.add(table(key=[key]), to, **OPTIONS)


def test_two_commands_at_once_both_add_their_rows():
    Path("rules.txt").write_text(OPTIONS["rules"])
    runs = []
    with locked("out.csv"):
        for key in "bc":
            write_csv(f"{key}.csv", "key", key)
            words = f"-m alias_em add {key}.csv --to out.csv -o out.csv --rules rules.txt".split()
            runs.append(subprocess.Popen([sys.executable, *words], stderr=subprocess.PIPE, text=True))
        assert all("Waiting for another run" in run.stderr.readline() for run in runs)
    for run in runs:
        run.communicate()
    assert [run.returncode for run in runs] == [0, 0]
    assert keys() == ["a", "b", "c"]


@pytest.mark.parametrize(
    "update",
    [
        lambda: added("c"),
        lambda: added("d", added("c")),
        lambda: alias_em.apply(table(key=["a", "c"]), previous="./out.csv", **OPTIONS),
    ],
)
def test_an_output_that_changed_since_it_was_read_is_not_overwritten(update):
    late = update()
    added("b").write("out.csv")
    with pytest.raises(alias_em.AliasError, match="has changed since this run read it"):
        late.write("out.csv")
    assert keys() == ["a", "b"]
    late.write("other.csv")
    assert ["c"] in [row[:1] for row in read_csv("other.csv")]


def test_a_run_may_write_over_its_own_work():
    first = added("b")
    first.write("out.csv")
    first.write("out.csv")
    added("c", first).write("out.csv")
    assert keys() == ["a", "b", "c"]
