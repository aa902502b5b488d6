"""Lists unlike the usual table of people, each learned with no option set."""

import random

import numpy as np
import pandas as pd
import pytest

import alias_em
from alias_em.learning import pool
from benchmarks.generators import customers
from benchmarks.generators.noise import typo


def word(dice, syllables=3):
    return "".join(dice.choice("bcdfghklmnprstvz") + dice.choice("aeiou") for _ in range(syllables))


def listed(entities, copies, variant):
    rows = [{**variant(entity, copy), "entity": at} for at, entity in enumerate(entities) for copy in range(copies(at))]
    frame = pd.DataFrame(rows).sample(frac=1, random_state=0).astype(str)
    frame.insert(0, "id", range(len(frame)))
    return frame.drop(columns="entity"), frame[["id", "entity"]]


def company_names(dice):
    trades, endings = ["Trading", "Motors", "Foods", "Holdings"], ["Ltd", "Limited", "Ltd.", "Inc", ""]
    names = [f"{word(dice)} {word(dice, 2)} {dice.choice(trades)}" for _ in range(500)]
    return listed(
        names,
        lambda at: 1 + at % 3,
        lambda name, copy: {"company": f"{typo(name, dice) if copy == 2 else name} {dice.choice(endings)}"},
    )


def huge_entities(dice):
    firms = [(f"{word(dice)} {word(dice)}", f"{dice.randrange(999)} {word(dice)} road") for _ in range(204)]
    return listed(
        firms,
        lambda at: 300 if at < 4 else 1,
        lambda firm, copy: {"name": typo(firm[0], dice), "street": typo(firm[1], dice) if copy % 5 else ""},
    )


def rare_duplicates(dice):
    records, truth = (table.to_pandas() for table in customers.generate(8600, seed=5))
    copy = truth.groupby("entity").cumcount()
    kept = (copy == 0) | truth.index.isin(truth.index[copy == 1][:20])
    return records[kept], truth[kept]


def short_numbers(dice):
    readings = [[dice.randrange(size) for size in (90, 300, 900, 60, 500)] for _ in range(700)]

    def variant(numbers, copy):
        slip = dice.randrange(5) if copy else None
        return {name: number + (at == slip) for at, (name, number) in enumerate(zip("abcde", numbers, strict=True))}

    return listed(readings, lambda at: 1 + at % 2, variant)


def coordinates(dice):
    places = [(dice.choice(["Cafe", "Bank", "Shop"]), 51 + dice.random(), dice.random()) for _ in range(700)]
    return listed(
        places,
        lambda at: 1 + at % 2,
        lambda place, copy: {
            "kind": place[0],
            "lat": f"{dice.gauss(place[1], 1e-4):.6f}",
            "lon": f"{dice.gauss(place[2], 1e-4):.6f}",
        },
    )


def token_lists(dice):
    tags = [word(dice, 2) for _ in range(1500)]
    return listed(
        [dice.sample(tags, 80) for _ in range(300)],
        lambda at: 1 + at % 3,
        lambda own, copy: {"tags": " ".join([*dice.sample(own, 50), *dice.sample(tags, 10)])},
    )


def wrong_columns(dice):
    def variant(values, copy):
        values = dice.sample(values, 3) if copy else values
        return dict(zip(["first", "last", "town"], values, strict=True))

    names = [word(dice) for _ in range(300)]
    return listed([dice.sample(names, 3) for _ in range(500)], lambda at: 1 + at % 2, variant)


def households(dice):
    """Every household has twins, who differ in nothing but their first names."""
    people = []
    for _ in range(200):
        home = {"surname": word(dice), "street": f"{dice.randrange(99)} {word(dice)} lane"}
        births = [str(np.datetime64("1960-01-01") + np.timedelta64(dice.randrange(15_000), "D")) for _ in range(2)]
        people += [{"first": word(dice), "born": born, **home} for born in (*births, births[1])]
    return listed(
        people,
        lambda at: 1 + at % 2,
        lambda person, copy: person | {"first": typo(person["first"], dice)} if copy else person,
    )


def payments(dice):
    """A card often pays the same amount twice in a day. A payment that was sent twice is a few seconds apart."""
    made = []
    for _ in range(500):
        day = np.datetime64("2026-01-01T00:00:00") + np.timedelta64(dice.randrange(365), "D")
        payment = {"card": dice.randrange(10**7, 10**8), "amount": dice.randrange(100, 5000) / 100}
        made += [(payment, day + np.timedelta64(dice.randrange(86_000), "s")) for _ in range(2)]
    made.append(made[1])  # one was really made twice in a second
    return listed(
        made,
        lambda at: 1 + (at % 5 == 0),
        lambda each, copy: each[0] | {"at": each[1] + np.timedelta64(copy * dice.randint(1, 9), "s")},
    )


SHAPES = [company_names, huge_entities, rare_duplicates, short_numbers, coordinates, token_lists, wrong_columns]


@pytest.mark.parametrize("shape", [*SHAPES, households, payments])
def test_a_list_of_another_shape(shape):
    records, truth = shape(random.Random(1))
    result = alias_em.dedupe(records, id="id", truth=truth, labels=60)
    assert alias_em.evaluate(result, truth).f1 > 0.9, result.rules


def test_duplicates_that_the_first_pool_does_not_hold_are_found_and_asked_about(monkeypatch):
    """A few parts were renamed, and keep only their serial numbers. The first pool is made to lack them."""
    dice = random.Random(2)
    parts = [{"name": f"{word(dice)} {word(dice)}", "serial": f"X{dice.randrange(10**8)}"} for _ in range(1200)]
    records, truth = listed(parts, lambda at: 2, lambda part, copy: part | {"name": typo(part["name"], dice)})
    monkeypatch.setattr(pool, "MOST_ANCHORS", 200)
    monkeypatch.setattr(pool, "MOST_NEIGHBOURS", 6)
    renamed = truth["entity"].isin(truth["entity"].iloc[:12]).to_numpy()
    records.loc[renamed, "name"] = [f"{word(dice)} {word(dice)}" for _ in range(renamed.sum())]
    entity, first_pool = truth["entity"].to_numpy(), pool.Pool.__init__

    def without_renamed(self, *arguments):
        first_pool(self, *arguments)
        rows = self.records.rows.first_rows
        kept = ~(renamed[rows[self.left]] & renamed[rows[self.right]])
        pairs = self.left[kept], self.right[kept], self.scores[:, kept]
        self.left, self.right, self.scores = self.left[:0], self.right[:0], self.scores[:, :0]
        self.extend(*pairs)

    monkeypatch.setattr(pool.Pool, "__init__", without_renamed)
    asked = []

    def oracle(question):
        left, right = question.rows
        asked.append(bool(renamed[left] and entity[left] == entity[right]))
        return bool(entity[left] == entity[right])

    clusters = alias_em.dedupe(records, id="id", oracle=oracle, labels=50).table["cluster_id"]
    assert not any(asked[:20])
    assert any(asked)
    assert clusters[renamed].nunique() == truth["entity"][renamed].nunique()
