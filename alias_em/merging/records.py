"""Chooses the row that each column's value comes from, so that no record combines values that never stood together."""

from collections.abc import Mapping

import numpy as np

from alias_em.merging.choices import Frequent
from alias_em.merging.dependencies import belong_together, groups_of
from alias_em.merging.members import BLANK, Members
from alias_similarity.kind import Topic
from alias_similarity.runtime.arrays import Array, Mask
from alias_similarity.runtime.compiled import in_parallel


def choose_rows(
    members: Members, names: list[str], usual: Frequent, given: Mapping[str, Array], best: Array
) -> dict[str, Array]:
    """For each column in `names`, the row that its value comes from in each cluster.

    `usual` is the default way to choose, and `best` is each cluster's best row. Columns whose rows are `given` keep
    them, and lead the other columns of their group.
    """
    together = belong_together(members, names, best)

    def choose(group: list[int]) -> dict[str, Array]:
        own = [names[place] for place in group]
        if all(name in given for name in own):
            return {name: given[name] for name in own}
        start = _starting_rows(members, own, usual, given, best)
        chosen = {name: given.get(name, start) for name in own}
        _improve(members, chosen, together[np.ix_(group, group)], usual, given)
        return chosen

    return {name: rows for chosen in in_parallel(choose, groups_of(together)) for name, rows in chosen.items()}


def _starting_rows(
    members: Members, names: list[str], usual: Frequent, given: Mapping[str, Array], best: Array
) -> Array:
    """The row that a group of columns starts from: the one whose values there have the most votes."""
    led = [
        members.meanings(name) == members.meanings(name)[given[name]][members.cluster_of]
        for name in names
        if name in given
    ]
    votes = np.sum(list(map(members.votes, names)), axis=0)
    # Between "M Lee" and "Mary Lee", the longer says more than the better row does.
    is_name = all(members.topic(name) is Topic.NAME for name in names)
    ties = [*([] if is_name else [members.marks(best)]), *members.tie_breaks(names)]
    return members.best([*led, votes > 0, *usual.preferred(names), votes, *ties])


def _improve(
    members: Members, chosen: dict[str, Array], together: Mask, usual: Frequent, given: Mapping[str, Array]
) -> None:
    """Fill blanks and outvote mistakes, a column at a time, from rows that fit the rest of the record.

    A row fits if it has the record's value in each column that belongs with this one. A blank there will do only where
    the cluster's rows disagree in neither column: otherwise the row may be of another address than the record's.
    """
    names, cluster_of = list(chosen), members.cluster_of
    variants = list(map(members.variants, names))
    disputed = [
        members.anywhere((each != BLANK) & (each != each[members.best([each])][cluster_of])) for each in variants
    ]
    lacks, contradicts = np.empty((2, len(names), len(cluster_of)), np.bool_)

    def compare(place: int) -> None:
        own = variants[place]
        held = own[chosen[names[place]]][cluster_of]
        lacks[place] = (held != BLANK) & (own != held)
        contradicts[place] = lacks[place] & disputed[place]

    for place in range(len(names)):
        compare(place)
    for place, name in enumerate(names):
        if name in given:
            continue
        current, partners = chosen[name][cluster_of], together[place]
        is_other = disputed[place] & (variants[place] != variants[place][current])
        fits = ~np.where(is_other, lacks[partners].any(axis=0), contradicts[partners].any(axis=0))
        same = members.meanings(name) == members.meanings(name)[current]
        chosen[name] = usual.rows(name, allowed=fits | same | ~members.informative(name), incumbent=same)
        compare(place)
