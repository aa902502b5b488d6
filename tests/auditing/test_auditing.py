import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, logit

import alias_em
from alias_em.auditing import AuditSession
from alias_em.auditing.rates import AMONG_JOINED, Rates
from alias_em.auditing.strata import stratify
from alias_em.data.truth import truth_oracle
from alias_em.project.folder import Project
from tests.helpers import rule, table

# The second leaf joins strangers, and neither finds a duplicate whose e-mail address and first name both differ.
ROUGH = """format = 1
if same("email") and same("surname"):
    duplicate()
elif same("first_name"):
    duplicate(0.9)
else:
    distinct()
"""


@pytest.fixture(scope="module")
def rough(people):
    return alias_em.apply(people[0], rules=ROUGH, id="id", quiet=True)


def test_the_intervals_cover_the_truth_and_the_loose_leaf_is_blamed(rough, people):
    real = alias_em.evaluate(rough, people[1])
    audits = [alias_em.audit(rough, truth=people[1], seed=seed, project=Project(None)) for seed in range(10)]
    assert real.precision < 0.8
    assert sum(each.precision.low <= real.precision <= each.precision.high for each in audits) >= 9
    assert sum(each.recall.low <= real.recall <= each.recall.high for each in audits) >= 9
    assert max(each.precision.high - each.precision.low for each in audits) < 0.3
    assert {each.causes[0].rule for each in audits} == {"line 5"}


def test_the_strata_hold_each_joined_pair_once_and_no_other(rough):
    strata, clusters = stratify(rough.run), rough.cluster_ids
    inside = [pair for each in strata.together for pair in zip(each.left.tolist(), each.right.tolist(), strict=True)]
    assert sorted(inside) == [(a, b) for a, b in itertools.combinations(range(600), 2) if clusters[a] == clusters[b]]
    assert all((clusters[each.left] != clusters[each.right]).all() for each in strata.apart)


def test_a_miss_is_blamed_on_candidates_only_where_the_tree_would_take_it():
    data = table(name=["ann lee"] * 6, zip=list("111112"), note=list("abcdef"))
    result = alias_em.apply(data, rules=rule('same("name")', 'candidates = [same("zip")]'), quiet=True)
    found = alias_em.audit(result, oracle=lambda question: True)
    assert [(cause.rule, cause.error, cause.pairs) for cause in found.causes] == [("candidates", "missed", 5)]
    assert found.recall.value == pytest.approx(10 / 15, abs=1e-4)  # every pair was asked


def test_a_link_asks_only_about_pairs_across_its_lists(people):
    left, right = people[0][:300], people[0][300:]
    result = alias_em.apply(left, right, rules=rule('same("surname", "dob")'), id="id", quiet=True)
    asked, truthful = [], truth_oracle(people[1], result.dataset)
    found = alias_em.audit(result, oracle=lambda question: asked.append(question) or truthful(question))
    assert len({each.rows for each in asked}) == 100
    assert all(each.rows[0] < 300 <= each.rows[1] and each.probability is None for each in asked)
    assert found.precision.low <= alias_em.evaluate(result, people[1]).precision <= found.precision.high


def test_a_session_undoes_skips_and_goes_on_where_it_stopped(rough):
    session = AuditSession(rough, "project")
    first = session.question()
    session.answer(True)
    session.undo()
    assert session.question() == first
    for answer in (True, None, False):
        session.question()
        session.answer(answer)
    later = AuditSession(rough, "project")
    assert (later.answered, later.question(), later.finish()) == (2, session.question(), session.finish())
    assert later.finish().skipped == 1


def test_answers_stay_apart_until_they_are_folded_in(cli, people_files):
    Path("people.alias").mkdir()
    Path("people.alias/rules.txt").write_text(ROUGH)
    line = "audit people.csv --id id --truth truth.csv --labels 30"
    first = json.loads(cli(line, "--json").stdout)
    assert (first["format"], first["answers"]) == (1, 30)
    assert "Recall is measured against" in cli("audit people.csv --id id --labels 30").stdout  # and nothing is asked
    assert Project("people.alias").labels.all() == []
    assert "Added 30 answers to the labels" in cli(line, "--fold-in").stderr
    labelled = {label.key for label in Project("people.alias").labels.all()}
    assert len(labelled) >= 28

    session = AuditSession(alias_em.apply("people.csv", id="id", quiet=True))
    assert session.answered == 0
    asked = []
    session.ask(lambda question: asked.append(question) or True, 60)
    records = session.result.run.judge.records.rows.record_of_row
    left, right = np.array([records[list(each.rows)] for each in asked]).T
    kept = ~session.result.run.broken_labels()
    labels = session.result.run.labels
    assert not {*zip(left, right, strict=True)} & {*zip(labels.left[kept], labels.right[kept], strict=True)}


def test_a_person_answers_blind_in_the_terminal(cli, small_list):
    said = cli("audit list.csv --rules rules.txt --id id --labels 1", keys="y\n")
    assert "Anna Smith" in said.stderr
    assert "Prediction" not in said.stderr
    assert "0 of 1 joined pairs were wrong" in said.stdout


@pytest.mark.parametrize("names", [[], ["a"], ["", ""], ["a", "b"], ["a"] * 300])
def test_a_list_with_little_to_ask_is_audited(names):
    result = alias_em.apply(table(name=names), rules=rule('same("name")'), quiet=True)
    found = alias_em.audit(result, oracle=lambda question: question.left == question.right)
    assert (found.precision.high, found.recall.high, found.causes) == (1, 1, [])


def test_a_damaged_file_of_answers_is_named_and_kept(cli, small_list):
    Path("list.alias").mkdir()
    Path("list.alias/audit-answers.json").write_text("{")
    assert "is damaged" in cli("audit list.csv --rules rules.txt", status=2).stderr
    assert Path("list.alias/audit-answers.json").read_text() == "{"


def test_the_draws_of_the_rates_agree_with_their_means_and_with_many_answers():
    rates = Rates(AMONG_JOINED, np.array([1000, 3, 1000]), np.array([100, 0, 300]))
    assert expit(logit(rates.draws(np.random.default_rng(0))).mean(axis=0)) == pytest.approx(rates.likely(), abs=0.01)
    assert rates.likely()[[0, 2]] == pytest.approx([0.1, 0.3], abs=0.02)
