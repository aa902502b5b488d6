"""The answers that apply to a record that is looked up: those about the row of the list that it is."""

from collections import defaultdict
from collections.abc import Mapping

from alias_em.data.dataset import Dataset
from alias_em.project.row_finder import resembles
from alias_engine.clustering.identical_rows import singled_out
from alias_engine.labels import Labels
from alias_engine.matching.judge import Judge
from alias_similarity.runtime.arrays import Ragged


class LookupAnswers:
    """A project's answers, indexed by row for lookups."""

    def __init__(self, labels: Labels, dataset: Dataset, judge: Judge, rows_of: Ragged) -> None:
        """`rows_of` has the rows of each of the judge's records."""
        self._dataset, self._rows, self._rows_of = dataset, judge.records.rows, rows_of
        self._singled = set(singled_out(judge, labels).tolist())
        self._said: dict[int, dict[int, bool]] = defaultdict(dict)  # by one row, about others
        for (first, second), answer in labels.by_rows().items():
            self._said[first][second] = self._said[second][first] = answer
        self._by_content = defaultdict(list)
        for row in self._said:
            self._by_content[int(self._rows.fingerprints[self._rows.record_of_row[row]])].append(row)
        self._by_id = {dataset.id_of(row): row for row in self._said} if dataset.id_column else {}

    def about(self, values: Mapping[str, str], fingerprint: int) -> dict[int, bool]:
        """For each row of the list with an answer, whether it is a duplicate of the record with these values."""
        copies = self._by_content.get(fingerprint, [])
        own = [row for row in copies if row not in self._singled] + self._itself(values, copies)
        found: dict[int, bool] = {}
        for row in own:
            for other, answer in self._said[row].items():
                record = self._rows.record_of_row[other]
                if other in self._singled:
                    found[other] = answer
                elif record != self._rows.record_of_row[row]:
                    found |= dict.fromkeys(self._rows_of[record].tolist(), answer)
        return found

    def _itself(self, values: Mapping[str, str], copies: list[int]) -> list[int]:
        """The answered row that the record is: by its id, even after an edit, or by being the same in every column."""
        if column := self._dataset.id_column:
            row = self._by_id.get(values[column].strip())
            weights = dict.fromkeys(self._rows.columns, 1)
            return [row] if row is not None and resembles(self._dataset.row(row), values, weights) else []
        same = [
            row
            for row in self._singled.intersection(copies)
            if all(values[name].strip() == value.strip() for name, value in self._dataset.row(row).items())
        ]
        return same if len(same) == 1 else []
