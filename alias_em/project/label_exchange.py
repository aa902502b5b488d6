"""A project's answers as a table of ids, in and out."""

from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from alias_em.data.dataset import Dataset
from alias_em.project.answers import find_answers
from alias_em.project.label_store import Label, LabelStore
from alias_engine.io.table import Table
from alias_similarity.errors import AliasError
from alias_similarity.records.distinct_rows import DistinctRows
from alias_similarity.runtime.texts import Texts

NOT_USED = "not_used"
_ANSWERS = {
    **dict.fromkeys(["1", "y", "yes", "true", "duplicate"], True),
    **dict.fromkeys(["0", "n", "no", "false", "distinct"], False),
}


def read_labels(source: Any, dataset: Dataset) -> list[Label]:
    """Read answers from a table that begins `left_id,right_id,duplicate`, or from such triples."""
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
        exported = _exported(table.row(place), dataset, duplicate) if table and left_id == right_id == "" else None
        labels.append(exported or Label.about(dataset, dataset.find_pair(left_id, right_id), duplicate, "seed"))
    return labels


def _exported(cells: Mapping[str, str], dataset: Dataset, duplicate: bool) -> Label | None:
    """An answer that its list could not use is exported with blank ids, and with the values and ids that it stored."""
    left, right = (
        {name.removeprefix(side): cells[name] for name in cells if name.startswith(side)}
        for side in ("left.", "right.")
    )
    column = dataset.id_column or ""
    left_id, right_id = left.pop(column, ""), right.pop(column, "")
    return (
        Label(left, right, duplicate, "seed", left_id, right_id, column if left_id else "") if left and right else None
    )


def add_labels(labels: Iterable[Label], store: LabelStore) -> None:
    """Save the labels, less those that the store has already, so that a file can be given again."""

    def keys(label: Label) -> list[object]:
        """A later answer may know the same rows by their ids alone, or by their values alone."""
        named = frozenset([label.left_id, label.right_id] if label.id_column else label.values_as_json)
        return [label.key, named]

    current = {key: label.duplicate for label in store.all() for key in keys(label)}
    store.add(*(label for label in labels if any(current.get(key) != label.duplicate for key in keys(label))))


def labels_table(labels: list[Label], dataset: Dataset, rows: DistinctRows) -> pa.Table:
    """The latest answer for each pair, with both rows' values as stored.

    Answers that this list cannot use have blank ids. The table then ends with the ids that they stored, and why.
    """
    current = find_answers(labels, dataset, rows).current()
    latest, columns = [label for label, _ in current], {}
    for side, name in enumerate(("left_id", "right_id")):
        columns[name] = ["" if isinstance(pair, str) else dataset.id_of(pair[side]) for _, pair in current]
    columns["duplicate"] = ["yes" if label.duplicate else "no" for label in latest]
    for name in dataset.columns:
        columns[f"left.{name}"] = [label.left.get(name, "") for label in latest]
        columns[f"right.{name}"] = [label.right.get(name, "") for label in latest]
    if any(reasons := [why if isinstance(why, str) else "" for _, why in current]):
        if name := dataset.id_column or "":
            columns[f"left.{name}"] = [label.left_id if label.id_column == name else "" for label in latest]
            columns[f"right.{name}"] = [label.right_id if label.id_column == name else "" for label in latest]
        columns[NOT_USED] = reasons
    return pa.Table.from_arrays([Texts.of(values).to_arrow() for values in columns.values()], list(columns))
