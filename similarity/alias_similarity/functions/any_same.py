"""Whether two rows share a value, among several columns or several values in a cell."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alias_similarity.fields import ALL, Across, Column, Field
from alias_similarity.kind import Kind
from alias_similarity.records.records import Records
from alias_similarity.records.values import Values, contents
from alias_similarity.records.wrappers import Crosswise
from alias_similarity.runtime.arrays import Array, Hashes, Ids, Ragged, Scores
from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.texts import Texts
from alias_similarity.similarity import Plain, Scorer, Signer, builtin
from alias_similarity.text.forms import Form

_SCOPE_SHIFT = np.uint64(56)  # as in `Values.as_detail`


@dataclass(frozen=True)
class _Held:
    """Values, each with the record that holds it. A row of `table` has a value's hash and then its details."""

    owners: Array
    table: Hashes


@builtin(
    "any_same",
    "the two rows share a value, in any of these columns",
    phrase="a value shared in {}",
    plain=Plain(levels={1: "has a value in common", 0: "has no value in common"}),
    cost=20,
    arity="records",
    yes_no=True,
    gives_way=True,
)
def any_same(records: Records, fields: Sequence[Field], option: None = None) -> Scorer:
    count = len(records)
    if isinstance(fields[0], Across):
        first, second = (_held(records, part) for part in fields[0].parts)
        return Crosswise(_AnySame([first, _Held(second.owners + count, second.table)], 2 * count), count, False)
    spread = [part for field in fields for part in (map(Column, records.schema.kinds) if field == ALL else [field])]
    return _AnySame([_held(records, field) for field in spread], count)


class _AnySame(Scorer):
    portable = 0

    def __init__(self, parts: Sequence[_Held], records: int) -> None:
        width = max(part.table.shape[1] for part in parts)
        table = np.concatenate([np.pad(part.table, ((0, 0), (0, width - part.table.shape[1]))) for part in parts])
        self._values = Ragged.of_owners(np.concatenate([part.owners for part in parts]), table, records).spilled()

    def score(self, left: Ids, right: Ids) -> Scores:
        scores = np.empty(len(left))
        _compare(self._values.offsets, self._values.items, left, right, scores)
        return scores

    def signers(self, bound: float) -> list[Signer]:
        return [self._different_values] if bound > 0 else []

    def _different_values(self, records: Ids) -> Ragged:
        own = Ragged(self._values.offsets, self._values.items[:, 0]).take(records)
        is_first = np.ones(len(own.items), np.bool_)
        _mark_repeats(own.offsets, own.items, is_first)
        return own.keep(is_first)


def _held(records: Records, field: Field) -> _Held:
    if isinstance(field, Column) and (kind := records.kinds[field.name]).split:
        return _in_cells(records, field.name, kind)
    values = records.values(field, Form.IDENTITY)
    return _Held(owners := np.flatnonzero(values.codes >= 0), _table(values)[owners])


def _in_cells(records: Records, name: str, kind: Kind) -> _Held:
    assert kind.split
    cells = records.values(Column(name), Form.WRITTEN)
    texts, places = kind.split(cells.texts)
    each, ones = np.arange(len(texts), dtype=np.int32), np.ones(len(texts), np.int32)
    blanks = kind.normalise(Texts.of(["", *records.schema.treat_as_missing.get(name, ())]))
    values = Values.of(kind.normalise(texts), each, ones, np.unique(blanks.hashes()))
    details = tuple(Values.of(extract(texts), each, ones).as_detail() for extract in kind.details)
    own = places.take(cells.codes)
    own = own.keep(values.codes[own.items] >= 0)
    return _Held(own.owners(), _table(Values(values.texts, values.codes, ones, details=details))[own.items])


def _table(values: Values) -> Hashes:
    return np.column_stack([contents([values]), *values.details])


@kernel
def _compare(offsets: Array, table: Hashes, left: Ids, right: Ids, scores: Scores) -> None:
    for pair in range(len(left)):
        a, b = left[pair], right[pair]
        found = False
        for one in range(offsets[a], offsets[a + 1]):
            for other in range(offsets[b], offsets[b + 1]):
                if table[one, 0] == table[other, 0]:
                    agrees = True
                    for detail in range(1, table.shape[1]):
                        x, y = table[one, detail], table[other, detail]
                        agrees &= x == y or x == 0 or y == 0 or (x ^ y) >> _SCOPE_SHIFT != 0
                    found |= agrees
        scores[pair] = np.nan if offsets[a] == offsets[a + 1] or offsets[b] == offsets[b + 1] else found


@kernel
def _mark_repeats(offsets: Array, hashes: Hashes, is_first: Array) -> None:
    for row in range(len(offsets) - 1):
        for place in range(offsets[row], offsets[row + 1]):
            for earlier in range(offsets[row], place):
                is_first[place] &= hashes[earlier] != hashes[place]
