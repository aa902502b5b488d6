"""The outcome of a run on Spark, as Spark DataFrames."""

import pickle
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import functions as sql
from pyspark.sql.types import DoubleType, LongType, StructField, StructType

from alias_em.applying.summary import Summary
from alias_em.data.arguments import Location
from alias_em.data.dataset import SIDES
from alias_em.data.locations import check_outputs
from alias_em.outputs.clustered import added_columns, renaming_notes
from alias_em.rules.text import Rules
from alias_em.spark import files, is_remote
from alias_em.spark.connection import translated
from alias_em.spark.distributed_list import DistributedList, checks_of, marked, rows_of
from alias_em.spark.tasks import TaskClusters
from alias_engine.clustering.clusters import Clusters
from alias_similarity.errors import AliasError
from alias_similarity.runtime.database import to_arrow

_PAIRS = "left_id string, right_id string, probability double, rule string"


class SparkResult:
    """The clusters and pairs of a run on Spark, with its summary."""

    def __init__(
        self,
        distributed: DistributedList,
        rules: Rules,
        found: Sequence[TaskClusters],
        compared: int,
        pairs: Any,
        own_notes: Sequence[str],
    ) -> None:
        self.rules, self._distributed, self._pairs = rules, distributed, pairs
        names, confidence = np.arange(distributed.rows, dtype=np.int32), np.full(distributed.rows, np.nan)
        for each in found:
            names[each.rows], confidence[each.rows] = each.first_rows, each.confidence
        self._clusters = Clusters.named(names, confidence)
        taken = [name for side in distributed.sides for name in (*side.names, *side.written)]
        self.added_columns = added_columns(taken, distributed.sources.is_link)
        sizes, per_rule, overruled = np.bincount(self._clusters.of_row), Counter[str](), Counter[str]()
        for each in found:
            per_rule.update(each.pairs_per_rule)
            overruled.update(each.overruled)
        notes = renaming_notes(self.added_columns)
        # The tasks never see pairs of rows that nothing else connects.
        notes += [f"{what}: at least {count:,}." for what, count in overruled.items()]
        notes += [note for each in found for note in each.contradictions]
        notes += own_notes
        self.summary = Summary(distributed.rows, len(sizes), int(sizes.max(initial=0)), compared, dict(per_rule), notes)

    @cached_property
    def table(self) -> Any:
        """Every row, in order and unchanged, with `cluster_id` and `confidence`. A link adds `source`."""
        distributed, added = self._distributed, list(self.added_columns.values())
        shared = distributed.context.broadcast((self._clusters, distributed.checks))
        frames = [_with_clusters(distributed, at, shared) for at in range(len(distributed.sides))]
        if len(frames) == 1:
            return frames[0].toDF(*distributed.sides[0].written, *added)
        # Two lists share the columns that have one name, as text if their types differ.
        own = [dict(zip(side.names, side.frame.dtypes, strict=True)) for side in distributed.sides]
        types = {name: {each[name][1] for each in own if name in each} for side in own for name in side}

        def stackable(at: int) -> Any:
            columns = [
                (sql.col(own[at][name][0]) if name in own[at] else sql.lit(None)).cast(
                    min(kinds) if len(kinds) == 1 else "string"
                )
                for name, kinds in types.items()
            ]
            return frames[at].select(*columns, "cluster_id", "confidence", sql.lit(SIDES[at])).toDF(*types, *added)

        return stackable(0).union(stackable(1))

    @cached_property
    def pairs(self) -> Any:
        """The pairs of rows that the rules call duplicates, in no particular order."""

        def unpack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for blob in (blob for batch in batches for blob in batch[0].to_pylist()):
                table = pickle.loads(blob)
                types = [pa.string(), pa.string(), pa.float64(), pa.string()]
                yield from table.cast(pa.schema(zip(table.column_names, types, strict=True))).to_batches(100_000)

        blobs = self._pairs.map(lambda table: (pickle.dumps(table),))
        spark = self._distributed.sides[0].frame.sparkSession
        return spark.createDataFrame(blobs, "pairs binary").mapInArrow(unpack, _PAIRS)

    def write(self, path: Location) -> None:
        """One CSV or Parquet file at a local path; at a URI, a new folder of parts."""
        self._write(self.table, path)

    def write_pairs(self, path: Location) -> None:
        self._write(self.pairs, path)

    def __repr__(self) -> str:
        return str(self.summary)

    def _write(self, frame: Any, path: Location) -> None:
        if not is_remote(path):  # Spark itself refuses a folder that exists
            check_outputs([path], [side.title for side in self._distributed.sides])
        with translated():
            files.write(frame, path)


def _with_clusters(distributed: DistributedList, at: int, shared: Any) -> Any:
    """One list's frame with its clusters. The list is read again, so each row is checked to be where it was."""
    side, starts = distributed.sides[at], distributed.starts[at]
    changed = f"{side.title} changed, or came in another order, when it was read again. Save it to a file first."

    def extend(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        clusters, checks = shared.value
        for batch in filter(len, batches):
            rows = rows_of(table := pa.Table.from_batches([batch]), starts)
            if rows.max() >= starts[-1] or (checks[rows] != checks_of(table)).any():
                raise AliasError(changed)
            added = to_arrow(clusters.of_row[rows].astype(np.int64) + 1), to_arrow(clusters.confidence[rows])
            yield pa.record_batch([*batch.columns[:-2], *added], names=schema.names)

    fields = [StructField(field.name, field.dataType, metadata=field.metadata) for field in side.frame.schema]
    schema = StructType([*fields, StructField("cluster_id", LongType()), StructField("confidence", DoubleType())])
    return marked(side).mapInArrow(extend, schema)
