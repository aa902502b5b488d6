"""A dozen duplicates in a long list are all found, though no anchor is likely to be one of them."""

import re

import pandas as pd
import pytest

import alias_em
from alias_em.learning import pool
from benchmarks.generators import members

DAMAGED = 12


@pytest.fixture(scope="module")
def sparse():
    """Each duplicate has a typo in one column and a blank in another."""
    frame, truth = (each.to_pandas() for each in members.generate(40_000, seed=5))
    frame = frame[~truth["entity"].duplicated()].astype("str")
    copies, columns = frame.dropna()[:DAMAGED].copy(), frame.columns[1:]
    for place, row in enumerate(copies.index):
        typo, blank = columns[place % len(columns)], columns[(place + 2) % len(columns)]
        copies.loc[row, [typo, blank]] = copies.loc[row, typo][1:], ""
    entities = [*frame["id"], *copies["id"]]
    frame = pd.concat([frame, copies.assign(id="copy" + copies["id"])], ignore_index=True)
    return frame, pd.DataFrame({"id": frame["id"], "entity": entities})


@pytest.mark.parametrize("quick_to_search", [pool.QUICK_TO_SEARCH, 0])
def test_every_rare_duplicate_is_found(sparse, monkeypatch, capsys, quick_to_search):
    monkeypatch.setattr(pool, "QUICK_TO_SEARCH", quick_to_search)
    found = alias_em.evaluate(alias_em.dedupe(sparse[0], id="id", truth=sparse[1], labels=50), sparse[1])
    assert (found.correct_pairs, found.predicted_pairs) == (DAMAGED, DAMAGED)
    assert re.search(r"these selected \d+ of \d+|too few duplicates to test", capsys.readouterr().err)


def test_few_duplicates_buy_keys_for_damage_not_yet_seen(sparse):
    frame, truth = sparse
    keys = alias_em.learn(frame[:-9], id="id", truth=truth, labels=30, quiet=True).text
    reach = (
        re.search(r"columns = \{.*?\}", keys, re.DOTALL)[0],
        re.search(r"candidates = \[.*?\]\n", keys, re.DOTALL)[0],
    )
    reached = alias_em.apply(frame, rules="\n".join(["format = 1", *reach, "duplicate()"]), id="id").pairs
    assert ("copy" + reached["left_id"] == reached["right_id"]).sum() == DAMAGED
