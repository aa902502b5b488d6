import shutil
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import alias_em
from tests.helpers import SAMPLES, partition, read_csv, rule, table, write_csv

BY_KEY = rule('same("key")')


def applied(data, previous=None, right=None, **options):
    result = alias_em.apply(data, right, rules=BY_KEY, quiet=True, **options)
    return result if previous is None else result.with_ids_of(previous)


def keyed(keys, ids=None):
    return table(id=list(ids or "pqrstuvwxyz"[: len(keys)]), key=list(keys))


def test_a_resorted_list_keeps_every_id_without_an_id_column(people):
    rules, frame = rule('same("surname", "dob")'), people[0].drop(columns="id")
    before = alias_em.apply(frame, rules=rules, quiet=True)
    after = alias_em.apply(frame.sample(frac=1, random_state=1), rules=rules, quiet=True).with_ids_of(before.table)
    assert after.table.sort_index()["cluster_id"].tolist() == before.table["cluster_id"].tolist()
    assert (after.changes.new, after.changes.retired) == (0, 0)


def test_the_larger_part_keeps_the_id_through_a_merge_and_a_split():
    result = applied(keyed("bbbcdd"), applied(keyed("abbccc"), id="id"), id="id")
    assert result.cluster_ids.tolist() == [2, 2, 2, 4, 3, 3]
    assert (result.changes.merges, result.changes.splits) == ({2: [1, 2]}, {3: [3, 4]})
    assert "1 and 2 merged into 2" in str(result.summary)


def test_a_new_cluster_does_not_take_the_id_of_one_that_has_gone():
    assert applied(keyed("za", "np"), applied(keyed("abc"), id="id"), id="id").cluster_ids.tolist() == [4, 1]


def test_rows_that_an_export_renumbered_are_known_by_their_values():
    result = applied(keyed("cba", "123"), applied(keyed("abc", "123"), id="id"), id="id")
    assert result.cluster_ids.tolist() == [3, 2, 1]


def test_floats_are_known_again_in_a_csv():
    frame = pd.DataFrame({"key": [1.0, 2.5, None], "name": ["a", "b", "c"]})
    applied(frame).write("old.csv")
    assert applied(frame[::-1], "old.csv").cluster_ids.tolist() == [3, 2, 1]


def test_a_link_keeps_its_ids():
    before = applied(keyed("ab"), right=keyed("bc"), id="id")
    after = applied(keyed("ba", "qp"), before, right=keyed("cb", "qp"), id="id")
    assert after.cluster_ids.tolist() == [2, 1, 3, 2]
    with pytest.raises(alias_em.AliasError, match="is a link"):
        applied(keyed("ab"), before)


@settings(max_examples=25)
@given(st.text("abc ", max_size=8), st.text("abcd ", max_size=8))
def test_keeping_ids_changes_no_cluster(old, new):
    before, plain = applied(keyed(old), id="id"), applied(keyed(new), id="id")
    after = plain.with_ids_of(before)
    assert partition(after.cluster_ids) == partition(plain.cluster_ids)
    assert len(set(after.cluster_ids) & set(before.cluster_ids)) == after.changes.kept


def test_the_command_updates_an_output_in_place_and_lists_the_changes(cli, small_list):
    cli("apply list.csv --rules rules.txt --id id -o out.csv")
    write_csv("list.csv", "id,name,city", "e,Cy,Hull", "d,ANNA SMITH,Leeds", "c,Bob Jones,York", "a,Anna Smith,Leeds")
    said = cli("apply list.csv --rules rules.txt --id id -o out.csv --previous out.csv --changes changes.csv").stdout
    assert [row[3] for row in read_csv("out.csv")[1:]] == ["4", "1", "2", "1"]
    assert "2 kept, 1 new, 1 retired" in said
    assert read_csv("changes.csv")[1:] == [["merge", "1", "1"], ["merge", "3", "1"]]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["name,city", "Al,York"], "no cluster_id column"),
        (["name,cluster_id", "Al,first"], 'row 1 has "first"'),
        (["name,cluster_id", "Al,"], "needs a whole number"),
        (["title,cluster_id", "Emma,1"], "not an output of this list"),
    ],
)
def test_an_unfit_earlier_output_is_refused(cli, small_list, lines, message):
    write_csv("old.csv", *lines)
    assert message in cli("apply list.csv --rules rules.txt -o out.csv --previous old.csv", status=2).stderr
    assert not Path("out.csv").exists()


def after_a_retirement(kind=lambda data: data):
    """Ids 1 and 2 are in use, and 3 is retired."""
    return applied(kind(keyed("ab")), applied(keyed("abc"), id="id"), id="id")


def id_of_a_stranger(previous):
    return applied(keyed("abd", "pqs"), previous, id="id").cluster_ids[-1]


def test_the_command_never_gives_a_retired_id_again(cli):
    Path("rules.txt").write_text(BY_KEY)
    for keys, ids in [("abc", "123"), ("ab", "12"), ("a", "1"), ("ad", "14"), ("a", "1"), ("ae", "15")]:
        write_csv("list.csv", "key", *keys)
        cli("apply list.csv --rules rules.txt -o out.csv" + " --previous out.csv" * Path("out.csv").exists())
        assert read_csv("out.csv") == [
            ["key", "cluster_id", "confidence"],
            *map(list, zip(keys, ids, [""] * 3, strict=False)),
        ]


@pytest.mark.parametrize("kind", [pa.table, pa.Table.to_pandas, pl.from_arrow])
def test_a_result_and_its_table_remember_a_retired_id(kind):
    result = after_a_retirement(kind)
    assert (id_of_a_stranger(result), id_of_a_stranger(result.table)) == (4, 4)
    assert alias_em.add(keyed("d", "s"), result, quiet=True).cluster_ids.tolist() == [1, 2, 4]


def test_a_retired_id_is_known_from_a_copy_or_a_frame_and_after_an_edit():
    Path("old").mkdir()
    after_a_retirement().write("out.csv")
    shutil.copy("out.csv", "old/january.csv")
    frame = pd.read_csv("out.csv")[::-1]
    applied(keyed("a"), "out.csv", id="id").write("out.csv")
    assert (id_of_a_stranger("old/january.csv"), id_of_a_stranger(frame)) == (4, 4)
    write_csv("out.csv", "id,key,cluster_id", "q,b,2")
    assert id_of_a_stranger("out.csv") == 5  # "a" is new too, and takes 4


def test_parquet_holds_a_retired_id_itself():
    after_a_retirement().write("out.parquet")
    Path("out.parquet.ids.json").unlink()
    assert id_of_a_stranger("out.parquet") == 4


def test_an_id_that_add_retires_is_not_given_again():
    rules = rule('same("a") or same("b")', "cluster_threshold = 0")
    alias_em.apply(table(a=["p", "q"], b=["x", "y"]), rules=rules, quiet=True).write("out.csv")
    for a, b in ("py", "zz"):
        alias_em.add(table(a=[a], b=[b]), "out.csv", rules=rules, quiet=True).write("out.csv")
    assert [row[2] for row in read_csv("out.csv")[1:]] == ["1", "1", "1", "3"]


def test_nothing_is_stored_while_the_output_shows_its_highest_id():
    Path("other.ids.json").write_text("[1, 2]")
    applied(keyed("bc", "qr"), applied(keyed("abc"), id="id"), id="id").write("out.csv")
    assert {path.name for path in Path().iterdir()} == {"other.ids.json", "out.csv"}


@pytest.mark.parametrize("name", ["out.csv", "alone.parquet"])
def test_the_stored_samples_of_a_retired_id_are_read(name):
    """Every later version must read these. Never make them again."""
    for path in (SAMPLES / "format_2" / "retired-ids").glob(f"{name}*"):
        shutil.copy(path, ".")
    Path(name).rename(f"renamed-{name}")
    assert id_of_a_stranger(f"renamed-{name}") == 4
