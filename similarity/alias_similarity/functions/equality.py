"""Agreement, its rarity, missingness, and their tallies over a whole record."""

from functools import cached_property, reduce

import numpy as np

from alias_similarity.records.values import Values, contents, frozen_tally, rarity_in_bits
from alias_similarity.runtime.arrays import Array, Hashes, Ids, Mask, Ragged, Scores, ids, offsets_of
from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.hashing import combine, number
from alias_similarity.runtime.spill import spill
from alias_similarity.similarity import SLACK, Plain, Scorer, Signer, builtin
from alias_similarity.text.forms import Form

# A conflict tells less against a pair than an agreement tells for it: duplicates often hold a typo.
CONFLICT_SHARE = 0.5
ODDS_NOTE = "Odds multiply: two matches that 1 in 100 rows have make 10,000 to 1."


@builtin(
    "same",
    "all of these agree",
    phrase="same {}",
    plain=Plain(levels={1: "is {same}", 0: "is {different}"}),
    total=True,
    needs_equal=True,
    form=Form.IDENTITY,
    cost=5,
    arity="several",
    yes_no=True,
)
class Same(Scorer):
    def __init__(self, *fields: Values) -> None:
        self._fields = fields

    def score(self, left: Ids, right: Ids) -> Scores:
        scores = np.ones(len(left))
        for values in self._fields:
            _keep_equal(values.codes, left, right, scores)
            if values.details:
                scores[values.told_apart(left, right)] *= 0
        return scores

    def signers(self, bound: float) -> list[Signer]:
        return [lambda records: Ragged.of_some(*self._keys(records))] if bound > 0 else []

    def portable_signer(self, bound: float) -> Signer | None:
        def by_content(records: Ids) -> Ragged:
            filled = reduce(np.minimum, (values.codes.take(records) for values in self._fields)) >= 0
            return Ragged.of_some(contents(self._fields).take(records), filled)

        return by_content if bound > 0 else None

    def _keys(self, records: Ids | None) -> tuple[Hashes, Mask]:
        codes = [values.codes if records is None else values.codes.take(records) for values in self._fields]
        return combine(*codes), reduce(np.minimum, codes) >= 0


@builtin(
    "rarity",
    "bits of rarity of a value that agrees, or else 0",
    phrase="rarity of a shared {}",
    plain=Plain(
        "is {same} and {} rows have it",
        {0: "is {different}"},
        unit="1 in",
        from_zero="is {different} or {} rows have it",
        above_zero="is {same}",
    ),
    total=True,
    needs_equal=True,
    form=Form.IDENTITY,
    cost=8,
    arity="several",
)
class Rarity(Same):
    @cached_property
    def _bits(self) -> Scores:
        first = self._fields[0]
        if len(self._fields) == 1:
            return first.per_record(first.bits)
        if tally := frozen_tally(_count_together, [each.frozen for each in self._fields]):
            return rarity_in_bits(tally.counts_of(contents(self._fields)), first.rows)
        numbers, _ = number(self._keys(None)[0])
        return rarity_in_bits(np.bincount(numbers, first.weights), first.rows)[numbers]

    def score(self, left: Ids, right: Ids) -> Scores:
        return super().score(left, right) * self._bits[left]

    def signers(self, bound: float) -> list[Signer]:
        def rare_keys(records: Ids) -> Ragged:
            keys, filled = self._keys(records)
            return Ragged.of_some(keys, filled & (self._bits[records] >= bound - SLACK))

        return [rare_keys] if bound > 0 else []


def _count_together(*fields: Values) -> tuple[Hashes, Scores]:
    return contents(fields), fields[0].weights.astype(np.float64)


@builtin(
    "shared_by",
    "how many different rows hold these values, if all agree",
    phrase="rows that share their {}",
    plain=Plain("is {same} and held by {}", unit="distinct row", blank="different or blank"),
    missing_by_pair=True,
    needs_equal=True,
    form=Form.IDENTITY,
    cost=8,
    arity="several",
    distance=True,
)
class SharedBy(Same):
    @cached_property
    def holders(self) -> Ids:
        """For each record; 0 if one of the fields is blank."""
        keys, filled = self._keys(None)
        if tally := frozen_tally(_count_records, [each.frozen for each in self._fields]):
            return ids(np.maximum(tally.counts_of(contents(self._fields)), 1) * filled)
        numbers = self._fields[0].codes + 1 if len(self._fields) == 1 else number(keys)[0]
        return spill(ids(np.bincount(numbers)).take(numbers) * filled)

    def score(self, left: Ids, right: Ids) -> Scores:
        return np.where(super().score(left, right) == 1, self.holders.take(left), np.nan)

    def signers(self, bound: float) -> list[Signer]:
        least = 1 if self._fields[0].frozen else 2

        def uncommon_keys(records: Ids) -> Ragged:
            holders = self.holders.take(records)
            kept = (holders >= least) & (holders <= bound)
            return Ragged(offsets_of(kept), self._keys(records.compress(kept))[0])

        return [uncommon_keys]


def _count_records(*fields: Values) -> tuple[Hashes, Scores]:
    return contents(fields), np.broadcast_to(1.0, len(fields[0].codes))


@builtin(
    "present",
    "none of these is blank on either side",
    phrase="{} filled in both",
    plain=Plain(levels={1: "is filled in both", 0: "has a blank"}),
    cost=5,
    arity="several",
    yes_no=True,
)
class Present(Scorer):
    def __init__(self, *fields: Values) -> None:
        self._filled = np.logical_and.reduce([values.codes >= 0 for values in fields])

    def score(self, left: Ids, right: Ids) -> Scores:
        return np.asarray(self._filled[left] & self._filled[right], np.float64)

    def signers(self, bound: float) -> list[Signer]:
        return [lambda records: Ragged.of_some(np.zeros(len(records), np.uint64), self._filled[records])] * (bound > 0)


@builtin(
    "missing",
    "one of these is blank on either side",
    phrase="{} blank in either",
    plain=Plain(levels={1: "has a blank", 0: "is filled in both"}),
    cost=5,
    arity="several",
    yes_no=True,
)
class Missing(Scorer):
    def __init__(self, *fields: Values) -> None:
        self._present = Present(*fields)

    def score(self, left: Ids, right: Ids) -> Scores:
        return 1 - self._present.score(left, right)


class _Tally(Scorer):
    """Adds up a gain for each column that agrees, and a loss for each that conflicts."""

    def __init__(self, fields: tuple[Values, ...], gains: list[Scores], losses: list[Scores]) -> None:
        # One table for all columns, and a record's codes side by side: a pair then reads two cache lines.
        self._fields, self._starts = fields, np.cumsum([0, *map(len, gains)])
        self._codes = np.empty((len(fields[0].codes), len(fields)), np.int32)
        for block in (slice(start, start + 8192) for start in range(0, len(self._codes), 8192)):  # within the cache
            for column, values in enumerate(fields):
                self._codes[block, column] = values.codes[block]
        self._codes = spill(self._codes)
        self._gains, self._losses = (spill(np.concatenate(each, dtype=np.float32)) for each in (gains, losses))

    def score(self, left: Ids, right: Ids) -> Scores:
        scores = np.empty(len(left))
        _tally(self._codes, self._starts, self._gains, self._losses, left, right, scores)
        for start, values in zip(self._starts, self._fields, strict=False):
            if values.details:
                pairs = values.told_apart(left, right)
                places = start + values.codes[left[pairs]]
                scores[pairs] += self._losses[places].astype(np.float64) - self._gains[places]
        return scores


def _constant(fields: tuple[Values, ...], amount: float) -> list[Scores]:
    return [np.broadcast_to(amount, len(values.texts)) for values in fields]


_TALLY = {"cost": 30, "arity": "columns", "whole_record": True, "form": Form.IDENTITY}


@builtin(
    "evidence",
    "bits of rarity of the columns that agree, less half that of those that conflict",
    phrase="weight of evidence in {}",
    plain=Plain("agrees, net of conflicts, against odds of {}", unit="odds", note=ODDS_NOTE),
    signed=True,
    **_TALLY,
)
def evidence(*fields: Values) -> Scorer:
    bits = [values.bits for values in fields]
    return _Tally(fields, bits, [-CONFLICT_SHARE * each for each in bits])


@builtin(
    "shared_rarity",
    "bits of rarity of the columns that agree",
    phrase="rarity of what agrees in {}",
    plain=Plain("agrees against odds of {}", {0: "agrees in no column"}, unit="odds", note=ODDS_NOTE),
    **_TALLY,
)
def shared_rarity(*fields: Values) -> Scorer:
    return _Tally(fields, [values.bits for values in fields], _constant(fields, 0))


@builtin(
    "agreements",
    "how many columns agree",
    phrase="columns that agree in {}",
    plain=Plain("agrees in {}", {0: "agrees in no column"}, unit="column"),
    **_TALLY,
)
def agreements(*fields: Values) -> Scorer:
    return _Tally(fields, _constant(fields, 1), _constant(fields, 0))


@builtin(
    "conflicts",
    "how many columns are filled on both sides and differ",
    phrase="columns that conflict in {}",
    plain=Plain("differs in {}", {0: "differs in no column"}, unit="column"),
    distance=True,
    **_TALLY,
)
def conflicts(*fields: Values) -> Scorer:
    return _Tally(fields, _constant(fields, 0), _constant(fields, 1))


@kernel
def _keep_equal(codes: Ids, left: Ids, right: Ids, scores: Scores) -> None:
    for pair in range(len(left)):
        a, b = codes[np.uint32(left[pair])], codes[np.uint32(right[pair])]
        scores[pair] *= np.nan if a < 0 or b < 0 else a == b


@kernel
def _tally(codes: Array, starts: Array, gains: Array, losses: Array, left: Ids, right: Ids, scores: Scores) -> None:
    """A conflict costs the lesser loss of its two values: the rarer one may be a typo."""
    for pair in range(len(left)):
        total, compared = 0.0, False
        for column in range(codes.shape[1]):
            a, b = codes[left[pair], column], codes[right[pair], column]
            if a >= 0 and b >= 0:
                compared = True
                start = starts[column]
                total += gains[start + a] if a == b else max(losses[start + a], losses[start + b])
        scores[pair] = total if compared else np.nan
