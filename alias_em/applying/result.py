"""The outcome of applying rules: every row with its cluster, the matched pairs, and a summary."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from alias_em.applying.examples import Example, find_examples
from alias_em.applying.summary import Summary
from alias_em.data.arguments import Location
from alias_em.data.dataset import Dataset
from alias_em.data.locations import check_outputs, default_folder
from alias_em.outputs.clustered import Written, renaming_notes
from alias_em.outputs.stable_ids import Changes, carry_ids, earlier_ids
from alias_em.outputs.updating import Updatable, as_earlier
from alias_em.project.folder import Project
from alias_em.rules.plain import plain_text
from alias_em.rules.text import Rules
from alias_engine.execution import Run
from alias_engine.io.atomic import write_text
from alias_engine.matching.search import MOST_MATCHES
from alias_similarity.errors import AliasError
from alias_similarity.runtime.arrays import Array
from alias_similarity.runtime.database import connect, to_arrow
from alias_similarity.runtime.hashing import combine
from alias_similarity.runtime.keywords import checks_keywords
from alias_similarity.runtime.texts import Texts
lazy from alias_em.applying.html_report import Contents, render
lazy from alias_em.project.audit import Audit


@checks_keywords
class Result(Updatable):
    """The outcome of a run: every row with its cluster, the matched pairs, and a summary.

    `apply` and `dedupe` make one, from the `run` of some `rules` on a `dataset`. `memory` is the limit that they were
    given, `project` is where the answers came from, and `notes` are sentences for the summary.
    """

    def __init__(
        self,
        dataset: Dataset,
        rules: Rules,
        run: Run,
        memory: str | int | None = None,
        project: Project | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        super().__init__(dataset, run.clusters.of_row.astype(np.int64) + 1, run.clusters.confidence, memory)
        self.rules, self.run, self.project, self._notes = rules, run, project, notes
        self.changes: Changes | None = None  # since the output whose ids it keeps

    def with_ids_of(self, previous: Any) -> Result:
        """The same clusters, under the ids that a `previous` output gave them. `changes` has the merges and splits."""
        rows, before = self.run.judge.records.rows, as_earlier(previous)
        compared = [each for name in rows.columns for each in dict.fromkeys(self.dataset.columns[name])]
        now = Written(self)
        for output in (now, before):
            output.answer_to([name for table in self.dataset.tables for name in table.names])
        earlier = earlier_ids(now, before, compared, self.dataset.id_column)
        result = Result(self.dataset, self.rules, self.run, self._memory, self.project, self._notes)
        ties, result._lineage = rows.fingerprints[rows.record_of_row], before.lineage
        result.cluster_ids, changes = carry_ids(
            self.run.clusters.of_row, earlier, before.cluster_ids, ties, before.lineage.highest_id
        )
        result.changes = replace(changes, sources=(*self.sources, before.table.source))
        return result

    @cached_property
    def pairs(self) -> Any:
        """The pairs of rows that the rules call duplicates: `left_id`, `right_id`, `probability` and `rule`."""
        return self._like_input(self._pairs())

    @cached_property
    def summary(self) -> Summary:
        run, sizes = self.run, np.bincount(self.run.clusters.of_row)
        counts = np.bincount(run.duplicates.outcomes, run.duplicates.row_pairs(run.judge.records.rows.weights))
        per_rule: dict[str, int] = {}
        for outcome, count in zip(run.judge.outcomes, counts, strict=False):
            if count:
                per_rule[outcome.name] = per_rule.get(outcome.name, 0) + int(count)
        overruled = [f"{what}: {count:,}." for what, count in run.overruled().items()]
        notes = [*renaming_notes(self.added_columns), *overruled, *contradictions(run, self.dataset), *self._notes]
        notes += [str(self.changes)] if self.changes else []
        return Summary(len(self.dataset), len(sizes), int(sizes.max(initial=0)), run.search.compared, per_rule, notes)

    def plain(self) -> str:
        """The rules that ran, in everyday words."""
        return plain_text(self.run.judge.rules)

    def examples(self) -> list[Example]:
        """A real pair of rows for each way of being a duplicate that `plain` gives."""
        return find_examples(self.dataset, self.run)

    def write_pairs(self, path: Location) -> None:
        """Write `pairs` to `path`, in the format that it names."""
        self._write(self._pairs(), path)

    def report(self, audit: Audit | None = None) -> str:
        """One self-contained HTML page, with this `audit` or else the project's latest, if it is of these clusters."""
        shown = Contents(self.dataset, self.rules, self.run, self.summary, self.cluster_ids, self.digest)
        return render(shown, audit or Audit.load(self.home.folder))

    def write_report(self, path: Location, audit: Audit | None = None) -> None:
        """Write the HTML page of `report` to `path`, with this `audit` or else the project's latest."""
        check_outputs([path], self.sources)
        write_text(Path(path), self.report(audit))

    @cached_property
    def home(self) -> Project:
        """The project in which an audit is kept: the result's own or, if it has none, the list's default."""
        if self.project and (self.project.folder or self.project.rules()):
            return self.project
        return Project(default_folder(self.sources[0]))

    @cached_property
    def digest(self) -> str:
        """A hash that is the same for the same rows in the same clusters, whatever their order and ids."""
        rows, sums = self.run.judge.records.rows, np.zeros(self.summary.clusters, np.uint64)
        np.add.at(sums, self.run.clusters.of_row, rows.fingerprints[rows.record_of_row])
        return f"{int(combine(sums).sum()):016x}"

    def __repr__(self) -> str:
        return str(self.summary)

    def _pairs(self) -> pa.Table:
        if (count := sum(self.summary.pairs_per_rule.values())) > MOST_MATCHES:
            raise AliasError(f"There are {count:,} pairs of rows, and the most that can be listed is {MOST_MATCHES:,}.")
        judge, matches = self.run.judge, self.run.duplicates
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


def contradictions(run: Run, dataset: Dataset) -> list[str]:
    """A sentence for each answer that the run could not keep."""
    broken, pairs, notes = run.broken_labels(), np.sort(run.labelled_rows, axis=1), []
    partners = pairs[run.labels.duplicate & ~broken]
    for pair, duplicate in zip(pairs[broken], run.labels.duplicate[broken], strict=True):
        answer = f"Your {'yes' if duplicate else 'no'} for {' and '.join(map(dataset.id_of, pair))}"
        limit = _partner_limit(pair, partners, dataset) if duplicate and dataset.is_link else None
        notes.append(
            f"{answer} is not kept: {limit}" if limit else f"{answer} contradicts other answers, and is not kept."
        )
    return notes


def _partner_limit(pair: Array, partners: Array, dataset: Dataset) -> str | None:
    """Why a link cannot join this left and right row, if another yes has given one of them its partner."""
    advice = "", " To let several left rows share a right row, learn with --many-to-one."
    for side, name in enumerate(("left", "right")):  # the left first, as --many-to-one does not lift its limit
        if len(taken := partners[partners[:, side] == pair[side]]):
            other = " and ".join(map(dataset.id_of, taken[0]))
            return f"a {name} row can have only one partner, and you also said yes to {other}.{advice[side]}"
    return None
