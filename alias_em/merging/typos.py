"""Tells a value mistyped from a different value."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from alias_similarity.runtime.arrays import Mask
from alias_similarity.runtime.texts import Texts
from alias_similarity.text.normalise import as_words

_LONG_WORD = r"([\p{Latin}\p{Greek}\p{Cyrillic}])[\p{Latin}\p{Greek}\p{Cyrillic}]{3,}"


def are_typos(texts: Texts, others: Texts) -> Mask:
    """Whether each pair differs only in punctuation, and by one slip in a long word after its first letter.

    >>> are_typos(Texts.of(["Yrok", "Cork", "12 Oak St.", "14 Oak St"]), Texts.of(["York"] * 2 + ["12 Oak St"] * 2))
    array([ True, False,  True, False])
    """
    texts, others = as_words(texts), as_words(others)
    rows = np.flatnonzero(np.abs(texts.lengths() - others.lengths()) <= 1)
    rows = rows[_outline(texts.take(rows)).hashes() == _outline(others.take(rows)).hashes()]
    found = np.zeros(len(texts), np.bool_)
    if len(rows):
        pairs = texts.take(rows).strings(), others.take(rows).strings()
        found[rows] = cpdist(*pairs, scorer=OSA.distance, score_cutoff=1) <= 1
    return found


def _outline(texts: Texts) -> Texts:
    """The numbers and short words, in which any change is another value, and the initials of the long words."""
    return Texts.from_arrow(pa.chunked_array([pc.replace_substring_regex(texts.to_arrow(), _LONG_WORD, r"\1_")]))
