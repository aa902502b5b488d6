import pytest

import alias_em
from tests.helpers import score, table

PERSON = 'columns = {"a": "person"}'


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("Ada Lovelace", "LOVELACE, Ada", 1),
        ("Ada Lovelace", "Lovelace Ada", 1),
        ("Prof. Dr. Ada Lovelace", "Mrs Ada Lovelace, Ph.D.", 1),
        ("Sam Hill Junior", "Hill, Sam, Jr.", 1),
        ("Sam Hill Jr MD", "Hill Jr., Sam", 1),
        ("Sam Hill Jr", "Sam Hill Sr", 0),
        ("Sam Hill II", "Sam Hill III", 0),
        ("Sr. Pablo Ruiz", "Pablo Ruiz", 1),
        ("Dean Hill", "Hill", 0),
        ("Dr", "Mr", 0),
        ("Mr J. Evans", "Miss J. Evans", 0),
        ("Mr J. Evans", "Dr J. Evans", 1),
        ("Mevr. de Vries, Anna", "Anna de Vries", 1),
        ("Lee, Ann, PhD, MBA, CPA", "Ann Lee", 1),
        ("Grace Mba", "Grace Obe", 0),
        ("Hon Wai Chan", "Wai Chan", 0),
        ("García López José", "José García López", 1),
        ("José López García", "José García López", 0),
        ("J. R. Hartley", "R. J. Hartley", 0),
    ],
)
def test_spellings_of_one_name_are_the_same(a, b, same):
    assert score('same("a")', PERSON, a=[a, b]) == same


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("Mary Ann Lee", "Lee, Mary Ann", 1),
        ("Maryann Lee", "Mary Ann Lee", 1),
        ("Mary Ann Lee", "Mary Lee", 0.9),
        ("Bill Hardy", "William Hardy", 0.85),
        ("Wiliam Hardy", "William Hardy", 0.85),
        ("W. Hardy", "William Hardy", 0.75),
        ("Hardy", "William Hardy", 0.6),
        ("June Hardy", "Jane Hardy", 0.4),
        ("Francisco Gil", "Francisca Gil", 0.4),
        ("Sasha Ivanov", "Sasha Ivanova", 0.4),
        ("Peter Hardy", "William Hardy", 0.2),
        ("Sam Hill Jr", "Sam Hill", 0.72),
        ("Sam Hill Jr", "Sam Hill Sr", 0),
        ("Sam Hill", "", None),
    ],
)
def test_how_well_two_names_match(a, b, expected):
    assert score('person_match("a")', PERSON, a=[a, b]) == expected


def test_the_order_of_a_surname_counts():
    assert score('same("surname")', surname=["García López", "López García"]) == 0


@pytest.mark.parametrize(
    ("column", "values", "kind"),
    [
        ("name", ["Chocolate Milk", "Milk Chocolate", "Brown Rice"], "name"),
        ("restaurant", ["Miss Saigon", "Mr Chow", "Mama Rosa"], "name"),
        ("name", ["Ann Lee", "Smith, John", "Tom Hill", "Mary Ray", "Acme Ltd"], "person"),
        ("c", ["Dover, SC", "Dover, CO", "Reno, NV"], "name"),
        ("c", ["Mary", "John", "Ravi"], "name part"),
        ("c", ["Chianti 75 cl", "Aspirin 24 ct", "Pasta 500 gr"], "title"),
        ("c", ["4 quai Voltaire", "Paseo del Prado 8", "12 Oak Ct"], "address"),
    ],
)
def test_columns_that_look_like_another_kind(column, values, kind):
    assert alias_em.Session(table(**{column: values}), quiet=True).kinds == {column: kind}


def test_two_names_that_the_list_often_has_are_no_typo():
    others = [f"{name} {letter * 3}" for name in ("Aylin", "Aydin") for letter in "bcdefghijk"]
    assert score('person_match("a")', PERSON, a=["Aylin Kaya", "Aydin Kaya"]) == 0.85
    assert score('person_match("a")', PERSON, a=["Aylin Kaya", "Aydin Kaya", *others]) == 0.4


def test_a_whole_name_is_compared_with_its_parts():
    given, family = ["Ada", "Tom", "Mary", "Ravi", "Omar"], ["Hill", "Stone", "Brook", "Wood", "Field", "Marsh"]
    people = [(first, last) for first in given for last in family]
    columns = {
        "full_name": [f"{last}, {first}" for first, last in people] + [""] * len(people),
        "first_name": [""] * len(people) + [first for first, _ in people],
        "last_name": [""] * len(people) + [last for _, last in people],
    }
    call = 'person_match("full_name", "first_name", "last_name")'
    assert call in map(str, alias_em.Session(table(**columns), quiet=True).learner.pool.calls)
    rules = alias_em.learn(table(**columns), oracle=_by_row(len(people)), labels=30, quiet=True)
    found = alias_em.apply(table(**columns), rules=rules, quiet=True).cluster_ids.tolist()
    assert found == 2 * list(range(1, len(people) + 1))


def _by_row(period):
    return lambda question: int(question.left_id) % period == int(question.right_id) % period
