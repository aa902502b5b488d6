"""What the workers do. Each step hands a table of rows to the local engine, with the whole list's frequencies."""

import pickle
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alias_em.applying.result import Result, contradictions
from alias_em.data.dataset import SIDES, Dataset
from alias_em.rules.drift import PairCounts, count_pairs
from alias_em.rules.text import Rules
from alias_em.spark.census import Counts, ListSummary, row_numbers
from alias_em.spark.distributed_list import dealt
from alias_em.spark.routing import routes, signatures
from alias_engine.clustering.linkage import components
from alias_engine.coverage import check_coverage
from alias_engine.execution import least_wanted, run
from alias_engine.io.table import Table
from alias_engine.labels import Labels
from alias_engine.language import rules as engine
from alias_engine.matching.judge import Judge
from alias_engine.matching.search import find_matches
from alias_engine.planning.lookup_keys import Key, keys_for
from alias_similarity.records.frequencies import Tally
from alias_similarity.runtime.arrays import Array, Hashes, ids
from alias_similarity.runtime.database import to_arrow
from alias_similarity.runtime.hashing import combine, number
from alias_similarity.runtime.texts import Texts

ALONE = -1


@dataclass(frozen=True)
class TaskClusters:
    """What one task found: its rows that share a cluster with another, and its counts."""

    rows: Array
    first_rows: Array  # of their clusters
    confidence: Array
    pairs_per_rule: dict[str, int]
    overruled: dict[str, int]
    contradictions: list[str]
    counts: PairCounts


@dataclass(frozen=True)
class Work:
    """The rules and frequencies that every task needs, with the steps that a task can run.

    It is broadcast, so each worker process reads the rules and indexes the frequencies once.
    """

    summary: ListSummary
    text: Rules
    functions: bytes  # the user's own, pickled by value
    ids_on_both_sides: Hashes = field(default_factory=lambda: np.empty(0, np.uint64))

    @cached_property
    def rules(self) -> engine.RuleSet:
        return self.text.parse(pickle.loads(self.functions))

    @cached_property
    def keys(self) -> list[Key]:
        census = self.summary.census
        return keys_for(self.rules, census, least_wanted(census), of_copies=False)

    def count_signatures(self, part: pa.Table) -> Iterator[Counts]:
        for own in signatures(self.keys, self.summary.census.read(part)):
            yield own.items, np.ones(len(own.items), np.uint32)

    def route(self, part: pa.Table, shared: Tally, rows_per_task: int, tasks: int) -> Iterator[tuple[int, pa.Table]]:
        """Send each record of a part to the tasks of its signatures that are `shared`."""
        records = self.summary.census.read(part)
        members, targets = routes(self.keys, records, shared, rows_per_task, tasks)
        return dealt(part.drop_columns("id"), targets, records.rows.first_rows[members])

    def connect(self, met: pa.Table) -> tuple[Array, Array, int]:
        """Pairs of rows that connect all that the matches here connect, and the number of pairs compared."""
        records, rows = self.summary.census.read(met), row_numbers(met)
        search = find_matches(Judge(self.rules, records), least_wanted(records))
        roots = components(len(records), [(search.matches.left, search.matches.right)])
        joined = np.flatnonzero(roots != np.arange(len(records)))
        return ids(rows[joined]), ids(rows[roots[joined]]), search.compared

    def check_coverage(self, part: pa.Table, matches: int) -> None:
        """Stop if `candidates` cuts a leaf off in this part.

        What links up a divided group lies mostly in other parts, so its pairs are taken to be connected.
        """
        check_coverage(Judge(self.rules, self.summary.census.read(part)), matches, lambda left, right: left >= 0)

    def by_component(self, part: pa.Table, component: Array, tasks: int) -> Iterator[tuple[int, pa.Table]]:
        """Send each row to the task of its connected component.

        `component` is known for each record's first row. A row with no match and no copy goes nowhere.
        """
        distinct = self.summary.census.rows_of(part)
        firsts = row_numbers(part)[distinct.first_rows]
        names = np.where((component[firsts] == ALONE) & (distinct.weights > 1), firsts, component[firsts])
        rows = np.flatnonzero(names[distinct.record_of_row] != ALONE)
        return dealt(part, combine(names[distinct.record_of_row[rows]]) % tasks, rows)

    def result(self, whole: pa.Table, answers: Mapping[tuple[int, int], bool]) -> Result:
        """The local engine's result for a table whose rows match nothing outside it."""
        records, rows = self.summary.census.read(whole), row_numbers(whole)
        ends = np.array(list(answers), np.int64).reshape(-1, 2)
        here = zip(np.isin(ends[:, 0], rows), rows.searchsorted(ends).tolist(), answers.values(), strict=True)
        labels = Labels.of_rows({(a, b): answer for own, (a, b), answer in here if own}, records.rows.record_of_row)
        return Result(self._dataset(whole), self.text, run(self.rules, records, labels))

    def cluster(self, whole: pa.Table, answers: Mapping[tuple[int, int], bool]) -> TaskClusters:
        result, rows = self.result(whole, answers), row_numbers(whole)
        clusters = result.run.clusters
        numbers, firsts = number(combine(clusters.of_row))
        kept = np.flatnonzero(np.bincount(numbers)[numbers] > 1)
        counts = count_pairs(result.run) if self.rules.is_learned else PairCounts()
        first_rows = ids(rows[firsts[numbers[kept]]])
        told = result.summary.pairs_per_rule, result.run.overruled(), contradictions(result.run, result.dataset)
        return TaskClusters(ids(rows[kept]), first_rows, clusters.confidence[kept], *told, counts)

    def _dataset(self, whole: pa.Table) -> Dataset:
        """A dataset of only the ids, as the whole lists would write them."""
        if not self.summary.sources.is_link:
            return Dataset([Table(whole.select(["id"]), None, "")], "id")
        sources, rows = self.summary.sources.among(row_numbers(whole)), np.arange(len(whole))
        shared = np.isin(Texts.from_arrow(whole["id"]).hashes(), self.ids_on_both_sides)
        prefixes = (
            Texts.of(["", *(f"{side}:" for side in SIDES)]).take(shared * (1 + sources.source_of(rows))).to_arrow()
        )
        named = pa.table({"id": pc.binary_join_element_wise(prefixes, whole["id"], pa.scalar("", pa.large_string()))})
        sides = (named.take(to_arrow(own)) for own in sources.split(rows))
        return Dataset([Table(side, None, "") for side in sides], "id")
