import re
from pathlib import Path

import pytest

import alias_em
from tests.helpers import clusters, read_csv, rule, score, table, write_csv

FILE = """
import re
import alias_em

@alias_em.kind(name="ticket number")
def ticket(text):
    found = re.fullmatch(r"(?i)(?:ticket|tkt|t) ?#?0*(\\d+)", text)
    return found and found[1]
"""


@alias_em.kind
def ticket(text):
    found = re.fullmatch(r"(?i)(?:ticket|tkt|t) ?#?0*(\d+)", text)
    return found and found[1]


def test_a_kind_from_a_file_is_recognised_written_in_the_rules_and_needed_to_apply_them(cli):
    Path("own.py").write_text(FILE)
    numbers = [100 + 7 * (row // 2) for row in range(60)]
    write_csv("list.csv", "id,ref", *(f"{row},{('Ticket #', 'T000')[row % 2]}{n}" for row, n in enumerate(numbers)))
    write_csv("truth.csv", "id,entity", *(f"{row},{n}" for row, n in enumerate(numbers)))
    cli("learn list.csv --id id --truth truth.csv --labels 20 --functions own.py --project p")
    assert '"ref": "ticket number"' in Path("p/rules.txt").read_text()
    cli("apply list.csv --id id --rules p/rules.txt --functions own.py -o out.csv")
    header, *rows = read_csv("out.csv")
    assert [int(row[header.index("cluster_id")]) for row in rows] == [row // 2 + 1 for row in range(60)]
    with pytest.raises(alias_em.AliasError, match="--functions"):
        alias_em.apply("list.csv", id="id", rules="p/rules.txt")


def test_a_value_that_is_not_of_the_kind_is_compared_as_text():
    data = table(a=["T7", "ticket 007", "Lost!", "lost", "T8"])
    assert clusters(data, rule('same("a")', 'columns = {"a": "ticket"}'), functions=[ticket]) == [1, 1, 2, 2, 3]
    assert score('ticket("a")', 'columns = {"a": "code"}', functions=[ticket], a=["T7", "tkt #7"]) == 1


def test_mistakes_in_a_kind_are_named():
    with pytest.raises(alias_em.AliasError, match="built-in kind"):
        alias_em.kind(str.lower, name="date")
    with pytest.raises(alias_em.AliasError, match='Did you mean "edit"'):
        alias_em.kind(str.lower, compare=["edits"])
    with pytest.raises(alias_em.AliasError, match="failed on 'x'"):
        clusters(table(a=["x", "x"]), rule('same("a")'), functions=[alias_em.kind(float)])


@pytest.mark.parametrize("name", ["person_match", "house_number"])
def test_a_users_function_may_have_the_name_of_one_that_came_with_a_kind(name):
    own = alias_em.similarity(lambda a, b: 42, "a", name=name)
    assert score(f'{name}("a")', functions=[own], a=["Ann Lee", "Bob Ray"]) == 42
