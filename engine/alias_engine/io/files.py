"""Reads and writes a list's file through the module of its format."""

import functools
import os
import re
import shutil
import sys
import tempfile
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import IO

import pyarrow as pa
from isal import igzip, isal_zlib

from alias_engine.io.atomic import replacing, temporary_file
from alias_engine.io.source import Format, Source
from alias_similarity.errors import AliasError

XLS_BEGINNING = b"\xd0\xcf\x11\xe0"
_GZIP = b"\x1f\x8b"
_BEGINNINGS = {
    rb"PAR1\x15": Format.PARQUET,
    rb"PK\x03\x04|" + XLS_BEGINNING: Format.EXCEL,
    rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"': Format.JSON,
}


def read_file(name: str | os.PathLike[str], encoding: str | None = None, notes: list[str] | None = None) -> pa.Table:
    """Read the list in a file, in the format that its name or else its first bytes show.

    `name` is as for `Source.named`, and `encoding` is that of a text file that is not Unicode. `notes` gains a sentence
    for anything that is left out, such as a title.
    """
    source = Source.named(name)
    path, named = source.path, source.format
    if source.is_standard_input:
        path = Path(_copy_of_input(sys.stdin).name, "input")
    elif not path.is_file():
        advice = " To read a pipe, send it to standard input and name the list -." if path.is_fifo() else ""
        raise AliasError(f"{path} is not a file.{advice}" if path.exists() else f"There is no file {path}.")
    with ExitStack() as stack:
        try:
            # Closing a database file would release any lock that this process holds on it, so it is not looked into.
            if named is not Format.DUCKDB and _beginning(path).startswith(_GZIP):
                unpacked = stack.enter_context(temporary_file())
                with igzip.open(path) as packed, unpacked.open("wb") as file:
                    shutil.copyfileobj(packed, file)
                path = unpacked
            return _module(named or _format_by_content(path)).read(
                path, source, encoding, [] if notes is None else notes
            )
        except (EOFError, isal_zlib.error, igzip.BadGzipFile) as error:  # type: ignore[misc]
            raise AliasError(f"{source} is cut short or damaged ({error}). Copy or export it again.") from None
        except OSError as error:
            raise AliasError(f"{source} cannot be read: {error.strerror or error}.") from None


def input_was_read() -> bool:
    """Whether a list came from standard input, which then holds nothing else."""
    return bool(_copy_of_input.cache_info().currsize)


def write_file(table: pa.Table, path: Path) -> None:
    """Write a table atomically, in the format that the path's ending names, or else as CSV."""
    check_format(path)
    target = Source(path)
    # A result can be made again, so the run does not wait for it to reach the disk.
    with replacing(path, durable=False) as draft:
        write = _module(target.format or Format.DELIMITED).write
        if not target.is_gzipped:
            write(table, draft, target)
            return
        with temporary_file() as plain:
            write(table, plain, target)
            with plain.open("rb") as file, draft.open("wb") as raw, _gzip_writer(raw) as packed:
                shutil.copyfileobj(file, packed)


def check_format(path: Path) -> None:
    """Refuse an output whose name stands for a format that cannot be written."""
    target = Source.named(path)
    packs_itself = target.is_gzipped and target.format in (Format.EXCEL, Format.PARQUET)
    read_only = target.format is Format.DUCKDB or (target.format is Format.EXCEL and target.suffix != ".xlsx")
    if read_only or target.part or target.is_standard_input:
        raise AliasError(f"{path} cannot be written. Name a .csv, .tsv, .xlsx, .parquet or .jsonl file.")
    if packs_itself:
        raise AliasError(f"{path} cannot be written: {target.suffix} files are compressed already. Leave out .gz.")


def _gzip_writer(file: IO[bytes]) -> igzip.GzipFile:
    """A gzip writer with no name or time in its header, so that the same list gives the same bytes."""
    return igzip.GzipFile(filename="", mode="wb", fileobj=file, mtime=0)


def _module(of: Format) -> ModuleType:
    """The module of a format. It is imported only now, as some take long to load."""
    return import_module(f"alias_engine.io.formats.{of.name.lower()}")


def _beginning(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(64)


def _format_by_content(path: Path) -> Format:
    beginning = _beginning(path)
    return next((found for pattern, found in _BEGINNINGS.items() if re.match(pattern, beginning)), Format.DELIMITED)


@functools.lru_cache(maxsize=1)
def _copy_of_input(stream: IO[str]) -> tempfile.TemporaryDirectory[str]:
    """A folder with a copy of standard input, which can be read only once, but which several steps read."""
    if stream is None or stream.isatty():
        raise AliasError("- stands for standard input, but nothing is piped in. Name a file, or pipe one.")
    folder = tempfile.TemporaryDirectory(prefix="alias-em-")
    with Path(folder.name, "input").open("wb") as file:
        shutil.copyfileobj(stream.buffer, file)  # type: ignore[attr-defined]
    return folder
