"""A field's distinct values, and which of them each record holds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Self

import numpy as np

from alias_similarity.fields import Across, Field
from alias_similarity.records.frequencies import FieldInForm, Subject, Tally
from alias_similarity.runtime.arrays import Array, Hashes, Ids, Mask, Scores, ids
from alias_similarity.runtime.compiled import Once, kernel
from alias_similarity.runtime.hashing import HashIndex, combine, number
from alias_similarity.runtime.spill import spill
from alias_similarity.runtime.texts import Texts
from alias_similarity.text.forms import Form

MISSING = -1
_WITNESSES, _FEW = 200, 64
_SCOPE_BITS = np.uint64(8)


class Frequencies(ABC):
    """How often values occur in one list, which never changes. `Records` are the frequencies of their own list."""

    @property
    @abstractmethod
    def row_count(self) -> int: ...

    @abstractmethod
    def tally(self, subject: Subject) -> Tally: ...

    @abstractmethod
    def values(self, field: Field, form: Form | None = None, distinct: bool = True) -> Values: ...


Frozen = tuple[Frequencies, FieldInForm]


@dataclass(frozen=True, eq=False)
class Values:
    texts: Texts  # distinct, and none blank
    codes: Ids  # per record, a row of `texts` or MISSING
    weights: Ids  # per record, the rows that it stands for: the source of every frequency
    frozen: Frozen | None = None  # ... unless another list's are in force
    details: tuple[Hashes, ...] = ()  # per record, what can tell equal texts apart: see `as_detail`
    _cache: Once = field(default_factory=Once, repr=False)

    @classmethod
    def of(cls, texts: Texts, holders: Ids, weights: Ids, blanks: Hashes | None = None) -> Self:
        """Make texts distinct. `holders` gives each record's row of them, or MISSING.

        `blanks` are the distinct hashes of all that counts as blank, if that is more than the empty text.
        """
        blank_hashes = _blank() if blanks is None else blanks
        if len(texts) <= _FEW:  # as in a lookup, where the calls cost more than the work
            codes, firsts = np.empty(len(holders), np.int32), np.empty((2, len(texts)), np.int32)
            count = _number_few(texts.hashes(), blank_hashes, ids(holders), codes, firsts[0], firsts[1])
            return cls(texts if count == len(texts) else texts.take(firsts[0, :count]), spill(codes), weights)
        # The blanks are numbered first, so that every number below theirs means missing.
        numbers, firsts = number(np.concatenate([blank_hashes, texts.hashes()]))
        skipped = len(blank_hashes)
        codes = np.append(np.maximum(numbers[skipped:] - skipped, MISSING), np.int32(MISSING)).take(holders)
        distinct = texts if len(firsts) - skipped == len(texts) else texts.take(firsts[skipped:] - skipped)
        return cls(distinct.spilled(), spill(codes), weights)

    @classmethod
    def join(cls, parts: Sequence[Values]) -> Self:
        """One text per record that has any. Unlike other values, these may repeat."""
        texts = Texts.join([(part.texts, part.codes) for part in parts])
        filled = texts.sizes() > 0
        codes = np.where(filled, np.cumsum(filled, dtype=np.int32) - 1, np.int32(MISSING))
        texts = Texts(np.append(texts.offsets[:-1].compress(filled), texts.offsets[-1]), texts.items)
        return cls(texts.spilled(), spill(codes), parts[0].weights)

    def map(self, change: Callable[[Texts], Texts]) -> Values:
        return Values.of(change(self.texts), self.codes, self.weights)

    def without(self, blank: Mask) -> Values:
        """The same, with the given records made missing."""
        return Values(self.texts, spill(ids(np.where(blank, MISSING, self.codes))), self.weights)

    def followed_by(self, other: Values) -> Values:
        """Two fields over one set of distinct values, so that they can be compared with each other."""
        shifted = np.where(other.codes >= 0, other.codes + len(self.texts), MISSING)
        holders = ids(np.concatenate([self.codes, shifted]))
        return Values.of(self.texts.followed_by(other.texts), holders, np.concatenate([self.weights, other.weights]))

    def as_detail(self, scopes: Array | None = None) -> Hashes:
        """These values as a detail of others. Two records conflict if theirs differ and have one scope, a byte."""
        hashes = self.prepared(_content) >> _SCOPE_BITS
        return hashes if scopes is None else hashes | scopes.astype(np.uint64) << (np.uint64(64) - _SCOPE_BITS)

    def told_apart(self, left: Ids, right: Ids) -> Array:
        """The places of the pairs whose texts are equal and whose details conflict."""
        equal = np.flatnonzero((self.codes.take(left) == self.codes.take(right)) & (self.codes.take(left) >= 0))
        conflict = np.zeros(len(equal), np.bool_)
        for detail in self.details:
            a, b = detail.take(left[equal]), detail.take(right[equal])
            conflict |= (a != b) & (a != 0) & (b != 0) & ((a ^ b) >> (np.uint64(64) - _SCOPE_BITS) == 0)
        return equal[conflict]

    def prepared[T](self, prepare: Callable[..., T], *options: Any) -> T:
        """`prepare(self, *options)`, computed once and shared by every function that asks for it."""
        return self._cache.get((prepare, options), lambda: prepare(self, *options))

    def parsed[Parsed: (Texts, Scores)](self, parse: Callable[[Texts], Parsed], known: Values | None = None) -> Parsed:
        """`parse(self.texts)`, but taken where it can be from `known`, or else the list whose frequencies are in force.

        Parsing costs milliseconds however few the values, and may go by the whole column, as for a decimal mark.
        """
        known = known or (self.frozen[0].values(*self.frozen[1]) if self.frozen else None)
        if known is None:
            return self._cache.get(parse, lambda: parse(self.texts))
        places, done = known.prepared(_places).of(self.hashes), known.parsed(parse)
        if not len(unseen := np.flatnonzero(places < 0)):
            return done.take(places)
        witnesses = known.texts.take(np.arange(0, len(known.texts), len(known.texts) // _WITNESSES + 1))
        fresh, seen = parse(self.texts.take(unseen).followed_by(witnesses)), np.flatnonzero(places >= 0)
        order = np.empty(len(places), np.int64)
        order[seen], order[unseen] = np.arange(len(seen)), len(seen) + np.arange(len(unseen))
        if isinstance(done, Texts):
            return done.take(places[seen]).followed_by(fresh).take(order)
        return np.append(done.take(places[seen]), fresh).take(order)

    @property
    def hashes(self) -> Hashes:
        """Of each value."""
        return self._cache.get("hashes", lambda: spill(self.texts.hashes()))

    def per_record(self, per_value: Array, blank: float = np.nan) -> Array:
        return spill(np.concatenate([per_value, np.array([blank], per_value.dtype)]).take(self.codes))

    @property
    def counts(self) -> Array:
        """How many rows hold each value, in the list whose frequencies are in force."""
        tally = frozen_tally(_count_values, [self.frozen])
        return self._cache.get("counts", lambda: tally.counts_of(self.hashes) if tally else self.held)

    @property
    def held(self) -> Array:
        """How many rows of these records hold each value."""

        def count() -> Array:
            _count_rows(self.codes, self.weights, counts := np.zeros(len(self.texts)))
            return spill(counts)

        return self._cache.get("held", count)

    @property
    def bits(self) -> Scores:
        """Each value's rarity: one held by 1 row in 1,024 has 10 bits."""
        return self._cache.get("bits", lambda: rarity_in_bits(self.counts, self.rows))

    @property
    def rows(self) -> int:
        """In the list whose frequencies are in force. Two fields that follow each other count each row twice."""
        if self.frozen:
            return self.frozen[0].row_count * (2 if isinstance(self.frozen[1][0], Across) else 1)
        return self._cache.get("rows", lambda: int(self.weights.sum()))


def contents(fields: Sequence[Values]) -> Hashes:
    """For each record, a hash of these fields that is the same in any list."""
    return combine(*(values.prepared(_content) for values in fields))


def frozen_tally(
    counter: Callable[..., tuple[Hashes, Scores]], frozen: Sequence[Frozen | None], *options: int
) -> Tally | None:
    """What the counter finds for some fields in the list whose frequencies are in force, if that is another one."""
    known = list(filter(None, frozen))
    return known[0][0].tally(Subject(counter, tuple(source for _, source in known), options)) if known else None


def _count_values(values: Values) -> tuple[Hashes, Scores]:
    return values.hashes, values.counts


def _content(values: Values) -> Hashes:
    return values.per_record(values.hashes, blank=0)


def _places(values: Values) -> HashIndex:
    return HashIndex(values.hashes)


@cache
def _blank() -> Hashes:
    return Texts.of([""]).hashes()


def rarity_in_bits(counts: Array, rows: int) -> Scores:
    """In 1,024ths of a bit, so that sums are exact whatever their order."""
    return np.asarray(np.ceil(np.log2((rows + 1) / np.maximum(counts, 1)) * 1024) / 1024)


@kernel
def _number_few(hashes: Hashes, blanks: Hashes, holders: Ids, codes: Ids, firsts: Ids, numbers: Ids) -> int:
    count = 0
    for place in range(len(hashes)):
        own = 0
        while own < count and hashes[firsts[own]] != hashes[place]:
            own += 1
        for blank in blanks:
            own = MISSING if blank == hashes[place] else own
        numbers[place] = own
        if own == count:
            firsts[count] = place
            count += 1
    for record in range(len(holders)):
        codes[record] = numbers[holders[record]] if holders[record] >= 0 else MISSING
    return count


@kernel
def _count_rows(codes: Ids, weights: Ids, counts: Scores) -> None:
    for record in range(len(codes)):
        if codes[record] >= 0:
            counts[np.uint32(codes[record])] += weights[record]
