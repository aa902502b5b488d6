"""The outcome of applying rules: every row with its cluster, the matched pairs, and a summary."""

import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from alias_em.dataset import SIDES, Dataset
from alias_em.locations import check_outputs
from alias_em.rules_file import Location, Rules
from alias_engine.execution import Run
from alias_engine.files import write_file
from alias_engine.matching import MOST_MATCHES
from alias_engine.table import free_name, is_pandas
from alias_similarity.database import connect, to_arrow
from alias_similarity.errors import AliasError
from alias_similarity.spill import memory_limit
from alias_similarity.texts import Texts


@dataclass(frozen=True)
class Summary:
    rows: int
    clusters: int
    largest_cluster: int
    pairs_compared: int
    pairs_per_rule: dict[str, int]
    notes: list[str]

    def __str__(self) -> str:
        counts = {"rows": self.rows, "clusters": self.clusters, "largest cluster": self.largest_cluster}
        counts |= {"pairs compared": self.pairs_compared, "duplicate pairs": sum(self.pairs_per_rule.values())}
        counts |= {f"  {rule}": pairs for rule, pairs in self.pairs_per_rule.items()}
        width = max(len(f"{count:,}") for count in counts.values())
        return "\n".join([*(f"{name:<17}{count:>{width},}" for name, count in counts.items()), *self.notes])


class Result:
    def __init__(self, dataset: Dataset, rules: Rules, run: Run, memory: str | int | None = None) -> None:
        self._memory = memory
        self.dataset, self.rules, self._run = dataset, rules, run
        taken = [name for table in dataset.tables for name in (*table.names, *table.arrow.column_names)]
        wanted = ["cluster_id", "confidence", *(["source"] if dataset.is_link else [])]
        self.added_columns = {name: free_name(name, taken) for name in wanted}

    @cached_property
    def table(self) -> Any:
        """Every row, in order and unchanged, with `cluster_id` and `confidence`. A link adds `source`.

        It is the kind of table that came in, or pandas for a file.
        """
        sources = [table.source for table in self.dataset.tables]
        if not all(map(is_pandas, sources)):
            return self._like_input(self.to_arrow())
        frame = sys.modules["pandas"].concat(sources, ignore_index=True) if self.dataset.is_link else sources[0]
        return frame.assign(**{name: column.to_numpy(zero_copy_only=False) for name, column in self._added().items()})

    @cached_property
    def pairs(self) -> Any:
        """The pairs of rows that the rules call duplicates: `left_id`, `right_id`, `probability` and `rule`."""
        return self._like_input(self._pairs())

    @cached_property
    def summary(self) -> Summary:
        run, sizes = self._run, np.bincount(self._run.clusters.of_row)
        counts = np.bincount(run.duplicates.outcomes, run.duplicates.row_pairs(run.judge.records.rows.weights))
        per_rule: dict[str, int] = {}
        for outcome, count in zip(run.judge.outcomes, counts, strict=False):
            if count:
                per_rule[outcome.name] = per_rule.get(outcome.name, 0) + int(count)
        renamed = [
            f'The list has its own "{name}", so the added one is "{new}".'
            for name, new in self.added_columns.items()
            if new != name
        ]
        notes, broken = [*renamed, *run.overruled()], run.broken_labels()
        for *pair, duplicate in zip(
            run.labels.left[broken], run.labels.right[broken], run.labels.duplicate[broken], strict=True
        ):
            rows = " and ".join(map(self.dataset.id_of, run.judge.records.rows.first_rows[pair]))
            notes.append(f"Your {'yes' if duplicate else 'no'} for {rows} contradicts other answers, and is not kept.")
        return Summary(len(self.dataset), len(sizes), int(sizes.max(initial=0)), run.search.compared, per_rule, notes)

    def write(self, path: Location) -> None:
        """As Parquet or TSV if the name says so, and otherwise as CSV."""
        self._write(self.to_arrow(), path)

    def write_pairs(self, path: Location) -> None:
        self._write(self._pairs(), path)

    def to_arrow(self) -> pa.Table:
        table = self.dataset.stacked()
        for name, column in self._added().items():
            table = table.append_column(name, column)
        return table

    def __repr__(self) -> str:
        return str(self.summary)

    def _write(self, table: pa.Table, path: Location) -> None:
        check_outputs([path], [table.source for table in self.dataset.tables])
        with memory_limit(self._memory):
            write_file(table, Path(path))

    def _added(self) -> dict[str, pa.Array]:
        clusters = self._run.clusters
        columns = [to_arrow(clusters.of_row.astype(np.int64) + 1), to_arrow(clusters.confidence)]
        if self.dataset.is_link:
            columns.append(Texts.of(SIDES).take(np.repeat([0, 1], list(map(len, self.dataset.tables)))).to_arrow())
        return dict(zip(self.added_columns.values(), columns, strict=True))

    def _pairs(self) -> pa.Table:
        if (count := sum(self.summary.pairs_per_rule.values())) > MOST_MATCHES:
            raise AliasError(f"There are {count:,} pairs of rows, and the most that can be listed is {MOST_MATCHES:,}.")
        judge, matches = self._run.judge, self._run.duplicates
        rows = {
            "place": to_arrow(np.arange(len(self.dataset))),
            "record": to_arrow(judge.records.rows.record_of_row),
            "id": self.dataset.ids.to_arrow(),
        }
        pairs = {
            "a": to_arrow(matches.left),
            "b": to_arrow(matches.right),
            "probability": to_arrow(judge.probabilities[matches.outcomes]),
            "rule": Texts.of(outcome.name for outcome in judge.outcomes).take(matches.outcomes).to_arrow(),
        }
        sql = """SELECT if(x.place < y.place, x.id, y.id) AS left_id, if(x.place < y.place, y.id, x.id) AS right_id,
                        probability, rule
                 FROM pairs JOIN members x ON x.record = a JOIN members y ON y.record = b
                 WHERE a != b OR x.place < y.place ORDER BY least(x.place, y.place), greatest(x.place, y.place)"""
        tables = (pa.Table.from_arrays(list(each.values()), list(each)) for each in (rows, pairs))
        with connect(**dict(zip(("members", "pairs"), tables, strict=True))) as connection:
            return connection.sql(sql).to_arrow_table()

    def _like_input(self, table: pa.Table) -> Any:
        source = self.dataset.tables[0].source
        if type(source).__module__.startswith("polars"):
            return sys.modules["polars"].from_arrow(table)
        if isinstance(source, duckdb.DuckDBPyRelation):
            return duckdb.from_arrow(table)
        return table.to_pandas() if is_pandas(source) or isinstance(source, Path) else table
