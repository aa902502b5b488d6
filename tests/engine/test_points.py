import pytest

import alias_em
from alias_engine.language.parser import parse_rules
from alias_engine.language.printer import format_rules
from alias_engine.matching.batch import Batch
from alias_similarity.runtime.arrays import ids
from tests.helpers import clusters, records_of, rule, table

LINE = 'points(edit("name"), same=+6, different=-3, same_at=0.9, different_at=0.5, rare=+9, one_in=10)'
OTHERS = [f"person {number}" for number in range(20)]


@pytest.mark.parametrize(
    ("first", "second", "others", "expected"),
    [
        ("abcdefghij", "abcdefghij", OTHERS, 9),
        ("abcdefghij", "abcdefghij", OTHERS[:10], 6),
        ("abcdefghij", "abcdefghix", OTHERS, 6),
        ("abcdefghij", "abcdefgxyz", OTHERS, 1.5),
        ("abcdef", "abcdxy", OTHERS, 0.8),
        ("abcdefghij", "qrstuvwxyz", OTHERS, -3),
        ("abcdefghij", None, OTHERS, 0),
    ],
)
def test_points_slide_between_their_ends_and_a_rare_value_earns_more(first, second, others, expected):
    names = [first, second, *others]
    rules = parse_rules(rule("score >= 1", 'columns = {"name": "short text", "n": "code"}', f"score = {LINE}"))
    records = records_of(table(name=names, n=list(map(str, range(len(names))))), rules)
    left, right = (ids([record]) for record in records.rows.record_of_row[:2])
    assert Batch(records, left, right).scores(rules.tree.condition.measure).tolist() == [expected]


def test_points_are_written_as_they_were_read_and_need_format_2():
    text = format_rules(parse_rules(rule("score >= 1", f"score = {LINE}")))
    assert LINE in text
    assert text.startswith("format = 2")


def test_a_users_function_may_still_be_called_points():
    @alias_em.similarity
    def points(a, b):
        return float(a[0] == b[0])

    text = rule("score >= 2", 'score = 2 * points("name") + points("name")')
    assert clusters(table(name=["ann", "amy", "bob"]), text, functions=[points]) == [1, 1, 2]
