"""Text as it is compared: one case, one width, no accents, single spaces, and only punctuation that changes a value."""

import unicodedata

import numpy as np

from alias_similarity.runtime.arrays import Array
from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.texts import SPACE, Texts

_DROP = 0
_APOSTROPHES = "'`\u2018\u2019\u02bc"
# Arabic's short vowels and stretching stroke, and Hebrew's vowel points, which most writers leave out.
_OPTIONAL_MARKS = {*map(chr, [0x640, *range(0x64B, 0x653), *range(0x5B0, 0x5BE), 0x5C1, 0x5C2])}
# Latin letters whose stroke or ligature Unicode does not decompose.
_PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "\u0131": "i", "æ": "ae", "œ": "oe", "þ": "th"}


_ADDRESS_MARKS = b"@._-/"
_AT, _POINT, _COMMA, _HYPHEN, _SLASH, _COLON, _OPENING, _CLOSING, _W = b"@.,-/:()w"
_LONG_NUMBER = 7  # digits: phones and ids, whose groups are only for the eye
_SHORT_NUMBER = 4  # digits: a range, or a house with its flat
_NO_MARKS, _DECIMALS, _CODE_MARKS = range(3)  # the punctuation that stays although the rest goes


class _Folding(dict[int, str]):
    """What each character beyond ASCII becomes, worked out when it is first met. A kernel folds the rest."""

    def __init__(self, punctuation: str | None, space: str, kept: int = _NO_MARKS) -> None:
        """What punctuation and white space become. None keeps punctuation."""
        self._punctuation, self._space, self._kept = punctuation, space, kept
        self.update({code_point: chr(code_point) for code_point in range(128)})
        # One table for most values, and one for emails and web addresses.
        self._tables = np.tile(np.arange(256, dtype=np.uint8), (2, 1))
        self._tables[:, :128] = [ord(self._folded(chr(byte)) or chr(_DROP)) for byte in range(128)]
        self._tables[1, list(_ADDRESS_MARKS)] = list(_ADDRESS_MARKS)

    def __missing__(self, code_point: int) -> str:
        character = chr(code_point)
        is_dash = unicodedata.category(character) == "Pd" or character == "\u2212"
        self[code_point] = "-" if is_dash and self._punctuation is not None else self._folded(character)
        return self[code_point]

    def _folded(self, character: str) -> str:
        category = unicodedata.category(character)
        if self._punctuation is not None and (character in _APOSTROPHES or category[0] == "P"):
            return "" if character in _APOSTROPHES else self._punctuation
        if category == "Cf" or character in _OPTIONAL_MARKS:
            return ""
        if category[0] == "Z" or category == "Cc":
            return self._space
        if category == "Nd":
            return str(unicodedata.decimal(character))
        # Only this block holds accents. The marks of Indic and other scripts are vowels, and stay.
        parts = unicodedata.normalize("NFD", character.casefold())
        plain = "".join(_PLAIN_LETTERS.get(part, part) for part in parts if not "\u0300" <= part <= "\u036f")
        return unicodedata.normalize("NFC", plain)

    def _beyond_ascii(self, text: str) -> str:
        return unicodedata.normalize("NFKC", text).translate(self)

    def apply(self, texts: Texts) -> Texts:
        if texts.items.max(initial=0) >= 128:
            texts = texts.change(texts.lengths() != texts.sizes(), lambda some: some.map(self._beyond_ascii))
        offsets, items = np.zeros_like(texts.offsets), np.empty_like(texts.items)
        _fold_bytes(texts.offsets, texts.items, self._tables, self._kept, offsets, items)
        return Texts(offsets, items[: offsets[-1]])


_PUNCTUATED = _Folding(punctuation=None, space=" ")
_PARTS = _Folding(punctuation=" ", space=" ")
_WORDS = _Folding(punctuation=" ", space=" ", kept=_DECIMALS)
_UNPUNCTUATED = _Folding(punctuation="", space=" ", kept=_DECIMALS)
_BARE = _Folding(punctuation="", space="")
_CODE = _Folding(punctuation="", space="", kept=_CODE_MARKS)


def as_punctuated(texts: Texts) -> Texts:
    """Punctuation stays."""
    return _PUNCTUATED.apply(texts)


def as_parts(texts: Texts) -> Texts:
    """All punctuation separates, as it does in a date."""
    return _PARTS.apply(texts)


def as_words(texts: Texts) -> Texts:
    """Punctuation separates words, except for a decimal mark or an opening minus sign.

    >>> as_words(Texts.of(["  Zoë O'Neil-Smith, Jr. ", "Rice, 1,5 kg."])).strings()
    ['zoe oneil smith jr', 'rice 1.5 kg']
    """
    return _WORDS.apply(texts)


def as_unpunctuated(texts: Texts) -> Texts:
    """Only spaces separate words, so `HDR-SR12` stays one."""
    return _UNPUNCTUATED.apply(texts)


def as_bare(texts: Texts) -> Texts:
    """With no punctuation or spaces at all."""
    return _BARE.apply(texts)


def as_code(texts: Texts) -> Texts:
    """Punctuation and spaces go, except inside an email, a web address or a short number.

    >>> as_code(Texts.of(["(555) 010.2000", "Ann.Lee@example.com;", "1.5 kg", "AB-1/2"])).strings()
    ['5550102000', 'ann.lee@example.com', '1.5kg', 'ab1-2']
    """
    return _CODE.apply(texts)


@kernel
def _fold_bytes(offsets: Array, items: Array, tables: Array, kept: int, new_offsets: Array, new_items: Array) -> None:
    size = 0
    for row in range(len(offsets) - 1):
        first, stop, start, after_space = offsets[row], offsets[row + 1], size, 1
        address = kept == _CODE_MARKS and _is_address(items, first, stop)
        while address and first < stop and tables[0, items[first]] == _DROP:
            first += 1
        while address and first < stop and tables[0, items[stop - 1]] == _DROP:
            stop -= 1
        table, position = np.uint8(address), first
        while position < stop:
            written = items[np.uint64(position)]
            byte = tables[table, written]
            if _COMMA <= written <= _COLON and byte <= SPACE and kept:
                byte = _mark_in_number(items, first, position, stop, kept == _CODE_MARKS) or byte
                zeros = _needless_zeros(items, first, position, stop) if byte == _POINT else 0
                if zeros:
                    byte, position = np.uint8(_DROP), position + zeros
            position += 1
            # Arithmetic in place of branches, which would be mispredicted at every space.
            space, dropped = int(byte == SPACE), int(byte == _DROP)
            new_items[np.uint64(size)] = byte
            size += 1 - (dropped | space & after_space)
            after_space = space | dropped & after_space
        size -= after_space & int(size > start)
        new_offsets[row + 1] = size


@kernel
def _is_address(items: Array, start: int, stop: int) -> bool:
    """Whether a value holds `@` or `://`, or begins with `www.`."""
    if stop - start > 4 and items[start + 3] == _POINT and items[start] | 32 == items[start + 2] | 32 == _W:
        return True
    for position in range(start + 1, stop - 1):
        byte = items[np.uint64(position)]
        if byte == _AT or (byte == _SLASH and items[position - 1] == _COLON):
            return True
    return False


@kernel
def _mark_in_number(items: Array, start: int, position: int, stop: int, in_code: bool) -> np.uint8:
    """What a punctuation mark becomes if the number around it would be another without it, or else 0."""
    mark, tail = items[position], 0
    while position + tail + 1 < stop and 48 <= items[position + tail + 1] <= 57:
        tail += 1
    if not tail:
        return np.uint8(0)
    if position == start or not 48 <= items[position - 1] <= 57:  # as in -5 and .5
        opens = position == start or (mark == _POINT and items[position - 1] == SPACE)
        return np.uint8(mark if opens and mark in (_POINT, _HYPHEN) and tail < _SHORT_NUMBER else 0)
    if mark not in (_POINT, _COMMA) and (not in_code or (mark == _HYPHEN and tail >= _SHORT_NUMBER)):
        return np.uint8(0)  # as below, but without counting: most phone numbers end here
    first = position
    while first > start and _is_in_number(items[first - 1]):
        first -= 1
    digits = marks = alike = 0
    while first < stop and _is_in_number(items[first]):
        byte = items[first]
        digits += 48 <= byte <= 57
        marks += not 48 <= byte <= 57
        alike += byte == mark
        first += 1
    if mark in (_POINT, _COMMA):
        if _is_only_mark(items, start, position, stop) and (tail < 3 or (mark == _POINT and digits < _LONG_NUMBER)):
            return np.uint8(_POINT)
        is_network_address = alike == marks == 3 and tail <= 3
        if in_code and mark == _POINT and (digits < _LONG_NUMBER or is_network_address):
            return np.uint8(_POINT)
        if tail == 3:  # thousands
            return np.uint8(0)
    return np.uint8(_HYPHEN if in_code and digits < (_SHORT_NUMBER + 1 if mark == _HYPHEN else _LONG_NUMBER) else 0)


@kernel
def _needless_zeros(items: Array, start: int, position: int, stop: int) -> int:
    """The digits after this decimal mark if all are 0, as when an export has written 1996 as 1996.0."""
    end = position + 1
    while end < stop and items[end] == 48:
        end += 1
    is_whole = position > start and 48 <= items[position - 1] <= 57 and not (end < stop and 48 <= items[end] <= 57)
    return end - position - 1 if is_whole and end - position <= 3 and _is_only_mark(items, start, position, stop) else 0


@kernel
def _is_in_number(byte: int) -> bool:
    return _COMMA <= byte <= _COLON or byte in (SPACE, _OPENING, _CLOSING)


@kernel
def _is_only_mark(items: Array, start: int, position: int, stop: int) -> bool:
    """Whether no second mark of the same kind stands in the number, as one does in 1.2.3."""
    for step in (-1, 1):
        other = position + step
        while start <= other < stop and 48 <= items[other] <= 57:
            other += step
        if start <= other + step < stop and items[other] == items[position] and 48 <= items[other + step] <= 57:
            return False
    return True
