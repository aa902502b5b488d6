import itertools
import operator
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import alias_em
from alias_engine.language.parser import parse_rules
from alias_engine.language.rules import And, Comparison, Leaf, Not, Sum, Term
from alias_engine.matching import pairs as pair_source
from alias_engine.matching.judge import Judge
from alias_engine.matching.search import find_matches
from alias_engine.planning import feasibility, planner
from alias_similarity.functions import BUILT_INS
from alias_similarity.runtime.arrays import ids
from benchmarks.generators import customers
from tests.helpers import clusters, pairs, partition, records_of, rule, table
from tests.strategies import KINDS, comparisons, dirty_tables, negated, rule_files

OPERATORS = {
    ">=": operator.ge,
    ">": operator.gt,
    "<=": operator.le,
    "<": operator.lt,
    "==": operator.eq,
    "!=": operator.ne,
}


@pytest.fixture
def eager_planner(monkeypatch):
    """Make tiny tables take the paths of long lists: every index, every refinement, many batches."""
    monkeypatch.setattr(planner, "SMALL_GROUP", 0)
    monkeypatch.setattr(planner, "ENOUGH_PER_RECORD", 0)
    monkeypatch.setattr(pair_source, "PAIRS_PER_BATCH", 40)


def found(judge, least, **options):
    matches = find_matches(judge, least, **options).matches
    listed = list(zip(matches.left.tolist(), matches.right.tolist(), matches.outcomes.tolist(), strict=True))
    assert len(set(listed)) == len(listed)
    return set(listed)


@settings(max_examples=250)
@given(rule_files(), dirty_tables(), st.sampled_from([0.1, 0.5, 0.95]), st.booleans())
def test_the_engine_returns_exactly_what_brute_force_does(eager_planner, text, data, least, link):
    rules = parse_rules(text)
    judge = Judge(rules, records_of(data[::2], rules, data[1::2]) if link else records_of(data, rules))
    assert found(judge, least) == found(judge, least, brute_force=True)


@pytest.mark.parametrize("name", BUILT_INS)
@settings(max_examples=30)
@given(st.data(), dirty_tables())
def test_every_built_in_is_exact_under_negation_and_in_else_branches(eager_planner, name, drawn, data):
    rules = parse_rules(drawn.draw(negated(name)))
    judge = Judge(rules, records_of(data, rules))
    assert found(judge, 0.5) == found(judge, 0.5, brute_force=True)


def test_rows_that_share_no_phone_pass_a_guard_against_common_phones():
    tree = (
        'if shared_by("phone") > 5:\n    distinct()\nelif edit("name") >= 0.8:\n    duplicate()\nelse:\n    distinct()'
    )
    data = table(name=["Ann Smith", "Anne Smith", "Bob Jones"], phone=["555 0101", "555 0102", "555 0103"])
    assert clusters(data, f"format = 1\n{tree}\n") == [1, 1, 2]


@settings(max_examples=400)
@given(comparisons, dirty_tables())
def test_every_pair_that_meets_a_bound_shares_a_signature(condition, data):
    rules = parse_rules(rule(condition, KINDS, 'total = 2 * edit("name")'))
    records = records_of(data, rules)
    everyone = ids(range(len(records)))
    left, right = map(ids, np.triu_indices(len(records), 1))
    met = Judge(rules, records).batch(left, right).holds(rules.tree.condition)
    for key in planner.indexable_demands(rules.tree.condition, records)[0]:
        for signer in planner.signers(key, records):
            signatures = signer(everyone)
            assert all(set(signatures[a]) & set(signatures[b]) for a, b in zip(left[met], right[met], strict=True))


@st.composite
def near_copies(draw):
    """Strings a few edits apart, of lengths on both sides of every limit in the indexes."""
    letters, texts = (
        st.sampled_from("abcdefgé名 "),
        [draw(st.text("abcdefgé名 ", min_size=draw(st.integers(1, 45)), max_size=50))],
    )
    for _ in range(14):
        text = draw(st.sampled_from(texts))
        at, letter = draw(st.integers(0, len(text))), draw(letters)
        head, tail = text[:at], text[at:]
        texts.append(
            draw(
                st.sampled_from(
                    [head + letter + tail, head + tail[1:], head + letter + tail[1:], head + tail[1::-1] + tail[2:]]
                )
            )
        )
    return texts


@pytest.mark.parametrize(
    "function", ["edit", "jaro_winkler", "word_jaccard", "word_cosine", "ngram_jaccard", "ngram_cosine"]
)
@given(near_copies())
def test_no_index_loses_a_pair_that_is_exactly_on_its_threshold(function, texts):
    rules = parse_rules(rule(f'{function}("x") >= 1', 'columns = {"x": "short text"}'))
    records, call = records_of(table(x=texts), rules), rules.calls()[0]
    left, right = map(ids, np.triu_indices(len(records), 1))
    scores = records.score(call, left, right)
    for bound in np.unique(scores[scores > 0.5])[::2]:
        for signer in records.scorer(call).signers(bound):
            signatures = signer(ids(range(len(records))))
            assert all(
                set(signatures[a]) & set(signatures[b])
                for a, b in zip(left[scores >= bound], right[scores >= bound], strict=True)
            )


def plainly(rules, records, a, b):
    """One pair's probability, by the rules' documented meaning and none of the engine's machinery."""

    def added(term, score):
        if score is None:
            return 0
        if isinstance(term, Term):
            return term.weight * (score - term.centre)
        if term.rarity and holds(term.rarity):
            return term.rare
        scores, points = zip(*sorted([(term.different_at, term.different), (term.same_at, term.same)]), strict=True)
        return round(float(np.interp(score, scores, points)) + 1e-8, 1)

    def value(measure):
        if isinstance(measure, Sum):
            return round(sum(added(term, value(term.call)) for term in measure.terms), 9)
        score = records.score(measure, ids([a]), ids([b]))[0]
        return None if np.isnan(score) else score

    def holds(condition):
        if isinstance(condition, Comparison):
            score = value(condition.measure)
            return score is not None and OPERATORS[condition.operator](score, condition.threshold)
        if isinstance(condition, Not):
            return not holds(condition.condition)
        return (all if isinstance(condition, And) else any)(map(holds, condition.parts))

    if (rules.within and not holds(rules.within)) or any(map(holds, rules.never)):
        return 0
    if any(map(holds, rules.always)):
        return 1
    if rules.candidates is not None and not any(map(holds, rules.candidates)):
        return 0
    node = rules.tree
    while not isinstance(node, Leaf):
        node = node.yes if holds(node.condition) else node.no
    return node.probability


@given(rule_files(), dirty_tables())
def test_batches_mean_what_the_rules_say(text, data):
    rules = parse_rules(text)
    records = records_of(data, rules)
    judge = Judge(rules, records)
    filled = np.flatnonzero(records.values(parse_rules(rule("same(ALL)")).calls()[0].fields[0]).codes >= 0)
    expected = {
        pair: p for pair in itertools.combinations(filled.tolist(), 2) if (p := plainly(rules, records, *pair)) >= 0.1
    }
    assert {(a, b): judge.probabilities[outcome] for a, b, outcome in found(judge, 0.1) if a != b} == expected


@settings(max_examples=60)
@given(rule_files(), dirty_tables(), st.randoms(use_true_random=False))
def test_clusters_do_not_depend_on_row_order(text, data, random):
    text = "\n".join(line for line in text.splitlines() if not line.startswith("candidates")) + "\n"
    order = random.sample(range(len(data)), len(data))

    def by_content(rows):
        content = [tuple(row.values()) for row in rows.to_pylist()]
        return sorted(sorted(content[row] for row in group) for group in partition(clusters(rows, text)))

    assert by_content(data) == by_content(data.take(order))


def test_the_result_does_not_depend_on_threads(people, monkeypatch, eager_planner):
    text = rule('edit("surname") >= 0.8 and (word_cosine(ALL) >= 0.4 or same("dob"))')
    results = []
    for threads in "15":
        monkeypatch.setenv("ALIAS_EM_THREADS", threads)
        result = alias_em.apply(people[0], rules=text, id="id")
        results.append((result.to_arrow(), result.pairs.to_dict()))
    assert results[0] == results[1]
    assert len(results[0][1]["rule"]) > 100


def test_indexes_spare_nearly_all_comparisons(people):
    text = rule('edit("surname") >= 0.8 and word_jaccard("street") >= 0.5')
    indexed, brute = (alias_em.apply(people[0], rules=text, id="id", brute_force=brute) for brute in (False, True))
    assert indexed.pairs.equals(brute.pairs)
    assert indexed.summary.pairs_compared < brute.summary.pairs_compared / 30


def test_identical_rows_are_compared_once():
    result = alias_em.apply(table(name=["Acme Ltd"] * 50_000 + ["Acme Ltd."]), rules=rule('same("name")'))
    assert (result.summary.clusters, result.summary.pairs_compared) == (1, 2)
    assert result.summary.pairs_per_rule == {"line 3": 50_000, "identical": 50_000 * 49_999 // 2}


def test_an_infeasible_rule_is_refused_by_name(monkeypatch, people):
    monkeypatch.setattr(feasibility, "MOST_COMPARISONS", 10_000)
    with pytest.raises(alias_em.AliasError, match=r"line 3: this rule needs [\d,]+ comparisons") as refusal:
        clusters(people[0], rule('abbreviation("email") >= 1'))
    offer = re.search(r"candidates = \[.*\]", str(refusal.value))[0]
    assert alias_em.apply(people[0], rules=rule('abbreviation("email") >= 1', offer)).summary.largest_cluster > 1


@pytest.mark.parametrize("settings", [[], ['candidates = [same("phone")]']])
def test_a_hot_key_is_divided_by_the_next_condition(settings):
    names = [f"{number * 7919 % 10**6:06}x{number * 104729 % 10**5:05}" for number in range(5000)]
    data = table(phone=["555"] * 5001, name=[*names, names[0][:-1]])
    summary = alias_em.apply(data, rules=rule('same("phone") and edit("name") >= 0.9', *settings)).summary
    assert summary.clusters == 5000
    assert summary.pairs_compared < 5001 * 5000 / 2 / 100


def test_learned_candidates_do_not_go_quadratic_when_a_value_turns_hot(people):
    rules = alias_em.learn(people[0], id="id", truth=people[1], labels=30)
    hot = customers.generate(6000, seed=4)[0].to_pandas()
    hot.loc[:1800, ["phone", "email"]] = "555-010-9999", "office@example.com"
    unchecked = rules.text.partition("\n# What these rules")[0]  # or they would stop, as the list has changed
    assert alias_em.apply(hot, rules=unchecked, id="id").summary.pairs_compared < 1800**2 / 2 / 2


def test_the_plan_names_each_index_and_puts_cheap_conditions_first(cli, people_files):
    Path("rules.txt").write_text(rule('abbreviation("street") >= 0.5 and same("surname") and edit("dob") >= 0.9'))
    shown = cli("plan people.csv --rules rules.txt").stdout
    assert re.search(r'line 3 +[\d,]+  same\("surname"\)', shown)
    # What the index has made sure of settles no pair, so it comes last.
    assert 'yes: edit("dob") >= 0.9 and abbreviation("street") >= 0.5 and same("surname")' in shown
    assert re.search(r"No index reaches [1-9]", shown)


def test_candidates_may_not_quietly_cancel_a_hand_edit(people):
    tree = 'if same("email"):\n    duplicate()\nelif same("phone"):\n    duplicate()\nelse:\n    distinct()\n'
    with pytest.raises(alias_em.AliasError, match=r'line 6: .*Add this to candidates: same\("phone"\)'):
        clusters(people[0], f'format = 1\ncandidates = [same("email")]\n{tree}')
    assert pairs(
        table(email=["a", "b"], phone=["1", "1"]), f'format = 1\ncandidates = [same("email"), same("phone")]\n{tree}'
    )


def test_a_pair_outside_candidates_is_not_a_match():
    data = table(name=["ann"] * 4, zip=["z1", "z1", "z1", "z2"], other=list("pqrs"))
    rules = parse_rules(rule('same("name")', 'candidates = [same("zip")]'))
    records = records_of(data, rules)
    assert {pair[:2] for pair in found(Judge(rules, records), 0.5)} == {(0, 1), (0, 2), (1, 2)}
    assert len(found(Judge(replace(rules, candidates=None), records), 0.5)) == 6
