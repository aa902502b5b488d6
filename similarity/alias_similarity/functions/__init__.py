"""The built-in similarities. Each registers itself where it is defined."""

from alias_similarity.functions import (
    alignment,
    any_same,
    characters,
    equality,
    model_codes,
    names,
    quantities,
    token_sets,
    typos,
    variants,
)
from alias_similarity.similarity import REGISTRY as BUILT_INS

__all__ = [
    "BUILT_INS",
    "alignment",
    "any_same",
    "characters",
    "equality",
    "model_codes",
    "names",
    "quantities",
    "token_sets",
    "typos",
    "variants",
]
