"""A truth table of `id,entity`, which answers questions and scores results."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from alias_em.data.dataset import Dataset, identify
from alias_em.questions import Oracle
from alias_engine.io.table import Table
from alias_similarity.errors import AliasError
from alias_similarity.runtime.arrays import Array
from alias_similarity.runtime.hashing import number

UNKNOWN = -1


def entities(truth: Any, tables: Sequence[Table], id_column: str | None) -> Array:
    """Each row's entity as a number, or UNKNOWN. Without an id column, one named like the truth's serves."""
    table = Table.read(truth, title="the truth")
    if len(table.names) < 2:
        raise AliasError(f"{table.title} needs two columns: id,entity.")
    own_id = next((name for name in (id_column, "id") if name in table.names), table.names[0])
    entity = "entity" if "entity" in table.names else next(name for name in table.names if name != own_id)
    truth_ids, names = table.texts(own_id), table.texts(entity)
    named = id_column or (own_id if all(own_id in each.names for each in tables) else None)
    for column in dict.fromkeys([named, id_column]):
        row_ids = identify(tables, column)
        numbers, _ = number(np.concatenate([truth_ids.hashes(), row_ids.hashes()]))
        in_truth, in_rows = numbers[: len(truth_ids)], numbers[len(truth_ids) :]
        if (known := np.isin(in_rows, in_truth)).any() or not len(in_rows):
            break
    else:
        examples = [f'"{texts[0].tobytes().decode()}"' if len(texts) else "none" for texts in (truth_ids, row_ids)]
        raise AliasError(
            f"{table.title} has none of the ids of {tables[0].title}: it begins with {examples[0]}, and the list with "
            f"{examples[1]}. Name the list's id column with --id."
        )
    given = np.where(names.sizes() > 0, number(names.hashes())[0], UNKNOWN)
    by_id = np.full(len(numbers) + 1, UNKNOWN)
    by_id[in_truth] = given
    if len(twice := np.flatnonzero(by_id[in_truth] != given)):
        raise AliasError(f'{table.title} gives the id "{truth_ids[twice[0]].tobytes().decode()}" two entities.')
    return np.where(known, by_id[in_rows], UNKNOWN)


def truth_oracle(truth: Any, dataset: Dataset) -> Oracle:
    """Answers in a person's place, and skips a row that the truth leaves out."""
    entity = entities(truth, dataset.tables, dataset.id_column)
    return lambda question: None if UNKNOWN in (pair := entity[list(question.rows)]) else bool(pair[0] == pair[1])
