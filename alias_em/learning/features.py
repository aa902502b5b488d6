"""Which similarities the learner tries, on which fields."""

import itertools
import re
from collections.abc import Sequence

import numpy as np

from alias_em.learning.column_groups import group_calls
from alias_em.learning.split_values import calls_on_split_values
from alias_similarity.columns.inference import sample_of
from alias_similarity.errors import AliasError, unknown
from alias_similarity.fields import ALL, Across, Column, Field, Joined
from alias_similarity.functions import BUILT_INS
from alias_similarity.kinds.coordinates import COORDINATES
from alias_similarity.kinds.date import DATE
from alias_similarity.kinds.number import NUMBER
from alias_similarity.kinds.title import TITLE
from alias_similarity.kinds.user import own_kinds
from alias_similarity.records.records import Records
from alias_similarity.runtime.compiled import in_parallel
from alias_similarity.runtime.texts import SPACE
from alias_similarity.similarity import Call, Similarity, call

MOST_COLUMNS = 40
_MOST_SWAPS = 4
_FEWEST_WORDS = 1.8


def telling_columns(records: Records) -> list[str]:
    """The columns with two values or more, those that tell most about a row first."""

    def information(name: str) -> float:
        values = records.values(Column(name))
        shared = values.counts > 1
        return (
            float(values.counts @ (values.bits * np.where(shared, 1, 0.5)))
            if np.count_nonzero(values.counts) > 1
            else 0
        )

    names = list(records.schema.kinds)
    amounts = dict(zip(names, in_parallel(information, names), strict=True))
    return sorted(filter(amounts.__getitem__, names), key=lambda name: -amounts[name])[:MOST_COLUMNS]


def has_phrases(records: Records, name: str, longest: float = np.inf) -> bool:
    """Whether a column is text whose usual value has several words, and no more than `longest`."""
    texts = records.rows.sampled(name).texts
    words = 1 + np.count_nonzero(texts.items == SPACE) / max(len(texts), 1)
    return records.kinds[name].is_text and bool(_FEWEST_WORDS <= words <= longest)


def default_calls(records: Records, own: Sequence[Similarity]) -> list[Call]:
    """The similarities to try, each on its fields: those of the columns' kinds, and the user's `own`."""
    kinds = records.schema.kinds
    telling = telling_columns(records)
    columns = [name for name in kinds if name in telling]
    calls = [Call(each, (ALL,)) for each in BUILT_INS.values() if each.whole_record]
    for name in columns:
        kind = kinds[name]
        calls += kind.calls(Column(name), sample_of(records.rows.written(name)))
        if kind.is_text or (kind.is_code and kind != DATE):
            calls += [Call(each, (Column(name),)) for each in own if not (each.own_columns or own_kinds([each]))]
    for pair in _swappable(records, [name for name in columns if kinds[name].is_text]):
        calls += [call("edit", Across(pair)), call("word_cosine", Joined(pair)), call("ngram_cosine", Joined(pair))]
    if len(titles := [Column(name) for name in columns if kinds[name] == TITLE]) > 1:
        calls += [call("same_quantities", *titles), call("same_numbers", Joined(tuple(titles)))]
    calls += [call("km_apart", place) for place in coordinate_fields(records) if isinstance(place, Joined)]
    calls += calls_on_split_values(records, columns)
    calls += group_calls(records, columns)
    for each in own:
        for name in each.own_columns:
            if name not in records.rows.columns:
                raise AliasError(f"Your function {each.name}: {unknown('compared column', name, kinds)}")
        calls += [Call(each, tuple(map(Column, each.own_columns)))] if each.own_columns else []
    # A built-in function whose name the user has taken could not be written in the rules.
    taken = {each.name for each in own}
    return [each for each in calls if each.similarity in own or each.similarity.name not in taken]


def _swappable(records: Records, names: list[str]) -> list[tuple[Field, Field]]:
    """The pairs of columns that hold the most of each other's values, as those that get swapped do."""

    def shared(pair: tuple[str, ...]) -> float:
        first, second = (hashes[name] for name in pair)
        return len(np.intersect1d(first, second, assume_unique=True)) / max(min(len(first), len(second)), 20)

    hashes = {name: records.values(Column(name)).texts.hashes() for name in names[:12]}
    shares = {pair: shared(pair) for pair in itertools.combinations(hashes, 2)}
    best = sorted((pair for pair in shares if shares[pair] >= 0.03), key=lambda pair: -shares[pair])
    return [(Column(first), Column(second)) for first, second in best[:_MOST_SWAPS]]


def coordinate_fields(records: Records) -> list[Field]:
    """Columns of coordinates, and latitudes with their longitudes, which only a name tells from other numbers."""
    kinds = records.schema.kinds
    numbers = [name for name, kind in kinds.items() if kind == NUMBER]
    patterns = (r"(?<![a-z])lat(itude)?(?![a-z])", r"(?<![a-z])(lon|lng|long|longitude)(?![a-z])")
    axes = [[Column(name) for name in numbers if re.search(pattern, name.lower())] for pattern in patterns]
    return [
        *(Column(name) for name in kinds if kinds[name] == COORDINATES),
        *map(Joined, zip(*axes, strict=False)),
    ]
