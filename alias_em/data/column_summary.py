"""Each column of a list as the learner takes it."""

from dataclasses import dataclass

import numpy as np

from alias_em.data.dataset import Dataset
from alias_similarity.fields import Column
from alias_similarity.records.records import Records

_EXAMPLES, _LOOKED_AT = 3, 60


@dataclass(frozen=True)
class ColumnReport:
    """One column's kind, fullness and example values."""

    name: str
    kind: str | None  # None if it is not compared
    comparable: bool  # the id is not, nor a column that the right list lacks
    note: str
    filled: float  # the share of rows with a value that is not a placeholder
    examples: list[str]
    placeholders: tuple[str, ...]


def report_columns(dataset: Dataset, records: Records) -> list[ColumnReport]:
    schema, reports = records.schema, []
    for name in dataset.tables[0].names:
        texts = dataset.texts(name) if name in dataset.columns else dataset.tables[0].texts(name)
        placeholders, filled = schema.treat_as_missing.get(name, ()), texts.sizes() > 0
        if name in schema.kinds:
            sampled = records.rows.record_of_row >= 0
            filled[sampled] = (records.values(Column(name)).codes >= 0)[records.rows.record_of_row[sampled]]
        rows = np.flatnonzero(filled)
        examples = list(dict.fromkeys(texts.take(rows[:: len(rows) // _LOOKED_AT + 1]).strings()))[:_EXAMPLES]
        kind, share = str(schema.kinds.get(name, "")) or None, len(rows) / max(len(filled), 1)
        note = column_note(dataset, name) if kind is None else schema.date_order.get(name, "")
        reports.append(ColumnReport(name, kind, name in dataset.columns, note, share, examples, placeholders))
    return reports


def column_note(dataset: Dataset, name: str) -> str:
    """Why a column is not compared, or nothing if there is no more to say than that it is left out."""
    if name == dataset.id_column:
        return "the id"
    if name not in dataset.columns:
        return "left out: the right list has no such column (see --pair)"
    return "left out: it only numbers the rows" if name in dataset.serial_columns else ""
