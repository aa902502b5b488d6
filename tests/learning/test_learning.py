import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import alias_em
from alias_em.learning.transitivity import inferred
from alias_engine.language.rules import leaves
from tests.helpers import partition, rule, table


class Person:
    """Answers from the truth, and remembers what was asked."""

    def __init__(self, truth):
        self.entity = dict(zip(truth["id"].astype(str), truth["entity"], strict=True))
        self.asked = []

    def __call__(self, question):
        self.asked.append(question)
        return self.entity[question.left_id] == self.entity[question.right_id]


def test_a_hundred_answers_give_a_short_accurate_tree(people):
    records, truth = people
    person = Person(truth)
    result = alias_em.dedupe(records, id="id", oracle=person)
    assert len(person.asked) == 100
    assert len(leaves(result.rules.parse().tree)) <= 16
    assert alias_em.evaluate(result, truth).f1 > 0.95
    assert alias_em.evaluate(alias_em.apply(records, rules=result.rules, id="id"), truth).f1 > 0.94
    assert 20 <= sum(person(question) for question in list(person.asked)) <= 80


def test_no_question_is_asked_whose_answer_follows(people):
    person, answers = Person(people[1]), {}
    alias_em.learn(people[0], id="id", oracle=person, per_round=7)
    for question in list(person.asked):
        assert question.earlier_answer == answers.get(question.rows)
        assert question.rows not in inferred(answers)
        answers[question.rows] = person(question)
    assert set(inferred(answers).values()) == {True, False}


def test_a_contradiction_implies_nothing():
    assert inferred({(1, 2): True, (2, 3): True, (1, 3): False, (3, 4): True}) == {}


def test_resuming_gives_what_one_sitting_would(people):
    options = {"id": "id", "truth": people[1]}
    alias_em.learn(people[0], project="P", labels=13, **options)
    assert alias_em.learn(people[0], project="P", labels=30, **options) == alias_em.learn(
        people[0], labels=30, **options
    )
    assert alias_em.learn(people[0], labels=30, seed=1, **options) != alias_em.show("P")


def test_each_answer_is_on_disk_before_the_next_question(people):
    def oracle(question):
        if question.answered:
            with closing(sqlite3.connect("P/labels.sqlite")) as database:
                assert database.execute("SELECT count(*) FROM labels").fetchone() == (question.answered,)
        if question.answered == 5:
            raise KeyboardInterrupt
        return Person(people[1])(question)

    with pytest.raises(KeyboardInterrupt):
        alias_em.dedupe(people[0], id="id", oracle=oracle, project="P")
    person = Person(people[1])
    alias_em.dedupe(people[0], oracle=person, project="P", labels=20)
    assert [question.answered for question in person.asked] == list(range(5, 20))
    alias_em.dedupe(people[0], oracle=person, project="P", labels=50)
    assert len(person.asked) == 15


def test_undo_and_skip(people):
    session = alias_em.Session(people[0], id="id")
    first = session.question()
    session.answer(True)
    second = session.question()
    session.answer(None)
    assert session.question().rows not in (first.rows, second.rows)
    assert session.answered == 1
    session.undo()
    assert session.question() == second
    session.undo()
    assert session.question() == first
    assert session.project.labels.all() == []


def test_answers_bind_the_result_even_in_a_re_sorted_list(people):
    records, truth = people
    copies = truth.groupby("entity")["id"].agg(list)
    twins = next(
        ids for ids in copies if len(ids) == 2 and len(records.set_index("id").loc[ids].drop_duplicates()) == 2
    )
    strangers = [ids[0] for ids in copies if len(ids) == 1][:2]
    seeds = [(*twins, False), (*strangers, True)]
    alias_em.learn(records, id="id", truth=truth, labels=30, seed_pairs=seeds, project="P")
    cluster = alias_em.apply(records.iloc[::-1], project="P").table.set_index("id")["cluster_id"]
    assert cluster[twins[0]] != cluster[twins[1]]
    assert cluster[strangers[0]] == cluster[strangers[1]]


def test_questions_and_clusters_stay_within_the_users_grouping(people):
    person = Person(people[1])
    result = alias_em.dedupe(people[0], id="id", oracle=person, within="city", labels=30)
    assert 'within = same("city")' in result.rules.text
    assert all(question.left["city"].lower() == question.right["city"].lower() for question in person.asked)
    assert result.table.groupby("cluster_id")["city"].agg(lambda cities: cities.str.lower().nunique()).max() == 1


def test_relearning_keeps_the_users_own_lines_and_the_earlier_file(people):
    alias_em.learn(people[0], id="id", truth=people[1], labels=20, project="P")
    own = 'never = [present("dob") and not same("dob")]\n'
    edited = own + Path("P/rules.txt").read_text().replace('"city": "name"', '"city": "code"')
    Path("P/rules.txt").write_text(edited)
    rules = alias_em.learn(people[0], truth=people[1], labels=30, project="P")
    assert own in rules.text
    assert '"city": "code"' in rules.text
    assert Path("P/history/rules-0002.txt").read_text() == edited


def test_a_project_refuses_a_list_that_does_not_fit(people):
    alias_em.learn(people[0], id="id", truth=people[1], labels=10, project="P")
    for job in (alias_em.learn, alias_em.dedupe):
        with pytest.raises(alias_em.AliasError, match='no column "dob"'):
            job(people[0].drop(columns="dob"), truth=people[1], project="P")


def test_a_list_with_no_duplicates_gets_no_made_up_rule(people, capsys):
    records, truth = people
    result = alias_em.dedupe(records[~truth["entity"].duplicated()], id="id", truth=truth, labels=30)
    assert result.summary.largest_cluster == 1
    assert "No duplicates were found" in capsys.readouterr().err


@pytest.mark.parametrize(
    "names", [[], ["ann"], ["", ""], ["ann", "ann"], ["ann lee", "anne lee"], ["ann lee", "anne lee", "bob", "bobb"]]
)
def test_tiny_lists(names):
    result = alias_em.dedupe(
        table(name=names), oracle=lambda question: question.left["name"][0] == question.right["name"][0]
    )
    assert partition(result.table["cluster_id"].to_pylist()) == partition(
        [name[:1] or row for row, name in enumerate(names)]
    )


def test_hand_written_rules_in_a_project_are_applied_not_relearned():
    Path("P").mkdir()
    Path("P/rules.txt").write_text(rule('same("a")'))
    assert alias_em.dedupe(table(a=["x", "x"], b=["p", "q"]), project="P").summary.clusters == 1


def test_a_very_long_list_is_learned_from_a_sample_that_keeps_earlier_answers(people, monkeypatch):
    alias_em.learn(people[0], id="id", truth=people[1], labels=20, project="P")
    monkeypatch.setattr("alias_em.learning.preparation.MOST_RECORDS", 350)
    session = alias_em.Session(people[0], project="P")
    assert session.answered == 20
    assert 300 < len(session.records) < 420
    session.ask(Person(people[1]), 50)
    result = alias_em.apply(people[0], rules=session.finish(), id="id")
    assert alias_em.evaluate(result, people[1]).f1 > 0.93
