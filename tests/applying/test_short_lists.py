"""Every function and every command works on a list with no rows, and with one."""

from pathlib import Path

import pytest

import alias_em
from alias_similarity.functions import BUILT_INS
from tests.helpers import read_csv, rule, table, write_csv

ROW = {"name": "Ann Lee", "size": "12", "day": "2020-01-02", "place": "41.88, -87.63"}
KINDS = 'columns = {"name": "name", "size": "number", "day": "date", "place": "coordinates"}'
FIELDS = {"difference": '"size"', "relative_difference": '"size"', "days_apart": '"day"', "km_apart": '"place"'}


def listed(rows):
    return table(**{name: [value] * rows for name, value in ROW.items()})


@pytest.mark.parametrize("rows", [0, 1])
@pytest.mark.parametrize("name", BUILT_INS)
def test_every_built_in_runs(name, rows):
    function = BUILT_INS[name]
    call = f"{name}({FIELDS.get(name, 'ALL' if function.arity == 'columns' else repr('name'))})"
    rules = rule(f"{call} {'<=' if function.distance else '>='} 0.9", KINDS)
    options = {"rules": rules, "quiet": True}
    result = alias_em.apply(listed(rows), **options)
    assert (result.summary.clusters, len(result.pairs)) == (rows, 0)
    assert len(alias_em.apply(listed(rows), listed(0), **options).table) == rows
    assert len(alias_em.apply(listed(0), listed(rows), **options).table) == rows
    assert alias_em.add(listed(1), result, quiet=True).cluster_ids.tolist() == [1] * (rows + 1)
    assert len(alias_em.add(listed(0), result, quiet=True).table) == rows
    assert len(alias_em.Index(listed(rows), **options).find(ROW)) <= rows


@pytest.mark.parametrize("rows", [0, 1])
def test_every_command_runs(cli, rows):
    write_csv("list.csv", "id,name,city", *["a,Ann Lee,York"] * rows)
    write_csv("truth.csv", "id,entity", *["a,x"] * rows)
    write_csv("new.csv", "id,name,city")
    Path("rules.txt").write_text(rule('edit("name") >= 0.8'))
    own = "list.csv --id id --rules rules.txt"
    for line in [
        "dedupe list.csv --id id --truth truth.csv -o learned.csv",
        f"apply {own} -o out.csv --pairs pairs.csv --report report.html",
        f"apply {own} -o out.csv --previous out.csv --changes changes.csv",
        f"apply {own} -o brute.csv --brute-force",
        f"apply {own} -o spilled.csv --memory 2GB",
        "add new.csv --to out.csv -o out.csv --id id --rules rules.txt",
        "merge out.csv -o merged.csv --take city=all",
        "evaluate out.csv --truth truth.csv",
        f"plan {own}",
        f"audit {own} --truth truth.csv",
        "diff list.csv rules.txt",
        "labels list.csv",
        "versions",
        "show",
    ]:
        cli(line)
    for name in ("learned", "out", "brute", "spilled", "merged"):
        assert len(read_csv(f"{name}.csv")) == rows + 1
    assert "no row with the id" in cli(f"explain {own} a b", status=2).stderr
