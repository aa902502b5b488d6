"""Columns that hold one name or one address between them, which the learner also compares as a whole."""

import numpy as np

from alias_similarity.columns.inference import sample_of
from alias_similarity.fields import Column, Joined
from alias_similarity.kind import ColumnSample
from alias_similarity.kinds.address import ADDRESS, PART_OF_AN_ADDRESS
from alias_similarity.kinds.name_part import NAME_PART
from alias_similarity.kinds.person import PERSON
from alias_similarity.records.records import Records
from alias_similarity.similarity import Call, call

_SAMPLE_RECORDS = 500


def calls_on_split_values(records: Records, names: list[str]) -> list[Call]:
    """Their words pair off in any order, so a row may have the whole, its parts, or its parts swapped."""
    kinds, found = records.schema.kinds, []
    samples = {name: ColumnSample(name, sample_of(records.rows.written(name)), 0, 0) for name in names}
    people = [name for name in names if kinds[name] in (PERSON, NAME_PART)]
    parts = [name for name in people if kinds[name] == NAME_PART]
    person = [name for name in people if name in parts or _says_the_same(records, name, parts or people[:1])]
    if len(person) > 1:
        found.append(call("person_match", *map(Column, person)))
    streets = [name for name in names if kinds[name] == ADDRESS]
    rest = [name for name in names if name not in streets and samples[name].is_named(PART_OF_AN_ADDRESS)]
    numbers = [name for name in rest if samples[name].is_named("number|no|nr|hausnummer|huisnummer")]
    # A street with its own house number, beside a town, is compared well enough column by column.
    if streets and (numbers or len(streets) > 1 or _says_the_same(records, streets[0], rest, rarely_both=False)):
        ordered = dict.fromkeys([*numbers, *streets, *rest])
        found.append(call("address_match", *map(Column, ordered)))
    return found


def _says_the_same(records: Records, whole: str, parts: list[str], rarely_both: bool = True) -> bool:
    """Whether a column repeats words of these others or, if `rarely_both`, is filled where they are not."""
    if not parts:
        return False
    drawn = np.argsort(records.rows.fingerprints)[:_SAMPLE_RECORDS]
    fields = Column(whole), Joined(tuple(map(Column, parts)))
    own, others = (
        each.texts.take(each.codes[drawn]).strings() for each in (records.values(f, None, False) for f in fields)
    )
    shared = [not set(a.split()).isdisjoint(b.split()) for a, b in zip(own, others, strict=True) if a and b]
    lone = sum(bool(a and not b) for a, b in zip(own, others, strict=True))
    return sum(shared) > len(shared) / 2 or lone > (len(shared) if rarely_both else len(drawn) / 5)
