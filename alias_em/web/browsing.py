"""A result's clusters, the most doubtful first, and corrections to them, which become answers."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from alias_em.applying.explanation import Explanation, explain_pair
from alias_em.applying.result import Result
from alias_em.data.dataset import Dataset
from alias_em.project.answers import RowPair, find_answers
from alias_em.project.folder import Project
from alias_em.project.label_store import Label
from alias_engine.clustering.identical_rows import answer_for
from alias_engine.labels import Labels
from alias_similarity.errors import AliasError
from alias_similarity.runtime.arrays import Array, Ragged
from alias_similarity.runtime.compiled import in_parallel

_MOST_ANSWERS = 400  # from one split or join


@dataclass(frozen=True)
class Cluster:
    id: int
    rows: Array  # counted from 0: those that a search found, and then the least sure
    confidence: float | None  # that of its least sure row; None for a row alone


class Browser:
    """Pages through a result's clusters, and saves corrections to them as answers in the project."""

    def __init__(self, result: Result, project: Project) -> None:
        self._result, self._project = result, project
        clusters = result.run.clusters
        self._of_row, self._records = clusters.of_row, result.run.judge.records.rows
        count = int(self._of_row.max(initial=-1)) + 1
        self._members = Ragged.of_owners(self._of_row, np.arange(len(self._of_row), dtype=np.int32), count)
        self._least = np.full(count, np.inf)
        np.fmin.at(self._least, self._of_row, clusters.confidence)
        self._order = np.lexsort((-self._members.sizes(), self._least))
        self._found = functools.lru_cache(4)(functools.partial(_rows_holding, result.dataset))

    def clusters(self, search: str = "", start: int = 0, count: int = 20) -> tuple[list[Cluster], int]:
        """One page of clusters, and how many there are. A row alone is listed only if a search finds it."""
        found, confidence = self._found(search.strip()), self._result.run.clusters.confidence
        wanted = np.bincount(self._of_row, found, len(self._order)) > 0 if search.strip() else self._members.sizes() > 1
        listed, page = self._order[wanted[self._order]], []
        for each in listed[start : start + count]:
            rows = self._members[each]
            rows, least = rows[np.lexsort((confidence[rows], ~found[rows]))], float(self._least[each])
            page.append(Cluster(int(self._result.cluster_ids[rows[0]]), rows, least if np.isfinite(least) else None))
        return page, len(listed)

    def why(self, first: int, second: int) -> Explanation:
        rows, run = self._checked_pair(first, second), self._result.run
        answer = answer_for(run.judge, Labels.of_rows(self._answers(), self._records.record_of_row), *rows)
        return explain_pair(self._result.dataset, run.judge, rows, answer, run)

    def split(self, rows: Sequence[int]) -> int:
        """Say that these rows of one cluster are not duplicates of the rest of it. Returns the answers added."""
        self._check(rows)
        if len(clusters := set(self._of_row[list(rows)].tolist())) != 1:
            raise AliasError("To split rows off, choose them from one cluster.")
        leaving, answers = set(rows), self._answers()
        if not (staying := self._rows_in(clusters.pop()) - leaving):
            raise AliasError("No other row would stay in the cluster.")
        sides = (self._representatives(side, answers) for side in (staying, leaving))
        every = ((a, b) for a, b in itertools.product(*sides) if self._can_pair(a, b))
        return self._say([*itertools.islice(every, _MOST_ANSWERS), *_between(answers, leaving, staying)], False)

    def join(self, first: int, second: int) -> int:
        """Say that two rows are duplicates, each of the other's whole cluster, whatever earlier answers said.

        In a link it is said of the two rows alone, which then leave any other partners.
        """
        a, b = self._checked_pair(first, second)
        if self._result.dataset.is_link:
            return self._say([(a, b)], True)
        answers, (these, those) = self._answers(), map(self._rows_in, self._of_row[[a, b]])
        ties = [(a, b), *((a, each) for each in self._representatives(those, answers, b))]
        ties += [(each, b) for each in self._representatives(these, answers, a)]
        pairs = [*ties[:_MOST_ANSWERS], *_between(answers, these, those)]
        return self._say([pair for pair in pairs if pair[0] != pair[1]], True)

    def _check(self, rows: Sequence[int]) -> None:
        if not all(0 <= row < len(self._of_row) for row in rows):
            raise AliasError(f"{self._result.dataset.title} has no such rows.")

    def _checked_pair(self, first: int, second: int) -> tuple[int, int]:
        self._check([first, second])
        if first == second or not self._can_pair(first, second):
            raise AliasError("Choose two different rows, and in a link one from each list.")
        return min(first, second), max(first, second)

    def _can_pair(self, a: int, b: int) -> bool:
        return self._result.dataset.sources.can_pair(a, b)

    def _rows_in(self, cluster: int) -> set[int]:
        return set(self._members[cluster].tolist())

    def _representatives(self, rows: set[int], answers: Mapping[RowPair, bool], chosen: int = -1) -> list[int]:
        """The rows that need an answer. One serves for identical rows, if all are here and none has an answer."""
        answered, copies = {row for pair in answers for row in pair}, defaultdict(list)
        for row in sorted(rows, key=lambda row: (row != chosen, row)):
            copies[self._records.record_of_row[row]].append(row)
        return [
            row
            for record, own in copies.items()
            for row in (own[:1] if len(own) == self._records.weights[record] and answered.isdisjoint(own) else own)
        ]

    def _answers(self) -> dict[RowPair, bool]:
        answers = find_answers(self._project.labels.all(), self._result.dataset, self._records)
        return {(min(pair), max(pair)): answer for pair, answer in answers.by_rows().items()}

    def _say(self, pairs: list[RowPair], duplicate: bool) -> int:
        answers = self._answers()
        new = [
            pair for pair in dict.fromkeys((min(each), max(each)) for each in pairs) if answers.get(pair) != duplicate
        ]
        self._project.labels.add(*(Label.about(self._result.dataset, pair, duplicate, "correction") for pair in new))
        return len(new)


def _between(pairs: Iterable[RowPair], these: set[int], those: set[int]) -> list[RowPair]:
    return [(a, b) for a, b in pairs if (a in these and b in those) or (b in these and a in those)]


def _rows_holding(dataset: Dataset, search: str) -> Array:
    """Which rows hold every word of a search, in any column and any letter case."""
    found = np.ones(len(dataset), np.bool_)
    for word in search.split():
        holds, parts = functools.partial(pc.match_substring, pattern=word, ignore_case=True), []
        for table in dataset.tables:
            columns = in_parallel(holds, map(table.text, table.names))
            parts.append(functools.reduce(pc.or_kleene, columns).fill_null(False).to_numpy())
        found &= np.concatenate(parts)
    return found
