"""The numbers under barcodes: GTINs (EANs and UPCs) and ISBNs. Each is compared as a GTIN with no leading zeros.

Ten digits may pass both as an ISBN-10 and as a UPC that has lost its zeros, so books and goods are two kinds.
"""

import re
from functools import partial

import numpy as np

from alias_similarity.kind import NUMBER_LEVELS, ColumnSample, Kind, Topic
from alias_similarity.kinds.doi import are_dois
from alias_similarity.records.values import Values
from alias_similarity.runtime.arrays import Array, Ids, Mask, Scores
from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.texts import SPACE, Texts
from alias_similarity.similarity import REGISTRY, Plain, Scorer, Signer, builtin
from alias_similarity.text.cells import CellReader, QuickRead, read_by

_ZERO, _X, _HYPHEN, _POINT = b"0x-."
_FEWEST_DIGITS, _MOST_DIGITS, _ISBN_10 = 7, 14, 10
_LABEL = re.compile(r"(?:urn:)?(?:e-?)?(?:isbn|ean|upc|gtin)(?:[ -]?(?:8|1[0234]|a)\b)?[ :]*|\([^()\d]*\)|[=\"']")
_NUMBER = r"\d[\d -]{5,}[\dx](?:\.0)?"
_NAMES = r"isbn|ean|upc|gtin|barcode"


def _usual(texts: Texts, of_books: bool) -> QuickRead:
    return read_by(_read, texts, of_books, extra=6)


def _find(cell: str) -> list[str]:
    pieces = [piece.strip() for piece in re.split(r"[,;|]", _LABEL.sub("", cell)) if re.search(r"\d", piece)]
    pieces = [each for piece in pieces for each in (piece.split() if _is_several(piece) else [piece])]
    return pieces if any(re.fullmatch(_NUMBER, piece) for piece in pieces) else [cell]


def _is_several(piece: str) -> bool:
    return all(len(word) > _FEWEST_DIGITS for word in piece.split())


def _holds_numbers(sample: ColumnSample, of_books: bool) -> bool:
    """One number in ten passes a check by chance, so a few short ones are not enough."""
    if sample.with_digits < 0.7:
        return False
    values = _reader(of_books).split(Texts.of(sample.texts))[0]
    forms = [form for form in _usual(values, of_books)[0].strings() if form]
    if of_books:
        forms = [form for form in forms if len(form) == 13 and form.startswith(("978", "979"))]
    if sample.is_named(_NAMES):
        return len(forms) >= max(len(values) / 2, 1)
    return len(forms) >= 0.7 * len(values) and (len(forms) >= 5 or any(len(form) >= 12 for form in forms))


def _reader(of_books: bool) -> CellReader:
    return CellReader(partial(_usual, of_books=of_books), _find)


@builtin(
    "checked_edit",
    "as edit, but 0 for two different valid ISBNs, GTINs or DOIs",
    phrase="likeness of {}, unless both are valid",
    plain=Plain(
        "is spelt {} alike",
        {1: "is {same}", 0: "is another valid one or wholly different"},
        note="Two different valid identifiers are 0% alike.",
    ),
    cost=REGISTRY["edit"].cost,
    ratio=True,
    total=True,
    gives_way=True,
)
class CheckedEdit(Scorer):
    """Neighbouring identifiers belong to different things, so only an invalid one can be a typo."""

    def __init__(self, values: Values) -> None:
        self._edit, self._codes = REGISTRY["edit"].prepare(values), values.codes
        texts = values.texts
        valid = are_dois(texts) | ~_usual(texts, of_books=False)[1]
        several = np.flatnonzero(texts.holding(b" "))
        valid[several] |= ~_usual(texts.take(several).map(lambda text: text.partition(" ")[0]), of_books=False)[1]
        self._valid = values.per_record(valid, blank=False)

    def score(self, left: Ids, right: Ids) -> Scores:
        scores = self._edit.score(left, right)
        scores[self._valid[left] & self._valid[right] & (self._codes[left] != self._codes[right])] = 0
        return scores

    def signers(self, bound: float) -> list[Signer]:
        return self._edit.signers(bound)

    def portable_signer(self, bound: float) -> Signer | None:
        return self._edit.portable_signer(bound)


def _kind(name: str, wording: str, of_books: bool) -> Kind:
    return Kind(
        name,
        wording,
        recognises=partial(_holds_numbers, of_books=of_books),
        form=_reader(of_books).normalise,
        functions=("checked_edit",),
        levels=NUMBER_LEVELS,
        split=_reader(of_books).split,
        shortenings=(("prefix", 8), ("suffix", 5)),
        topic=Topic.IDENTIFIER,
        is_code=True,
    )


ISBN = _kind("isbn", "a book's ISBN, or several", of_books=True)
GTIN = _kind("gtin", "a barcode's number, such as an EAN or a UPC, or several", of_books=False)


@kernel
def _read(offsets: Array, items: Array, of_books: bool, new_offsets: Array, new_items: Array, unusual: Mask) -> None:
    size, digits = 0, np.zeros(_MOST_DIGITS + 1, np.int64)
    for row in range(len(unusual)):
        start, stop, count = offsets[row], offsets[row + 1], 0
        if stop - start > 2 and items[stop - 2] == _POINT and items[stop - 1] == _ZERO:  # once a float
            stop -= 2
        for position in range(start, stop):
            byte = items[position]
            is_ten = byte | 32 == _X and position == stop - 1
            if count <= _MOST_DIGITS and (_ZERO <= byte <= _ZERO + 9 or is_ten):
                digits[count] = 10 if is_ten else byte - _ZERO
                count += 1
            elif byte not in (SPACE, _HYPHEN) or position == start:
                count = _MOST_DIGITS + 1
        first = 0
        while first < count and digits[first] == 0:
            first += 1
        is_number = _FEWEST_DIGITS <= count <= _MOST_DIGITS and count - first > 1
        is_gtin = is_number and _gtin_check(digits, count - 1) == digits[count - 1]
        # Only a column of books tells an ISBN-10 that has lost its zeros from any other short number.
        may_be_isbn = count <= _ISBN_10 if of_books else count == _ISBN_10 and not is_gtin
        if is_number and may_be_isbn and _is_isbn_10(digits, count):
            _make_isbn_13(digits, count)
            first, count = 0, 13
        elif not is_gtin:
            unusual[row], count = stop > start, 0
        for place in range(first, count):
            new_items[size] = _ZERO + digits[place]
            size += 1
        new_offsets[row + 1] = size


@kernel
def _gtin_check(digits: Array, count: int) -> int:
    """The check digit that follows so many digits."""
    total = 0
    for place in range(count):
        total += digits[place] * (3 if (count - place) % 2 else 1)
    return -total % 10


@kernel
def _is_isbn_10(digits: Array, count: int) -> bool:
    total = 0
    for place in range(count):
        total += digits[place] * (count - place)
    return total % 11 == 0


@kernel
def _make_isbn_13(digits: Array, count: int) -> None:
    for place in range(11, 2, -1):
        source = place - 13 + count
        digits[place] = digits[source] if source >= 0 else 0
    digits[0], digits[1], digits[2] = 9, 7, 8
    digits[12] = _gtin_check(digits, 12)
