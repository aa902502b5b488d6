"""Which alphabet a text is in, and a Latin spelling by which texts in different ones can be compared."""

import numpy as np
lazy from anyascii import anyascii

from alias_similarity.runtime.arrays import Array
from alias_similarity.runtime.texts import Texts

# Latin with letters that have a second spelling, as Müller has in Mueller, counts as an alphabet of its own.
_UMLAUTS = r"[äöüåøÄÖÜÅØ]|[aouAOU]\x{308}"
_ALPHABETS = (
    r"\p{Cyrillic}",
    r"\p{Greek}",
    r"\p{Arabic}",
    r"\p{Hebrew}",
    r"[\p{Han}\p{Hiragana}\p{Katakana}]",
    r"\p{Hangul}",
    r"[\x{530}-\x{58f}\x{900}-\x{10ff}\x{1200}-\x{137f}\x{1780}-\x{17ff}]",  # Armenian, India's, Thai and others
)
_WITH_UMLAUTS, _LEAST_UMLAUTS = 1 << len(_ALPHABETS), 0.005
_BEYOND_ASCII = bytes(range(0x80, 0x100))
# What the systems of romanisation disagree on: Yuriy and Iurii, Pyotr and Petr, Alexei and Aleksey.
_LETTERS = np.frombuffer(bytes.maketrans(b"yjw", b"iiv"), np.uint8)
_SPELLINGS = (
    ("s(?:hch|ch|hh)", "sh"),
    ("kh", "h"),
    ("ph", "f"),
    ("x", "ks"),
    ("tz", "ts"),
    ("i+[eo]", "e"),
    ("ou", "u"),
    ("([aou])e", r"\1"),
)


def alphabets_of(written: Texts) -> Array:
    """A number for each text: equal for those in the same alphabets, and 0 for plain Latin.

    >>> alphabets_of(Texts.of(["José", "Müller", "Zhukov", "Жуков", "Пётр"])).tolist()
    [0, 128, 0, 1, 1]
    """
    found = np.zeros(len(written), np.uint8)
    if written.items.max(initial=0) >= 0x80:
        rows = np.flatnonzero(written.holding(_BEYOND_ASCII))
        texts = written.take(rows)
        others = sum(texts.matching(pattern) << bit for bit, pattern in enumerate(_ALPHABETS))
        found[rows] = np.where(others, others, texts.matching(_UMLAUTS) * _WITH_UMLAUTS)
    return found


def mixes_alphabets(written: Texts) -> bool:
    """A stray umlaut does not count: it is not worth preparing a whole column twice."""
    alphabets = alphabets_of(written)
    if not alphabets.any():
        return False
    counts = np.bincount(alphabets[written.matching(r"\pL")], minlength=_WITH_UMLAUTS + 1)
    counts[_WITH_UMLAUTS] *= counts[_WITH_UMLAUTS] >= _LEAST_UMLAUTS * counts.sum()
    return bool(np.count_nonzero(counts) > 1)


def in_latin(words: Texts) -> Texts:
    """Normalised texts in Latin letters."""
    return words.change(words.holding(_BEYOND_ASCII), lambda some: some.map(_in_latin))


def romanise(words: Texts) -> Texts:
    """Normalised texts in Latin letters, without the differences between one romanisation and another.

    >>> romanise(Texts.of(["юрии щукин", "yuriy shchukin", "iurii schukin", "muller", "mueller"])).strings()
    ['iuri shukin', 'iuri shukin', 'iuri shukin', 'muller', 'muller']
    """
    texts = in_latin(words)
    texts = Texts(texts.offsets, _LETTERS[texts.items])
    for pattern, plain in _SPELLINGS:
        texts = texts.substitute(pattern, plain)
    doubled = np.append(False, (texts.items[1:] == texts.items[:-1]) & np.isin(texts.items[1:], list(b"ai")))
    doubled[texts.offsets[:-1][texts.sizes() > 0]] = False
    return texts.keep(~doubled[: len(texts.items)])


def _in_latin(text: str) -> str:
    latin = anyascii(text.replace("\u03bf\u03c5", "ou")).lower().replace("'", "").replace("`", "")
    return " ".join(latin.split()) or text
