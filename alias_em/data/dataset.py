"""One list, or two to be linked, with the user's ids and the columns that can be compared."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pyarrow as pa

from alias_em.data.column_pairing import pair_by_name
from alias_em.data.placeholders import with_placeholders
from alias_engine.io.column_names import usable_names
from alias_engine.io.formats.cells import LITERAL
from alias_engine.io.table import Table
from alias_engine.language.rules import RuleSet
from alias_similarity.columns.inference import date_order, infer_kind, numbers_the_rows
from alias_similarity.errors import AliasError, unknown
from alias_similarity.kind import Kind
from alias_similarity.kinds.date import DATE
from alias_similarity.records.distinct_rows import DistinctRows
from alias_similarity.records.records import Records
from alias_similarity.records.sources import Sources
from alias_similarity.runtime.arrays import Array, Hashes
from alias_similarity.runtime.compiled import in_parallel, meanwhile
from alias_similarity.runtime.database import query, to_arrow
from alias_similarity.runtime.hashing import number, warm_up
from alias_similarity.runtime.texts import Texts
from alias_similarity.text.alphabets import mixes_alphabets

SIDES = ("left", "right")
TableReader = Callable[[Any, Any, str | None], list[Table]]
"""Reads a list, and a second one unless that is None, in an encoding."""


class Dataset:
    """One list, or two to link. Rows are numbered from 0 through the left list and on through the right."""

    def __init__(
        self,
        tables: Sequence[Table],
        id_column: str | None = None,
        ignore: Iterable[str] = (),
        right_columns: Mapping[str, str] | None = None,
    ) -> None:
        self.tables, self.id_column = tables, id_column
        self.sources = Sources.of_sizes(map(len, tables))
        self.ignore = tuple(ignore)
        for name in self.ignore:
            if not any(name in table.names for table in tables):
                tables[0].require(name)
        if id_column is not None:
            for table in tables:
                _check_ids(table, id_column)
        # For each column that can be compared, its name in each list.
        self.columns = {name: [name] for name in tables[0].names if name != id_column}
        if self.is_link:
            paired = pair_by_name(tables[0], tables[1], right_columns or {})
            self.columns = {name: [name, paired[name]] for name in self.columns if name in paired}

    def __len__(self) -> int:
        return sum(map(len, self.tables))

    @property
    def is_link(self) -> bool:
        return self.sources.is_link

    @property
    def title(self) -> str:
        return " and ".join(table.title for table in self.tables)

    @property
    def notes(self) -> list[str]:
        """Sentences on what reading left out."""
        return [note for table in self.tables for note in table.notes]

    @property
    def right_columns(self) -> dict[str, str]:
        return {name: names[-1] for name, names in self.columns.items() if names[-1] != name}

    def texts(self, name: str) -> Texts:
        return reduce(Texts.followed_by, map(Table.texts, self.tables, self.columns[name], strict=False)).spilled()

    def row(self, row: int) -> dict[str, str]:
        """A row's values as written, under the left list's names for the columns."""
        side, position = self.sources.locate(row)
        values = self.tables[side].row(position)
        return {name: values[names[side]] for name, names in self.columns.items()}

    @cached_property
    def ids(self) -> Texts:
        return identify(self.tables, self.id_column)

    @cached_property
    def _id_hashes(self) -> Hashes:
        return self.ids.hashes()

    def id_of(self, row: int) -> str:
        return self.ids[row].tobytes().decode()

    def find_pair(self, left_id: str | int, right_id: str | int) -> tuple[int, int]:
        """The rows with these ids. In a link, the left list's comes first."""
        left, right = self._find(left_id, 0), self._find(right_id, 1)
        if left == right or not self.sources.can_pair(left, right):
            wanted = "one row from each list" if self.is_link else "two different rows"
            raise AliasError(f"{left_id} and {right_id} are not a pair. Name {wanted}.")
        return (right, left) if self.is_link and right < left else (left, right)

    def stacked(self) -> pa.Table:
        """Every row as it came. Two lists share the columns that have one name, as text if their types differ."""
        if not self.is_link:
            return self.tables[0].arrow
        types = [dict(zip(table.names, table.arrow.schema.types, strict=True)) for table in self.tables]
        clashing = {name for name, kind in types[0].items() if types[1].get(name, kind) != kind}

        def column(table: Table, name: str) -> pa.ChunkedArray:
            if name not in clashing:
                return table.arrow.column(table.require(name))
            kinds = [each[name] for each in types]  # of JSON's numbers, the long ones are held as they were written
            as_json = LITERAL in kinds and all(kind in (LITERAL, pa.int64(), pa.bool_()) for kind in kinds)
            return table.text(name).cast(LITERAL) if as_json else table.text(name)

        parts = [pa.Table.from_arrays([column(each, name) for name in each.names], each.names) for each in self.tables]
        stacked = pa.concat_tables(parts, promote_options="default")
        written = {
            name: header
            for table in reversed(self.tables)
            for name, header in zip(table.names, usable_names(table.arrow.column_names), strict=True)
        }
        return stacked.rename_columns(usable_names([written[name] for name in stacked.column_names]))

    def _find(self, wanted: str | int, side: int) -> int:
        """The row with an id. In a link, a bare id that both lists have is looked for on the given side."""
        wanted = str(wanted).strip()
        hashes = self._id_hashes
        named_side, _, bare = wanted.partition(":")
        for spelling in [wanted, f"{SIDES[side]}:{wanted}", bare][: 3 if self.is_link else 1]:
            for row in np.flatnonzero(hashes == Texts.of([spelling]).hashes()[0]):
                if spelling is not bare or named_side == SIDES[self.sources.locate(int(row))[0]]:
                    return int(row)
        hint = "" if self.id_column else " Without --id, rows go by their number from 1."
        raise AliasError(f'There is no row with the id "{wanted}" in {self.title}.{hint}')

    @cached_property
    def serial_columns(self) -> list[str]:
        """The columns that only number the rows."""
        return [
            name
            for name, names in self.columns.items()
            if all(
                numbers_the_rows(table.text(each), table.sampled_from)
                for table, each in zip(self.tables, names, strict=True)
            )
        ]

    def infer_records(self, base: RuleSet) -> Records:
        """Records for learning: what the user's own part of the rules leaves open is inferred, placeholders too."""
        given = base.schema
        for name in [*given.kinds, *base.columns()]:
            if name not in self.columns:
                raise AliasError(f"{self.title}: {unknown('column to compare named', name, self.columns)}")
        names = self._default_columns(keep=given.kinds)
        rows = self.distinct_rows([*names, *base.columns()])
        return self._records(base, rows, names, learning=True)

    def records_for(self, rules: RuleSet) -> Records:
        """Records as the rules read them. What they leave out is inferred, and new placeholders are blank too."""
        given, used = rules.schema, used_columns(rules)
        for name in [
            *given.kinds,
            *given.date_order,
            *given.treat_as_missing,
            *given.mixed_alphabets,
            *rules.columns(),
        ]:
            if name == self.id_column or (name in self.ignore and name in [*given.kinds, *rules.columns()]):
                cause = (
                    f'The rules compare "{name}", but {"--id" if name == self.id_column else "--ignore"} leaves it out.'
                )
            elif name not in self.columns and (name in used or name not in given.kinds):
                cause = unknown("column" if name not in self.tables[0].names else "paired column", name, self.columns)
            else:
                continue
            line = rules.column_lines.get(name, 1)
            raise AliasError(f"{rules.origin}, line {line}: {cause}").at_line(line)
        names = [name for name in given.kinds if name in self.columns] or self._default_columns(keep=rules.columns())
        return self._records(rules, self.distinct_rows([*names, *rules.columns()]), names)

    def _records(self, rules: RuleSet, rows: DistinctRows, names: list[str], learning: bool = False) -> Records:
        """Records with their kinds and date orders. `ALL` stands for the columns in `names`."""
        given = with_placeholders(rules, rules.schema, rows)

        def kind(name: str) -> Kind:
            blanks = given.treat_as_missing.get(name, ())
            return given.kinds.get(name) or infer_kind(name, rows.written(name), blanks, rules.own_kinds)

        kinds = dict(zip(rows.columns, in_parallel(kind, rows.columns), strict=True))
        self._check_date_orders(dates := [name for name in kinds if kinds[name] == DATE])
        orders = {name: given.date_order.get(name) or date_order(rows.written(name).texts) for name in dates}
        known = {name: order for name, order in {**given.date_order, **orders}.items() if order and name in kinds}

        def is_mixed(name: str) -> bool:
            # Rules that name one of the first format's kinds keep what it meant: one alphabet at a time.
            is_open = learning or name not in given.kinds or kinds[name].since_format > 1
            return name in given.mixed_alphabets or (
                is_open and kinds[name].is_text and mixes_alphabets(rows.columns[name])
            )

        compared, mixed = {name: kinds[name] for name in names}, tuple(filter(is_mixed, kinds))
        return Records(rows, replace(given, kinds=compared, date_order=known, mixed_alphabets=mixed), kinds)

    def _check_date_orders(self, names: Iterable[str]) -> None:
        """Stop if two lists differ in a column's date order, as one would have days and months swapped."""
        for name in names if self.is_link else []:
            left, right = map(date_order, map(Table.texts, self.tables, self.columns[name], strict=False))
            if left and right and left != right:
                raise AliasError(
                    f'"{name}" is {left} in {self.tables[0].title} and {right} in {self.tables[1].title}. '
                    "Export either with its dates as YYYY-MM-DD."
                )

    def _default_columns(self, keep: Iterable[str]) -> list[str]:
        left_out = {*self.ignore, *self.serial_columns} - (set(keep) - set(self.ignore))
        if names := [name for name in self.columns if name not in left_out]:
            return names
        if self.is_link and not self.columns:
            raise AliasError(f"{self.title} have no column name in common. Pair columns with --pair LEFT=RIGHT.")
        raise AliasError(f"{self.title} has no column to compare: each is the id, is ignored or only numbers the rows.")

    def distinct_rows(self, names: Iterable[str]) -> DistinctRows:
        names = list(dict.fromkeys(names))
        columns = dict(zip(names, in_parallel(self.texts, names), strict=True))
        return DistinctRows.of(columns, self.sources)


def used_columns(rules: RuleSet) -> list[str]:
    """The columns without which the rules would mean something else."""
    filled = rules.learned_on.filled if rules.learned_on else {}
    through_all = [name for name in rules.schema.kinds if filled.get(name, 1)] if rules.uses_whole_record else []
    return list(dict.fromkeys([*rules.columns(), *through_all]))


def read_tables(data: Any, right: Any, encoding: str | None) -> list[Table]:
    """Read a list, and the `right` one unless it is None, on this machine."""
    return meanwhile(lambda: [Table.read(each, encoding) for each in (data, right) if each is not None], warm_up)


def identify(tables: Sequence[Table], id_column: str | None) -> Texts:
    """Each row's id. One that both lists have is written `left:ID` and `right:ID`."""
    parts = [table.texts(id_column) if id_column else _as_text(np.arange(1, len(table) + 1)) for table in tables]
    for side, (texts, other) in enumerate(zip(list(parts), parts[::-1], strict=True) if len(parts) == 2 else []):
        shared = np.flatnonzero(np.isin(texts.hashes(), other.hashes()))
        parts[side] = texts.replace(shared, _as_text(texts.take(shared).to_arrow(), f"{SIDES[side]}:"))
    return reduce(Texts.followed_by, parts)


def _as_text(values: Array | pa.Array, prefix: str = "") -> Texts:
    column = to_arrow(values) if isinstance(values, np.ndarray) else values
    return Texts.from_arrow(query(f"SELECT '{prefix}' || value FROM input", value=column).column(0))


def _check_ids(table: Table, column: str) -> None:
    texts = table.texts(column)
    fix = "Each row needs its own; or leave --id out, and rows go by their number."
    given = texts.sizes() > 0
    if not given.all():  # a wholly blank row, as spreadsheets leave, needs no id
        filled = np.logical_or.reduce([table.filled(name) for name in table.names])
        if len(blank := np.flatnonzero(filled & ~given)):
            raise AliasError(f'{table.title}: row {blank[0] + 1} has a blank id in "{column}". {fix}')
    if not np.diff(np.sort(texts.hashes()[given])).all():
        numbers, firsts = number(texts.hashes())
        row = np.flatnonzero(given & (firsts[numbers] != np.arange(len(texts))))[0]
        rows = f"rows {firsts[numbers[row]] + 1} and {row + 1}"
        raise AliasError(f'{table.title}: the id "{texts[row].tobytes().decode()}" is repeated, in {rows}. {fix}')
