"""A person's answers, in SQLite. Each holds both records' values, so it outlives a re-sorted export."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from alias_em.spellings import may_vary, plainly
from alias_em.stored import check_format
from alias_similarity.arrays import Ids, ids
from alias_similarity.errors import AliasError
from alias_similarity.places import Places
from alias_similarity.records import DistinctRows, fingerprint
from alias_similarity.texts import Texts

FORMAT = 1
_SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS labels (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        left_values TEXT NOT NULL,
        right_values TEXT NOT NULL,
        duplicate INTEGER NOT NULL,
        source TEXT NOT NULL
    );
    PRAGMA user_version = {FORMAT};
"""


@dataclass(frozen=True)
class Label:
    left: Mapping[str, str]
    right: Mapping[str, str]
    duplicate: bool
    source: str  # "answer", "seed", "correction" or "audit"

    @property
    def stored(self) -> list[str]:
        return [json.dumps(values, ensure_ascii=False, sort_keys=True) for values in (self.left, self.right)]

    @property
    def row(self) -> tuple[object, ...]:
        return *self.stored, self.duplicate, self.source

    @property
    def key(self) -> frozenset[str]:
        """The same for every answer about these two rows."""
        return frozenset(self.stored)


class LabelStore:
    """Without a path, the answers last as long as this object."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._memory = None if path else sqlite3.connect(":memory:", check_same_thread=False)

    def add(self, *labels: Label) -> None:
        """They are on disk when this returns. A pair's latest answer counts, and its earlier ones are kept."""
        with self._transaction() as database:
            database.executemany(
                "INSERT INTO labels (left_values, right_values, duplicate, source) VALUES (?, ?, ?, ?)",
                [label.row for label in labels],
            )

    def remove(self, label: Label) -> None:
        """The latest that is equal to it."""
        latest = "SELECT max(number) FROM labels WHERE (left_values, right_values, duplicate, source) = (?, ?, ?, ?)"
        with self._transaction() as database:
            database.execute(f"DELETE FROM labels WHERE number = ({latest})", label.row)

    def all(self) -> list[Label]:
        if self._path and not self._path.exists():
            return []
        with self._transaction() as database:
            rows = database.execute("SELECT left_values, right_values, duplicate, source FROM labels ORDER BY number")
            return [
                Label(json.loads(left), json.loads(right), bool(answer), source) for left, right, answer, source in rows
            ]

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path or ":memory:", timeout=30)) as on_disk:
                database = self._memory or on_disk
                if version := database.execute("PRAGMA user_version").fetchone()[0]:
                    check_format(self._path, version, FORMAT)
                else:
                    database.executescript(_SCHEMA)
                with database:
                    yield database
        except sqlite3.Error as error:
            raise AliasError(f"The answers in {self._path} cannot be read or saved: {error}.") from error


def locate(labels: list[Label], rows: DistinctRows) -> list[tuple[int, int] | None]:
    """Each label's two records, or None if this list lacks one of them, or cannot tell it from another."""
    found = _holders(labels, rows)
    return [(a[0], b[0]) if len(a) == len(b) == 1 else None for a, b in zip(found[::2], found[1::2], strict=True)]


def mentioned(labels: list[Label], rows: DistinctRows) -> Ids:
    """The records that some label may be about."""
    return ids(sorted({record for records in _holders(labels, rows) for record in records}))


def _holders(labels: list[Label], rows: DistinctRows) -> list[list[int]]:
    """For each left and right row in turn, the records that have its values."""
    ends = [values for label in labels for values in (label.left, label.right)]
    shared = [tuple(name for name in rows.columns if name in values) for values in ends]
    # The list may have gained columns since some answers were given.
    found = {names: _find(ends, rows, names) for names in set(filter(None, shared))}
    return [found[names][place] if names else [] for place, names in enumerate(shared)]


def _find(ends: list[Mapping[str, str]], rows: DistinctRows, names: tuple[str, ...]) -> list[list[int]]:
    """By the values as written or, failing that, as another export might write them."""
    wanted = {
        name: Texts.trimmed(pa.chunked_array([Texts.of(values.get(name, "") for values in ends).to_arrow()]))
        for name in names
    }
    held = {name: rows.columns[name] for name in names}
    found = _matching(wanted, rows, None if len(names) == len(rows.columns) else held)
    if all(found) or not (varied := [name for name in names if may_vary(wanted[name]) or may_vary(held[name])]):
        return found
    wanted, held = (each | {name: plainly(each[name]) for name in varied} for each in (wanted, held))
    return [exact or plain for exact, plain in zip(found, _matching(wanted, rows, held), strict=True)]


def _matching(ends: dict[str, Texts], rows: DistinctRows, columns: dict[str, Texts] | None) -> list[list[int]]:
    """For each end, the records that have its values in these columns, or by default in the rows' own."""
    linking, prints = rows.right_start is not None, rows.fingerprints
    wanted = fingerprint(ends, np.arange(len(next(iter(ends.values())))) % 2 == 1 if linking else None)
    if columns:
        on_right = rows.record_of_row >= (rows.right_start or 0) if linking else None
        prints = fingerprint(columns, on_right)[rows.first_rows]
    near = np.flatnonzero(Places(wanted).of(prints) >= 0)
    records_of = defaultdict(list)
    for each, record in zip(prints[near].tolist(), near.tolist(), strict=True):
        records_of[each].append(record)
    return [records_of[each] for each in wanted.tolist()]


def answers_in(labels: list[Label], rows: DistinctRows) -> list[tuple[tuple[int, int], Label]]:
    """The labels that are about two different records of this list, oldest first, each with the lower record first."""
    pairs = zip(locate(labels, rows), labels, strict=True)
    return [((min(pair), max(pair)), label) for pair, label in pairs if pair and pair[0] != pair[1]]


def latest_answers(labels: list[Label], rows: DistinctRows) -> dict[tuple[int, int], bool]:
    return {pair: label.duplicate for pair, label in answers_in(labels, rows)}
