"""A cap in `candidates` divides a larger group. It drops none, and none goes quadratic."""

import random

import pandas as pd
import pytest

import alias_em
from benchmarks.generators import customers
from tests.helpers import clusters, rule, table

CAPPED = 'candidates = [shared_by("phone") <= 30]'


def names(count):
    dice = random.Random(0)
    return ["".join(dice.choices("abcdefghijklmnopqrstuvwxyz", k=12)) for _ in range(count)]


@pytest.mark.parametrize("rows", [31, 150, 5000])
def test_an_entity_that_shares_only_its_key_is_one_cluster_at_linear_cost(rows):
    data = table(phone=["555 0100"] * rows, note=names(rows), city=[f"city {row % 5}" for row in range(rows)])
    summary = alias_em.apply(data, rules=rule('same("phone")', CAPPED)).summary
    assert summary.clusters == 1
    assert summary.pairs_compared < 25 * rows


def test_duplicates_behind_a_switchboard_are_found_by_another_column():
    staff = names(3000)
    data = table(phone=["555 0100"] * 3010, name=staff + staff[:10], note=names(3010)[::-1])
    summary = alias_em.apply(data, rules=rule('abbreviation("name") >= 1', CAPPED)).summary
    assert (summary.clusters, summary.largest_cluster) == (3000, 2)
    assert summary.pairs_compared < 20 * 3010


def test_a_cap_that_cuts_off_a_hand_edit_is_seen():
    staff = names(400)
    data = table(phone=["555 0100"] * 440, name=staff + [name[:-1] for name in staff[:40]])
    edited = 'same("phone") and edit("name") >= 0.9'
    with pytest.raises(alias_em.AliasError, match="Add this to candidates") as refusal:
        clusters(data, rule(edited, CAPPED))
    key = str(refusal.value).rpartition("candidates: ")[2]
    assert len(set(clusters(data, rule(edited, f"{CAPPED[:-1]}, {key}]")))) == 400


def test_many_rows_link_to_one_past_the_cap():
    orders, crm = table(phone=["555 0100"] * 200, note=names(200)), table(phone=["555 0100"], note=["x"])
    rules = rule('same("phone")', CAPPED, 'link = "many-to-one"')
    assert alias_em.apply(orders, crm, rules=rules).summary.clusters == 1


def test_new_rows_and_lookups_reach_a_large_entity():
    data, rules = table(phone=["555 0100"] * 300, note=names(300)), rule('same("phone")', CAPPED)
    result = alias_em.apply(data, rules=rules)
    assert set(alias_em.add(table(phone=["555 0100"], note=["new"]), result).cluster_ids) == {1}
    assert {"phone": "555 0100", "note": "new"} in alias_em.Index(data, rules=rules)
    assert "in one block of a larger group" in str(
        alias_em.explain(data, *result.pairs.to_pandas().iloc[0, :2], rules=rules)
    )


def test_learning_keeps_a_large_entity_whole():
    frame, truth = (each.to_pandas() for each in customers.generate(1500, seed=2))
    person, dice = frame.dropna().query("email != '' and phone != '' and dob != ''").iloc[0], random.Random(0)

    def mistyped(text):
        place = dice.randrange(len(text))
        return text[:place] + dice.choice("abcdefgh") + text[place + 1 :]

    columns = ["first_name", "surname", "street", "city"]
    copies = [
        {**person, "id": 9000 + row, (name := dice.choice(columns)): mistyped(person[name])} for row in range(250)
    ]
    entity = truth.set_index("id")["entity"][person["id"]]
    frame = pd.concat([frame, pd.DataFrame(copies)], ignore_index=True)
    truth = pd.concat([truth, pd.DataFrame({"id": range(9000, 9250), "entity": entity})])
    result = alias_em.dedupe(frame, id="id", truth=truth, labels=60, quiet=True)
    assert len(set(result.cluster_ids[-250:])) == 1
    assert alias_em.evaluate(result, truth).precision > 0.95
