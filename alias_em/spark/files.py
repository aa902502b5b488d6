"""CSV and Parquet in and out of Spark, with every value as it was written."""

import csv
import io
import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alias_em.spark import is_remote
from alias_em.spark.timestamps import by_position, read_parquet, with_timestamps_as_text
from alias_engine.io.atomic import replacing
from alias_engine.io.column_names import usable_names
from alias_engine.io.formats.layout import SAMPLE_ROWS, find_layout
from alias_engine.io.limits import MOST_ROW_BYTES
from alias_engine.io.source import Format, Source
from alias_similarity.errors import AliasError

_CSV = {"header": True, "escape": '"', "ignoreLeadingWhiteSpace": False, "ignoreTrailingWhiteSpace": False}


@dataclass(frozen=True)
class Side:
    """One list as a Spark DataFrame, with its columns' names as written."""

    frame: Any  # with columns c0, c1..., so that no name of the user's reaches SQL
    written: list[str]
    title: str
    from_text: bool = False

    @property
    def names(self) -> list[str]:
        return usable_names(self.written)


def read(spark: Any, data: Any) -> Side:
    """Read a Spark DataFrame, or a CSV or Parquet file."""
    if hasattr(data, "sparkSession"):
        return Side(by_position(data), data.columns, "the list")
    if not isinstance(data, str | os.PathLike):
        raise AliasError(f"On Spark, a list is a Spark DataFrame, CSV or Parquet, not {type(data).__name__}.")
    remote, path = is_remote(data), Path(data)
    if not (remote or path.exists()):
        raise AliasError(f"There is no file {data}.")
    first = next((each for each in sorted(path.glob("[!._]*")) if each.is_file()), path) if path.is_dir() else path
    source = Source.named(first)
    location = data if remote else re.sub(r"([][*?{}\\])", r"\\\1", _local(path))
    if source.format is Format.PARQUET or (remote and source.format is None):
        frame = read_parquet(spark, location)
        return Side(by_position(frame), frame.columns, str(data))
    if source.format not in (Format.DELIMITED, None):
        raise AliasError(f"{data}: Spark reads CSV and Parquet here, not {source.suffix} files.")
    beginning = spark.read.text(location, lineSep="\n").selectExpr(f"left(value, {MOST_ROW_BYTES})").take(SAMPLE_ROWS)
    lines = io.StringIO("".join(f"{row[0]}\n" for row in beginning), newline="").readlines()
    if (layout := find_layout(lines)) is None or layout.rows_above or layout.spaced:
        raise AliasError(f"{data}: on Spark, a CSV file begins with its header, and has no space after a separator.")
    schema = ", ".join(f"c{place} string" for place in range(len(layout.names)))
    options = {"sep": layout.separator, "lineSep": _line_end(lines, layout.separator), **_CSV}
    frame = spark.read.csv(location, schema, multiLine=True, mode="FAILFAST", **options)
    return Side(frame, layout.names, str(data), from_text=True)


def write(frame: Any, location: str | os.PathLike[str]) -> None:
    """Write a frame as one file at a local path. At a URI, all the workers write a new folder of parts."""
    target = Source(Path(location))
    if target.format not in (Format.DELIMITED, Format.PARQUET, None) or target.is_gzipped:
        raise AliasError(f"{location}: Spark writes CSV and Parquet here, not {target.path.suffix} files.")
    options = {"format": "csv", "sep": "\t" if target.suffix in (".tsv", ".tab") else ",", "emptyValue": "", **_CSV}
    if target.format is Format.PARQUET:
        options = {"format": "parquet"}
    else:
        frame = with_timestamps_as_text(frame)
    if is_remote(location):
        frame.write.save(location, **options)
        return
    with replacing(target.path) as draft, tempfile.TemporaryDirectory(dir=draft.parent, prefix=".alias-em-") as folder:
        frame.coalesce(1).write.save(_local(Path(folder, "parts")), **options)
        if not (parts := list(Path(folder, "parts").glob("part-*"))):
            raise AliasError(f"The workers do not share the folder of {location}. Write to a URI, such as hdfs://...")
        mode = draft.stat().st_mode
        parts[0].replace(draft)
        draft.chmod(mode)


def _local(path: Path) -> str:
    """A local path as a URI for Hadoop.

    Hadoop takes a path after the scheme as it stands, so `as_uri`, which escapes it, will not do.
    """
    return f"file:///{path.resolve().as_posix().lstrip('/')}"


def _line_end(lines: list[str], separator: str) -> str:
    """The header's line end. Unless Spark is told it, it turns CRLF inside quotes into LF."""
    next(reader := csv.reader(lines, delimiter=separator))
    last = lines[reader.line_num - 1]
    return last[len(last.rstrip("\r\n")) :]
