"""What every learned rules file promises its reader."""

import re

import pytest

import alias_em
from alias_em.learning import distil
from alias_em.project.folder import Project
from alias_em.rules.plain import fits
from alias_engine.coverage import CutOff
from alias_engine.language.rules import RuleSet, Sum, leaves
from alias_similarity.fields import columns_of
from benchmarks.generators import customers, products
from benchmarks.readability import reads_noise, with_noise


@pytest.fixture(scope="module", params=["customers", "products", "link"])
def rules(request):
    generator = products if request.param == "products" else customers
    frame, truth = (table.to_pandas() for table in generator.generate(1200, seed=11))
    frame = with_noise(frame, 0)
    lists = (frame[::2], frame[1::2]) if request.param == "link" else (frame,)
    return alias_em.learn(*lists, id="id", truth=truth, labels=60, project=Project(None), quiet=True)


def test_they_are_short_enough_to_say_in_full(rules):
    assert 2 <= len(leaves(rules.parse().tree)) <= 8
    assert fits(rules.parse())


def test_no_column_of_noise_gets_in(rules):
    assert not reads_noise(rules.parse())


def test_points_are_whole_numbers_with_one_line_for_a_column(rules):
    for total in {each for each in RuleSet(rules.parse().tree).measures() if isinstance(each, Sum)}:
        assert all(points % 1 == 0 for line in total.terms for points in (line.same, line.different, line.rare or 0))
        named = [[name for field in line.call.fields for name in columns_of(field)] for line in total.terms]
        named = [name for names in named if len(names) < 4 for name in names]
        assert len(named) == len(set(named))


def test_no_leaf_contradicts_most_of_its_answers(rules):
    counts = re.findall(r"# (\d+) of (\d+) answers agree", rules.text)
    assert counts
    assert all(2 * int(agreeing) >= int(answers) for agreeing, answers in counts)
    assert "the one answer disagrees" not in rules.text


def test_a_leaf_that_most_duplicates_need_stays_though_it_reaches_beyond_the_candidates(people, monkeypatch):
    def all_cut_off(judge, matches):
        return [CutOff(leaf, None, [], [], 0) for leaf in leaves(judge.rules.tree) if leaf.verdict != "distinct"]

    monkeypatch.setattr(distil, "cut_off_leaves", all_cut_off)
    result = alias_em.dedupe(people[0], id="id", truth=people[1], labels=30, project=Project(None), quiet=True)
    assert alias_em.evaluate(result, people[1]).recall > 0.85
