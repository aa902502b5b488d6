"""Which columns belong together, as a street does with its city. Any two do, unless something shows otherwise."""

from collections.abc import Sequence

import numpy as np

from alias_em.merging.members import BLANK, Members
from alias_similarity.kind import Topic, words_of
from alias_similarity.runtime.arrays import Array, Mask
from alias_similarity.runtime.compiled import in_parallel

_ENOUGH_CHANGES = 20
_BLOCK = 1 << 16  # rows, few enough for 32-bit floats to count them exactly
_ANY_TOPIC = {"at", "code", "date", "id", "last", "name", "no", "number", "of", "on", "address"}


def belong_together(members: Members, names: Sequence[str], best: Array) -> Mask:
    """For each two of these columns, whether values from different rows could make a combination that never was."""
    topics = in_parallel(members.topic, names)
    words = [set(words_of(name).split()) - _ANY_TOPIC for name in names]
    linked, unlinked = _seen_in_changes(members, names, best)
    sides = [_side(members, name) for name in names]

    def together(a: int, b: int) -> bool:
        one, other = topics[a], topics[b]
        if linked[a, b] or (one is other and one not in (None, Topic.BOOKKEEPING, Topic.IDENTIFIER)):
            return True
        if one and other:
            return False
        if words[a] & words[b]:  # as in phone and phone_type
            return True
        known = one or other
        return not (unlinked[a, b] or sides[a] != sides[b] or (known and known.is_self_contained))

    places = range(len(names))
    return np.array([[a != b and together(a, b) for b in places] for a in places], np.bool_)


def groups_of(together: Mask) -> list[list[int]]:
    """The columns that belong together, directly or through others.

    >>> groups_of(np.array([[0, 0, 1], [0, 0, 0], [1, 0, 0]], bool))
    [[0, 2], [1]]
    """
    group = np.arange(len(together))
    for column, partners in enumerate(together):
        group[np.isin(group, group[partners])] = group[column]
    return sorted(np.flatnonzero(group == each).tolist() for each in set(group.tolist()))


def _seen_in_changes(members: Members, names: Sequence[str], best: Array) -> tuple[Mask, Mask]:
    """Which two columns nearly always change together between a cluster's rows, and which change independently."""
    variants, rows = in_parallel(members.variants, names), np.flatnonzero(~members.marks(best))
    pairs, changes, both = np.zeros((3, len(names), len(names)))
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK]
        own, other = (np.array([each[at] for each in variants]) for at in (block, best[members.cluster_of[block]]))
        filled = ((own != BLANK) & (other != BLANK)).astype(np.float32)
        changed = filled * (own != other)
        pairs += filled @ filled.T
        changes += changed @ filled.T
        both += changed @ changed.T
    fewer, either = np.minimum(changes, changes.T), changes + changes.T - both
    by_chance, enough = changes * changes.T / np.maximum(pairs, 1), fewer >= _ENOUGH_CHANGES
    linked = enough & (both >= 0.9 * either) & (pairs - either >= _ENOUGH_CHANGES)
    # A column such as an order number changes even where a name or an address stays, so it is no part of that.
    stays = pairs - changes
    is_whole = np.array([members.topic(name) in (Topic.NAME, Topic.PLACE) for name in names], np.bool_)
    restless = is_whole[:, None] & (stays >= _ENOUGH_CHANGES) & (changes.T - both >= 0.95 * stays)
    return linked, restless | restless.T | (enough & (both < fewer / 2) & (both <= 1.5 * by_chance + 1))


def _side(members: Members, name: str) -> tuple[bool, ...]:
    """Which lists of a link have the column. One that a list lacks is what the link is made to bring in."""
    if (on_right := members.written.on_right) is None:
        return ()
    filled = members.all_texts(name).sizes() > 0
    return bool(filled[on_right].any()), bool(filled[~on_right].any())
