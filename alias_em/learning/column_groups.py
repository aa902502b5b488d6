"""Columns whose values the learner compares as one set: a home and a mobile phone, or several emails in a cell."""

from collections.abc import Sequence

import numpy as np

from alias_similarity.columns.inference import sample_of
from alias_similarity.fields import Column
from alias_similarity.records.records import Records
from alias_similarity.runtime.texts import Texts
from alias_similarity.similarity import Call, call


def group_calls(records: Records, names: Sequence[str]) -> list[Call]:
    """`any_same` on each of these columns that has cells of several values, and on all those of one kind together."""
    kinds = records.schema.kinds
    columns = [name for name, kind in kinds.items() if kind.split and name in names]
    groups = [[name] for name in columns if _has_several(records, name)]
    # Two lists with no topic, such as colours and sizes, have nothing to do with each other.
    for kind in dict.fromkeys(kinds[name] for name in columns if kinds[name].topic):
        alike = [name for name in columns if kinds[name] == kind]
        groups += [alike] if len(alike) > 1 else []
    return [call("any_same", *map(Column, group)) for group in groups]


def _has_several(records: Records, name: str) -> bool:
    split = records.schema.kinds[name].split
    return bool(split and np.any(split(Texts.of(sample_of(records.rows.sampled(name))))[1].sizes() > 1))
