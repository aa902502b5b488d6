"""Whether `candidates` cuts a leaf off, as it would after a hand edit that no candidate foresees."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import cast

import numpy as np

from alias_engine.clustering.linkage import components
from alias_engine.language.checksums import learned_leaves
from alias_engine.language.printer import format_condition
from alias_engine.language.rules import (
    DUPLICATE_FROM,
    And,
    Comparison,
    Condition,
    Leaf,
    Not,
    Or,
    paths,
    with_caps,
    without_caps,
)
from alias_engine.matching.judge import Judge
from alias_engine.matching.pairs import PairSource
from alias_engine.matching.search import Matches, find_matches
from alias_engine.planning.planner import indexable_demands, refine, whole_list
from alias_engine.planning.requirements import Demand, alternatives, covers
from alias_similarity.errors import AliasError
from alias_similarity.fields import Column, Field
from alias_similarity.functions import BUILT_INS
from alias_similarity.functions.capped_keys import CAPPED_KEY, CappedKey
from alias_similarity.records.records import Records
from alias_similarity.runtime.arrays import Ids, Mask, ids
from alias_similarity.runtime.hashing import combine
from alias_similarity.similarity import Call
from alias_similarity.text.forms import Form

_WHOLE_LIST, _SAMPLE_RECORDS = 10_000, 8_000
_SAMPLE_PAIRS = 20_000
_ENOUGH_TO_TELL = 20

Connected = Callable[[Ids, Ids], Mask]
"""Whether a chain of matches leads from one record of each pair to the other."""


@dataclass(frozen=True)
class CutOff:
    """A leaf most of whose pairs meet no candidate."""

    leaf: Leaf
    key: Condition  # a candidate that would let its pairs through
    left: Ids  # sampled pairs that reach the leaf and meet no candidate
    right: Ids
    reached: int  # all the sampled pairs that reach it


def check_coverage(judge: Judge, matches: int, connected: Connected | None = None) -> None:
    """Stop if `candidates` cuts a leaf off. The arguments are those of `cut_off_leaves`."""
    for cut in cut_off_leaves(judge, matches, connected):
        unless = " If `learn` wrote the leaf, they are strangers: learn on this list. If it is yours, go on as follows."
        raise AliasError(
            f"{judge.rules.origin}, {cut.leaf.name}: candidates cuts off {len(cut.left):,} of the {cut.reached:,} "
            f"sampled pairs that reach this leaf.{unless * judge.rules.has_support} "
            f"Add this to candidates: {format_condition(cut.key)}"
        )


def cut_off_leaves(judge: Judge, matches: int, connected: Connected | None = None) -> list[CutOff]:
    """The leaves, other than `distinct`, of which most pairs meet no candidate. A stray pair or two is no sign.

    A pair in a divided group is not cut off if other matches connect it. Without `connected`, they are sought.
    """
    rules, records = judge.rules, judge.records
    if rules.candidates is None or rules.is_candidate is None:
        return []
    uncapped = without_caps(Or(rules.candidates))
    connected = connected or connected_by(lambda: find_matches(judge, DUPLICATE_FROM).matches, len(records))
    keys = alternatives(with_caps(Or(rules.candidates), partial(_same_unless_divided, records)), lambda key: False)
    learned = list(learned_leaves(rules))  # their candidates were chosen for them, and leave strangers out
    samples: dict[Demand, tuple[Ids, Ids, Ids]] = {}
    found, fingerprints = [], records.rows.fingerprints
    size = len(records) if len(records) <= _WHOLE_LIST else _SAMPLE_RECORDS
    drawn = ids(np.flatnonzero(fingerprints <= size / max(len(records), 1) * 2.0**64))
    drawn = drawn[np.argsort(fingerprints[drawn])]
    for place, (leaf, path) in enumerate(paths(rules.tree)):
        if leaf.verdict == "distinct" or not path or any(leaf is each for each in learned):
            continue
        demands = indexable_demands(And(path), records)
        for demand in demands:
            if demand not in samples and not any(key and covers(key, demand) for key in keys):
                left, right = _sample(demand, records, drawn)
                samples[demand] = left, right, judge.decide(judge.batch(left, right), shortcut=False)
        for demand in filter(samples.__contains__, demands):
            left, right, outcomes = samples[demand]
            batch = judge.batch(left[outcomes == place], right[outcomes == place])
            missed = ~batch.holds(rules.is_candidate)
            most_missed = max(len(missed) / 2, min(_ENOUGH_TO_TELL, matches // 20))
            if missed.sum() > most_missed and (divided := missed & batch.holds(uncapped)).any():
                missed[divided] = ~connected(batch.left[divided], batch.right[divided])
            if missed.sum() > most_missed:
                passed = [each for each in path if not isinstance(each, Not)]
                key: Sequence[Condition] = [each.as_condition() for each in demand] or passed
                found.append(
                    CutOff(leaf, And(tuple(key or path)), batch.left[missed], batch.right[missed], len(missed))
                )
                break
    return found


def connected_by(matches: Callable[[], Matches], records: int) -> Connected:
    """A test of whether matches connect two records. The matches are asked for only if some pair is."""

    @cache
    def roots() -> Ids:
        found = matches()
        return components(records, [(found.left, found.right)])

    return lambda left, right: roots()[left] == roots()[right]


def _same_unless_divided(records: Records, fields: tuple[Field, ...], cap: int) -> Condition:
    key = Call(CAPPED_KEY, fields, cap)
    return Comparison(key if len(cast(CappedKey, records.scorer(key)).crowded) else Call(BUILT_INS["same"], fields))


def _sample(demand: Demand, records: Records, drawn: Ids) -> tuple[Ids, Ids]:
    """Pairs that may meet the demand. A long list is sampled, each record with those that share its rare value."""
    members = drawn
    if demand and len(drawn) < len(records) and isinstance(field := demand[0].call.fields[0], Column):
        values = records.values(field, Form.IDENTITY)
        wanted = np.zeros(len(values.texts) + 1, np.bool_)
        wanted[values.codes[drawn[: len(drawn) // 4]]] = True
        wanted &= np.append(values.counts <= 10, False)
        members = np.union1d(drawn[: len(drawn) // 2], np.flatnonzero(wanted.take(values.codes)))
    groups = refine(whole_list("", records, ids(np.sort(members))), demand, records).groups
    source = PairSource([groups], len(records), records.rows.sources)
    return source.sample(_SAMPLE_PAIRS, members[np.argsort(combine(records.rows.fingerprints[members]))])
