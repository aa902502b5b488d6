"""Learns `candidates`: a few keys that between them reach the predicted matches, at the fewest comparisons."""

from collections.abc import Collection, Sequence

import numpy as np

from alias_em.learning.features import coordinate_fields, has_phrases, telling_columns
from alias_em.learning.noise import field_without
from alias_engine.language.rules import And, Comparison, Condition
from alias_engine.matching.batch import Batch
from alias_engine.planning.planner import signatures
from alias_engine.planning.requirements import Alike
from alias_similarity.fields import ALL, Column, Derived, Field, columns_of
from alias_similarity.functions import BUILT_INS
from alias_similarity.functions.capped_keys import COST_OF_DIVIDING
from alias_similarity.functions.equality import SharedBy
from alias_similarity.records.records import Records
from alias_similarity.runtime.arrays import Ids, Mask, Scores, ids
from alias_similarity.runtime.compiled import in_parallel
from alias_similarity.runtime.hashing import combine, number
from alias_similarity.similarity import Call, call
from alias_similarity.text.forms import Form

MOST_KEYS = 14
_MOST_COLUMNS = 12
_SAMPLE_RECORDS = 30_000
_SHORT_LIST = 30_000  # a shorter list is treated as this long: its time is not worth saving
_LONG_LIST = 60_000  # from here, keys that take long to prepare are not tried
# Comparisons per record that all the matches together are worth, by the length of the list.
_WORTH = {100_000: 2000, 1_000_000: 300}
_BEAM = 6
_CAPS = (30, 100, 300, 1000, 3000, 10_000)
_MOST_MATCHES = 25_000
# By the rule of three, after n matches up to 3 / n of the next may be of a kind not yet seen.
_UNSEEN, _VARIANTS = 3, 2000
_DAMAGE, _TYPO_REACH = 0.3, 0.7  # the chance that a column is damaged, and that a given part of it then is


class KeyChooser:
    """Chooses the blocking keys for `candidates`.

    Costs are in comparisons on the whole list, estimated from a sample of its records.
    """

    def __init__(self, records: Records, seed: int, calls: Sequence[Call] = (), noise: Collection[str] = ()) -> None:
        """`calls` are the learner's, of which some can be keys too. No key is on a column that is `noise`."""
        self._records = records
        self._sample = ids(np.sort(records.in_random_order(seed)[:_SAMPLE_RECORDS]))
        self._sources = records.rows.sources.among(self._sample)
        self._keys = _possible_keys(records, calls, noise)
        found = in_parallel(lambda key: signatures(key, records, self._sample), self._keys)
        self._signatures = dict(zip(self._keys, found, strict=True))
        self._size = max(records.size_of_list, _SHORT_LIST)
        self._worth = float(np.interp(self._size, list(_WORTH), list(_WORTH.values())))
        self._divided_shares = {
            key: float(np.mean(records.score(key.call, self._sample, self._sample) > key.bound))
            for key in self._keys
            if key.call.similarity.name == "shared_by"
        }
        self._comparisons: dict[tuple[Alike, ...], float] = {}

    def cover(self, left: Ids, right: Ids, weights: Scores, spare: bool = False) -> tuple[Condition, ...]:
        """Greedy set cover: next is the key that gains the most of these matches per comparison.

        With `spare`, copies of the matches with some columns damaged stand for those that have not been seen. The
        fewer the matches, the more these are worth, and so the more comparisons go to looser keys.
        """
        random, seen = np.random.default_rng(0), weights.sum()
        drawn = np.sort(random.permutation(len(left))[:_MOST_MATCHES])
        left, weights, batch = left[drawn], weights[drawn], Batch(self._records, left[drawn], right[drawn])
        reaches = dict(
            zip(self._keys, in_parallel(lambda key: batch.holds(key.as_condition()), self._keys), strict=True)
        )
        if spare and seen:
            copied = random.choice(len(left), _VARIANTS, p=weights / weights.sum())
            for part, intact in self._survivals(random).items():
                reaches[part] = np.append(reaches[part], reaches[part][copied] & intact)
            left = np.append(left, left[copied])
            weights = np.append(weights, np.full(_VARIANTS, weights.sum() * _UNSEEN / seen / _VARIANTS))
        worth = weights / max(weights.sum(), 1e-9) * self._worth * self._size
        chosen: dict[tuple[Alike, ...], Mask] = {}
        missed = np.arange(len(left))
        while len(chosen) < MOST_KEYS and len(missed):
            key, gain, cost = self._best_key({key: mask[missed] for key, mask in reaches.items()}, worth[missed])
            if gain < cost:
                break
            chosen[key] = np.logical_and.reduce([reaches[part] for part in key])
            missed = missed[~chosen[key][missed]]
        for key in list(chosen)[::-1]:  # later keys may have made one needless
            if worth[chosen[key] & ~_reached_by_others(chosen, key)].sum() < self._cost(key):
                del chosen[key]
        return self._capped(chosen, left, worth)

    def _survivals(self, random: np.random.Generator) -> dict[Alike, Mask]:
        """For each key, the damaged copies that it still reaches. A part of a value, or a word, often survives."""
        damaged = {name: random.random(_VARIANTS) < _DAMAGE for name in self._records.kinds}
        where = {name: random.random(_VARIANTS) for name in damaged}  # from a value's start to its end
        survivals = {}
        for key in self._keys:
            match key.call.fields[0]:
                case Derived(end, Column(name)):
                    survives = ~damaged[name] | ((where[name] if end == "prefix" else 1 - where[name]) > _TYPO_REACH)
                case Column(name) if key.call.similarity.needs_equal:
                    survives = ~damaged[name]
                case field:
                    damage = np.mean([damaged[name] for name in columns_of(field) or damaged], axis=0)
                    survives = random.random(_VARIANTS) >= damage * _TYPO_REACH
            survivals[key] = survives
        return survivals

    def _capped(self, reaches: dict[tuple[Alike, ...], Mask], left: Ids, worth: Scores) -> tuple[Condition, ...]:
        """An equality gets a cap on its groups, as low as the other keys allow.

        In a longer list, or with a hot value, comparing all of a large group is quadratic work and finds coincidences.
        """
        caps = _CAPS if self._records.size_of_list > _LONG_LIST else _CAPS[1:]
        conditions = {key: _condition(key) for key in reaches}
        calls = {
            key: call("shared_by", *(part.call.fields[0] for part in key)) for key in reaches if _is_equality(key[-1])
        }
        counted = in_parallel(self._holders, calls.values())
        for (key, shared_by), holders in zip(calls.items(), counted, strict=True):
            own = worth * (reaches[key] & ~_reached_by_others(reaches, key))
            records = np.bincount(holders, minlength=caps[-1] + 1)
            divided = len(holders) - np.cumsum(records)
            pairs = np.cumsum(records * np.arange(len(records)) / 2) + COST_OF_DIVIDING * divided
            cap = max(caps, key=lambda cap: own[holders[left] <= cap].sum() - pairs[cap])
            conditions[key], reaches[key] = Comparison(shared_by, "<=", cap), reaches[key] & (holders[left] <= cap)
        return tuple(conditions.values())

    def _holders(self, shared_by: Call) -> Ids:
        return SharedBy(*(self._records.values(field, Form.IDENTITY) for field in shared_by.fields)).holders

    def _best_key(self, reaches: dict[Alike, Mask], worth: Scores) -> tuple[tuple[Alike, ...], float, float]:
        """A beam search over keys of up to three parts."""
        found: dict[tuple[Alike, ...], tuple[float, float]] = {}
        table, parts = np.array(list(reaches.values()), np.float32), list(reaches)
        beam: list[tuple[Alike, ...]] = [()]
        best = 0.0
        for _ in range(3):
            level: dict[tuple[Alike, ...], tuple[float, float]] = {}
            for stem in beam:
                gains = table @ (worth * np.prod(table[[parts.index(part) for part in stem]], axis=0)).astype(
                    np.float32
                )
                for place in np.argsort(-gains, kind="stable"):
                    key = tuple(sorted({*stem, parts[place]}, key=parts.index))
                    if len(key) > len(stem) and _fits(key) and gains[place] > best * self._overhead(key):
                        level[key] = float(gains[place]), self._cost(key)
                        best = max(best, level[key][0] / level[key][1])
            found |= level
            # Only a key whose cost is mostly comparisons can gain from another part.
            loose = [key for key, (_, cost) in level.items() if cost > 2 * self._overhead(key)]
            beam = sorted(loose, key=lambda key: -level[key][0] / level[key][1] ** 0.25)[:_BEAM]
        key = max(found, key=lambda key: found[key][0] / found[key][1], default=())
        return key, *found.get(key, (0.0, 1.0))

    def _overhead(self, key: tuple[Alike, ...]) -> float:
        each = max(len(self._signatures[part].items) for part in key) / len(self._sample)
        tokenising = sum(3 for part in key if part.call.option)
        dividing = COST_OF_DIVIDING * self._divided_shares.get(key[-1], 0)
        return self._size + self._records.size_of_list * (max(each - 1, 0) / 2 + tokenising + dividing)

    def _cost(self, key: tuple[Alike, ...]) -> float:
        if key not in self._comparisons:
            self._comparisons[key] = self._count_comparisons(key)
        return self._overhead(key) + self._comparisons[key]

    def _count_comparisons(self, key: tuple[Alike, ...]) -> float:
        *single, several = (self._signatures[part] for part in key)
        owners, hashes = several.owners(), several.items
        for part in single:
            kept = (part.sizes() > 0)[owners]
            owners = owners[kept]
            hashes = combine(hashes[kept], part.items[part.offsets[owners]])
        pairs = self._sources.count_pairs(owners, number(hashes)[0])
        return float(pairs * (self._records.size_of_list / len(self._sample)) ** 2)


def _reached_by_others(reaches: dict[tuple[Alike, ...], Mask], key: tuple[Alike, ...]) -> Mask:
    return np.asarray(np.any([mask & (other != key) for other, mask in reaches.items()], axis=0))


def _possible_keys(records: Records, calls: Sequence[Call], noise: Collection[str]) -> list[Alike]:
    """Equalities first, then the keys that give a record several signatures."""
    equal: list[Field] = []
    texts: list[Field] = []
    row = field_without(ALL, noise, records.schema.kinds) or ALL
    for name in [each for each in telling_columns(records) if each not in noise][:_MOST_COLUMNS]:
        column, kind = Column(name), records.schema.kinds[name]
        equal += kind.keys(column)
        texts += [column] if kind.has_rare_words or (kind.topic and has_phrases(records, name)) else []
    several = [("rare_words", field, *choice) for field in texts for choice in ((1, 1), (3, 1), (3, 2), (4, 2), (6, 2))]
    if (
        records.size_of_list <= _LONG_LIST
        or len(texts) * 2 >= len(records.schema.kinds) - len(noise)
        or len(equal) < 10
    ):
        several += [("rare_words", row, *choice) for choice in ((3, 1), (6, 1), (4, 2), (5, 2), (7, 2))]
    if records.size_of_list <= _LONG_LIST:
        several += [("rare_words", row, 12, 2), ("rare_words", row, 12, 1)]
        several += [("rare_ngrams", field, count, 1) for field in (*texts[:3], row) for count in (8, 24)]
    hot = [
        field
        for field in equal
        if isinstance(field, Column) and records.values(field, Form.IDENTITY).counts.max() > _CAPS[3]
    ]
    places = [place for place in coordinate_fields(records) if set(noise).isdisjoint(columns_of(place))]
    return [
        *(Alike(call("same", field), 1.0) for field in equal),
        *(Alike(call("shared_by", field), _CAPS[1]) for field in hot),
        *(Alike(call(name, field, option=count), shared) for name, field, count, shared in dict.fromkeys(several)),
        *(Alike(each, 1.0) for each in calls if each.similarity is BUILT_INS["any_same"]),
        *(Alike(call("km_apart", place), reach) for place in places for reach in (0.1, 1, 10)),
    ]


def _is_equality(part: Alike) -> bool:
    return part.call.similarity.name == "same"


def _fits(key: tuple[Alike, ...]) -> bool:
    """At most one part has several signatures, and a capped one stands alone."""
    return all(map(_is_equality, key[:-1])) and (len(key) == 1 or key[-1].call.similarity.name != "shared_by")


def _condition(key: tuple[Alike, ...]) -> Condition:
    fields = [part.call.fields[0] for part in key if _is_equality(part)]
    parts = [
        *([Comparison(call("same", *fields))] if fields else []),
        *(part.as_condition() for part in key if not _is_equality(part)),
    ]
    return parts[0] if len(parts) == 1 else And(tuple(parts))
