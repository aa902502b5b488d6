import random

import pytest

from tests.similarity.kinds.cells import compared, recognised

TAGS = ["red", "green", "blue", "sale", "new", "home office", "garden", "toys", "kids"]
TOWNS, NAMES = ["Leeds", "York", "Derby", "Bath"], ["Ann", "Lee", "James", "Scott", "Rose", "Thomas"]


def cells(make):
    dice = random.Random(0)
    return [make(dice) for _ in range(200)]


@pytest.mark.parametrize("separator", [", ", ";", " | ", "\n"])
def test_tags_and_codes_are_lists(separator):
    assert recognised(cells(lambda dice: separator.join(dice.sample(TAGS, dice.randint(1, 4))))) == "list"
    codes = [f"E{number}.1" for number in range(10, 99)]
    assert recognised(cells(lambda dice: separator.join(dice.sample(codes, dice.randint(1, 4))))) == "list"


@pytest.mark.parametrize(
    "make",
    [
        lambda dice: ", ".join(dice.sample(NAMES, dice.choice([1, 2, 2]))),
        lambda dice: "; ".join([f"{dice.randint(1, 99)} Oak St", dice.choice(TOWNS), "UK"][: dice.randint(2, 3)]),
        lambda dice: ", ".join([dice.choice(TOWNS), "Yorkshire", "UK"][: dice.randint(1, 3)]),
        lambda dice: f"{dice.randrange(10**8):,}",
        lambda dice: str([dice.random() for _ in range(4)]),
    ],
)
def test_names_addresses_and_vectors_are_not(make):
    assert recognised(cells(make)) != "list"


def test_order_and_repeats_do_not_count():
    assert compared("list", "Red, home office", '["Home-Office", "red", "red"]') == 1
    assert compared("list", "red, home office", "home; red", 'any_same("x")') == 1
    assert compared("list", "red, home office", "home; blue", 'any_same("x")') == 0


@pytest.mark.parametrize(("a", "b"), [("C#; Java", "C; Java"), ("F#", "F"), ("-3; -5", "-3; 5"), ("A-; B+", "A; B+")])
def test_signs_count(a, b):
    assert compared("list", a, b) == 0
    assert compared("list", a, ", ".join(reversed(a.split("; ")))) == 1


@pytest.mark.parametrize(("name", "fewest", "is_list"), [("route", 1, False), ("x", 2, False), ("tags", 2, True)])
def test_a_route_is_no_list(name, fewest, is_list):
    texts = cells(lambda dice: ", ".join(dice.sample(TOWNS, dice.randint(fewest, 4))))
    assert (recognised(texts, name) == "list") == is_list
