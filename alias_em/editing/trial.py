"""A list and its answers, held ready so that one draft after another can be tried on them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alias_em.data.dataset import Dataset
from alias_em.project.answers import find_answers
from alias_em.project.folder import Project
from alias_em.project.label_store import Label
from alias_em.rules.sampling import Sampler
from alias_engine.io.table import Table
from alias_engine.labels import Labels
from alias_engine.language.rules import RuleSet
from alias_engine.matching.batch import Batch
from alias_similarity.kind import Schema
from alias_similarity.records.records import Records
from alias_similarity.runtime.arrays import Array, Mask

EXAMPLES = 5
_KEPT = 2


@dataclass(frozen=True)
class RowPair:
    """Two rows to show, with their ids and values."""

    left_id: str
    right_id: str
    left: Mapping[str, str]
    right: Mapping[str, str]
    rows: tuple[int, int]
    answer: bool | None = None  # the user's own

    @classmethod
    def of(cls, dataset: Dataset, left: int, right: int, answer: bool | None = None) -> RowPair:
        left, right = int(left), int(right)
        return cls(
            dataset.id_of(left), dataset.id_of(right), dataset.row(left), dataset.row(right), (left, right), answer
        )


@dataclass(frozen=True)
class Flips:
    """The pairs that change in one direction: how many, and some examples."""

    count: int
    examples: list[RowPair]


class Reading:
    """The list as rules with one schema read it."""

    def __init__(self, dataset: Dataset, records: Records, declared: Schema, paired: Mapping[str, str]) -> None:
        self.dataset, self.records, self._settings = dataset, records, (declared, dict(paired))
        self.answers: tuple[list[Label], Labels] | None = None  # as stored, and as found in this list

    @cached_property
    def sampler(self) -> Sampler:
        return Sampler(self.records)

    def suits(self, rules: RuleSet) -> bool:
        named, held = set(rules.columns()), set(self.records.rows.columns)
        same_columns = named | set(self.records.schema.kinds) == held
        return same_columns and self._settings == (rules.schema, dict(rules.right_columns))

    def pair(self, left: int, right: int, answer: bool | None = None) -> RowPair:
        """The rows of two records. A record paired with itself stands for two of its identical rows."""
        rows = self.records.rows
        both = np.flatnonzero(rows.record_of_row == left)[:2] if left == right else rows.first_rows[[left, right]]
        return RowPair.of(self.dataset, both[0], both[1], answer)

    def examples(self, batch: Batch, places: Array, count: int) -> list[RowPair]:
        """A few of the pairs at these places, spread evenly."""
        return [self.pair(batch.left[place], batch.right[place]) for place in spread(places, count)]


class Trial:
    """A list with its project's answers. It keeps the records as the last few rules read them."""

    def __init__(self, tables: Sequence[Table], project: Project, id: str | None, ignore: Sequence[str] = ()) -> None:
        self._tables, self._project, self._id, self._ignore = tables, project, id, ignore
        self._readings: list[Reading] = []

    def adopt(self, dataset: Dataset, records: Records) -> None:
        """Use the learner's records, whose functions are prepared already, for the rules that they suit."""
        self._readings = [*self._readings, Reading(dataset, records, records.schema, dataset.right_columns)][-_KEPT:]

    def reading(self, rules: RuleSet) -> Reading:
        if (found := next((each for each in self._readings if each.suits(rules)), None)) is None:
            dataset = self._project.dataset(self._tables, rules, self._id, self._ignore)
            found = Reading(dataset, dataset.records_for(rules), rules.schema, rules.right_columns)
        self._readings = [*(each for each in self._readings if each is not found), found][-_KEPT:]
        return found

    def labels(self, reading: Reading) -> Labels:
        """The project's answers as they stand. They are looked for in the list only when they have changed."""
        stored, rows = self._project.labels.all(), reading.records.rows
        if (known := reading.answers) is None or known[0] != stored:
            found = find_answers(stored, reading.dataset, rows)
            known = reading.answers = stored, Labels.of_rows(found.by_rows(), rows.record_of_row)
        return known[1]

    def answers(self, reading: Reading) -> tuple[Batch, Mask]:
        """The answered pairs, and which of them are duplicates."""
        labels = self.labels(reading)
        return Batch(reading.records, labels.left, labels.right), labels.duplicate


def spread(places: Array, count: int) -> Array:
    """Up to `count` of these, at even steps."""
    return places.take(np.linspace(0, len(places) - 1, min(count, len(places))).astype(int))


def listed(pairs: Iterable[RowPair]) -> list[str]:
    """Two lines of text for each pair."""
    lines = []
    for pair in pairs:
        answer = "" if pair.answer is None else f"  (you said {'yes' if pair.answer else 'no'})"
        width = max(len(pair.left_id), len(pair.right_id))
        for mark, name, values in (("/", pair.left_id, pair.left), ("\\", pair.right_id, pair.right)):
            text = " | ".join(" ".join(value.split()) for value in values.values())
            lines.append(f"  {mark} {name:{width}}  {text[:120]}{'…' * (len(text) > 120)}{answer * (mark == '/')}")
    return lines
