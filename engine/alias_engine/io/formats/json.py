"""Reads and writes JSON Lines, or one JSON array of objects. Each key is a column.

Arrow reads lines whose keys and types are those of the first few. The standard library reads any other file: it is
slower, but unlike Arrow and DuckDB it can keep every digit of a number.
"""

import functools
import itertools
import json
import mmap
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from alias_engine.io.column_names import usable_names
from alias_engine.io.formats.batches import BATCH_ROWS
from alias_engine.io.formats.cells import Columns, is_long
from alias_engine.io.formats.text import encoding_of, lines
from alias_engine.io.limits import MOST_ROW_BYTES, check_width
from alias_engine.io.source import Source
from alias_similarity.errors import AliasError
from alias_similarity.runtime.database import by_position, connect
from alias_similarity.runtime.spill import limit, spill_table

_MOST_ARRAY_BYTES = 200_000_000  # an array is parsed whole
_SAMPLE_LINES = 1000
_PLAIN_TYPES = (pa.large_string(), pa.bool_(), pa.int64(), pa.float64())
_MAY_BE_ROUNDED = re.compile(rb":\s*(-?(?:[\d.]{16,}|[\d.]+(?=[eE]))(?:[eE][-+]?\d+)?)")


class _RepeatedKeyError(Exception):
    pass


def read(path: Path, source: Source, encoding: str | None, notes: list[str]) -> pa.Table:
    encoding = encoding_of(path, encoding)
    every_line = functools.partial(lines, path, source, encoding)
    if next(filter(str.strip, every_line(_MOST_ARRAY_BYTES)), "").lstrip().startswith("["):
        if path.stat().st_size > _MOST_ARRAY_BYTES:
            raise AliasError(f"{source} is one array of over {_MOST_ARRAY_BYTES // 10**6} MB. Export it as JSON Lines.")
        return _table(enumerate(_parse("".join(every_line(_MOST_ARRAY_BYTES)), source), 1), source, "item")
    if encoding in ("utf-8", "utf-8-sig"):
        schema = _table(itertools.islice(_parse_lines(every_line(), source), _SAMPLE_LINES), source).schema
        with suppress(pa.ArrowException, ArithmeticError):
            if all(kind in _PLAIN_TYPES for kind in schema.types) and _is_exact(table := _regular(path, schema), path):
                return table
    return _table(_parse_lines(every_line(), source), source)


def write(table: pa.Table, draft: Path, target: Source) -> None:
    written = table.column_names
    keys = written if len(set(written)) == len(written) else usable_names(written)
    # A column that is JSON already goes out as it is: parsing it again would round its long numbers.
    values = [
        f"c{place}" if isinstance(kind, pa.JsonType) else f"to_json(c{place})"
        for place, kind in enumerate(table.schema.types)
    ]
    members = ", ',', ".join(f"to_json(?), ':', coalesce({value}::VARCHAR, 'null')" for value in values)
    sql = f"SELECT concat('{{', {members}, '}}') FROM output"
    opening, between, closing = ("[\n", ",\n", "\n]\n") if target.suffix == ".json" else ("", "\n", "\n" * bool(table))
    with connect(output=by_position(table)) as connection, draft.open("wb") as file:
        file.write(opening.encode())
        for place, batch in enumerate(connection.sql(sql, params=keys).to_arrow_reader(BATCH_ROWS)):
            file.write((between * bool(place) + between.join(batch.column(0).to_pylist())).encode())
        file.write(closing.encode())


def _regular(path: Path, schema: pa.Schema) -> pa.Table:
    """Read JSON Lines with Arrow, which fails on any key or type that is not in the schema."""
    reading = pyarrow.json.ReadOptions(block_size=MOST_ROW_BYTES // 2)  # a row may lie across two blocks, and no more
    parsing = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
    with pa.OSFile(str(path)) as file:
        batches = pyarrow.json.open_json(file, reading, parsing)
        table = spill_table(batches) if limit() else batches.read_all()
    table.validate(full=True)
    return table


def _is_exact(table: pa.Table, path: Path) -> bool:
    """Whether each line was an object, and Arrow's types hold every number as it was written."""
    if pc.any(functools.reduce(pc.and_, map(pc.is_null, table.columns))).as_py():
        return False  # before version 27, Arrow reads `null` as a blank row
    ends = [end.as_py() for each in table.columns if each.type == pa.int64() for end in pc.min_max(each).values()]
    if any(map(is_long, ends)):
        return False
    if pa.float64() not in table.schema.types:
        return True
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        numbers = map(bytes.decode, _MAY_BE_ROUNDED.findall(text))
    return all(not each.lstrip("-").isdigit() and isinstance(_number(each), float) for each in numbers)


def _table(records: Iterable[tuple[int, Any]], source: Source, unit: str = "line") -> pa.Table:
    """A table of numbered objects. `unit` says in messages what the numbers count."""
    columns, names = Columns(), dict[str, None]()
    try:
        for number, record in records:
            if not isinstance(record, dict):
                raise AliasError(f'{source}, {unit} {number}: Expected an object, as in {{"name": "Ann"}}.')
            if not record.keys() <= names.keys():
                names |= dict.fromkeys(record)
                check_width(len(names), source)
            columns.add(list(map(record.get, names)))
        if not names:
            raise AliasError(f'{source} is empty. Each line should be an object, as in {{"name": "Ann"}}.')
        return columns.table(list(names))
    except UnicodeEncodeError as error:
        raise AliasError(f"{source}: {error.object[:60]!a} holds half of a character. Mend its \\u escape.") from None


def _parse_lines(texts: Iterable[str], source: Source) -> Iterator[tuple[int, Any]]:
    return ((number, _parse(text.rstrip(), source, number)) for number, text in enumerate(texts, 1) if text.strip())


def _parse(text: str, source: Source, line: int | None = None) -> Any:
    """The value in one `line` of a file, or else in the whole file."""
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        advice = " Write one object a line, or one array of objects." if line else ""
        cause = f"This is not JSON: {error.msg.lower().removesuffix(' at')} at character {error.colno}.{advice}"
        line = line or error.lineno
    except RecursionError:
        cause = "This nests too deeply to read."
    except _RepeatedKeyError:
        cause = "An object has the same key twice. Rename one."
    except ArithmeticError, ValueError:
        cause = "A number is too large to read. Put it in quotes."
    raise AliasError(f"{source}, line {line}: {cause}" if line else f"{source}: {cause}")


def _number(text: str) -> float | Decimal:
    """A JSON fraction as a float, or as a Decimal if a float would lose digits."""
    return number if Decimal(repr(number := float(text))) == (exact := Decimal(text)) else exact


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise _RepeatedKeyError
    return found


_DECODER = json.JSONDecoder(parse_float=_number, object_pairs_hook=_object)
