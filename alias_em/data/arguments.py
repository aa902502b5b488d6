"""The kinds of thing that the API's options take."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from alias_similarity.errors import AliasError
from alias_similarity.functions.user import load_functions
from alias_similarity.similarity import Similarity

Location = str | os.PathLike[str]


def as_list(given: Any) -> list[Any]:
    """An option's value as a list, whether one thing was given or several."""
    if given is None:
        return []
    return [given] if isinstance(given, str | os.PathLike) or not isinstance(given, Iterable) else list(given)


def as_functions(functions: Any) -> list[Similarity]:
    """The user's similarities, from decorated functions and the paths of files that hold them."""
    found = []
    for each in as_list(functions):
        if not isinstance(each, Similarity | str | os.PathLike):
            raise AliasError(
                f"{getattr(each, '__name__', each)} is not a similarity. Put @alias_em.similarity above it."
            )
        found += [each] if isinstance(each, Similarity) else load_functions(Path(each))
    return list({each.name: each for each in found}.values())
