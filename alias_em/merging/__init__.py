"""Merges the rows of each cluster into one record."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from alias_em.applying.result import Result
from alias_em.data.arguments import Location
from alias_em.data.dataset import SIDES, identify
from alias_em.data.locations import SUFFIX
from alias_em.merging.choices import Choice, Frequent, listed, read_choice
from alias_em.merging.members import Members
from alias_em.merging.records import choose_rows
from alias_em.outputs.clustered import Clustered, Output, Written
from alias_em.project.folder import Project
from alias_engine.io.column_names import free_name, respelt
from alias_engine.io.table import Table
from alias_similarity.errors import AliasError
from alias_similarity.kind import Schema
from alias_similarity.runtime.compiled import in_parallel
from alias_similarity.runtime.database import to_arrow
from alias_similarity.runtime.keywords import checks_keywords
from alias_similarity.runtime.texts import Texts


class Merged(Output):
    """A record for each cluster: its `cluster_id`, the list's columns, and the `merged_ids` that it came from."""

    def __init__(self, merged: pa.Table, written: Written, id_column: str | None) -> None:
        super().__init__([written.table.source])
        self._merged, self._rows, self._id_column = merged, len(written), id_column

    def to_arrow(self) -> pa.Table:
        return self._merged

    def __len__(self) -> int:
        return int(self._merged.num_rows)

    def __repr__(self) -> str:
        listing = f'values of "{self._id_column}"' if self._id_column else "numbers from 1, as no --id was given"
        ids = self._merged.column_names[-1]
        return f"{self._rows:,} rows are merged into {len(self):,} records. {ids} lists the rows' {listing}."


@checks_keywords
def merge(
    output: Any,
    *,
    take: Mapping[str, Choice] | None = None,
    default: Choice = "frequent",
    best_row: bool = False,
    id: str | None = None,
    project: Location | None = None,
    encoding: str | None = None,
) -> Merged:
    """Merge each cluster of a `Result`, or of its table or file, into one record.

    `output` is what to merge, and `encoding` that of its file. Columns that belong together, such as the parts of an
    address, come from rows that agree on them. `id` is the column that identifies rows.

    `take` says how to choose a column's value, and `default` how to choose the others': "frequent", "longest",
    "latest:DATE_COLUMN", "priority:COLUMN=FIRST,SECOND", "all", or a function of the list of a cluster's values.
    `best_row` takes the others from one row: the fullest, or the first by a `default` of latest or priority.
    A `project` supplies the id column, the placeholders and the date orders. For a file, it is by default the one in
    the current folder that was learned on these columns.
    """
    written = Written(output, encoding)
    opened = Project(project) if project else _project_here(written)
    if opened.folder and not opened.folder.is_dir():
        raise AliasError(f"There is no project {opened.folder}.")
    id = id or (output.dataset.id_column if isinstance(output, Clustered) else None) or opened.settings.id
    written.answer_to([*opened.settings.columns, *(take or {}), *filter(None, [id])])
    members = Members(written, _schema(output, opened))
    for name in [*(take or {}), *filter(None, [id])]:
        written.own.require(name)
    usual = read_choice(default, members)
    chosen = {name: read_choice(how, members) for name, how in (take or {}).items()}
    if best_row and not (isinstance(usual, Frequent) and usual.ranks_rows):
        raise AliasError("One whole row can be chosen by frequent, latest or priority. Give any other with --take.")
    compared = [name for name in written.names if name != id]
    best = members.best_rows(compared, usual.precedence if isinstance(usual, Frequent) else ())
    rows = {name: how.rows(name) for name, how in chosen.items() if isinstance(how, Frequent)}
    if isinstance(usual, Frequent) and not best_row:
        rows |= choose_rows(
            members, [name for name in compared if name in rows or name not in chosen], usual, rows, best
        )

    def column(name: str) -> pa.Array | pa.ChunkedArray:
        how = chosen.get(name, usual)
        if isinstance(how, Frequent) or (name == id and name not in chosen):
            return members.column(name).take(to_arrow(members.in_list(rows.get(name, best))))
        return how.values(name)

    columns = [to_arrow(written.cluster_ids[members.all_firsts]), *in_parallel(column, written.names)]
    columns.append(listed(_row_ids(written, id), members.all_cluster_of, len(members.all_firsts)))
    names = [written.cluster_column, *written.own.arrow.column_names]
    return Merged(pa.Table.from_arrays(columns, [*names, free_name("merged_ids", names)]), written, id)


def _schema(output: Any, project: Project) -> Schema:
    if isinstance(output, Result):
        return output.run.judge.records.schema
    with contextlib.suppress(AliasError):  # rules that call a user's functions cannot be read without them
        return project.require_rules().parse().schema
    return Schema()


def _project_here(written: Written) -> Project:
    nearby = (
        map(Project, filter(Path.is_dir, Path().glob(f"*{SUFFIX}"))) if isinstance(written.table.source, Path) else []
    )

    def fits(project: Project) -> bool:
        names = {*project.settings.columns, *filter(None, [project.settings.id])}
        return names == set(respelt(written.names, names))

    fitting = list(filter(fits, nearby))
    return fitting[0] if len(fitting) == 1 else Project(None)


def _row_ids(written: Written, id_column: str | None) -> Texts:
    if written.on_right is None:
        return identify([written.own], id_column)
    sides = [np.flatnonzero(written.on_right == side) for side in range(len(SIDES))]
    tables = [Table(written.own.arrow.take(to_arrow(rows)), None, written.own.title) for rows in sides]
    return identify(tables, id_column).take(np.argsort(np.concatenate(sides)))
