import pytest

import alias_em
from tests.helpers import score, table

ADDRESS = 'columns = {"a": "address"}'


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("12 North Elm Street, Apartment 4B", "12 N. Elm St #4b", 1),
        ("Flat 4, 12 Elm Road", "12 Elm Rd, Unit 4", 1),
        ("12 A Fifth Avenue", "12a 5th Ave", 1),
        ("Lindenstraße 7 a", "Linden Str. 7A", 1),
        ("P.O. Box 12", "PO Box 12", 1),
        ("Flat 4, 12 Elm Road", "Flat 12, 4 Elm Road", 0),
        ("#4, 12 Pine St", "12 Pine St #4", 1),
        ("#12 Pine St", "12 Pine St", 1),
        ("Apt No 4, 12 Ash St", "12 Ash St Flat 4", 1),
        ("Flat 2/1, 15 Hope St", "15 Hope St, Flat 2/1", 1),
        ("Flat 5, High Street", "Apartment 5 High St", 1),
        ("Lindenweg 7 e", "Lindenweg 7e", 1),
        ("Flat 5, High Street", "5 High Street", 0),
        ("12 Flat Rock Rd", "12 Rock Rd", 0),
        ("12 Park Place", "12 Park Plaza", 0),
        ("12 East Elm St", "12 West Elm St", 0),
        ("12 Elm St", "12 Elm Ave", 0),
    ],
)
def test_spellings_of_one_address_are_the_same(a, b, same):
    assert score('same("a")', ADDRESS, a=[a, b]) == same


@pytest.mark.parametrize(
    ("a", "b", "house", "flat"),
    [
        ("12 Elm St Apt 4", "12 Oak St #4", 1, 1),
        ("Flat 4, 12 Elm St", "12 Elm St, Suite 5", 1, 0),
        ("#4, 12 Elm St", "Flat 4, 12 Oak St", 1, 1),
        ("Via Roma 12", "14 Via Roma", 0, None),
        ("5th Avenue", "5th Avenue", None, None),
    ],
)
def test_the_parts_of_an_address(a, b, house, flat):
    assert [score(f'{part}("a")', ADDRESS, a=[a, b]) for part in ("house_number", "flat_number")] == [house, flat]


def test_another_house_or_flat_is_a_conflict_and_a_missing_flat_is_not():
    def match(other):
        return score('address_match("a")', ADDRESS, a=["12 Willow Road Apt 4", other, "9 High Road", "3 Low Road"])

    assert max(map(match, ["14 Willow Road Apt 4", "12 Willow Road Apt 5", "4 Willow Road Apt 12"])) <= 0.2
    assert min(map(match, ["12 Willow Road", "12 Wilow Rd #4"])) > 0.5


def test_one_line_is_compared_with_its_parts():
    homes = [(str(number), f"{tree} Road", town) for number in (3, 14, 15) for tree, town in _STREETS]
    blank = [""] * len(homes)
    data = table(
        address=[f"{number} {street}, {town}" for number, street, town in homes] + blank,
        **{name: blank + [home[at] for home in homes] for at, name in enumerate(["house_number", "street", "town"])},
    )

    def oracle(question):
        return int(question.left_id) % len(homes) == int(question.right_id) % len(homes)

    rules = alias_em.learn(data, oracle=oracle, labels=30, quiet=True)
    assert alias_em.apply(data, rules=rules, quiet=True).cluster_ids.tolist() == 2 * list(range(1, len(homes) + 1))


_STREETS = [(tree, town) for tree in ("Elm", "Willow", "Poplar", "Birch") for town in ("Ayton", "Beeston", "Seaford")]
