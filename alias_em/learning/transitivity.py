"""Labels that follow from others: duplicates of one record are duplicates, and share its non-duplicates."""

import itertools
from collections.abc import Mapping

Pair = tuple[int, int]
_MOST_MEMBERS = 30


def inferred(answers: Mapping[Pair, bool]) -> dict[Pair, bool]:
    """The answers that were not given but follow. A "no" inside a chain of "yes" implies nothing.

    >>> inferred({(1, 2): True, (2, 3): True, (3, 4): False})
    {(1, 3): True, (1, 4): False, (2, 4): False}
    """
    entity = {record: (record,) for pair in answers for record in pair}  # type: dict[int, tuple[int, ...]]
    for (a, b), duplicate in answers.items():
        if duplicate and entity[a] is not entity[b]:
            entity.update(dict.fromkeys(members := entity[a] + entity[b], members))
    apart = [(entity[a], entity[b]) for (a, b), duplicate in answers.items() if not duplicate]
    doubtful = {first for first, second in apart if first is second}
    found: dict[Pair, bool] = {}
    for members in dict.fromkeys(entity.values()):
        if members not in doubtful:
            found |= dict.fromkeys(itertools.combinations(sorted(members[:_MOST_MEMBERS]), 2), True)
    for first, second in dict.fromkeys(apart):
        if first not in doubtful and second not in doubtful:
            for a, b in itertools.product(first[:_MOST_MEMBERS], second[:_MOST_MEMBERS]):
                found[min(a, b), max(a, b)] = False
    return {pair: duplicate for pair, duplicate in found.items() if pair not in answers}
