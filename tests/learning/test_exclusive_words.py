import random

import pytest

import alias_em
from tests.helpers import clusters, rule, score, table

WORDS = 'exclusive_words = [["black/blk", "navy blue", "red"], ["left", "right"]]'


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("Glove, BLACK", "blk glove", 1),
        ("Glove, black", "glove navy-blue", 0),
        ("black glove left", "black glove right", 0),
        ("black and red glove", "red glove", 1),
        ("black glove", "left glove", None),
        ("black glove", "glove", None),
    ],
)
def test_words_of_one_group_conflict(a, b, expected):
    assert score('same_variant("a")', WORDS, a=[a, b]) == expected


def test_editing_the_words_changes_the_result_wherever_they_stand():
    data = table(a=["wool glove teal", "wool glove plum"])
    text = rule('word_jaccard("a") >= 0.5 and not same_variant("a") == 0')
    assert clusters(data, text) == [1, 1]
    assert clusters(data, text + 'exclusive_words = [["teal", "plum"]]\n') == [1, 2]
    with pytest.raises(alias_em.AliasError, match="groups of two words"):
        clusters(data, text + 'exclusive_words = ["teal", "plum"]\n')


def catalogue(seed):
    """Siblings differ in an invented finish. Duplicates differ in a slogan and in the words that they leave out."""
    dice, titles, entities = random.Random(seed), [], []
    for family in range(120):
        stem = ["".join(dice.choices("bdfgklmnprstaeiou", k=6)) for _ in range(5)]
        for finish in dice.sample(["vorn", "quil", "mabe", "tesk", "zull"], dice.choice([1, 2, 3])):
            for _ in range(dice.choice([1, 2, 2])):
                slogan = dice.choice(["new", "bargain", "offer", "genuine"])
                titles.append(" ".join([*dice.sample(stem, dice.choice([4, 5])), finish, slogan]))
                entities.append((family, finish))
    return table(title=titles), entities


def learned(data, entities, **options):
    def oracle(question):
        return entities[int(question.left_id) - 1] == entities[int(question.right_id) - 1]

    return alias_em.learn(data, oracle=oracle, labels=50, quiet=True, **options)


def test_the_words_are_learned_written_down_and_hold_on_another_list():
    rules = learned(*catalogue(0))
    assert rules.parse().exclusive_words == (("mabe", "quil", "tesk", "vorn", "zull"),)
    data, entities = catalogue(1)
    found = alias_em.apply(data, rules=rules, quiet=True).cluster_ids.tolist()
    assert len(set(zip(found, entities, strict=True))) == len(set(found)) <= 1.05 * len(set(entities))


def test_a_persons_own_groups_outlast_learning_again(tmp_path):
    data, entities = catalogue(0)
    learned(data, entities, project=tmp_path / "p")
    file = tmp_path / "p" / "rules.txt"
    file.write_text(file.read_text().replace('"mabe"', '"mabe/mb", "okra"'))
    assert learned(data, entities, project=tmp_path / "p").parse().exclusive_words[0][:2] == ("mabe/mb", "okra")


def test_the_words_that_name_a_thing_are_no_variants():
    owners = ["rossi", "conti", "bruno", "greco", "villa", "serra", "fabbri", "moro"]
    trades = ["trasporti", "impianti", "mobili", "vini", "edile", "tessuti", "ricambi"]
    firms = [f"{owner} {trade}" for owner in owners for trade in trades]
    rules = learned(table(firm=[*firms, *map(str.upper, firms)]), 2 * firms)
    assert rules.parse().exclusive_words == ()
