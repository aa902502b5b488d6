"""Sends records that share a signature to one task, so that every pair that could match meets in some task."""

from collections.abc import Iterator, Sequence

import numpy as np

from alias_em.spark.census import Counts
from alias_engine.planning.lookup_keys import Key, every
from alias_similarity.errors import AliasError
from alias_similarity.records.frequencies import Tally
from alias_similarity.records.records import Records
from alias_similarity.runtime.arrays import Array, Hashes, Ragged
from alias_similarity.runtime.hashing import combine

MOST_BLOCKS = 64


def signatures(keys: Sequence[Key], records: Records) -> Iterator[Ragged]:
    """For each key, every record's signatures. Those of different keys differ."""
    for place, key in enumerate(keys):
        own = key(records, every(records))
        yield Ragged(own.offsets, combine(own.items, np.full(len(own.items), place)))


def blocks(holders: Array, rows_per_task: int) -> Array:
    """Into how many blocks the `holders` of each signature are cut.

    A hot signature's records are cut into blocks, and every two blocks meet in some task.
    """
    return np.where(holders > 1, np.ceil(holders * (2 / rows_per_task)), 0).astype(np.int64)


def worth_sending(keys: Sequence[Key], counts: Sequence[Counts], rows_per_task: int) -> tuple[Counts, int]:
    """The signatures under which a pair can match, and how many copies of records they send at most."""
    kept = [
        (hashes[held <= key.most], held[held <= key.most]) for key, (hashes, held) in zip(keys, counts, strict=True)
    ]
    nothing = np.empty(0, np.uint64), np.empty(0, np.uint32)  # rules that match no pair have no keys
    hashes, holders = (np.concatenate(each) for each in zip(nothing, *kept, strict=True))
    if (cuts := blocks(holders, rows_per_task)).max(initial=0) > MOST_BLOCKS:
        raise AliasError(
            f"{holders.max():,} different rows share one key of these rules, or some rule has no key that Spark can "
            'group by. Add a line such as candidates = [same("a", "b")], or let `learn` write one.'
        )
    return (hashes, holders), int(holders @ cuts)


def routes(keys: Sequence[Key], records: Records, shared: Tally, rows_per_task: int, tasks: int) -> tuple[Array, Array]:
    """Records and the tasks that they go to, each such pair once."""
    found = [np.empty(0, np.int64)]
    for own in signatures(keys, records):
        cuts = blocks(shared.counts_of(own.items), rows_per_task)
        copies = np.repeat(np.arange(len(cuts)), cuts)
        owners, other = own.owners()[copies], np.arange(len(copies)) - (np.cumsum(cuts) - cuts)[copies]
        block = (combine(records.rows.fingerprints[owners]) >> np.uint64(1)).astype(np.int64) % cuts[copies]
        cells: Hashes = combine(own.items[copies], np.minimum(block, other), np.maximum(block, other))
        found.append(owners.astype(np.int64) * tasks + (cells % tasks).astype(np.int64))
    owners, targets = np.divmod(np.unique(np.concatenate(found)), tasks)
    return owners, targets
