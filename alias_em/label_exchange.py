"""A project's answers as a table of ids, in and out."""

from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from alias_em.dataset import Dataset
from alias_em.label_store import Label, LabelStore, locate
from alias_engine.table import Table
from alias_similarity.errors import AliasError
from alias_similarity.records import DistinctRows
from alias_similarity.texts import Texts

_ANSWERS = {
    **dict.fromkeys(["1", "y", "yes", "true", "duplicate"], True),
    **dict.fromkeys(["0", "n", "no", "false", "distinct"], False),
}


def read_labels(source: Any, dataset: Dataset) -> list[Label]:
    """From a table that begins `left_id,right_id,duplicate`, or from such triples."""
    table = None
    if not isinstance(source, list | tuple):
        table = Table.read(source, title="the labels")
        if len(table.names) < 3:
            raise AliasError(f"{table.title} needs three columns: left_id,right_id,duplicate.")
        source = list(zip(*(table.texts(name).strings() for name in table.names[:3]), strict=True))
    labels = []
    for place, (left_id, right_id, answer) in enumerate(source):
        if (duplicate := _ANSWERS.get(str(answer).lower())) is None:
            raise AliasError(f'The pair {left_id}, {right_id} is labelled "{answer}". Write yes or no.')
        by_value = _exported_rows(table.row(place)) if table and left_id == right_id == "" else []
        left, right = by_value if by_value and all(by_value) else map(dataset.row, dataset.find_pair(left_id, right_id))
        labels.append(Label(left, right, duplicate, "seed"))
    return labels


def _exported_rows(cells: Mapping[str, str]) -> list[dict[str, str]]:
    """An export has no ids for a pair that its list lacked, but it has the values."""
    prefixes = ("left.", "right.")
    return [{name.removeprefix(each): cells[name] for name in cells if name.startswith(each)} for each in prefixes]


def add_labels(labels: Iterable[Label], store: LabelStore) -> None:
    """Leave out those that say what the store says already, so that a file can be given again."""
    current = {label.key: label.duplicate for label in store.all()}
    store.add(*(label for label in labels if current.get(label.key) != label.duplicate))


def labels_table(labels: list[Label], dataset: Dataset, rows: DistinctRows) -> pa.Table:
    """The latest answer for each pair, with both rows' values. A row that is not in this list has a blank id."""
    latest = list({label.key: label for label in labels}.values())
    places = locate(latest, rows)
    columns = {}
    for side, name in enumerate(("left_id", "right_id")):
        columns[name] = [dataset.id_of(rows.first_rows[pair[side]]) if pair else "" for pair in places]
    columns["duplicate"] = ["yes" if label.duplicate else "no" for label in latest]
    for name in dataset.columns:
        columns[f"left.{name}"] = [label.left.get(name, "") for label in latest]
        columns[f"right.{name}"] = [label.right.get(name, "") for label in latest]
    return pa.Table.from_arrays([Texts.of(values).to_arrow() for values in columns.values()], list(columns))
