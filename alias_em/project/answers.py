"""A project's answers as they apply to one list: the rows that each is about, or why it cannot be used."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from alias_em.data.dataset import Dataset
from alias_em.project.label_store import Label
from alias_em.project.row_finder import ABSENT, Found, RowFinder
from alias_similarity.records.distinct_rows import DistinctRows
from alias_similarity.runtime.arrays import Array

RowPair = tuple[int, int]
_MOST_NAMED, _SHOWN_VALUES, _SHOWN_LETTERS = 5, 3, 30


@dataclass(frozen=True)
class Answers:
    """Stored answers, oldest first, each with its two rows in the order stored or the reason why it has none."""

    located: list[tuple[Label, RowPair | str]]

    @property
    def used(self) -> list[tuple[Label, RowPair]]:
        return [(label, rows) for label, rows in self.located if not isinstance(rows, str)]

    def current(self) -> list[tuple[Label, RowPair | str]]:
        """The latest answer for each pair, in the order in which the pairs were first answered."""
        latest: dict[object, tuple[Label, RowPair | str]] = {}
        for label, rows in self.located:
            latest[label.key if isinstance(rows, str) else frozenset(rows)] = label, rows
        return list(latest.values())

    def by_rows(self) -> dict[RowPair, bool]:
        """What binds the result: the latest answer for each pair of rows."""
        return {rows: label.duplicate for label, rows in self.current() if not isinstance(rows, str)}

    def notes(self) -> list[str]:
        """Sentences that name the answers which cannot be used."""
        unused = [(label, why) for label, why in self.current() if isinstance(why, str)]
        notes = [
            f"Your {'yes' if label.duplicate else 'no'} for {_name(label, label.left, label.left_id)} and "
            f"{_name(label, label.right, label.right_id)} is not used: {why}."
            for label, why in unused[:_MOST_NAMED]
        ]
        if len(unused) > _MOST_NAMED:
            notes.append(f"In all, {len(unused):,} answers are not used. `labels` lists them.")
        return notes


def find_answers(labels: Sequence[Label], dataset: Dataset, rows: DistinctRows, places: Array | None = None) -> Answers:
    """Look for each answer's rows in a list. The arguments are a `RowFinder`'s."""
    if not labels:
        return Answers([])
    finder = RowFinder(labels, dataset, rows, places)
    found, located = finder.find(), list[tuple[Label, RowPair | str]]()
    later: dict[frozenset[int], RowPair] = {}
    for label, pair in zip(reversed(labels), reversed(finder.pairs), strict=True):
        left, right = found[pair[0]], found[pair[1]]
        if not (isinstance(left, Found) and isinstance(right, Found)):
            which, why = ("the first", left) if isinstance(left, str) else ("the second", right)
            both = "neither is in this list" if why == ABSENT else f"each {why}"
            located.append((label, both if left == right else f"{which} {why}"))
        elif left.row == right.row:
            located.append((label, "this list has one row for both"))
        else:
            own = left.row, right.row
            records = frozenset(rows.record_of_row[list(own)].tolist())
            # If it is not known which of some identical rows was meant, a later answer about any of them replaces it.
            replaced = len(records) == 2 and not (left.certain and right.certain)
            latest = later.setdefault(records, own)
            located.append((label, latest if replaced else own))
    return Answers(located[::-1])


def _name(label: Label, values: Mapping[str, str], id: str) -> str:
    """A row's id or, without one, its first few values."""
    if label.id_column:
        return id
    shown = [" ".join(value.split())[:_SHOWN_LETTERS] for value in values.values() if value.strip()]
    return f'"{", ".join(shown[:_SHOWN_VALUES])}"'
