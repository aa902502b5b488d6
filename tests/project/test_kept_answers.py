"""Answers and a project's files outlast other sessions, other exports and careless output names."""

import datetime
import os
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest

import alias_em
from alias_em.project.folder import Project, Settings
from tests.helpers import read_csv, rule, table, write_csv

BY_NAME = rule('same("name")')


def project_with(data, *answers):
    alias_em.labels(data, add=list(answers), project="project")
    Path("project/rules.txt").write_text(BY_NAME)
    return {"project": "project", "quiet": True}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([datetime.date(2020, 1, day) for day in (1, 2)], [datetime.datetime(2020, 1, day) for day in (1, 2)]),
        (["True", "False"], [True, False]),
        ([5, 7], ["5.0", "7.0"]),
    ],
)
def test_answers_and_ids_follow_a_row_into_an_export_that_spells_it_otherwise(before, after):
    old, new = (pa.table({"name": ["Ann", "Ann"], "other": values}) for values in (before, after))
    options = project_with(old, (1, 2, "no"))
    result = alias_em.apply(new.take([1, 0]), previous=alias_em.apply(old, **options), **options)
    assert result.cluster_ids.tolist() == [2, 1]


def test_answers_bind_through_a_chain_of_additions():
    whole = table(name=["Ann", "Bob", "Ann"], city=["Leeds", "York", "Hull"])
    result = alias_em.apply(whole[:1], **project_with(whole, (1, 3, "no")))
    grown = alias_em.add(whole[2:], alias_em.add(whole[1:2], result, quiet=True), quiet=True)
    assert grown.cluster_ids.tolist() == [1, 2, 3]
    assert len(alias_em.Index(grown, quiet=True).find({"name": "Bob", "city": "Bath"})) == 1


def test_undo_leaves_the_answers_about_other_rows(people):
    frame, truth = people
    alias_em.learn(frame[:300], id="id", truth=truth, labels=3, project="project", quiet=True)
    other = alias_em.Session(frame[300:], project="project", quiet=True)
    other.undo()
    assert (other.answered, len(other.project.labels.all())) == (0, 3)


def test_two_audits_at_once_keep_each_others_answers(people):
    result = alias_em.apply(people[0], rules=rule('same("dob")'), id="id", quiet=True)
    first, second = (alias_em.AuditSession(result, "project", seed) for seed in (0, 1))
    first.ask(lambda question: True, 5)
    second.ask(lambda question: True, 2)
    second.undo()
    assert first.fold_in() == 6


def test_an_export_is_imported_whole_although_a_row_has_changed(cli, small_list):
    alias_em.labels("list.csv", id="id", add=[("a", "b", "no")])
    write_csv("changed.csv", "id,name,city", "a,Anna Smith,Hull", "b,Ana Smith,Leeds")
    cli("labels changed.csv --id id --project list.alias --export labels.csv")
    cli("labels changed.csv --id id --project other --import labels.csv")
    assert cli("labels list.csv --id id --project other").stdout.splitlines()[1:] == ["a,b,no"]


def test_dedupe_takes_in_seed_pairs_although_the_project_is_finished(people):
    frame, truth = people
    options = {"id": "id", "project": "project", "quiet": True}
    left, right = (
        alias_em.dedupe(frame, truth=truth, labels=20, **options).pairs.query("rule != 'identical'").iloc[0, :2]
    )
    result = alias_em.dedupe(frame, seed_pairs=[(left, right, "no")], memory="4GB", **options)
    assert len({result.cluster_ids[row] for row in result.dataset.find_pair(left, right)}) == 2
    with pytest.raises(alias_em.AliasError, match="typo"):
        alias_em.dedupe(frame, typo=1, **options)


def test_no_output_replaces_a_projects_file_or_the_list(cli, small_list):
    options = project_with("list.csv", (1, 2, "no"))
    result, before = alias_em.apply("list.csv", **options), read_csv("list.csv")
    result.write("out.csv")
    Project("project").remember(Settings())
    for line in ("labels list.csv --export", "merge out.csv -o", "apply list.csv -o"):
        for name in ("rules.txt", "project.json"):
            assert "overwrite" in cli(f"{line} project/{name} --project project", status=2).stderr
    with pytest.raises(alias_em.AliasError, match="overwrite"):
        result.write("project/rules.txt")
    with pytest.raises(alias_em.AliasError, match="overwrite"):
        result.with_ids_of("out.csv").changes.write("list.csv")
    assert (Path("project/rules.txt").read_text(), read_csv("list.csv")) == (BY_NAME, before)


def test_a_pipe_in_a_narrow_encoding_gets_utf_8(small_list):
    command = [sys.executable, "-m", "alias_em", "explain", "list.csv", "1", "2", "--rules", "rules.txt"]
    done = subprocess.run(command, capture_output=True, check=True, env={**os.environ, "PYTHONIOENCODING": "cp1252"})
    assert "≠" in done.stdout.decode()


def test_a_folder_of_the_users_own_may_be_called_history(cli, small_list):
    Path("history").mkdir()
    cli("apply list.csv --rules rules.txt -o history/out.csv")
    assert len(read_csv("history/out.csv")) == 5
    assert "overwrite" in cli("apply list.csv --rules rules.txt -o history/rules-0001.txt", status=2).stderr
