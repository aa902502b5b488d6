"""Which of a column's values say nothing, such as `n/a`, and which only look as if they did."""

import re
from collections.abc import Sequence

import numpy as np

from alias_em.merging.topics import Topic, mostly, topic_of
from alias_similarity.arrays import Mask, ids
from alias_similarity.inference import profile, sample_of
from alias_similarity.kinds import Kind
from alias_similarity.normalise import as_code
from alias_similarity.parsing import NUMBER
from alias_similarity.texts import Texts
from alias_similarity.values import Values

# A placeholder of the first form is taken as real among values of the second.
_LOOK_ALIKES = {
    r"[A-Z]{2,3}": r"[A-Z][A-Z\d]{0,3}",  # NA is Namibia
    r"[a-z]{2}": r"[a-z]{2}",
    rf"(?!0\d){NUMBER}": NUMBER,  # 9999999 is an amount
    r"Null|Blank": r"[^\W\d_][^\d@]*",  # surnames
}


def uninformative(name: str, values: Values, listed: Sequence[str], infer: bool) -> Mask:
    """For each distinct value, whether it is mere punctuation or a placeholder. Those `listed` always are."""
    blanks = ["", *listed, *(profile(values, Kind.CODE).placeholders if infer else ())]
    found = np.isin(as_code(values.texts).hashes(), as_code(Texts.of(blanks)).hashes())
    suspects = np.flatnonzero(found)
    texts = values.texts.take(suspects).strings()
    doubtful = {
        place: others
        for place, text in zip(suspects.tolist(), texts, strict=True)
        for form, others in _LOOK_ALIKES.items()
        if text not in listed and re.fullmatch(form, text)
    }
    if doubtful and topic_of(name, rest := only(values, ~found)) not in (Topic.PHONE, Topic.DATE, Topic.BIRTH):
        sample = sample_of(rest)
        found[[place for place, others in doubtful.items() if mostly(others, sample)]] = False
    return found


def only(values: Values, wanted: Mask) -> Values:
    """Some of the distinct values, each once."""
    places = ids(np.arange(wanted.sum()))
    return Values(values.texts.take(np.flatnonzero(wanted)), places, np.ones_like(places))
