import itertools
import json
import random
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alias_em
from alias_engine.language.parser import parse_rules
from alias_similarity.runtime.arrays import ids
from tests.helpers import clusters, records_of, rule, score, table

PHONES = 'columns = {"home": "phone", "mobile": "phone"}'
SHARED = 'any_same("home", "mobile")'
# Each with its national number, country code, extension and zone: 1 for North America, which has no trunk zero.
NUMBERS = {
    "020 7946 0000": (1, 0, 0, 2),
    "+44 20 7946 0000": (1, 44, 0, 2),
    "+1 207 946 0000": (1, 1, 0, 1),
    "0161 496 0000 x1": (2, 0, 1, 2),
    "+44 161 496 0000 ext. 2": (2, 44, 2, 2),
    "0161 4960000": (2, 0, 0, 2),
    "555-0100": (3, 0, 0, 0),
}
cells = st.lists(st.sampled_from(list(NUMBERS)), max_size=2)


def are_same(a, b):
    return all(x == y or not x or not y for x, y in zip(NUMBERS[a], NUMBERS[b], strict=True))


@given(st.lists(st.tuples(cells, cells), min_size=2, max_size=8))
def test_scores_and_indexes_agree_with_plain_sets(rows):
    data = table(home=["; ".join(row[0]) for row in rows], mobile=[", ".join(row[1]) for row in rows])
    rules = parse_rules(rule(SHARED, PHONES))
    records = records_of(data, rules)
    scorer, own = records.scorer(rules.tree.condition.measure), ids(records.rows.record_of_row)
    signatures = [signer(own) for signer in (*scorer.signers(1), scorer.portable_signer(1))]
    for a, b in itertools.combinations(range(len(rows)), 2):
        both = list(itertools.product(itertools.chain(*rows[a]), itertools.chain(*rows[b])))
        expected = float(any(itertools.starmap(are_same, both)) if both else "nan")
        assert scorer.score(own[[a]], own[[b]])[0] == pytest.approx(expected, nan_ok=True)
        assert expected != 1 or all(set(each[a]) & set(each[b]) for each in signatures)


def test_a_placeholder_among_real_values_is_not_shared():
    blanks = 'treat_as_missing = {"home": ["000-000-0000"]}'
    assert score(SHARED, PHONES, blanks, home=["0000000000; 555-0100", "000-000-0000"], mobile=["", "555-0101"]) == 0


def test_other_kinds_have_one_value_in_a_cell():
    assert score('any_same("a", "b")', a=["Ann Lee", "Bob"], b=["", "ANN LEE"]) == 1
    assert score('any_same("a", "b")', a=["Lee, Ann", "Lee, Bob"], b=["", ""]) == 0


def test_list_columns_of_arrow_and_json():
    emails = [["Ann <a@a.org>", "b@a.org"], ["c@a.org", None], ["A@a.org"], [], []]
    data, rules = pa.table({"x": emails, "who": list("abcde")}), alias_em.Rules(rule('any_same("x")'))
    Path("list.json").write_text(json.dumps(data.to_pylist()))
    assert clusters(data, rules) == clusters("list.json", rules) == [1, 2, 1, 3, 4]


def test_the_learner_compares_two_columns_of_phones_as_one_set():
    dice, rows = random.Random(0), []
    for person in range(150):
        own, other, third = (f"+44 20 {dice.randrange(10**7, 10**8)}" for _ in range(3))
        rows += [(person, *dice.sample([own, other], 2)), (person, *dice.sample([own, third], 2))][: 1 + person % 2]
    people, home, mobile = zip(*rows, strict=True)
    data = table(home=home, mobile=mobile)
    owner = dict(zip(home, people, strict=True)) | dict(zip(mobile, people, strict=True))
    rules = alias_em.learn(
        data, oracle=lambda q: owner[q.left["home"]] == owner[q.right["home"]], labels=30, quiet=True
    )
    assert SHARED in rules.text.partition("candidates")[2].partition("]")[0]
    assert len(set(clusters(data, rules))) == 150
