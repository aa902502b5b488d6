"""Reads and writes CSV and TSV. Every value is text, so nothing is changed on the way through.

DuckDB reads a regular file. Any other is first copied row by row into a regular one, which is slower, takes
mixed line ends and other encodings, and knows the line of each mistake.
"""

import codecs
import csv
import glob
import io
import itertools
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

from alias_engine.io.atomic import temporary_file
from alias_engine.io.formats.batches import BATCH_ROWS, fetch
from alias_engine.io.formats.layout import Layout, find_layout, skip_titles
from alias_engine.io.formats.text import ROW_TOO_LONG, encoding_of, lines
from alias_engine.io.limits import MOST_ROW_BYTES, check_width
from alias_engine.io.source import Source
from alias_similarity.errors import AliasError
from alias_similarity.runtime.database import by_position, connect

_SAMPLE_LINES = 1000
_BYTES_AT_ONCE = 1 << 20


class _QuoteError(AliasError):
    pass


def read(path: Path, source: Source, encoding: str | None, notes: list[str]) -> pa.Table:
    encoding = encoding_of(path, encoding)
    csv.field_size_limit(max(csv.field_size_limit(), MOST_ROW_BYTES))
    if (layout := find_layout(sample := _sample(path, source, encoding))) is None:
        raise AliasError(f"{source} is empty. Its first line should name the columns.")
    check_width(len(layout.names), source)
    if "\0" in "".join(layout.names):
        raise AliasError(f"{source} is not a text file. Give it its format's ending, or name its --encoding.")
    notes += skip_titles(layout.sample, layout.rows_above, source)
    if _looks_regular(path, encoding, layout, sample):
        with ThreadPoolExecutor(1) as pool, suppress(duckdb.Error, pa.ArrowException, OSError):
            odd = pool.submit(_has_odd_parts, path, layout)  # rare, so the read does not wait for the search
            table = _read_regular(path, layout.names, layout.separator, layout.rows_above)
            if not odd.result():
                return table
            del table
    with temporary_file() as copy:
        try:
            _copy(_rows(lines(path, source, encoding), source, layout, quoted=True), copy)
        except _QuoteError as error:
            if layout.separator != "\t":
                raise
            try:  # many programs write tabs between cells and never quote: there, a quote is a letter
                _copy(_rows(lines(path, source, encoding), source, layout, quoted=False), copy)
            except AliasError:
                raise error from None
        return _read_regular(copy, layout.names, ",", 0, longest=3 * MOST_ROW_BYTES)


def write(table: pa.Table, draft: Path, target: Source) -> None:
    # DuckDB would rename columns whose names are empty or differ only in case, so it is handed the header.
    separator, line = "\t" if target.suffix in (".tsv", ".tab") else ",", io.StringIO()
    csv.writer(line, delimiter=separator).writerow(table.column_names)
    header = line.getvalue().removesuffix("\r\n") + "\n"
    if not len(table):
        draft.write_bytes(header.encode())
        return
    sql = """COPY output TO $1 (FORMAT csv, HEADER false, COMPRESSION none, USE_TMP_FILE false,
                                DELIMITER $2, PREFIX $3, SUFFIX $4)"""
    slices = pa.Table.from_batches(table.to_batches(BATCH_ROWS))  # one for each thread at a time
    with connect(output=by_position(slices)) as connection:
        connection.execute(sql, [str(draft), separator, header, "\n"])


def _sample(path: Path, source: Source, encoding: str) -> list[str]:
    sample, size = [], 0
    with closing(lines(path, source, encoding)) as every:
        for line in itertools.islice(every, _SAMPLE_LINES):
            sample.append(line)
            if (size := size + len(line)) > MOST_ROW_BYTES:
                break
    return sample


def _looks_regular(path: Path, encoding: str, layout: Layout, sample: list[str]) -> bool:
    """Whether a file's two ends show nothing that DuckDB would misread without a word.

    It takes the first line break for the line end even inside quotes, and drops a last line longer than its buffer.
    """
    if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig") or layout.wrapped or layout.spaced:
        return False
    try:
        list(csv.reader(sample[: layout.rows_above + 1], delimiter=layout.separator, strict=True))
    except csv.Error:  # after a stray quote in the header or a title, it finds no rows
        return False
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - MOST_ROW_BYTES, 0))
        ending = file.read()
    return len(ending) < MOST_ROW_BYTES or b"\n" in ending[:-2] or b"\r" in ending[:-2]


def _has_odd_parts(path: Path, layout: Layout) -> bool:
    """Whether any part of a file holds what DuckDB would misread without a word.

    It drops a space beside a quote or after CR, and miscounts mixed line ends in one column or a title.
    """
    edge = re.escape(layout.separator.encode()) + rb"\r\n"
    spaced_quote = re.compile(rb'"(?:(?<=[%b] ")|(?<=^ ")| +(?:["%b]|$))' % (edge, edge))
    line_ends = set[bytes]()
    with path.open("rb") as file:
        while block := file.read(_BYTES_AT_ONCE) + file.readline(MOST_ROW_BYTES):
            if len(layout.names) == 1 or layout.rows_above:
                line_ends.update(re.findall(rb"\r\n?|\n", block))
            if len(line_ends) > 1 or (b"\r" in block and b"\r " in block):
                return True
            if b'"' in block and _has_space_beside_quote(block) and spaced_quote.search(block):
                return True
    return False


def _has_space_beside_quote(block: bytes) -> bool:
    """A first check for `_has_odd_parts`, far quicker than its pattern in a file that quotes every cell."""
    twos = (np.frombuffer(block, np.uint16, (len(block) - start) // 2, start) for start in (0, 1))
    return any((each == wanted).any() for each in twos for wanted in np.frombuffer(b'"  "', np.uint16))


def _read_regular(path: Path, names: list[str], separator: str, skip: int, longest: int = MOST_ROW_BYTES) -> pa.Table:
    columns = {f"c{place}": "VARCHAR" for place in range(len(names))}
    sql = f"""FROM read_csv(?, delim = ?, skip = ?, max_line_size = ?, columns = {columns}, header = true,
                            auto_detect = false, quote = '"', escape = '"', compression = 'none',
                            hive_partitioning = false)"""
    with connect() as connection:
        rows = connection.sql(sql, params=[glob.escape(str(path.resolve())), separator, skip, longest])
        return fetch(connection, rows).rename_columns(names)


def _rows(text: Iterator[str], source: Source, layout: Layout, quoted: bool) -> Iterator[list[str]]:
    """A header of the right width, and then each row."""
    width, line = len(layout.names), 1
    reader = csv.reader(
        text,
        delimiter=layout.separator,
        skipinitialspace=layout.spaced,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        strict=True,
    )
    yield ["name"] * width
    try:
        for place, row in enumerate(reader):
            if len(row) <= 1 and not "".join(row).strip(" \t\x1a"):  # \x1a ends an MS-DOS file
                row = (row or [""]) if width == 1 else []  # only in one column is an empty line a blank cell
            if row and place > layout.rows_above:
                if len(row) != width and (len(row) < width or any(row[width:])):
                    raise AliasError(f"{source}, line {line}: {_wrong_width(len(row), width)}")
                if len("".join(row).encode()) > MOST_ROW_BYTES:
                    raise AliasError(f"{source}, line {line}: {ROW_TOO_LONG}")
                yield row[:width]
            line = reader.line_num + 1
    except csv.Error as error:
        cause = 'A quoted value does not end where its cell does. Inside quotes, write " as "".'
        if "field limit" in str(error):
            cause = f"{ROW_TOO_LONG} Is a closing quote missing?"
        raise _QuoteError(f"{source}, line {line}: {cause}") from None


def _wrong_width(found: int, width: int) -> str:
    if found > width:
        return f"This row has more cells than the header's {width}. Quote any value that holds a separator."
    return f"This row has fewer cells than the header's {width}. Complete or delete it, or quote its line break."


def _copy(rows: Iterator[list[str]], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
