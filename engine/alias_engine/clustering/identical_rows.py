"""Identical rows are one record and share its answers, except where the answers tell them apart."""

from dataclasses import replace

import numpy as np

from alias_engine.labels import Labels
from alias_engine.language.rules import DUPLICATE_FROM
from alias_engine.matching.judge import Judge
from alias_engine.matching.search import Matches
from alias_similarity.records.distinct_rows import DistinctRows
from alias_similarity.runtime.arrays import Ids, Ragged, ids
from alias_similarity.runtime.hashing import combine


def singled_out(judge: Judge, labels: Labels) -> Ids:
    """The answered rows that cannot stand for their copies, in the order of the answers.

    Their record has a no between two of its rows, or both a yes and a no with another record, or a yes although the
    rules do not join its rows.
    """
    rows, left, right = judge.records.rows, labels.left, labels.right
    if labels.rows is None:
        return ids([])
    records = rows.record_of_row[labels.rows]
    if not (copied := rows.weights[records] > 1).any():
        return ids([])
    disputed = ~labels.duplicate & ((left == right) | labels.says(True, left, right))
    divided = records[disputed].ravel()
    if not rows.sources.is_link:
        joined = ids(np.unique(records[copied & labels.duplicate[:, None]]))
        apart = judge.probabilities[judge.decide(judge.batch(joined, joined))] < DUPLICATE_FROM
        divided = np.append(divided, joined[apart])
    return ids(list(dict.fromkeys(labels.rows[copied & np.isin(records, divided)].tolist())))


def answer_for(judge: Judge, labels: Labels, first: int, second: int) -> bool | None:
    """The answer that binds two rows: their own, or one for rows identical to them."""
    record_of_row, own = judge.records.rows.record_of_row, {first, second}
    records, singled = {*record_of_row[[first, second]].tolist()}, {*singled_out(judge, labels).tolist()}
    for pair, duplicate in labels.by_rows().items():
        alike = len(records) == 2 and {*record_of_row[list(pair)].tolist()} == records
        if {*pair} == own or (alike and {*pair} & singled == own & singled):
            return duplicate
    return None


def divide(rows: DistinctRows, singled: Ids) -> tuple[DistinctRows, Ids]:
    """Make each of these rows a record of its own. Returns the new records, and the old record of each."""
    if not len(singled):
        return rows, np.arange(len(rows.weights), dtype=np.int32)
    record_of_row, weights = rows.record_of_row.copy(), rows.weights.copy()
    moved: list[int] = []
    origins, salts = [], []
    for row, record in zip(singled.tolist(), rows.record_of_row[singled].tolist(), strict=True):
        if weights[record] > 1:  # the last row keeps the record
            record_of_row[row] = len(weights) + len(moved)
            moved.append(row)
            origins.append(record)
            salts.append(weights[record])
            weights[record] -= 1
    first_rows = np.append(rows.first_rows, ids(moved))
    staying = np.flatnonzero(np.isin(record_of_row, origins))[::-1]
    first_rows[record_of_row[staying]] = staying
    # Ties are broken by fingerprint, so the salt follows the answers and not the order of the rows.
    prints = np.append(rows.fingerprints, combine(rows.fingerprints[origins], ids(salts)))
    weights = np.append(weights, np.ones(len(moved), np.int32))
    divided = DistinctRows(rows.columns, record_of_row, first_rows, weights, prints, rows.sources)
    return divided, np.append(np.arange(len(rows.weights), dtype=np.int32), ids(origins))


def between_parts(matches: Matches, parts: DistinctRows, origins: Ids) -> Matches:
    """A match between two records as matches between all the parts into which `divide` cut them."""
    parts_of = Ragged.of_owners(origins, np.arange(len(origins), dtype=np.int32), 0)
    firsts = parts_of.take(matches.left)
    seconds = parts_of.take(matches.right.take(firsts.owners()))
    places, left, right = firsts.owners().take(seconds.owners()), firsts.items.take(seconds.owners()), seconds.items
    within = matches.left.take(places) == matches.right.take(places)
    kept = ~within | (left < right) | ((left == right) & (parts.weights.take(left) > 1))
    return replace(matches[places], left=np.minimum(left, right), right=np.maximum(left, right))[kept]
