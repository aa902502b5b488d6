"""The name of a list: a file, a sheet, table or query inside one, or standard input."""

import os
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Self

from alias_similarity.errors import AliasError

STANDARD_INPUT = "-"


class Format(Enum):
    DELIMITED = auto()
    JSON = auto()
    PARQUET = auto()
    EXCEL = auto()
    DUCKDB = auto()


_FORMATS = {
    **dict.fromkeys([".csv", ".tsv", ".tab"], Format.DELIMITED),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], Format.JSON),
    **dict.fromkeys([".parquet", ".pq"], Format.PARQUET),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], Format.EXCEL),
    **dict.fromkeys([".duckdb", ".ddb", ".db"], Format.DUCKDB),
}
_OTHER_FORMATS = {
    **dict.fromkeys([".xlsb", ".numbers"], "Use .xlsx or .csv."),
    **dict.fromkeys([".zip", ".zst", ".bz2", ".xz", ".7z", ".tar"], "Use a plain file, or gzip."),
    **dict.fromkeys([".sqlite", ".sqlite3", ".feather", ".arrow", ".xml", ".pdf"], "Use CSV or Parquet."),
}


@dataclass(frozen=True)
class Source:
    """Where a list is read from or written to, as the user named it."""

    path: Path
    part: str | None = None  # what follows "::"

    @classmethod
    def named(cls, name: str | os.PathLike[str]) -> Self:
        """Parse `FILE`, `-`, or for a workbook or a database `FILE::PART`.

        >>> Source.named("shop.duckdb::SELECT zip::TEXT FROM customers").part
        'SELECT zip::TEXT FROM customers'
        """
        file, _, part = (name := os.fspath(name)).partition("::")
        has_parts = _FORMATS.get(Path(file).suffix.lower()) in (Format.EXCEL, Format.DUCKDB)
        return cls(Path(file), part.strip() or None) if has_parts else cls(Path(name))

    @property
    def is_standard_input(self) -> bool:
        return str(self.path) == STANDARD_INPUT

    @property
    def is_gzipped(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    @property
    def suffix(self) -> str:
        """The name's ending in lower case, before any `.gz`."""
        return self._unpacked.suffix.lower()

    @property
    def format(self) -> Format | None:
        """The format that the name's ending stands for, or None if it does not say."""
        if advice := _OTHER_FORMATS.get(self.suffix):
            raise AliasError(f"{self.path}: alias-em does not read or write {self.suffix} files. {advice}")
        return _FORMATS.get(self.suffix)

    @property
    def stem(self) -> str:
        """A short name that is safe for a file.

        >>> [Source.named(name).stem for name in ("old/list.csv.gz", "book.xlsx::Q1 2024", "shop.duckdb::FROM t", "-")]
        ['list', 'book-Q1_2024', 'shop', 'stdin']
        """
        stem = "stdin" if self.is_standard_input else self._unpacked.stem
        if self.part is None or (self.format is Format.DUCKDB and len(self.part.split()) > 1):
            return stem
        return f"{stem}-{''.join(letter if letter.isalnum() else '_' for letter in self.part[:60])}"

    @property
    def _unpacked(self) -> Path:
        return self.path.with_suffix("") if self.is_gzipped else self.path

    def __str__(self) -> str:
        if self.is_standard_input:
            return "standard input"
        return f"{self.path}::{self.part}" if self.part else str(self.path)
