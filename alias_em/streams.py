"""Keeps an input that can be read only once, such as an Arrow stream or a generator, for steps that each read it."""

from collections.abc import Iterator, Mapping
from typing import Any, cast

import pyarrow as pa

from alias_em import spark
from alias_em.outputs.clustered import Output
from alias_engine.io.frames import is_pandas
from alias_engine.io.table import Table


class _Buffered(Output):
    """The rows of a stream, held in memory. Results still come back as the kind of table that the stream would get."""

    def __init__(self, stream: Any) -> None:
        super().__init__([stream])
        self._rows = Table.read(stream).arrow

    def to_arrow(self) -> pa.Table:
        return self._rows


def rereadable(given: Any) -> Any:
    """A list or an option's value, in a form that gives the same each time it is read."""
    if not hasattr(given, "__arrow_c_stream__"):
        return list(given) if isinstance(given, Iterator) else given
    # Any other may be a stream, a DuckDB relation too: it can be a query over one.
    held = isinstance(given, pa.Table | Output) or is_pandas(given) or type(given).__module__.startswith("polars")
    return given if held or spark.wanted(None, None, given) else _Buffered(given)


def rereadable_options[Options: Mapping[str, object]](options: Options) -> Options:
    return cast(Options, {name: rereadable(value) for name, value in options.items()})
