"""Every later version must open these files, which were made from format 1's list. Never make them again."""

import shutil
from pathlib import Path

import pytest

import alias_em
from alias_em.auditing.answers import AuditAnswers
from alias_em.project.folder import Project
from tests.helpers import read_csv, table

LIST, STORED = Path(__file__).with_name("format_1") / "list.csv", Path(__file__).with_name("format_2") / "rules"


def test_the_rules_find_the_same_pairs(cli):
    cli(f"apply {LIST} --id id --rules {STORED / 'rules.txt'} -o out.csv --pairs now.csv")
    assert read_csv("now.csv") == read_csv(STORED / "pairs.csv")


def test_the_rules_know_their_real_values_and_what_they_were_learned_on():
    rules = alias_em.Rules((STORED / "rules.txt").read_text())
    assert rules.parse().schema.treat_as_value == {"city": ("none",)}
    header, *rows = read_csv(LIST)
    emptied = table(
        **{name: [row[at] * (name not in ("dob", "street")) for row in rows] for at, name in enumerate(header)}
    )
    with pytest.raises(alias_em.AliasError, match=r'"dob" is filled in 0% of the rows, and was in \d\d%'):
        alias_em.apply(emptied, rules=rules, id="id")


def test_an_audits_answers_are_read_with_their_ids():
    shutil.copy(STORED.with_name("audit-answers.json"), ".")
    entity, answers = dict(read_csv(LIST.with_name("truth.csv"))), AuditAnswers(Project(Path())).all()
    assert [each.id_column for each in answers] == ["id"] * 6
    assert all((entity[each.left_id] == entity[each.right_id]) == each.duplicate for each in answers)


def test_every_kind_and_the_settings_on_words_keep_their_meaning(cli):
    folder = STORED.with_name("kinds")
    cli(f"apply {folder / 'list.csv'} --id id --rules {folder / 'rules.txt'} -o out.csv --pairs now.csv")
    assert read_csv("now.csv") == read_csv(folder / "pairs.csv")


def test_points_keep_their_meaning_and_the_dial_turns_back(cli):
    folder = STORED.with_name("points")
    cli(f"apply {LIST} --id id --rules {folder / 'rules.txt'} -o out.csv --pairs now.csv")
    assert read_csv("now.csv") == read_csv(folder / "pairs.csv")
    assert "if score >= 8:\n" in alias_em.Rules.load(folder / "rules.txt").edit().dial(1).text
