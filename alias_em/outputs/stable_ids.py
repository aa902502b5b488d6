"""Cluster ids that outlast a changed or re-sorted list, and the merges and splits since the last run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from alias_em.data.arguments import Location
from alias_em.data.locations import check_outputs
from alias_em.data.typed_values import may_vary, plainly
from alias_em.outputs.clustered import Written
from alias_engine.clustering.assignment import winners
from alias_engine.incremental import NEW
from alias_engine.io.files import write_file
from alias_similarity.errors import AliasError
from alias_similarity.runtime.arrays import Array, Hashes, Ids, Mask, ids
from alias_similarity.runtime.compiled import in_parallel
from alias_similarity.runtime.database import to_arrow
from alias_similarity.runtime.hashing import combine, number
from alias_similarity.runtime.keywords import checks_keywords
from alias_similarity.runtime.texts import Texts

_LISTED, _IDS_LISTED = 5, 8


@checks_keywords
@dataclass(frozen=True, repr=False)
class Changes:
    """What became of an earlier output's clusters: how many ids were kept, and which clusters merged or split."""

    kept: int  # ids in use both then and now
    new: int
    retired: int
    merges: dict[int, list[int]]  # for a cluster of today, the earlier ones that its rows come from
    splits: dict[int, list[int]]  # for an earlier cluster, those that its rows are in today
    sources: tuple[Any, ...] = field(default=(), compare=False)  # the lists that `write` may not replace

    def __repr__(self) -> str:
        lines = [
            f"Cluster ids: {self.kept:,} kept, {self.new:,} new, {self.retired:,} retired. "
            f"Merges: {len(self.merges):,}. Splits: {len(self.splits):,}."
        ]
        for wording, found in (("  {1} merged into {0}", self.merges), ("  {0} split into {1}", self.splits)):
            lines += [wording.format(one, _listed(found[one])) for one in list(found)[:_LISTED]]
        if max(len(self.merges), len(self.splits)) > _LISTED:
            lines.append("  and more, which --changes FILE lists")
        return "\n".join(lines)

    def write(self, path: Location) -> None:
        """Write the merges and splits to `path`, in the format that its ending names, or else as CSV."""
        check_outputs([path], self.sources)
        write_file(self.to_arrow(), Path(path))

    def to_arrow(self) -> pa.Table:
        """A table of `change`, `old_cluster_id` and `new_cluster_id`: a row for each part of a merge or a split."""
        moves = [(old, now) for now, parts in self.merges.items() for old in parts]
        kinds = ["merge"] * len(moves)
        moves += [(old, now) for old, parts in self.splits.items() for now in parts]
        kinds += ["split"] * (len(moves) - len(kinds))
        columns = [Texts.of(kinds).to_arrow(), *map(to_arrow, np.array(moves, np.int64).reshape(-1, 2).T)]
        return pa.Table.from_arrays(columns, ["change", "old_cluster_id", "new_cluster_id"])


def carry_ids(clusters: Ids, earlier: Array, used: Array, ties: Hashes, highest: int) -> tuple[Array, Changes]:
    """Each row's id, from its cluster's number and its `earlier` id. New clusters take ids above the `highest` ever.

    An id goes to the cluster that has most of its rows, and a cluster takes the id that most of its rows had.
    Among equals the lower id stays, and `ties`, a hash of each row's content, chooses the cluster. `used` has the id of
    every earlier row, for counting those that are retired.
    """
    count, stayed = int(clusters.max(initial=-1)) + 1, np.flatnonzero(earlier != NEW)
    overlap_of, firsts = number(combine(clusters[stayed], earlier[stayed]))
    now, then = clusters[stayed[firsts]], earlier[stayed[firsts]]
    olds = number(combine(then))[0]
    merged, split = np.bincount(now)[now] > 1, np.bincount(olds)[olds] > 1
    content = np.zeros(len(firsts), np.uint64)
    np.maximum.at(content, overlap_of, ties[stayed])
    contested = np.flatnonzero(merged | split)
    contested = contested[np.lexsort([content[contested], then[contested], -np.bincount(overlap_of)[contested]])]
    order = np.concatenate([np.flatnonzero(~(merged | split)), contested])
    won = winners(ids(now), ids(olds + count), order, count + len(firsts), many_to_one=False)

    names = np.full(count, NEW, np.int64)
    names[now[won]] = then[won]
    kept = int(won.sum())
    names[names == NEW] = highest + 1 + np.arange(count - kept)
    retired = len(number(combine(used))[1]) - kept
    merges, splits = _grouped(names[now[merged]], then[merged]), _grouped(then[split], names[now[split]])
    return names[clusters], Changes(kept, count - kept, retired, merges, splits)


def earlier_ids(now: Written, before: Written, compared: Sequence[str], id_column: str | None) -> Array:
    """Each row's cluster id in an earlier output, or NEW.

    A row is known by all its values, or else by those that the rules compare, or else by its id. So it is still
    found after an export has renumbered the rows, or after an edit.
    """
    if (now.on_right is None) != (before.on_right is None):
        raise AliasError(f"{before.table.title} is {'not ' * (before.on_right is None)}a link, unlike this run.")
    shared = [name for name in now.names if name in before.names]
    if not set(shared) & {*compared, id_column}:
        raise AliasError(f"{before.table.title} is not an output of this list: it has none of the compared columns.")
    hashes = dict(zip(shared, in_parallel(lambda name: _hashes(name, now, before), shared), strict=True))
    sides = [] if now.on_right is None or before.on_right is None else [np.append(now.on_right, before.on_right)]
    earlier, free = np.full(len(now), NEW, np.int64), np.ones(len(now) + len(before), np.bool_)
    for names in (shared, compared, [id_column]):
        if columns := [hashes[name] for name in names if name in hashes]:
            rows, partners = _pair_off(combine(*columns, *sides), free, len(now))
            earlier[rows] = before.cluster_ids[partners - len(now)]
            free[rows] = free[partners] = False
    return earlier


def _hashes(name: str, *outputs: Written) -> Hashes:
    """Hashes of a column in two outputs, of which one may hold as text what the other holds as floats or dates."""
    texts = [each.texts(name) for each in outputs]
    has_floats = any(pa.types.is_floating(each.table.arrow.column(each.table.require(name)).type) for each in outputs)
    if has_floats or any(map(may_vary, texts)):
        texts = list(map(plainly, texts))
    return np.concatenate([each.hashes() for each in texts])


def _pair_off(keys: Hashes, free: Mask, boundary: int) -> tuple[Array, Array]:
    """Free places with equal keys, one from each side of the boundary. Copies pair off in order."""

    def with_turns() -> Iterator[Hashes]:
        for places in (left, right):
            numbers = number(keys[places])[0]
            order, sizes = np.argsort(numbers, kind="stable"), np.bincount(numbers)
            turns = np.empty(len(places), np.int32)
            turns[order] = np.arange(len(places)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
            yield combine(keys[places], turns)

    left, right = np.flatnonzero(free[:boundary]), boundary + np.flatnonzero(free[boundary:])
    partners = number(np.concatenate(list(with_turns())))[0][len(left) :]
    return left[partners[partners < len(left)]], right[partners < len(left)]


def _grouped(keys: Array, values: Array) -> dict[int, list[int]]:
    groups: dict[int, list[int]] = {}
    for key, value in sorted(zip(keys.tolist(), values.tolist(), strict=True)):
        groups.setdefault(key, []).append(value)
    return groups


def _listed(numbers: list[int]) -> str:
    """Numbers as a phrase, cut short if they are many.

    >>> _listed([3, 5, 8])
    '3, 5 and 8'
    """
    last = f"{len(numbers) - _IDS_LISTED:,} others" if len(numbers) > _IDS_LISTED + 1 else None
    return f"{', '.join(map(str, numbers[: _IDS_LISTED if last else -1]))} and {last or numbers[-1]}"
