"""Every later version must open this project, which was learned from a generated list. Never make it again."""

import shutil
from pathlib import Path

import pytest

import alias_em
from alias_em.auditing.figures import Audit
from alias_em.project import Project
from tests.helpers import read_csv


@pytest.fixture(autouse=True)
def stored(tmp_path):
    shutil.copytree(Path(__file__).with_name("format_1"), tmp_path, dirs_exist_ok=True)


def test_its_rules_find_the_same_pairs(cli):
    cli("apply list.csv --project project -o out.csv --pairs now.csv")
    assert read_csv("now.csv") == read_csv("pairs.csv")


def test_its_answers_versions_and_audit_are_read():
    entity = dict(read_csv("truth.csv"))
    answers = alias_em.labels("list.csv", project="project").to_pylist()
    assert len(answers) == 30
    assert all(
        (entity[each["left_id"]] == entity[each["right_id"]]) == (each["duplicate"] == "yes") for each in answers
    )
    assert [version.how for version in Project("project").versions()] == ["learned", "edited"]
    assert Audit.load(Path("project")).precision.value == pytest.approx(0.994, abs=0.001)


def test_learning_goes_on_from_it_and_keeps_the_hand_edit():
    never = alias_em.show("project").parse().never
    assert alias_em.Session("list.csv", project="project").answered == 30
    assert alias_em.learn("list.csv", project="project", truth="truth.csv", labels=32).parse().never == never != ()
