"""Which of a cluster's values are spellings of one, going by their column's kind, and so vote together."""

import numpy as np

from alias_similarity.kind import Kind
from alias_similarity.runtime.arrays import Hashes, Ids, Mask
from alias_similarity.runtime.hashing import combine, number
from alias_similarity.runtime.texts import Texts
from alias_similarity.text.forms import Form
from alias_similarity.text.parsing import DateOrder

# What these forms leave out is part of the value: a time of day, a currency or a unit.
_LOST_IN = {Form.DATE: b":", Form.NUMBER: bytes(byte for byte in range(256) if byte not in b"0123456789+-.,' ")}


def meanings(kind: Kind, texts: Texts, order: DateOrder | None, cluster_of: Ids, folded: Hashes) -> Hashes:
    """A hash for each text, equal within a cluster for spellings of one value. Where the kind cannot tell, `folded`.

    A value that leaves out a detail, such as its country code, votes with those that give it unless they disagree.
    """
    repeats, firsts = number(texts.hashes())
    distinct = texts.take(firsts)
    forms = kind.normalise(distinct, order)
    forms = kind.identity(forms) if kind.identity else forms
    is_read = forms.sizes() > 0
    if isinstance(kind.form, Form) and kind.form in _LOST_IN:
        is_read &= ~distinct.holding(_LOST_IN[kind.form])
    hashes = np.where(is_read[repeats], forms.hashes()[repeats], combine(folded))
    for extract in kind.details:
        details = extract(distinct)
        own, is_stated = details.hashes()[repeats], (details.sizes() > 0)[repeats]
        hashes = np.where(_disputed(combine(cluster_of, hashes), own, is_stated), combine(hashes, own), hashes)
    return hashes


def _disputed(groups: Hashes, details: Hashes, is_stated: Mask) -> Mask:
    """For each row, whether its group states two different details."""
    numbers, firsts = number(groups)
    stated = np.flatnonzero(is_stated)
    different = stated[number(combine(groups, details)[stated])[1]]
    return (np.bincount(numbers[different], minlength=len(firsts)) > 1)[numbers]
