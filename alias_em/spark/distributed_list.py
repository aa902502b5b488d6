"""Lists held across a cluster as Arrow tables. Spark moves whole tables, so that no Python runs per row."""

import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark import StorageLevel
from pyspark.sql import functions as sql

from alias_em.spark.files import Side
from alias_em.spark.timestamps import in_own_zones, zones_of
from alias_engine.io.table import Table
from alias_similarity.errors import AliasError
from alias_similarity.records.distinct_rows import fingerprint
from alias_similarity.records.sources import Sources
from alias_similarity.runtime.arrays import Array, Ragged, offsets_of
from alias_similarity.runtime.database import to_arrow, to_numpy
from alias_similarity.runtime.texts import Texts

ROWS_PER_TASK, SAMPLE_ROWS, MOST_ROWS = 500_000, 20_000, 2**31 - 1
_ROWS_PER_CHUNK, _OFFSET_BITS = 100_000, 33  # of Spark's increasing ids: the partition is above them


class DistributedList:
    """One list or two in Spark. Rows are numbered from 0 through each in turn, as in a `Dataset`."""

    def __init__(self, sides: Sequence[Side]) -> None:
        self.sides, spark = sides, sides[0].frame.sparkSession
        self.context = spark.sparkContext
        self._chunks = [_chunks(side).persist(StorageLevel.MEMORY_AND_DISK) for side in sides]
        self.starts: list[Array] = []  # for each list, the first row of each partition, and then the end
        self.samples: list[pa.Table] = []
        self.rows, every_check = 0, [np.empty(0, np.uint16)]
        for side, chunks in zip(sides, self._chunks, strict=True):
            together = partial(_together, SAMPLE_ROWS)
            checks, sample = chunks.map(partial(_survey, SAMPLE_ROWS)).treeAggregate(({}, None), together, together)
            partitions = np.array(list(checks), np.int64) >> _OFFSET_BITS
            sizes = np.bincount(partitions, list(map(len, checks.values()))).astype(np.int64)
            self.starts.append(self.rows + offsets_of(sizes))
            self.rows = int(self.starts[-1][-1])
            self.samples.append(marked(side).limit(0).toArrow() if sample is None else sample)
            every_check += [checks[place] for place in sorted(checks)]
        self.checks = np.concatenate(every_check)  # by which each row is known again
        if self.rows > MOST_ROWS:
            raise AliasError(f"There are {self.rows:,} rows, and the most that can be run is {MOST_ROWS:,}.")
        self.sources = Sources.of_sizes(starts[-1] - starts[0] for starts in self.starts)
        self.rows_per_task = int(spark.conf.get("spark.aliasEm.rowsPerTask", str(ROWS_PER_TASK)))

    def tasks_for(self, rows: float) -> int:
        """How many tasks these rows take: enough to bound memory, and to use every core if that pays."""
        busy = min(self.context.defaultParallelism, int(rows * 10 / self.rows_per_task))
        return max(int(np.ceil(rows / self.rows_per_task)), busy, 1)

    def sample_tables(self) -> list[Table]:
        """A sample of each list: the same rows whatever their order, and all of a short list."""
        tables = [
            Table(
                sample.sort_by("place").drop_columns(["place", "check"]).rename_columns(side.written), None, side.title
            )
            for side, sample in zip(self.sides, self.samples, strict=True)
        ]
        for table, starts in zip(tables, self.starts, strict=True):
            table.sampled_from = int(starts[-1] - starts[0])
        return tables

    def parts(
        self, columns: Mapping[str, Sequence[str]], id_column: str | None, carried: Mapping[str, Sequence[str]]
    ) -> Any:
        """Tables of `row`, `id` and each column's text by its place. Identical rows are in one table, in order.

        The `carried` columns follow the others, and do not count towards being identical.
        """
        tasks, linking = self.tasks_for(self.rows), self.sources.is_link

        def routed(at: int) -> Any:
            side, starts = self.sides[at], self.starts[at]
            written, title, own = side.written, side.title, {name: names[at] for name, names in columns.items()}
            more = [names[at] for names in carried.values()]

            def route(chunk: pa.Table) -> Iterator[tuple[int, pa.Table]]:
                table = Table(chunk.drop_columns(["place", "check"]).rename_columns(written), None, title)
                table.answer_to([*own.values(), *more, id_column])
                rows, texts = rows_of(chunk, starts), {name: table.texts(each) for name, each in own.items()}
                ids = table.texts(id_column).to_arrow() if id_column else to_arrow(rows - starts[0] + 1)
                arrays = [to_arrow(rows), ids.cast(pa.large_string()), *map(Texts.to_arrow, texts.values())]
                arrays += [pa.concat_arrays(table.text(name).chunks) for name in more]
                keys = fingerprint(texts, np.full(len(rows), at, np.int32) if linking else None)
                return dealt(
                    pa.Table.from_arrays(arrays, ["row", "id", *map(str, range(len(arrays) - 2))]), keys % tasks
                )

            return self._chunks[at].flatMap(route)

        every = self.context.union([routed(at) for at in range(len(self.sides))])
        return gathered(every, tasks).persist(StorageLevel.MEMORY_AND_DISK)

    def release(self) -> None:
        for chunks in self._chunks:
            chunks.unpersist()


def marked(side: Side) -> Any:
    """A list's frame with each row's `place` in its partition, and a `check` of its content."""
    # As text, an instant would depend on the session's zone.
    values = [sql.unix_micros(name) if kind == "timestamp" else sql.col(name) for name, kind in side.frame.dtypes]
    check = sql.xxhash64(*(value.cast("string") for value in values))
    return side.frame.select("*", sql.monotonically_increasing_id().alias("place"), check.alias("check"))


def rows_of(chunk: pa.Table, starts: Array) -> Array:
    """The numbers of a chunk's rows, given the first row of each partition."""
    places = to_numpy(chunk["place"], np.int64)
    return np.asarray(starts.take(places >> _OFFSET_BITS, mode="clip") + (places & (1 << _OFFSET_BITS) - 1))


def checks_of(chunk: pa.Table) -> Array:
    """A short checksum for each of a chunk's rows."""
    return to_numpy(chunk["check"], np.int64).astype(np.uint16)


def dealt(table: pa.Table, tasks: Array, rows: Array | None = None) -> Iterator[tuple[int, pa.Table]]:
    """Split a table by task: `tasks` has the task for each of `rows`, which are all rows by default."""
    rows = np.arange(len(table)) if rows is None else rows
    hands = Ragged.of_owners(tasks.astype(np.int32), rows, 0)
    for task in np.flatnonzero(hands.sizes()).tolist():
        yield task, table.take(to_arrow(hands[task]))


def gathered(hands: Any, tasks: int) -> Any:
    """One table for each task that was dealt any rows, in the order of the list."""

    def gather(own: Iterable[tuple[int, pa.Table]]) -> Iterator[pa.Table]:
        if tables := [table for _, table in own]:
            yield pa.concat_tables(tables).sort_by("row")

    return hands.partitionBy(tasks, int).mapPartitions(gather)


def in_chunks(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Gather record batches into tables of about `_ROWS_PER_CHUNK` rows."""
    waiting: list[pa.RecordBatch] = []
    for batch in filter(len, batches):
        waiting.append(batch)
        if sum(map(len, waiting)) >= _ROWS_PER_CHUNK:
            yield pa.Table.from_batches(waiting)
            waiting = []
    if waiting:
        yield pa.Table.from_batches(waiting)


def _chunks(side: Side) -> Any:
    from_text, title, zones = side.from_text, side.title, zones_of(side.frame)

    def pack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for chunk in in_chunks(batches):
            # Spark puts this character in place of bytes that it cannot read, and says nothing.
            if from_text and any(pc.any(pc.match_substring(each, "\ufffd")).as_py() for each in chunk.columns[:-2]):
                raise AliasError(f"{title} is not UTF-8 text. On Spark, save it as UTF-8 or as Parquet.")
            if from_text and pc.any(pc.ends_with(chunk.columns[-3], "\r")).as_py():
                raise AliasError(f"{title} mixes LF and CRLF line ends. On Spark, save it with one kind or as Parquet.")
            pickled = pickle.dumps(in_own_zones(chunk, zones).combine_chunks())
            yield pa.record_batch({"chunk": pa.array([pickled], pa.binary())})

    return marked(side).mapInArrow(pack, "chunk binary").rdd.map(lambda row: pickle.loads(row[0]))


_Survey = tuple[dict[int, Array], pa.Table | None]  # each chunk's checks by its first place, and a sample


def _survey(size: int, chunk: pa.Table) -> _Survey:
    return {chunk["place"][0].as_py(): checks_of(chunk)}, _drawn(size, [chunk])


def _together(size: int, first: _Survey, second: _Survey) -> _Survey:
    samples = [each for _, each in (first, second) if each is not None]
    return first[0] | second[0], _drawn(size, samples) if samples else None


def _drawn(size: int, tables: list[pa.Table]) -> pa.Table:
    table = pa.concat_tables(tables)
    return table.take(pc.sort_indices(table, [("check", "ascending"), ("place", "ascending")])[:size])
