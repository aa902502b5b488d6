"""Finds the rows that saved answers are about: by their values, and by their ids once they have been edited."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import cycle

import numpy as np
import pyarrow as pa
from rapidfuzz.fuzz import token_sort_ratio

from alias_em.data.dataset import Dataset
from alias_em.data.typed_values import may_vary, plainly
from alias_em.project.label_store import Label
from alias_similarity.records.distinct_rows import DistinctRows, fingerprint
from alias_similarity.runtime.arrays import Array, Hashes, Mask, Ragged, ids
from alias_similarity.runtime.compiled import Once
from alias_similarity.runtime.database import to_arrow
from alias_similarity.runtime.hashing import HashIndex, combine
from alias_similarity.runtime.texts import Texts

ABSENT = "is not in this list"
AMBIGUOUS = "cannot be told from another row"
REPLACED = "has other values now, too unlike the stored ones"
RENUMBERED = "has other values now, and the ids seem to have been given out anew"
_ALIKE_FROM, _MOST_LETTERS, _TELLING_BITS = 75, 12, 8


@dataclass(frozen=True)
class AnsweredRow:
    """One of the two rows of an answer, as it was when the answer was given."""

    values: tuple[tuple[str, str], ...]
    id: str
    id_column: str
    side: int  # 1 for the right list of a link
    copy: int = 0  # 1 for the second of two rows that nothing else tells apart

    @classmethod
    def both_of(cls, label: Label, linking: bool) -> tuple[AnsweredRow, AnsweredRow]:
        left, right = (tuple(sorted(values.items())) for values in (label.left, label.right))
        copy = (left, label.left_id) == (right, label.right_id)
        return cls(left, label.left_id, label.id_column, 0), cls(right, label.right_id, label.id_column, linking, copy)

    @cached_property
    def cells(self) -> dict[str, str]:
        """The values with the id among them, as another run may name another column as the id, or none."""
        id = [(self.id_column, self.id)] if self.id_column else []
        return dict([*self.values, *id])


@dataclass(frozen=True)
class Found:
    """The row that an answered row is now."""

    row: int
    certain: bool = True  # False if an identical row only stands in for it


class RowFinder:
    """Looks for the rows of some answers in one list, whose compared columns are `rows`.

    If the dataset is a part of a longer list, `places` has each row's place in that.
    """

    def __init__(
        self, labels: Sequence[Label], dataset: Dataset, rows: DistinctRows, places: Array | None = None
    ) -> None:
        self._dataset, self._rows, self._places = dataset, rows, places
        self.pairs = [AnsweredRow.both_of(label, dataset.is_link) for label in labels]
        self._answered = list(dict.fromkeys(each for pair in self.pairs for each in pair))
        self._left_out = left_out_columns(dataset, rows)
        self._cache = Once()

    def find(self) -> dict[AnsweredRow, Found | str]:
        """For each answered row, its row or the reason why it has none."""
        found: dict[AnsweredRow, Found | str] = {each: Found(row) for each, row in self._unchanged.items()}
        taken = set(self._unchanged.values())
        free = {each: [row for row in rows if row not in taken] for each, rows in self._best_copies.items()}
        edited, stable = self._edited({each for each in self._by_id if free[each]})
        found |= {each: Found(outcome) for each, outcome in edited.items() if isinstance(outcome, int)}
        found |= self._contrasted(found, edited, stable)
        for each in (each for each in self._answered if each not in found):
            copies = free[each] or self._best_copies[each]
            if len(set(self._rows.record_of_row[copies].tolist())) == 1:
                found[each] = Found(copies[0], len(self._best_copies[each]) == 1)
            else:
                found[each] = AMBIGUOUS if copies else str(edited.get(each, ABSENT))
        return found

    def _contrasted(
        self, found: Mapping[AnsweredRow, Found | str], edited: Mapping[AnsweredRow, int | str], stable: bool
    ) -> dict[AnsweredRow, Found | str]:
        """Find separate rows for identical ones that an answer sets against each other."""
        opposed: dict[AnsweredRow, set[Found | str | None]] = defaultdict(set)
        for first, second in self.pairs:
            if self._records[first] == self._records[second] and len(self._records[first]) == 1:
                opposed[first].add(found.get(second))
                opposed[second].add(found.get(first))
        groups = defaultdict(list)
        for each in (each for each in opposed if each not in found):
            groups[tuple(row for row in self._best_copies[each] if Found(row) not in opposed[each])].append(each)
        outcomes: dict[AnsweredRow, Found | str] = {}
        for rows, wanting in groups.items():
            gone = not rows or (stable and any(self._id_column in each.cells for each in wanting))
            alike = len(rows) > len(wanting) and len(set(self._marks(np.array(rows)).tolist())) == 1
            if not gone and (len(rows) == 1 or len(rows) == len(wanting) or alike):
                outcomes |= zip(wanting, (Found(row, len(rows) == 1) for row in cycle(rows)), strict=False)
            else:
                outcomes |= {each: str(edited.get(each, ABSENT)) if gone else AMBIGUOUS for each in wanting}
        return outcomes

    def candidates(self) -> Array:
        """The few rows that `find` chooses among. On these alone, it finds what it would in the whole list."""
        rows = {*self._unchanged.values(), *self._by_id.values()}
        return np.array(sorted(rows.union(*self._best_copies.values())), np.int64)

    @cached_property
    def _records(self) -> dict[AnsweredRow, tuple[int, ...]]:
        """The records that have each answered row's values."""
        by_columns = defaultdict(list)  # the list may have gained columns since some answers were given
        for each in self._answered:
            by_columns[tuple(name for name in self._rows.columns if name in each.cells)].append(each)
        found: dict[AnsweredRow, tuple[int, ...]] = dict.fromkeys(by_columns.pop((), []), ())
        for names, answered in by_columns.items():
            found |= zip(answered, map(tuple, _records_with_values(answered, self._rows, names)), strict=True)
        return found

    @cached_property
    def _held(self) -> Array:
        """Every row of those records, in order."""
        rows, wanted = self._rows, ids([record for group in self._records.values() for record in group])
        if (rows.weights[wanted] > 1).any():
            return np.flatnonzero(np.isin(rows.record_of_row, wanted, kind="table"))
        return np.unique(rows.first_rows[wanted])

    @cached_property
    def _copies(self) -> dict[AnsweredRow, Array]:
        """The rows that have each answered row's values."""
        records, owners = np.unique(self._rows.record_of_row[self._held], return_inverse=True)
        rows_of = Ragged.of_owners(owners, self._held, len(records))
        found = {group: rows_of.take(records.searchsorted(group)).items for group in set(self._records.values())}
        return {each: found[group] for each, group in self._records.items()}

    @cached_property
    def _unchanged(self) -> dict[AnsweredRow, int]:
        """The answered rows whose values are still under their id or, in a list without ids, at their row number."""
        found: dict[AnsweredRow, int] = {}
        column = self._id_column
        for each in self._answered:
            copies = self._copies[each]
            if column and each.cells.get(column):
                same = self._agree(each, copies, column)
            elif each.id and not (each.id_column or self._dataset.id_column):
                same = (copies if self._places is None else self._places[copies]) == int(each.id) - 1
                agreement = self._agreement(each, copies)
                same &= agreement == agreement.max(initial=0)
            else:
                continue
            if same.any():
                found[each] = int(copies[same][0])
        return found

    @cached_property
    def _best_copies(self) -> dict[AnsweredRow, list[int]]:
        """For the others, the rows with their values that agree most in the left-out columns, whatever their order."""
        found = {}
        for each in (each for each in self._answered if each not in self._unchanged):
            if len(copies := self._copies[each]) > 1:
                agreement = self._agreement(each, copies)
                copies = copies[agreement == agreement.max()]
                copies = copies[np.argsort(self._marks(copies), kind="stable")]
            found[each] = copies[: len(self._answered) + 1].tolist()
        return found

    @cached_property
    def _by_id(self) -> dict[AnsweredRow, int]:
        """For those others, the row that has their id now."""
        if not (column := self._id_column):
            return {}
        known = [each for each in self._best_copies if each.cells.get(column)]
        found: dict[AnsweredRow, int] = {}
        for side, (table, start) in enumerate(zip(self._dataset.tables, self._dataset.sources.starts, strict=True)):
            if wanted := [each for each in known if each.side == side]:
                hashes = _texts_of(wanted, column).hashes()
                held = table.texts(self._dataset.columns.get(column, [column] * 2)[side]).hashes()
                near = np.flatnonzero(HashIndex(hashes).of(held) >= 0)
                row_of = dict(zip(held[near].tolist(), (near + start).tolist(), strict=True))
                found |= {each: row_of[id] for each, id in zip(wanted, hashes.tolist(), strict=True) if id in row_of}
        return {each: row for each, row in found.items() if self._rows.record_of_row[row] >= 0}

    def _edited(self, elsewhere: set[AnsweredRow]) -> tuple[dict[AnsweredRow, int | str], bool]:
        """Each answered row whose id has other values now, with that row or why it is not taken for the same.

        Those that are `elsewhere` have their values under another id. Also returns whether ids are shown to last.
        """
        weights = self._column_weights() if self._by_id else {}
        alike = {each for each, row in self._by_id.items() if resembles(each.cells, self._dataset.row(row), weights)}
        counts = Counter((each in alike, each in elsewhere) for each in self._by_id)
        kept = len(self._unchanged) if self._id_column else 0
        # A stranger under a known id suggests new ids, and the more so if the known row is under another.
        trusted = 20 * counts[False, True] <= kept and counts[False, False] <= kept + counts[True, False] // 10
        stable = trusted and kept > counts[True, True] + counts[False, True]
        outcomes: dict[AnsweredRow, int | str] = {}
        for each, row in self._by_id.items():
            followed = stable or (trusted and not elsewhere)
            outcomes[each] = REPLACED if each not in alike else row if followed else RENUMBERED
        return outcomes, stable

    def _column_weights(self) -> dict[str, float]:
        """How telling each column is.

        From 0 for a column in which any two rows agree, to 1 for one in which strangers seldom do.

        It is judged on one row of each answer, as the list may be a part of a longer one.
        """
        rows, weights = {first for first, _ in self.pairs}, {}
        for name in self._rows.columns:
            counts = Counter(filter(None, (each.cells.get(name, "").strip().casefold() for each in rows)))
            agreeing, filled = sum(count * (count - 1) for count in counts.values()), counts.total()
            # One more pair, which does not agree, keeps a few answers from ruling a column out.
            bits = math.log2((filled * (filled - 1) + 2) / agreeing) if agreeing else _TELLING_BITS
            weights[name] = min(bits / _TELLING_BITS, 1)
        return weights

    @cached_property
    def _id_column(self) -> str | None:
        """The column by which edited rows are followed.

        Without --id, a left-out column that numbers the rows serves, but is looked for only if a row has changed.
        """
        dataset, left_out = self._dataset, self._left_out
        if dataset.id_column or not left_out:
            return dataset.id_column
        if all((self._agreement(each, rows) == len(left_out)).any() for each, rows in self._copies.items()):
            return None
        return next((name for name in left_out if name in dataset.serial_columns), None)

    def _agree(self, answered: AnsweredRow, rows: Array, name: str) -> Mask:
        """Which of an answered row's copies have its value in a column that is not compared."""

        def hashes() -> tuple[dict[AnsweredRow, Hashes], Hashes]:
            both = _texts_of(self._answered, name), texts_at(self._dataset, name, self._held)
            wanted, held = ((each if name == self._dataset.id_column else plainly(each)).hashes() for each in both)
            return dict(zip(self._answered, wanted, strict=True)), held

        wanted, held = self._cache.get(name, hashes)
        return np.asarray((held[self._held.searchsorted(rows)] == wanted[answered]) & (name in answered.cells))

    def _agreement(self, answered: AnsweredRow, rows: Array) -> Array:
        """In how many left-out columns each of an answered row's copies has its value."""
        return sum((self._agree(answered, rows, name) for name in self._left_out), np.zeros(len(rows), np.int64))

    def _marks(self, rows: Array) -> Hashes:
        return marks(self._dataset, self._rows, rows)


def left_out_columns(dataset: Dataset, compared: DistinctRows) -> list[str]:
    """The columns, other than the id, that are not compared."""
    return [name for name in dataset.columns if name not in compared.columns]


def marks(dataset: Dataset, compared: DistinctRows, rows: Array) -> Hashes:
    """For each of these rows, a hash of what can tell it from an identical one: its id and its left-out columns."""
    names = sorted([*filter(None, [dataset.id_column]), *left_out_columns(dataset, compared)])
    return combine(np.zeros(len(rows), np.int32), *(texts_at(dataset, name, rows).hashes() for name in names))


def texts_at(dataset: Dataset, name: str, rows: Array) -> Texts:
    """A column's values, or the ids, in some rows. Those of the left list come first."""
    names, sources, parts = dataset.columns.get(name, [name] * len(dataset.tables)), dataset.sources, []
    for table, own_name, own_rows, start in zip(
        dataset.tables, names, sources.split(rows), sources.starts, strict=True
    ):
        parts.append(Texts.trimmed(table.text(own_name).take(to_arrow(own_rows.astype(np.int64) - start))))
    return reduce(Texts.followed_by, parts)


def resembles(answered: Mapping[str, str], now: Mapping[str, str], weights: Mapping[str, float]) -> bool:
    """Whether one row could be the other after an edit: most of what both have is the same, or spelt nearly so.

    The columns with `weights` are compared. A short value, such as a country code, counts for less than a name.

    >>> ann = {"name": "Ann Smith", "city": "Leeds", "country": "UK"}
    >>> edits = [{"name": "Anne Smith", "city": "Hull"}, {"name": "Bob Jones"}]
    >>> [resembles(ann, ann | edit, dict.fromkeys(ann, 1)) for edit in edits]
    [True, False]
    """
    balance = 0.0
    for name in sorted(answered.keys() & weights):
        a, b = (each[name].strip().casefold() for each in (answered, now))
        alike = a == b or (any(map(str.isalpha, a)) and token_sort_ratio(a, b) >= _ALIKE_FROM)
        balance += weights[name] * min(len(a), len(b), _MOST_LETTERS) * (1 if alike else -1)
    return balance > 0


def _texts_of(answered: list[AnsweredRow], name: str) -> Texts:
    return Texts.trimmed(pa.chunked_array([Texts.of(each.cells.get(name, "") for each in answered).to_arrow()]))


def _records_with_values(answered: list[AnsweredRow], rows: DistinctRows, names: tuple[str, ...]) -> list[list[int]]:
    """The records with each row's values: as written or, failing that, as another export might write them."""
    wanted = {name: _texts_of(answered, name) for name in names}
    held, linking = {name: rows.columns[name] for name in names}, rows.sources.is_link

    def matching(wanted: dict[str, Texts], held: dict[str, Texts] | None) -> list[list[int]]:
        hashes = fingerprint(wanted, ids([each.side for each in answered]) if linking else None)
        prints = rows.fingerprints
        if held:
            prints = fingerprint(held, rows.sources.source_of(rows.record_of_row) if linking else None)[rows.first_rows]
        near = np.flatnonzero(HashIndex(hashes).of(prints) >= 0)
        records_of = defaultdict(list)
        for each, record in zip(prints[near].tolist(), near.tolist(), strict=True):
            records_of[each].append(record)
        return [records_of[each] for each in hashes.tolist()]

    found = matching(wanted, None if len(names) == len(rows.columns) else held)
    if all(found) or not (varied := [name for name in names if may_vary(wanted[name]) or may_vary(held[name])]):
        return found
    wanted, held = (each | {name: plainly(each[name]) for name in varied} for each in (wanted, held))
    return [exact or plain for exact, plain in zip(found, matching(wanted, held), strict=True)]
