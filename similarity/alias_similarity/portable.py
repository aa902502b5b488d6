"""Signatures that a record has in any list with the same frequencies, so that one list can be searched from another.

A scorer's own signatures need only hold within its list, and some number the values or fit the list's lengths.
"""

import math
from collections.abc import Callable
from functools import reduce

import numpy as np

from alias_similarity.arrays import Ids, Ragged
from alias_similarity.records import Records
from alias_similarity.similarity import Call
from alias_similarity.tokens import WORDS, tokenise
from alias_similarity.values import Values, contents

Portable = Callable[[Records, Ids], Ragged]

EQUALITIES = ("same", "rarity", "shared_by")
_RARE_UNITS = {"rare_words": WORDS, "rare_ngrams": 5}
_MOST_CHOICES = 128
# For each function, the place among its scorer's signers of one that goes by content alone.
_BY_CONTENT = {
    "edit": 1,
    **dict.fromkeys(["word_jaccard", "word_cosine", "word_containment", "shared_numbers", "number_containment"], 0),
    **dict.fromkeys(["ngram_jaccard", "ngram_cosine", "ngram_containment", "nickname"], 0),
    **dict.fromkeys(["jaro_winkler", "difference", "relative_difference", "days_apart", "km_apart"], 0),
}


def portable(call: Call, bound: float, whole: Records) -> Portable | None:
    """Two records that are at least `bound` alike share a signature. None if there is no such way."""
    name = call.similarity.name
    if name in EQUALITIES and bound > 0:
        return lambda records, members: _equal([records.values(field) for field in call.fields], members, len(records))
    if name in _RARE_UNITS and bound > 0 and call.is_straight:
        return lambda records, members: _rare_tokens(call, bound, records, members)
    if name in _BY_CONTENT and len(whole.scorer(call).signers(bound)) > _BY_CONTENT[name]:
        return lambda records, members: records.scorer(call).signers(bound)[_BY_CONTENT[name]](members)
    return None


def _equal(fields: list[Values], members: Ids, records: int) -> Ragged:
    """The values of `across` hold each record twice."""
    hashes, filled = contents(fields), reduce(np.minimum, (values.codes for values in fields)) >= 0
    if len(hashes) == records:
        return (
            Ragged.of_some(hashes, filled)
            if len(members) == records
            else Ragged.of_some(hashes[members], filled[members])
        )
    return Ragged.side_by_side([Ragged.of_some(hashes[each], filled[each]) for each in (members, members + records)])


def _rare_tokens(call: Call, bound: float, records: Records, members: Ids) -> Ragged:
    """The scorer passes over a token until two rows have it, which a newcomer can bring about: so each is signed."""
    values = records.values(call.fields[0], call.similarity.form, distinct=False)
    tokens, codes = values.prepared(tokenise, _RARE_UNITS[call.similarity.name]), values.codes[members]
    count, shareable = call.option or call.similarity.option or 1, tokens.counts > 1
    rarest = tokens.rarest(codes, shareable.astype(np.float64), np.full(len(codes), count - 1.0))
    needed = math.ceil(min(bound, count))
    together = needed if math.comb(count, needed) <= _MOST_CHOICES else 1
    known, lone = rarest.keep(shareable[rarest.items]), rarest.keep(~shareable[rarest.items])
    return Ragged.side_by_side([tokens.signatures(known, together), tokens.signatures(lone)])
