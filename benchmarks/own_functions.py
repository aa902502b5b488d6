"""One comparison written three ways, to be timed in place of the built-in `edit`."""

import numba
from rapidfuzz.distance import OSA

import alias_em

by_rapidfuzz = alias_em.similarity(OSA.normalized_similarity, name="by_rapidfuzz")


@alias_em.similarity
def by_python(a: str, b: str) -> float:
    return OSA.normalized_similarity(a, b)


@alias_em.similarity
@numba.njit
def by_numba(a: str, b: str) -> float:
    """The share of places that hold the same character."""
    same = 0
    for place in range(min(len(a), len(b))):
        same += a[place] == b[place]
    return same / max(len(a), len(b))
