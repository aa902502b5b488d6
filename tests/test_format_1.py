"""Every later version must open this project, which was learned from a generated list. Never make it again."""

import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

import alias_em
from alias_em.project.audit import Audit
from alias_em.project.folder import Project
from tests.helpers import lacking, read_csv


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


def test_its_language_model_gives_the_same_probabilities_and_goes_on_learning(cli):
    """The model is a tiny one, from random weights, and was given its weight of 0.3 by an edit."""
    if not find_spec("transformers"):
        lacking("the tplm extra is not installed")
    shutil.move("reranker", "project")
    cli("apply list.csv --project project --rules unsure.txt --rerank -o out.csv --pairs now.csv")
    now, then = (
        {(a, b): float(chance) for a, b, chance, _ in read_csv(name)[1:]} for name in ("now.csv", "reranked.csv")
    )
    assert now == pytest.approx(then, abs=0.005)  # some processors work in 16 bits
    assert "Fine-tuning tiny" in cli("learn list.csv --project project --truth truth.csv --tplm --labels 32").stderr
