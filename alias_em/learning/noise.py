"""Columns that are noise: those in which duplicates are no more alike than strangers are.

A committee with a hundred answers finds a use for some of them by chance, and its imitation would too.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy.special import xlogy

from alias_em.learning.pool import Pool
from alias_em.learning.splits import sign_of
from alias_similarity.fields import ALL, Column, Field, Joined, columns_of
from alias_similarity.runtime.arrays import Array, Scores
from alias_similarity.runtime.compiled import in_parallel
from alias_similarity.similarity import Call

_PAIRS, _FEWEST_PAIRS = 2000, 5
_LEAST_GAP, _LEAST_ODDS_RATIO = 0.07, 3
_LEAST_G, _G_PER_PAIR = 20, 1.5  # the G-test's bar, which a few pairs could not reach


def noise_columns(pool: Pool, duplicates: Array, seed: int) -> set[str]:
    """The columns that tell the pool's pairs at the places `duplicates` from none of the same rows paired at random."""

    def is_noise(name: str) -> bool:
        rows = [row for row, each in enumerate(pool.calls) if _speaks_for(each, name)]
        random, codes = np.random.default_rng(seed), pool.records.values(Column(name)).codes
        filled = duplicates[(codes[pool.left[duplicates]] >= 0) & (codes[pool.right[duplicates]] >= 0)]
        if len(filled := random.permutation(filled)[:_PAIRS]) < _FEWEST_PAIRS:
            return False
        others = pool.right[codes[pool.right] >= 0]
        strangers = random.choice(pool.left[filled], _PAIRS), random.choice(others, _PAIRS)
        return not any(
            _differ(sign_of(call) * pool.scores[row, filled], sign_of(call) * pool.records.score(call, *strangers))
            for row in rows
            for call in [pool.calls[row]]
        )

    names = list(pool.records.schema.kinds)
    noise = {name for name, found in zip(names, in_parallel(is_noise, names), strict=True) if found}
    # A column with one value throughout is never compared, and does no harm in the whole row.
    compared = {name for call in pool.calls for each in call.fields for name in columns_of(each)}
    return noise & compared if compared - noise else set()


def without_columns(call: Call, noise: Collection[str], columns: Collection[str]) -> Call | None:
    """The call on what is left of its fields, if anything is. `columns` are those that ALL stands for."""
    if call.similarity.own_columns:
        return call
    fields = tuple(filter(None, (field_without(each, noise, columns) for each in call.fields)))
    return replace(call, fields=fields) if fields else None


def field_without(field: Field, noise: Collection[str], columns: Collection[str]) -> Field | None:
    """What is left of a field, if anything is. `columns` are those that ALL stands for."""
    if field == ALL and noise:
        field = Joined(tuple(map(Column, columns)))
    if not isinstance(field, Joined):
        return None if any(name in noise for name in columns_of(field)) else field
    parts = tuple(filter(None, (field_without(each, noise, columns) for each in field.parts)))
    return Joined(parts) if len(parts) > 1 else next(iter(parts), None)


def _speaks_for(call: Call, name: str) -> bool:
    """Whether a call's worth shows this column's. That of several joined columns may all be another's."""
    names = [each for field in call.fields for each in columns_of(field)]
    as_one = call.similarity.own_columns or call.similarity.name == "km_apart" or not call.is_straight
    return name in names and bool(len(names) == 1 or as_one)


def _differ(duplicates: Array, strangers: Scores) -> bool:
    """Whether some threshold is passed by clearly more of the duplicates' scores than of the strangers'."""
    first, second = (each[~np.isnan(each)].astype(np.float32) for each in (duplicates, strangers))
    if min(len(first), len(second)) < _FEWEST_PAIRS:
        return False
    cuts = np.quantile(first, np.linspace(0.01, 0.93, 12), method="lower")[:, None]
    sizes = np.array([[len(first)], [len(second)]])
    passed = np.stack([(first >= cuts).sum(axis=1), (second >= cuts).sum(axis=1)])
    (own, other), both = passed / sizes, passed.sum(axis=0) / sizes.sum()
    g = 2 * (_likelihood(passed, sizes, passed / sizes) - _likelihood(passed, sizes, both))
    clear = (own - other >= _LEAST_GAP) & (own * (1 - other) >= _LEAST_ODDS_RATIO * other * (1 - own))
    return bool(np.any(clear & (g >= min(_LEAST_G, _G_PER_PAIR * len(first)))))


def _likelihood(passed: Array, sizes: Array, shares: Array) -> Scores:
    return np.asarray((xlogy(passed, shares) + xlogy(sizes - passed, 1 - shares)).sum(axis=0))
