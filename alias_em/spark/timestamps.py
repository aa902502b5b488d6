"""Timestamps in Spark frames, read and spelt as the local engine does.

Spark holds instants to the microsecond, and shows them in its session's zone. Here a column's own zone, if its Parquet
file gave one, travels in the field's metadata, and any other instant is in UTC.
"""

import base64
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark.sql import functions as sql
from pyspark.sql.types import StringType, StructField, StructType, TimestampNTZType, TimestampType

from alias_similarity.runtime.database import query
from alias_similarity.runtime.time_zones import in_zone

_ZONE = "aliasEm.zone"
_Change = Callable[[pa.ChunkedArray], pa.ChunkedArray]


def read_parquet(spark: Any, location: Any) -> Any:
    """Read Parquet, keeping each column's zone. Nanoseconds become microseconds if that is exact, and else text."""
    types = _timestamp_types(spark, location)
    if any(kind.unit == "ns" for kind in types.values()):
        spark.conf.set("spark.sql.legacy.parquet.nanosAsLong", "true")
    frame = spark.read.parquet(location)
    names, frame = frame.columns, by_position(frame)
    changes: dict[int, tuple[Any, _Change]] = {}
    for place, (name, (column, stored)) in enumerate(zip(names, frame.dtypes, strict=True)):
        if (kind := types.get(name)) is not None and stored == "bigint":
            is_finer = bool(frame.where(sql.col(column) % 1000 != 0).take(1))
            becomes = StringType() if is_finer else TimestampType() if kind.tz else TimestampNTZType()
            changes[place] = becomes, partial(_from_nanoseconds, kind, is_finer)
    frame = _changed(frame, changes)
    for column, name in zip(frame.columns, names, strict=True):
        if name in types and types[name].tz:
            frame = frame.withMetadata(column, {_ZONE: types[name].tz})
    return frame.toDF(*names)


def zones_of(frame: Any) -> dict[int, str]:
    """The zone of each column of instants, by its place."""
    fields = enumerate(frame.schema)
    return {place: field.metadata.get(_ZONE, "UTC") for place, field in fields if field.dataType == TimestampType()}


def in_own_zones(table: pa.Table, zones: Mapping[int, str]) -> pa.Table:
    """The table with the columns at these positions put in these time zones."""
    for place, zone in zones.items():
        table = table.set_column(place, table.column_names[place], in_zone(table.column(place), zone))
    return table


def with_timestamps_as_text(frame: Any) -> Any:
    """The frame with its timestamps spelt in full.

    Spark's own CSV cuts them to the millisecond, in the session's zone.
    """
    zones = zones_of(frame)
    places = [*zones, *(place for place, field in enumerate(frame.schema) if field.dataType == TimestampNTZType())]
    return _changed(frame, {place: (StringType(), partial(_as_text, zones.get(place))) for place in places})


def by_position(frame: Any) -> Any:
    """The frame with columns c0, c1..., so that no name of the user's reaches SQL."""
    return frame.toDF(*(f"c{place}" for place in range(len(frame.columns))))


def _timestamp_types(spark: Any, location: Any) -> dict[str, pa.DataType]:
    """The timestamps' types, from the first file's footer. Hadoop reads it, so that any URI will do."""
    java = spark._jvm.org.apache
    if not (files := spark.read.schema("unused int").parquet(location).inputFiles()):
        return {}
    path = java.hadoop.fs.Path(spark._jvm.java.net.URI(min(files)))
    footer = java.parquet.hadoop.ParquetFileReader.readFooter(spark._jsparkSession.sessionState().newHadoopConf(), path)
    types = {}
    for field in footer.getFileMetaData().getSchema().getFields():
        if (annotation := str(field.getLogicalTypeAnnotation())).startswith("TIMESTAMP("):
            unit, zone = "ns" if "NANOS" in annotation else "us", "UTC" if "true" in annotation else None
            types[field.getName()] = pa.timestamp(unit, zone)
    if stored := footer.getFileMetaData().getKeyValueMetaData().get("ARROW:schema"):
        for field in pa.ipc.read_schema(pa.py_buffer(base64.b64decode(stored))):
            if field.name in types and pa.types.is_timestamp(field.type) and field.type.tz:
                types[field.name] = pa.timestamp(types[field.name].unit, field.type.tz)
    return types


def _changed(frame: Any, changes: Mapping[int, tuple[Any, _Change]]) -> Any:
    """The frame with some columns converted, each to a Spark type by a function on Arrow data."""
    if not changes:
        return frame
    numbered = by_position(frame)
    types = [changes[place][0] if place in changes else field.dataType for place, field in enumerate(numbered.schema)]
    schema = StructType(list(map(StructField, numbered.columns, types, strict=False)))

    def convert(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            table = pa.Table.from_batches([batch])
            for place, (_, change) in changes.items():
                table = table.set_column(place, f"c{place}", change(table.column(place)))
            yield from table.to_batches()

    return numbered.mapInArrow(convert, schema).toDF(*frame.columns)


def _from_nanoseconds(kind: pa.DataType, is_finer: bool, counts: pa.ChunkedArray) -> pa.ChunkedArray:
    moments = counts.cast(kind)
    return _as_text(kind.tz, moments) if is_finer else moments.cast(pa.timestamp("us", kind.tz and "UTC"))


def _as_text(zone: str | None, moments: pa.ChunkedArray) -> pa.ChunkedArray:
    value = in_zone(moments, zone) if zone else moments
    return query("SELECT value::VARCHAR FROM input", value=value).column(0).cast(pa.string())
