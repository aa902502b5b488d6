"""A person's answers, in SQLite. Each holds both rows' values and ids, so it outlives re-sorting and editing."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from alias_em.data.dataset import Dataset
from alias_em.project.json_files import check_format
from alias_similarity.errors import AliasError

# The statements that lead from each format to the next. A new file has format 0.
_MIGRATIONS = (
    [
        """CREATE TABLE IF NOT EXISTS labels (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            left_values TEXT NOT NULL,
            right_values TEXT NOT NULL,
            duplicate INTEGER NOT NULL,
            source TEXT NOT NULL
        )"""
    ],
    [f"ALTER TABLE labels ADD {name} TEXT NOT NULL DEFAULT ''" for name in ("left_id", "right_id", "id_column")],
)
FORMAT = len(_MIGRATIONS)
_COLUMNS = "(left_values, right_values, duplicate, source, left_id, right_id, id_column)"
_VALUES = "(?, ?, ?, ?, ?, ?, ?)"


@dataclass(frozen=True)
class Label:
    """One answer about two rows."""

    left: Mapping[str, str]
    right: Mapping[str, str]
    duplicate: bool
    source: str  # "answer", "seed", "correction" or "audit"
    left_id: str = ""  # blank if it is not known, as in format 1
    right_id: str = ""
    id_column: str = ""  # without one, the ids are row numbers from 1, counted on through the right list

    @classmethod
    def about(cls, dataset: Dataset, rows: tuple[int, int], duplicate: bool, source: str) -> Self:
        """The label for two rows of a dataset, which count from 0."""
        left, right = (_own_id(dataset, int(row)) for row in rows)
        return cls(dataset.row(rows[0]), dataset.row(rows[1]), duplicate, source, left, right, dataset.id_column or "")

    @property
    def values_as_json(self) -> list[str]:
        return [json.dumps(values, ensure_ascii=False, sort_keys=True) for values in (self.left, self.right)]

    @property
    def row(self) -> tuple[object, ...]:
        return *self.values_as_json, self.duplicate, self.source, self.left_id, self.right_id, self.id_column

    @property
    def key(self) -> frozenset[tuple[str, str]]:
        """A key that is the same for every answer about two rows with these values and ids."""
        return frozenset(zip(self.values_as_json, (self.left_id, self.right_id), strict=True))


def _own_id(dataset: Dataset, row: int) -> str:
    """A row's id, without the `left:` or `right:` that depends on what the other list holds."""
    if not dataset.id_column:
        return str(row + 1)
    side, position = dataset.sources.locate(row)
    return str(dataset.tables[side].text(dataset.id_column)[position].as_py() or "").strip()


class LabelStore:
    """The answers of one project. Without a path, they last as long as this object."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._memory = None if path else sqlite3.connect(":memory:", check_same_thread=False)

    def add(self, *labels: Label) -> None:
        """Save labels, on disk before this returns. A pair's latest answer counts, and its earlier ones are kept."""
        if labels:
            with self._writing() as database:
                database.executemany(f"INSERT INTO labels {_COLUMNS} VALUES {_VALUES}", [label.row for label in labels])

    def remove(self, label: Label) -> None:
        """Delete the latest answer that is equal to this one."""
        latest = f"SELECT max(number) FROM labels WHERE {_COLUMNS} = {_VALUES}"
        with self._writing() as database:
            database.execute(f"DELETE FROM labels WHERE number = ({latest})", label.row)

    def all(self) -> list[Label]:
        """Every answer, oldest first. A file in an earlier format is read as it is, and not changed."""
        if self._path and not self._path.exists():
            return []
        with self._connection() as database:
            rows = database.execute("SELECT * FROM labels ORDER BY number") if self._format(database) else []
            return [
                Label(json.loads(left), json.loads(right), bool(answer), *rest)
                for _, left, right, answer, *rest in rows
            ]

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, which also brings the file to the current format: a crash leaves both undone."""
        with self._connection() as database:
            database.execute("PRAGMA fullfsync = ON")  # on macOS, a plain fsync stops at the drive's cache
            database.execute("PRAGMA synchronous = EXTRA")  # a journal whose removal is lost would undo the answer
            with database:
                database.execute("BEGIN IMMEDIATE")
                for statements in _MIGRATIONS[self._format(database) :]:
                    for statement in statements:
                        database.execute(statement)
                database.execute(f"PRAGMA user_version = {FORMAT}")
                yield database

    def _format(self, database: sqlite3.Connection) -> int:
        if found := int(database.execute("PRAGMA user_version").fetchone()[0]):
            check_format(self._path, found, FORMAT)
        return found

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path or ":memory:", timeout=30)) as on_disk:
                yield self._memory or on_disk
        except sqlite3.Error as error:
            raise AliasError(f"The answers in {self._path} cannot be read or saved: {error}.") from error
