"""Product names, book titles and other text in which quantities and ordinals tell one thing from another."""

import zlib

import numpy as np

from alias_similarity.fields import Column, Field, part
from alias_similarity.kind import ColumnSample, Kind
from alias_similarity.kinds.long_text import LONG_TEXT
from alias_similarity.kinds.short_text import SHORT_TEXT
from alias_similarity.records.values import Values
from alias_similarity.runtime.arrays import Array, Hashes, Ids, Ragged, Scores, offsets_of
from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.texts import Texts
from alias_similarity.similarity import Call, Plain, Scorer, builtin, call
from alias_similarity.text.forms import Form
from alias_similarity.text.quantities import SEQUEL, Quantity, as_title, read

_SHARE, _SHARE_IF_NAMED = 0.1, 0.05  # of a column's values
_TITLES = "titles?|products?|items?|books?|films?|movies?|games?|albums?|titel|titre|titulo|produkt|produit|produk"
_OTHERS = "address|addr|street|road|city|company|firm|employer|organi[sz]ation|author|artist|surname|job"
_AMOUNT_BITS = np.uint64(32)  # the bits above them are for the dimension


def _holds_titles(sample: ColumnSample) -> bool:
    if sample.mean_words < 1.5 or sample.is_named(_OTHERS):
        return False
    # Elsewhere a last number may be a king's, a fund's or a house's.
    is_named = sample.is_named(_TITLES)
    return share_with_quantities(sample, sequels=is_named) >= (_SHARE_IF_NAMED if is_named else _SHARE)


def share_with_quantities(sample: ColumnSample, sequels: bool = False) -> float:
    """Of the values, those with a clear quantity or ordinal. With `sequels`, a number at the end counts."""
    phrases, readings = read(Texts.of(sample.texts))
    counts = [
        each.is_sure or (sequels and any(own.dimension == SEQUEL for own in each.quantities)) for each in readings
    ]
    return len(np.unique(phrases.spans.owners()[np.array(counts, np.bool_)[phrases.numbers]])) / len(sample.texts)


def _stated(written: Texts) -> tuple[Ragged, list[Quantity]]:
    """For each text, the places of its quantities in a sorted list."""
    phrases, readings = read(written)
    known = sorted({quantity for reading in readings for quantity in reading.quantities})
    places = {quantity: place for place, quantity in enumerate(known)}
    items = np.array([places[quantity] for reading in readings for quantity in reading.quantities], np.uint64)
    sizes = np.array([len(reading.quantities) for reading in readings], np.int64)
    return phrases.gathered(Ragged(offsets_of(sizes), items)), known


def _as_sets(rows: Ragged) -> Ragged:
    """Each row sorted, and without repeats."""
    offsets, items = np.zeros_like(rows.offsets), np.empty_like(rows.items)
    _sort_distinct(rows.offsets, rows.items, offsets, items)
    return Ragged(offsets, items[: offsets[-1]])


def _listed(written: Texts) -> Texts:
    """A title without any has "none" and not a blank, so that it differs from a title with some.

    >>> _listed(Texts.of(["Vol. II, 2nd ed.", "1 kg (1000 g)", "Optics"])).strings()
    ['edition 2 volume 2', '1kg', 'none']
    """
    stated, known = _stated(written)
    sets = _as_sets(stated)
    each = Texts.of(f"{quantity.spelling} " for quantity in known).take(sets.items)
    return Texts(each.offsets[sets.offsets], each.items).substitute(" $", "").substitute("^$", "none")


quantities = part("quantities", "quantities in {}", _listed)


def _hashed(written: Values) -> Ragged:
    """For each record, a number for each of its quantities. Those of one dimension sort together."""
    stated, known = _stated(written.texts)
    hashes = np.array([_hash(each.dimension, each.spelling) for each in known], np.uint64)
    doubts = np.array([_hash(each.may_be, "") for each in known], np.uint64)
    rows = Ragged(stated.offsets, hashes[stated.items])
    if doubts.any():
        own = doubts[stated.items]
        rows = Ragged.side_by_side([rows, Ragged(stated.offsets, own).keep(own > 0)])
    return rows.take(written.codes)


def _hash(dimension: str, amount: str) -> int:
    """With no amount the low bits are 0, which stands for an amount in doubt."""
    return zlib.crc32(dimension.encode()) << int(_AMOUNT_BITS) | zlib.crc32(amount.encode())


@builtin(
    "same_quantities",
    "the sizes, counts, volumes and editions that both sides state agree",
    phrase="same quantities in {}",
    plain=Plain(
        levels={1: "agrees in quantities", 0: "conflicts in quantities"},
        blank="not stated",
        note="Quantities are sizes, counts, volumes and editions.",
    ),
    cost=20,
    arity="columns",
    form=Form.WRITTEN,
    yes_no=True,
    missing_by_pair=True,
    gives_way=True,
)
class SameQuantities(Scorer):
    """The quantities of several columns are pooled. In each dimension, one side must have all that the other has."""

    def __init__(self, *fields: Values) -> None:
        stated = [values.prepared(_hashed) for values in fields]
        self._sets = _as_sets(Ragged.side_by_side(stated) if len(stated) > 1 else stated[0]).spilled()

    def score(self, left: Ids, right: Ids) -> Scores:
        scores = np.empty(len(left))
        _agree(self._sets.offsets, self._sets.items, left, right, scores)
        return scores


@kernel
def _sort_distinct(offsets: Array, items: Hashes, new_offsets: Array, new_items: Hashes) -> None:
    size = 0
    for row in range(len(offsets) - 1):
        start = size
        for position in range(offsets[row], offsets[row + 1]):
            item, place = items[position], size
            while place > start and new_items[place - 1] > item:
                place -= 1
            if place == start or new_items[place - 1] != item:
                for later in range(size, place, -1):
                    new_items[later] = new_items[later - 1]
                new_items[place] = item
                size += 1
        new_offsets[row + 1] = size


@kernel
def _agree(offsets: Array, items: Hashes, left: Ids, right: Ids, scores: Scores) -> None:
    for pair in range(len(left)):
        a, a_stop = offsets[left[pair]], offsets[left[pair] + 1]
        b, b_stop = offsets[right[pair]], offsets[right[pair] + 1]
        score = np.nan
        while a < a_stop and b < b_stop and score != 0:
            dimension, only_a, only_b, both = min(items[a], items[b]) >> _AMOUNT_BITS, False, False, False
            # A side with an amount in doubt may have whatever the other has.
            a_in_doubt, b_in_doubt = items[a] == dimension << _AMOUNT_BITS, items[b] == dimension << _AMOUNT_BITS
            a, b = a + int(a_in_doubt), b + int(b_in_doubt)
            while True:
                has_a = a < a_stop and items[a] >> _AMOUNT_BITS == dimension
                has_b = b < b_stop and items[b] >> _AMOUNT_BITS == dimension
                if has_a and has_b and items[a] == items[b]:
                    a, b, both = a + 1, b + 1, True
                elif has_a and (not has_b or items[a] < items[b]):
                    a, only_a = a + 1, True
                elif has_b:
                    b, only_b = b + 1, True
                else:
                    break
            conflicts = only_a and only_b and not (a_in_doubt or b_in_doubt)
            score = 0.0 if conflicts else 1.0 if both else score
        scores[pair] = score


def _by_quantities(column: Field) -> list[Call]:
    return [call("same_quantities", column), call("same", quantities(column))]


class _Title(Kind):
    def calls(self, column: Column, sample: list[str]) -> list[Call]:
        """Long titles are not abbreviations of each other, and it takes long to find that out."""
        is_long = bool(sample) and LONG_TEXT.recognises(ColumnSample(column.name, sample, len(sample), len(sample)))
        calls = super().calls(column, sample)
        return [each for each in calls if not (is_long and each.similarity.name in _ONLY_IF_SHORT)]


_ONLY_IF_SHORT = tuple(name for name in SHORT_TEXT.functions if name not in LONG_TEXT.functions)

TITLE = _Title(
    "title",
    "a product's name or a title, with sizes, volumes or editions",
    recognises=_holds_titles,
    form=as_title,
    functions=(*LONG_TEXT.functions, *_ONLY_IF_SHORT),
    comparisons=_by_quantities,
    shortenings=(("prefix", 12), ("prefix", 5), ("suffix", 8)),
    is_text=True,
)
