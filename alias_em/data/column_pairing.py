"""Which column of the right list goes with each of the left."""

from collections.abc import Collection, Mapping

import numpy as np

from alias_engine.io.column_names import plain_name
from alias_engine.io.table import Table
from alias_similarity.columns.inference import numbers_the_rows
from alias_similarity.text.normalise import as_words

_SAMPLE_ROWS = 20_000
_LEAST_OVERLAP = 0.3


def pair_by_name(left: Table, right: Table, given: Mapping[str, str]) -> dict[str, str]:
    """For each left column, the right one: as `given`, or else by name, whatever its case and punctuation."""
    for name, other in given.items():
        left.require(name)
        right.require(other)
    free = [name for name in right.names if name not in given.values()]
    by_plain = {plain_name(name): name for name in free}
    paired = {name: name if name in free else by_plain.get(plain_name(name)) for name in left.names}
    return {name: other for name, other in paired.items() if other} | dict(given)


def pair_by_content(
    left: Table, right: Table, given: Mapping[str, str], left_out: Collection[str | None]
) -> dict[str, str]:
    """The columns that names leave over, paired where they share most words. Returns these and the given."""
    named = pair_by_name(left, right, given)
    sides = []
    for table, taken in (left, named), (right, named.values()):
        free = [name for name in table.names if name not in (*taken, *left_out)]
        free = [name for name in free if not numbers_the_rows(table.text(name), table.sampled_from)]
        sides.append({name: _words(table, name) for name in free})
    overlaps = {
        (name, other): len(mine & theirs)
        / np.sqrt(len(mine) * len(theirs) * min(len(left), len(right)) / max(len(left), len(right)))
        for name, mine in sides[0].items()
        for other, theirs in sides[1].items()
        if mine & theirs
    }
    paired = dict(given)
    for name, other in sorted(overlaps, key=lambda pair: -overlaps[pair]):
        if overlaps[name, other] >= _LEAST_OVERLAP and name not in paired and other not in paired.values():
            paired[name] = other
    return paired


def _words(table: Table, name: str) -> set[str]:
    texts = table.texts(name)
    # By hash, so that a value in both lists is drawn from both.
    sample = texts.take(np.argsort(texts.hashes())[:_SAMPLE_ROWS])
    return set(" ".join(as_words(sample).strings()).split())
