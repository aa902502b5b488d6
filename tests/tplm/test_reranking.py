"""All of re-ranking that needs no torch: strategies, text, fusion, the loop, the unsure leaves and the engine."""

import itertools
import threading

import numpy as np
import pytest
from scipy.special import expit

import alias_em
from alias_em.data.truth import entities, truth_oracle
from alias_em.learning.committee import SavedCommittee, Scale
from alias_em.learning.learner import Learner
from alias_em.learning.strategies import DEFAULT_PLAN, PLANS, most_confident, partition_2, partition_4, uncertainty
from alias_em.project.folder import Project
from alias_em.tplm.fusion import choose_weight
from alias_em.tplm.loop import ModelLoop, Schedule
from alias_em.tplm.student import Student
from alias_em.tplm.text import PairReader
from alias_em.tplm.unsure import in_unsure_leaves, mark_unsure
from alias_engine.execution import run
from alias_engine.labels import Labels
from alias_engine.language.parser import parse_rules
from alias_engine.language.printer import format_rules
from alias_engine.matching.reranking import PairScorer
from tests.helpers import records_of, rule, table

CHANCES = np.array([0.01, 0.1, 0.44, 0.47, 0.49, 0.6, 0.7, 0.9, 0.99])


def first(strategy, count, chances=CHANCES):
    return sorted(chances[np.argsort(-strategy(chances, np.random.default_rng(0)))[:count]])


def test_each_strategy_picks_what_the_thesis_says():
    assert first(uncertainty, 4) == [0.44, 0.47, 0.49, 0.6]
    assert first(partition_2, 4) == [0.47, 0.49, 0.6, 0.7]
    assert first(partition_4, 4) == [0.01, 0.49, 0.6, 0.99]
    assert CHANCES[most_confident(CHANCES, 1)].tolist() == [0.01, 0.99]


def test_an_empty_partition_gives_way_and_a_weak_one_is_not_labelled():
    assert first(partition_2, 4, CHANCES[:5]) == [0.1, 0.44, 0.47, 0.49]
    assert CHANCES[:7][most_confident(CHANCES[:7], 2)].tolist() == [0.01, 0.1]
    assert first(partition_4, 4, CHANCES[:0]) == []


def test_a_long_field_is_cut_around_its_codes():
    long = {
        "name": "oak table",
        "about": " ".join(["".join(each) for each in itertools.permutations("abcde")]) + " X-77b",
    }
    (words, marks), _ = PairReader(lambda word: [word.strip()], 14)((long, {"name": "table x77b/2", "about": ""}))
    assert " ".join(words) == "COL name VAL oak table COL about VAL abcde abced abdce abdec abecd X-77b"
    assert dict(zip(words, marks, strict=True)).items() >= {"COL": 0, "oak": 1, "table": 2, "X-77b": 6}.items()


def test_a_model_gets_weight_only_if_it_adds_to_the_committee():
    random, weights = np.random.default_rng(0), []
    for _ in range(40):
        seen, hidden, noise = random.normal(0, 2, (3, 200))
        duplicate = random.random(200) < expit(seen + hidden)
        weights.append([choose_weight(expit(seen), model, duplicate).weight for model in (hidden, noise, 0 * noise)])
    helpful, useless, collapsed = np.array(weights).T
    assert helpful.min() > 0.3
    assert np.count_nonzero(useless) <= 2
    assert not collapsed.any()


NAMES = table(name=["anna smith", "anna smyth", "bob jones", "bob james", "carl", "carl."])
UNSURE = 'format = 1\nif same("name"):\n    duplicate()\nelif edit("name") >= 0.85:\n    unsure(0.9)\n'
UNSURE += 'elif edit("name") >= 0.7:\n    unsure(0)\nelse:\n    distinct(0.2)\n'


@pytest.mark.parametrize("brute_force", [False, True])
def test_only_unsure_pairs_are_reranked_and_answers_still_bind(brute_force):
    rules, asked = parse_rules(UNSURE), []
    records = records_of(NAMES, rules)

    def reversed_scores(left, right):
        asked.extend(zip(left.tolist(), right.tolist(), strict=True))
        return np.where(left == 0, 0.2, 0.8765)

    def reranked(labels):
        return run(rules, records, labels, brute_force, scorer=PairScorer("other", reversed_scores))

    assert run(rules, records, Labels.of({})).clusters.of_row.tolist() == [0, 0, 1, 2, 3, 3]
    clusters = reranked(Labels.of({})).clusters
    assert sorted(asked) == [(0, 1), (2, 3)]
    assert clusters.of_row.tolist() == [0, 1, 2, 2, 3, 3]
    assert clusters.confidence[2] == pytest.approx(0.8765, abs=0.001)
    assert reranked(Labels.of({(0, 1): True, (2, 3): False})).clusters.of_row.tolist() == [0, 0, 1, 2, 3, 3]


def test_in_a_link_the_new_probabilities_choose_the_partners():
    rules = parse_rules(rule('edit("name") >= 0.7', leaf="unsure(0.5)"))
    records = records_of(table(name=["anna"]), rules, table(name=["anne", "anka"]))
    for chances, clusters in (([0, 0.3, 0.4], [0, 1, 0]), ([0, 0.4, 0.3], [0, 0, 1]), ([0, 0.05, 0.05], [0, 1, 2])):
        scorer = PairScorer("other", lambda left, right, chances=chances: np.take(chances, right))
        assert run(rules, records, Labels.of({}), scorer=scorer).clusters.of_row.tolist() == clusters


@pytest.fixture(scope="module")
def session(people):
    session = alias_em.Session(people[0], id="id", project=Project(None), quiet=True)
    session.ask(truth_oracle(people[1], session.dataset), 16)
    return session


@pytest.fixture(scope="module")
def is_duplicate(people, session):
    entity = entities(people[1], session.dataset.tables, "id")[session.records.rows.first_rows]
    return lambda pair: bool(entity[pair[0]] == entity[pair[1]])


def test_a_stored_committee_votes_as_it_did(session):
    learner = session.learner
    arrays = learner.scale.arrays() | learner.committee.arrays()
    votes = SavedCommittee(arrays).probabilities(Scale.of_arrays(arrays)(learner.pool.scores))
    assert votes == pytest.approx(learner.predict(learner.pool.scores), abs=1e-12)


def test_marking_keeps_to_the_budget_and_changes_no_result_of_the_rules(session):
    rules, records = session.finish().parse(), session.records
    plain, counts = run(rules, records, Labels.of({})).clusters.of_row, []
    for budget in (0, 60, 10_000):
        marked = parse_rules(format_rules(mark_unsure(rules, session.learner, {}, budget, seed=0)))
        counting = PairScorer("", lambda left, right: counts.append(len(left)) or np.zeros(len(left)))
        run(marked, records, Labels.of({}), scorer=counting)
        assert counts[-1] <= budget
        assert run(marked, records, Labels.of({})).clusters.of_row.tolist() == plain.tolist()
    assert 0 < counts[1] <= counts[2]


class FakeModel:
    """Scores by a given function, and notes what it is taught."""

    name = "fake"

    def __init__(self, log_odds):
        self.log_odds, self.taught, self.scored_unseen, self.loads = log_odds, {}, set(), 0
        self.may_train = threading.Event()
        self.may_train.set()

    def train(self, pairs, duplicate, seed):
        self.may_train.wait()
        self.taught.update(zip(pairs, duplicate, strict=True))

    def score(self, pairs):
        self.scored_unseen |= set(pairs) - set(self.taught)
        return np.array([self.log_odds(pair) for pair in pairs], float)

    def load(self, name, seed):
        self.loads += 1


def model_loop(session, model, plan=DEFAULT_PLAN, wait=True):
    learner = Learner(session.learner.snapshot().pool, session.learner.base, 0)
    student = Student(model, lambda pair: pair, 0)
    loop = ModelLoop(learner, 4, 0, student, PLANS[plan], Schedule([12, 20], 5000, 100, wait))
    loop.widen = lambda history: None
    return loop


def ask(loop, is_duplicate, count):
    history = []
    while len(history) < count:
        pair, _ = loop.next_pair(history, set())
        history = [*history, (pair, is_duplicate(pair))]
    return history


@pytest.mark.parametrize("plan", PLANS)
def test_every_strategy_runs_in_the_loop_and_only_partition_2_labels_by_itself(session, is_duplicate, plan):
    model = FakeModel(lambda pair: 3 if is_duplicate(pair) else -3)
    loop = model_loop(session, model, plan)
    answers = dict(ask(loop, is_duplicate, 22))
    assert len(answers) == 22
    assert bool(loop.machine_labels) == bool(set(model.taught) - set(answers)) == plan.endswith("partition-2")
    assert not set(loop.machine_labels) & set(answers)


def test_questions_come_from_the_unsure_leaves_and_are_repeatable(session, is_duplicate, monkeypatch):
    regions = []

    def noting(rules, pool):
        inside = in_unsure_leaves(rules, pool)
        regions.append(set(zip(pool.left[inside].tolist(), pool.right[inside].tolist(), strict=True)))
        return inside

    monkeypatch.setattr("alias_em.tplm.loop.in_unsure_leaves", noting)
    once, again = (ask(model_loop(session, FakeModel(sum)), is_duplicate, 16) for _ in range(2))
    assert once == again
    assert {pair for pair, _ in once[12:]} <= regions[0]


def test_questions_go_on_while_the_model_trains(session, is_duplicate):
    model = FakeModel(sum)
    model.may_train.clear()
    loop = model_loop(session, model, wait=False)
    history = ask(loop, is_duplicate, 24)
    assert loop.training
    assert not model.taught
    model.may_train.set()
    loop.conclude(history)
    assert model.taught.items() >= dict(history).items()


def test_an_answer_is_held_out_before_it_is_taught_and_a_collapsed_model_starts_again():
    answers = {(number, number + 1): number % 4 == 0 for number in range(0, 400, 2)}
    student = Student(model := FakeModel(sum), lambda pair: pair, 0)
    student.learn(answers, {})
    assert set(student.held_out(answers)) == model.scored_unseen
    assert (len(model.scored_unseen), model.taught, model.loads) == (100, answers, 0)
    Student(flat := FakeModel(lambda pair: -2), lambda pair: pair, 0).learn(answers, {})
    assert flat.loads == 1
