"""Text as it is compared: one case, one width, no accents, no punctuation, single spaces."""

import unicodedata

import numpy as np

from alias_similarity.arrays import Array
from alias_similarity.compiled import kernel
from alias_similarity.hashing import number
from alias_similarity.texts import SPACE, Texts

_DROP = 0
_APOSTROPHES = "'`\u2018\u2019\u02bc"
# Arabic's short vowels and stretching stroke, and Hebrew's vowel points, which most writers leave out.
_OPTIONAL_MARKS = {*map(chr, [0x640, *range(0x64B, 0x653), *range(0x5B0, 0x5BE), 0x5C1, 0x5C2])}
# Latin letters whose stroke or ligature Unicode does not decompose.
_PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "\u0131": "i", "æ": "ae", "œ": "oe", "þ": "th"}


class _Folding(dict[int, str]):
    """What each character becomes, worked out when it is first met."""

    def __init__(self, punctuation: str | None, space: str) -> None:
        """What punctuation and white space become. None keeps punctuation."""
        self._punctuation, self._space = punctuation, space
        self.of_bytes = np.arange(256, dtype=np.uint8)
        self.of_bytes[:128] = [ord(self[byte] or chr(_DROP)) for byte in range(128)]

    def __missing__(self, code_point: int) -> str:
        character = chr(code_point)
        category = unicodedata.category(character)
        if self._punctuation is not None and (character in _APOSTROPHES or category[0] == "P"):
            folded = "" if character in _APOSTROPHES else self._punctuation
        elif category == "Cf" or character in _OPTIONAL_MARKS:
            folded = ""
        elif category[0] == "Z" or category == "Cc":
            folded = self._space
        elif category == "Nd":
            folded = str(unicodedata.decimal(character))
        else:
            # Only this block holds accents. The marks of Indic and other scripts are vowels, and stay.
            parts = unicodedata.normalize("NFD", character.casefold())
            plain = "".join(_PLAIN_LETTERS.get(part, part) for part in parts if not "\u0300" <= part <= "\u036f")
            folded = unicodedata.normalize("NFC", plain)
        self[code_point] = folded
        return folded

    def apply(self, texts: Texts) -> Texts:
        if texts.items.max(initial=0) >= 128:
            rows = np.flatnonzero(texts.lengths() != texts.sizes())
            repeats, firsts = number(texts.hashes()[rows])
            folded = (
                unicodedata.normalize("NFKC", text).translate(self) for text in texts.take(rows[firsts]).strings()
            )
            texts = texts.replace(rows, Texts.of(folded).take(repeats))
        offsets, items = np.zeros_like(texts.offsets), np.empty_like(texts.items)
        _fold_bytes(texts.offsets, texts.items, self.of_bytes, offsets, items)
        return Texts(offsets, items[: offsets[-1]])


_PUNCTUATED = _Folding(punctuation=None, space=" ")
_WORDS = _Folding(punctuation=" ", space=" ")
_UNPUNCTUATED = _Folding(punctuation="", space=" ")
_CODE = _Folding(punctuation="", space="")


def as_punctuated(texts: Texts) -> Texts:
    """Punctuation stays."""
    return _PUNCTUATED.apply(texts)


def as_words(texts: Texts) -> Texts:
    """Punctuation separates words.

    >>> as_words(Texts.of(["  Zoë O'Neil-Smith, Jr. "])).strings()
    ['zoe oneil smith jr']
    """
    return _WORDS.apply(texts)


def as_unpunctuated(texts: Texts) -> Texts:
    """Only spaces separate words, so `HDR-SR12` stays one."""
    return _UNPUNCTUATED.apply(texts)


def as_code(texts: Texts) -> Texts:
    """Neither punctuation nor spaces count."""
    return _CODE.apply(texts)


@kernel
def _fold_bytes(offsets: Array, items: Array, table: Array, new_offsets: Array, new_items: Array) -> None:
    size = 0
    for row in range(len(offsets) - 1):
        start, after_space = size, 1
        for position in range(offsets[row], offsets[row + 1]):
            # Arithmetic in place of branches, which would be mispredicted at every space.
            byte = table[items[np.uint64(position)]]
            space, dropped = int(byte == SPACE), int(byte == _DROP)
            new_items[np.uint64(size)] = byte
            size += 1 - (dropped | space & after_space)
            after_space = space | dropped & after_space
        size -= after_space & int(size > start)
        new_offsets[row + 1] = size
