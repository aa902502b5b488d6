"""A real pair of rows for each way of being a duplicate."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from alias_em.data.dataset import Dataset
from alias_em.rules.plain import duplicate_ways
from alias_em.rules.ways import TooTangledError, Way
from alias_em.rules.wording import way_words
from alias_engine.execution import Run
from alias_engine.matching.batch import Batch
from alias_engine.matching.pairs import PAIRS_PER_BATCH
from alias_similarity.errors import AliasError
from alias_similarity.runtime.arrays import Mask
from alias_similarity.runtime.hashing import combine


@dataclass(frozen=True)
class Example:
    """One `way` of being a duplicate, in words, and two rows that are duplicates in that way.

    `left` and `right` are the rows' values by column, and `left_id` and `right_id` their ids. All four are None if
    the list has no such pair.
    """

    way: str
    left_id: str | None = None
    right_id: str | None = None
    left: Mapping[str, str] | None = None
    right: Mapping[str, str] | None = None


def find_examples(dataset: Dataset, run: Run) -> list[Example]:
    """An example for each way of the rules of a `run` on a `dataset`.

    The best is a pair that ended together, passes no other way, and is not two copies of one row.
    """
    judge, rows, matches = run.judge, run.judge.records.rows, run.duplicates
    try:
        ways = duplicate_ways(judge.rules)
    except TooTangledError:
        raise AliasError(
            "These rules have too many cases to give an example of each. Try `explain` on a pair."
        ) from None
    # By fingerprint, so that the choice does not depend on the order of the rows.
    prints = np.sort([rows.fingerprints[matches.left], rows.fingerprints[matches.right]], axis=0)
    matches = matches[np.argsort(combine(*prints))]
    best, merits, ideal = [-1] * len(ways), [0] * len(ways), 8
    for start in range(0, len(matches), PAIRS_PER_BATCH):
        if all(merit == ideal for merit in merits):
            break
        left, right = (each[start : start + PAIRS_PER_BATCH] for each in (matches.left, matches.right))
        batch = judge.batch(left, right)
        passed = np.array([passes(way, batch) for way in ways])
        merit = 1 + 4 * run.together(left, right) + 2 * (left != right) + (passed.sum(axis=0) == 1)
        for place, own in enumerate(passed * merit):
            if own.max() > merits[place]:
                best[place], merits[place] = start + int(own.argmax()), own.max()

    def example(way: Way, match: int) -> Example:
        words = way_words(way, judge.rules.schema.kinds)
        if match < 0:
            return Example(words)
        first = int(rows.first_rows[matches.left[match]])
        copies = np.flatnonzero(rows.record_of_row == matches.right[match])
        a, b = sorted((first, int(copies[copies != first][0])))
        return Example(words, dataset.id_of(a), dataset.id_of(b), dataset.row(a), dataset.row(b))

    return list(map(example, ways, best, strict=False))


def passes(way: Way, batch: Batch) -> Mask:
    """Which pairs of a `batch` pass every test of a `way`."""
    passed = np.ones(len(batch.left), np.bool_)
    for measure, scores in way.items():
        pairs = np.flatnonzero(passed)
        passed[pairs] = scores.holds(batch.scores(measure, pairs))
    return passed
